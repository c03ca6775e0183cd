"""Parses a search's `filter`, which follows Obsidian's search syntax where that has one."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import NoReturn

from pydantic_core import SchemaError

from journal.errors import VaultError
from journal.text import UNPRINTABLE, composed, folded, quoted
from projector.language import periods
from projector.markdown.links import target_in
from projector.markdown.structure import NO_VALUE, as_day, as_number
from projector.search.conditions import (
    AllOf,
    AnyOf,
    ChangedIn,
    Condition,
    Filter,
    HasProperty,
    HasTask,
    Matching,
    Not,
    Regex,
)

MAX_CHARACTERS = 1000
_MAX_DEPTH = 20
_OPERATORS = ("tag", "path", "file", "task", "task-todo", "task-done", "changed", "by", "links-to")
_ANY_OPERATOR = "|".join(_OPERATORS)
_EXAMPLE = "tag:decision [status:active] -path:'old notes' (by:codex OR changed:7d)"
_QUOTED = re.compile(r'["“]((?:[^"”\\]|\\.)*)["”]')
# Windows PowerShell 5.1 drops the double quotes within an argument.
_SINGLE_QUOTED = re.compile(r"'(.*?)'(?=[\s:)\]]|$)")
_COMPARISON = re.compile(r"\s*([<>]=?)\s*")
_OR = re.compile(r"OR(?=[\s(\[\"-]|$)")
# `path:/a/b` is a path, so letters after the second slash, but `i`, are flags only after a pattern.
_REGEX = re.compile(
    r"/((?=(?:\\.|[^/\\])*?[\\^$*+?{\[|(]))?((?:\\.|\[(?:\\.|[^\]\\])*+\]|[^/\\])++)/"
    r"(?(1)[gimsu]*+|i?)(?=[\s)\]]|$)"
)
_BROKEN_REGEX = re.compile(r"/[^\s/]*?[\\^$*+?{|]")
_NESTED = re.compile(
    rf"(?ai)(?:{_ANY_OPERATOR}|content|line|block|section|match-case|ignore-case):"
)
_KEY = r"(?:(?!\sOR\s)[^:\[\]\"<>=])+"
_VALUE = r"(?:(?!\sOR\s)(?:\[\[.*?\]\]|[^\[\]\"]))+"
_WORD = r"\[\[.*?\]\]|[^\s()\[\]\"]+"


def parse_filter(text: str, now: datetime) -> Filter | None:
    """None if it is blank."""
    if len(text) > MAX_CHARACTERS:
        raise VaultError("bad_filter", f"A filter has at most {MAX_CHARACTERS:,} characters.")
    parser = _Parser(composed(UNPRINTABLE.sub(" ", text)), now)
    if not parser.text.strip():
        return None
    parsed = parser.any_of(parser.term)
    if parser.at < len(parser.text):
        parser.fail("this closes nothing")
    return parsed


def _link_target(written: str) -> str:
    """The note and anchor that a path or a wikilink gives. Empty if it names no note."""
    target = target_in(written).replace("\\", "/").strip()
    only_anchor = target != written.strip() and target.startswith("#")
    return target if target.strip("[]|") and not only_anchor else ""


def _either(parts: list[Filter]) -> Filter:
    return parts[0] if len(parts) == 1 else AnyOf(tuple(parts))


def _also_whole(wanted: Filter) -> Filter:
    """In `[status:(on hold OR done)]`, the words in a row are a list's items or one value."""
    match wanted:
        case Not(part):
            return Not(_also_whole(part))
        case AnyOf(parts):
            return AnyOf(tuple(map(_also_whole, parts)))
        case AllOf(parts):
            words = [p for p in parts if isinstance(p, HasProperty) and p.comparison == "="]
            if len(words) == len(parts):
                whole = HasProperty(words[0].key, "=", " ".join(str(w.value) for w in words))
                return AnyOf((wanted, whole))
    return wanted


