"""A note's structure as places in its text. Reading and editing both use this one parser."""

import io
import re
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from projector.markdown.blocks import find_blocks, outer_lines
from projector.markdown.frontmatter import Frontmatter, find_frontmatter

Span = tuple[int, int]

LONE_CR = re.compile(r"\r(?!\n)")
_CLOSING_HASHES = re.compile(r"(?:^| )#++$")


class Heading(NamedTuple):
    level: int
    title: str
    line: int
    start: int
    body_start: int
    nested: bool
    """Inside a list or quote: it can be linked to, but starts no section."""


@dataclass(frozen=True)
class Document:
    text: str
    frontmatter: Frontmatter | None
    headings: tuple[Heading, ...]
    paragraphs: tuple[Span, ...]
    definitions: tuple[Span, ...]
    """Where the definitions of reference links stand."""
    code: tuple[Span, ...]

    @property
    def prose(self) -> list[Span]:
        """All that is neither code, HTML nor frontmatter, in order."""
        return sorted([*self.paragraphs, *((h.start, h.body_start) for h in self.headings)])


def split_at_breaks(text: str) -> list[str]:
    """The pieces that Markdown's syntax looks at, with their endings.

    They are the text's lines, except that a lone CR also parts two blocks, as in an editor. They
    are never numbered: a line, and so a line's number, is what `diff.lines_of` says.
    """
    return io.StringIO(text, newline="").readlines()


def body_start(text: str, frontmatter: Frontmatter | None) -> int:
    return frontmatter.body_start if frontmatter else int(text.startswith("\ufeff"))


def parse(text: str) -> Document:
    frontmatter = find_frontmatter(text)
    start = body_start(text, frontmatter)
    lines = split_at_breaks(text[start:])
    offsets = list(accumulate(map(len, lines), initial=start))
    line, counted = 1, 0
    headings: list[Heading] = []
    spans: dict[str, list[Span]] = {"paragraph": [], "definition": [], "code": []}
    for kind, first, end, column, level, nested in find_blocks(lines):
        span = offsets[first], offsets[end]
        if kind == "heading":
            title = _title(lines[first][column:], lines[first + 1 : end], nested)
            line, counted = line + text.count("\n", counted, span[0]), span[0]
            headings.append(Heading(level, title, line, *span, nested))
        elif kind in spans:
            spans[kind].append(span)
    paragraphs, definitions, code = map(tuple, spans.values())
    return Document(text, frontmatter, tuple(headings), paragraphs, definitions, code)


def outer_starts(document: Document) -> list[int]:
    """Where each block starts that lies in no other, such as a whole list."""
    start = body_start(document.text, document.frontmatter)
    lines = split_at_breaks(document.text[start:])
    offsets = list(accumulate(map(len, lines), initial=start))
    return [offsets[line] for line in outer_lines(lines)]


def _title(first: str, others: list[str], nested: bool) -> str:
    """The last of `others` is the underline."""
    if not others:
        title = " ".join(first.split()[1:])
        return _CLOSING_HASHES.sub("", title) if title.endswith("#") else title
    if len(others) > 1:
        first = " ".join(
            [first, *(line.lstrip("> \t") if nested else line for line in others[:-1])]
        )
    return " ".join(first.split())
