"""The parts of a note that a read can ask for."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from journal.errors import VaultError
from journal.text import one_line, quoted
from projector.diff.unified import lines_of
from projector.markdown.document import Span, parse
from projector.markdown.facts import block_span
from projector.markdown.sections import find_section, sections
from projector.plumbing.wording import counted

_LINES = re.compile(r"L([0-9]{1,9})(?: ?- ?L?([0-9]{1,9}))?", re.I)


class Outlined(NamedTuple):
    level: int
    title: str
    line: int
    last_line: int
    size: int
    """In bytes, subsections included."""


def part_of(text: str, anchor: str) -> Span:
    """`anchor` is a heading, ^block or L10-L20. A heading that looks like L10 wins."""
    document = parse(text)
    if anchor.startswith("^"):
        if span := block_span(document, anchor[1:]):
            return span
        raise VaultError("block_not_found", f"The note has no block {quoted(anchor)}.")
    lines = _LINES.fullmatch(anchor.strip())
    if lines and not any(h.title.upper() == lines[0].upper() for h in document.headings):
        return _lines(text, *sorted([int(lines[1]), int(lines[2] or lines[1])]))
    section = find_section(document, anchor)
    return section.heading.start, section.end


def outline_of(text: str, span: Span | None) -> Iterator[Outlined]:
    lines = lines_of(text)
    starts = list(accumulate(map(len, lines), initial=0))
    sizes = list(accumulate((len(line.encode()) for line in lines), initial=0))
    for section in sections(parse(text)):
        heading, last = section.heading, bisect_left(starts, section.end)
        if not span or span[0] <= heading.start < span[1]:
            size = sizes[last] - sizes[min(heading.line - 1, last)]
            yield Outlined(heading.level, one_line(heading.title, 200), heading.line, last, size)


def _lines(text: str, first: int, last: int) -> Span:
    starts = list(accumulate(map(len, lines_of(text)), initial=0))
    count = len(starts) - 1
    if first > count or last < 1:
        raise VaultError("line_not_found", f"The note has {counted(count, 'line')}, from L1.")
    return starts[max(first, 1) - 1], starts[min(last, count)]
