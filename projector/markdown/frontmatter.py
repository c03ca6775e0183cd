"""Finds a note's properties, and where each stands in the text.

Only YAML's event stream is read. Nothing is constructed and no alias is expanded, so neither a
tag nor an alias bomb costs anything.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import yaml

from journal.text import composed

MAX_CHARACTERS = 64_000
_MAX_DEPTH = 50

# An anchor, a tag or a comment may come before the value.
_LEAD = re.compile(r"(?:(?:[&!]\S*+|#[^\r\n]*+)[ \t\r\n]*+)*+")
_HEADER = re.compile(r"[|>][^\r\n]*+")
# Each match stands for one character that is not a space, unless it is an escape for one.
_VISIBLE = {"'": re.compile(r"''|\S"), "": re.compile(r"\S")}
_VISIBLE['"'] = re.compile(
    r"\\u[dD][89abAB]\w\w\\u\w{4}|\\(?P<code>x\w{2}|u\w{4}|U\w{8})|\\(?P<space>[\stnvfrNLP_])|\\.|\S"
)

_OPENING = re.compile(r"\ufeff?---[ \t]*(?:\r\n?|\n)")
_CLOSING = re.compile(r"(?<=[\r\n])---[ \t]*(?:\r\n?|\n|\Z)")
_BRACES = re.compile(r"(?:\s|#[^\r\n]*+)*+\{")
_ESCAPE = re.compile(r"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\.", re.I)
# PyYAML follows YAML 1.1, in which NEL and the Unicode separators end a line. It is given
# noncharacters in their place, which keeps every offset.
_SEPARATORS, _STAND_INS = "\x85\u2028\u2029", "\ufdd0\ufdd1\ufdd2"
_SEPARATOR = re.compile(f"[{_SEPARATORS}]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader


class Scalar(NamedTuple):
    """A YAML scalar: its value, and where that is written in the note."""

    value: str
    start: int
    end: int
    style: str
    """Its quotation mark, | or >. Empty if it is plain."""
    in_flow: bool
    """Between brackets or braces, where a comma would end it."""

    def after_lead(self, text: str) -> int:
        lead = _LEAD.match(text, self.start, self.end)
        return lead.end() if lead else self.start

    def places(self, text: str) -> dict[int, tuple[int, int]]:
        """Where each character of `value` is written, by its index. Spaces are left out, since
        folding lines makes and drops them."""
        start, end = self.after_lead(text), self.end
        if self.style in ("'", '"'):
            start, end = start + 1, end - 1
        elif self.style and (header := _HEADER.match(text, start, end)):
            start = header.end()
        written = _VISIBLE.get(self.style, _VISIBLE[""]).finditer(text, start, end)
        spans = (found.span() for found in written if not _is_space(found))
        indexes = (index for index, character in enumerate(self.value) if not character.isspace())
        return dict(zip(indexes, spans, strict=False))

    def escaped(self, part: str) -> str:
        """`part` as it is written within this scalar's quotation marks."""
        if self.style == '"':
            return re.sub(r'["\\]', r"\\\g<0>", part)
        return part.replace("'", "''") if self.style == "'" else part


def _is_space(found: re.Match[str]) -> bool:
    if found.lastgroup == "code":
        return chr(int(found["code"][1:], 16)).isspace()
    return found.lastgroup == "space"


@dataclass
class Property:
    key: str
    start: int
    key_end: int
    end: int
    """Just after the value's last character."""
    scalars: list[Scalar] = field(default_factory=list)
    """The value if it is a scalar, or the scalars of a flat list."""
    single_quoted: list[tuple[int, int]] = field(default_factory=list)
    """Where its 'quoted' scalars stand."""

    @property
    def values(self) -> list[str]:
        return [scalar.value for scalar in self.scalars]


@dataclass(frozen=True)
class Frontmatter:
    start: int
    end: int
    """The YAML lies between `start` and `end`, the fences outside."""
    body_start: int
    properties: tuple[Property, ...] = ()
    fault: str | None = None
    fault_line: int | None = None
    """In the note, if the parser named one."""
    opening_brace: int | None = None
    """Where the `{` stands, if the properties are JSON or one YAML mapping in braces."""

    @cached_property
    def single_quoted(self) -> list[tuple[int, int]]:
        return [span for p in self.properties for span in p.single_quoted]

    def values(self, *keys: str) -> list[str]:
        named = (p for key in keys for p in self.properties if p.key.lower() == key)
        return [value.strip() for p in named for value in p.values if value.strip()]


