"""Parses a search's `filter`, which follows Obsidian's search syntax where that has one."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import NoReturn

from journal.errors import VaultError
from journal.text import UNPRINTABLE, composed, folded, quoted
from projector.language import periods
from projector.markdown.links import target_in
from projector.markdown.structure import as_day, as_number

MAX_CHARACTERS = 1000
_MAX_DEPTH = 20
_OPERATORS = ("tag", "path", "file", "task", "task-todo", "task-done", "changed", "by", "links-to")
_ANY_OPERATOR = "|".join(_OPERATORS)
_EXAMPLE = 'tag:decision [status:active] -path:"old notes" (by:codex OR changed:7d)'
_QUOTED = re.compile(r'["“]((?:[^"”\\]|\\.)*)["”]')
_COMPARISON = re.compile(r"\s*([<>]=?)\s*")
_OR = re.compile(r"OR(?=[\s(\[\"-]|$)")


@dataclass(frozen=True)
class Condition:
    operator: str
    value: str


@dataclass(frozen=True)
class ChangedIn:
    period: periods.Period


@dataclass(frozen=True)
class HasProperty:
    key: str
    comparison: str = ""
    """Empty if any value will do."""
    value: str | float = ""


@dataclass(frozen=True)
class Not:
    part: "Filter"


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Filter", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Filter", ...]


Filter = Condition | ChangedIn | HasProperty | Not | AllOf | AnyOf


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
        if self.text.startswith("(", self.at):
            return self._unit(lambda: self._value(operator))
        return self._value(operator)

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
        value = self._text(r"!?\[\[.*?\]\]|[^\s()\"]+")
        if operator == "changed":
            try:
                return ChangedIn(
                    periods.period(value, self._now, comparison[1] if comparison else "")
                )
            except ValueError:
                self.at = start
                self.fail(f"a time is written like {periods.EXAMPLES}")
        if operator == "links-to":
            value = _link_target(value)
        if not value.strip("# ") and not operator.startswith("task"):
            self.at = start
            self.fail(f"{operator}: needs a value")
        return Condition(operator, value)

    def _property(self) -> Filter:
        key = folded(self._text(r"[^:\[\]\"]+").strip())
        if not self._take(r"\s*:\s*"):
            self._close("]")
            return HasProperty(key)
        values = [self._property_value(key)]
        while self._take(r"\s*OR\s+"):
            values.append(self._property_value(key))
        self._close("]")
        return values[0] if len(values) == 1 else AnyOf(tuple(values))

    def _property_value(self, key: str) -> Filter:
        comparison, start = self._take(_COMPARISON), self.at
        value = self._text(r"(?:(?!\sOR\s)(?:\[\[.*?\]\]|[^\[\]\"]))+").strip()
        if not comparison:
            return HasProperty(key, "=", folded(value))
        if value.lower() == "today":
            value = f"{self._now.astimezone():%Y-%m-%d}"
        if (wanted := as_day(value, alone=True) or as_number(value)) is None:
            self.at = start
            self.fail(f"{comparison[1]} takes a number, or a date like 2026-04-01")
        return HasProperty(key, comparison[1], wanted)

    def _text(self, bare: str) -> str:
        if found := self._take(_QUOTED):
            return re.sub(r'\\(["\\])', r"\1", found[1])
        if found := self._take(bare):
            return found[0]
        unclosed = self.text.startswith('"', self.at)
        self.fail(
            "this quote is never closed" if unclosed else 'a value is missing; "" is an empty one'
        )

    def _close(self, bracket: str) -> None:
        if not self._take(rf"\s*\{bracket}"):
            self.fail(f"{bracket} is missing")

    def _take(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        if found := re.compile(pattern).match(self.text, self.at):
            self.at = found.end()
        return found