class _Parser:
    def __init__(self, text: str, now: datetime) -> None:
        self.text, self.at = text, 0
        self._now, self._depth = now, 0

    def fail(self, problem: str) -> NoReturn:
        place = quoted(self.text[self.at :], 30) if self.at < len(self.text) else "the end"
        raise VaultError(
            "bad_filter",
            f"At character {self.at + 1} of filter ({place}): {problem}. Example: {_EXAMPLE}",
        )

    def any_of(self, term: Callable[[], Filter]) -> Filter:
        """Leaves the place at the end of the text or at a closing bracket."""
        groups: list[list[Filter]] = [[]]
        while self._take(r"\s*(?:AND\s+)?") and self.text[self.at : self.at + 1] not in (
            "",
            ")",
            "]",
        ):
            if groups[-1] and self._take(_OR):
                groups.append([])
            else:
                groups[-1].append(self._unit(term))
        if not groups[-1]:
            self.fail("a term is missing")
        parts = tuple(group[0] if len(group) == 1 else AllOf(tuple(group)) for group in groups)
        return parts[0] if len(parts) == 1 else AnyOf(parts)

    def term(self) -> Filter:
        if self._take(r"\["):
            return self._property()
        # A space may follow the colon, but the next term is never this one's value.
        if not (
            named := self._take(
                f"(?ai)({_ANY_OPERATOR}):(?: +(?![- ]|(?:{_ANY_OPERATOR}):|\\[(?!\\[)|OR ))?"
            )
        ):
            known = ", ".join(f"{operator}:" for operator in _OPERATORS)
            self.fail(f"a term is [property] or starts with one of {known}. Words go in query")
        operator = named[1].lower()
        if operator.startswith("task") and self._take(r"(?=[\s)]|$)"):
            wanted: Filter = Condition(operator, "")
        elif self.text.startswith("(", self.at):
            wanted = self._unit(lambda: self._value(operator))
        else:
            wanted = self._value(operator)
        return HasTask(operator, wanted) if operator.startswith("task") else wanted

    def _unit(self, term: Callable[[], Filter]) -> Filter:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            self.fail("it is nested too deeply")
        if self._take("-"):
            unit: Filter = Not(self._unit(term))
        elif self._take(r"\("):
            unit = self.any_of(term)
            self._close(")")
        else:
            unit = term()
        self._depth -= 1
        return unit

    def _value(self, operator: str) -> Filter:
        comparison = self._take(_COMPARISON) if operator == "changed" else None
        start = self.at
        if _NESTED.match(self.text, start):
            self.fail(f"{operator}: takes words, not another operator")
        if regex := self._regex():
            if operator in ("changed", "by", "links-to"):
                self.at = start
                self.fail(f"{operator}: takes no regular expression")
            return Matching(operator, regex)
        value = self._text(r"!?\[\[.*?\]\]|[^\s()\"]+")
        if operator == "changed":
            try:
                return ChangedIn(
                    periods.period(value, self._now, comparison[1] if comparison else "")
                )
            except ValueError:
                self.at = start
                self.fail(f"a time is written like {periods.EXAMPLES}")
        unknown = r"[*,|]" if operator == "tag" else r"\*"
        is_bare = self.text.startswith(value, start)
        if is_bare and not operator.startswith("task") and re.search(unknown, value):
            self.at = start
            self.fail("there are no wildcards or lists. Use (a OR b) or a /regular expression/")
        if operator == "links-to":
            value = _link_target(value)
        if not value.strip("# ") and not operator.startswith("task"):
            self.at = start
            self.fail(f"{operator}: needs a value")
        return Condition(operator, value)

    def _regex(self) -> Regex | None:
        start = self.at
        if not (found := self._take(_REGEX)):
            if _BROKEN_REGEX.match(self.text, start):
                self.fail("this regular expression is never closed")
            return None
        try:
            return Regex(found[2])
        except SchemaError:
            self.at = start
            self.fail("this regular expression is invalid, or has a lookaround or backreference")

    def _property(self) -> Filter:
        grouped = self._take(r"\s*\((?=[^()\]]*\sOR\s)")
        keys = [self._key(bool(grouped))]
        while self._take(r"\s*OR\s+"):
            keys.append(self._key(bool(grouped)))
        if grouped:
            self._close(")")
        if not self._take(r"\s*::?\s*"):
            if self._take(r"(?=\s*[<>=])"):
                self.fail("a colon is missing, as in [priority:>2]")
            self._close("]")
            return _either([HasProperty(key) for key in keys])
        start, values = self.at, []
        for key in keys:
            self.at = start
            values.append(self._property_values(key))
            while self._take(r"\s*OR\s+"):
                values.append(self._property_values(key))
        self._close("]")
        return _either(values)

    def _key(self, grouped: bool) -> str:
        if self._take(r"(?=\s*[-/])"):
            self.fail("give a property's whole name. -[name] keeps the notes without it")
        return folded(self._text(_KEY.replace("<>=", "<>=)") if grouped else _KEY).strip())

    def _property_values(self, key: str) -> Filter:
        """Outside parentheses, words in a row are one value."""
        negated = self._take(r"-(?![0-9.\s\]])")
        if self.text.startswith("(", self.at):
            wanted = _also_whole(self._unit(lambda: self._property_value(key, _WORD)))
        else:
            wanted = self._property_value(key, _VALUE)
        if isinstance(wanted, HasProperty) and not negated:
            return wanted
        return AllOf((HasProperty(key), Not(wanted) if negated else wanted))

    def _property_value(self, key: str, bare: str) -> Filter:
        if regex := self._regex():
            return HasProperty(key, "=", regex)
        if self._take(r"(?=(?:match|ignore)-case:)"):
            self.fail("letter case never matters here")
        if self._take(r"(?=!=|=)"):
            self.fail("write [name:value], or [name:-value] for any other value")
        comparison, start = self._take(_COMPARISON), self.at
        value = self._text(bare).strip()
        if not comparison:
            is_null = value == "null" and self.text.startswith(value, start)
            return HasProperty(key, "=", NO_VALUE if is_null else folded(value))
        if value.lower() == "today":
            value = f"{self._now.astimezone():%Y-%m-%d}"
        if (wanted := as_day(value, alone=True) or as_number(value)) is None:
            self.at = start
            self.fail(f"{comparison[1]} takes a number, or a date like 2026-04-01")
        return HasProperty(key, comparison[1], wanted)

    def _text(self, bare: str) -> str:
        if found := self._take(_QUOTED):
            return re.sub(r'\\(["\\])', r"\1", found[1])
        if found := self._take(_SINGLE_QUOTED):
            return found[1]
        if found := self._take(bare):
            return found[0]
        unclosed = self.text.startswith('"', self.at)
        self.fail(
            "this quote is never closed" if unclosed else "a value is missing; '' is an empty one"
        )

    def _close(self, bracket: str) -> None:
        if not self._take(rf"\s*\{bracket}"):
            self.fail(f"{bracket} is missing")

    def _take(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        if found := re.compile(pattern).match(self.text, self.at):
            self.at = found.end()
        return found