def frontmatter_end(text: str) -> int:
    """Where the body starts, or 0 without frontmatter. No YAML is read."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    return closing.end() if closing else 0


def find_frontmatter(text: str) -> Frontmatter | None:
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing:
        return None
    start, end = opening.end(), closing.start()
    source, braces = text[start:end], None
    if found := _BRACES.match(source):
        source, braces = _as_yaml(source), start + found.end() - 1
    try:
        properties = tuple(_properties(source, start, braces is not None))
        return Frontmatter(start, end, closing.end(), properties, opening_brace=braces)
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        fault = getattr(error, "problem", None) or str(error)
        return Frontmatter(start, end, closing.end(), fault=fault, fault_line=_line_of(error))


def _line_of(error: Exception) -> int | None:
    """What is left open is noticed only later, so its start is named."""
    if not isinstance(error, yaml.MarkedYAMLError):
        return None
    is_open = re.search("quoted scalar|flow|simple key", error.context or "")
    mark = error.context_mark if is_open else error.problem_mark
    return mark.line + 2 if mark else None


def repeated_keys(text: str, frontmatter: Frontmatter) -> Iterator[tuple[str, int]]:
    """Each key that its mapping has already, with its line. The frontmatter must have no fault."""
    source = text[frontmatter.start : frontmatter.end]
    # For each open collection: how many nodes it has had, and its keys unless it is a list.
    counts: list[int] = [0]
    keys: list[set[str] | None] = [None]
    for event in yaml_events(source if frontmatter.opening_brace is None else _as_yaml(source)):
        met = keys[-1]
        if isinstance(event, yaml.ScalarEvent) and met is not None and counts[-1] % 2 == 0:
            if (key := composed(event.value)) in met and event.start_mark:
                yield key, text.count("\n", 0, frontmatter.start + event.start_mark.index) + 1
            met.add(key)
        counts[-1] += isinstance(event, yaml.NodeEvent)
        if isinstance(event, yaml.CollectionStartEvent):
            counts.append(0)
            keys.append(set() if isinstance(event, yaml.MappingStartEvent) else None)
        elif isinstance(event, yaml.CollectionEndEvent):
            del counts[-1], keys[-1]


def yaml_events(source: str) -> Iterator[yaml.Event]:
    if masked := bool(_SEPARATOR.search(source)):
        source = source.translate(str.maketrans(_SEPARATORS, _STAND_INS))
    for event in yaml.parse(source, _LOADER):
        if isinstance(event, yaml.ScalarEvent) and not event.value.isascii():
            if _SURROGATE.search(event.value):  # Only libyaml refuses these by itself.
                raise ValueError("an escape stands for no character")
            if masked:
                event.value = event.value.translate(str.maketrans(_STAND_INS, _SEPARATORS))
        yield event


def _as_yaml(source: str) -> str:
    """JSON is YAML but for its tabs and its escaped surrogates. Every offset is kept."""

    def joined(escape: re.Match[str]) -> str:
        if len(escape[0]) == 2:
            return escape[0]
        character = json.loads(f'"{escape[0]}"')
        return f"\\\n\\U{ord(character):08x}"  # An escaped line break stands for nothing.

    return _ESCAPE.sub(joined, source).replace("\t", " ")


def _properties(source: str, offset: int, braced: bool) -> Iterator[Property]:
    if len(source) > MAX_CHARACTERS:
        raise ValueError(f"it is over {MAX_CHARACTERS:,} characters")
    if source.startswith("\ufeff"):
        raise ValueError("it starts with a second byte order mark")
    anchors: set[str | None] = set()
    opened: list[yaml.CollectionStartEvent] = []
    current: Property | None = None
    for event in yaml_events(source):
        assert event.start_mark and event.end_mark
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.AliasEvent) and event.anchor not in anchors:
            raise ValueError(f"the alias *{event.anchor} is not defined")
        if isinstance(event, yaml.DocumentStartEvent) and anchors:
            raise ValueError("it holds more than one document")
        if isinstance(event, yaml.NodeEvent):
            anchors.add(event.anchor)
            if not opened and (
                not isinstance(event, yaml.MappingStartEvent) or bool(event.flow_style) != braced
            ):
                raise ValueError("it is not a list of `key: value` lines")
            if len(opened) == 1 and current is None:
                if not isinstance(event, yaml.ScalarEvent):
                    raise ValueError("a key is not plain text")
                current = Property(event.value, offset + start, offset + end, offset + end)
                continue
        has_text = isinstance(event, yaml.ScalarEvent | yaml.AliasEvent)
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append(event)
            if len(opened) > _MAX_DEPTH:
                raise ValueError("it is nested too deeply")
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            has_text = bool(opened.pop().flow_style)  # A block ends where the next key starts.
        if current is None:
            continue
        if has_text:
            current.end = offset + start + len(source[start:end].rstrip(" \t\r\n"))
        if isinstance(event, yaml.ScalarEvent):
            if event.style == "'":
                current.single_quoted.append((offset + start, offset + end))
            elif event.style in ("|", ">") and event.value.endswith("\n\n"):
                # Under `|+` the blank lines at the end belong to the value.
                current.end = offset + source.rfind("\n", start, end)
        flat = len(opened) == 1 or isinstance(opened[1], yaml.SequenceStartEvent)
        if isinstance(event, yaml.ScalarEvent) and flat and len(opened) <= 2:
            style, in_flow = event.style or "", bool(opened[-1].flow_style)
            scalar = Scalar(event.value, offset + start, offset + end, style, in_flow)
            current.scalars += [] if not style and event.value in ("null", "~") else [scalar]
        if len(opened) == 1:
            yield current
            current = None
