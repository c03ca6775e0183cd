"""Where a note's author sees other blocks than CommonMark does: maths, comments, tables, HTML."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterator, Sequence

# One line that ends the block before it and joins nothing after it.
INERT = b"___\n"
MARGIN = re.compile(r"(?:[ \t>]|[-+*][ \t]|[0-9]{1,9}[.)][ \t])*+")

_CODE_SPAN = re.compile(r"(?<!`)(`++)[^`]*+\1|\\.")
_MARK = re.compile(r"\$\$|%%")
_ATX = re.compile(r" {0,3}#{1,6}(?:\s|$)")
_HEADING_LINE = re.compile(rb"^ {0,3}(?:#{1,6}(?:[ \t].*)?|=+|-+)$", re.M)
_DELIMITER_ROW = re.compile(r"[ \t>]*+\|?(?:[ \t]*+:?-++:?[ \t]*+(?:\||$))++\s*+")
# The kinds of HTML that run to an end mark of their own, and not to a blank line.
_RAW_HTML = re.compile(rb" {0,3}<(?:[!?]|(?:pre|script|style|textarea)(?:[\s>]))", re.I)
_RAW_END = re.compile(rb"-->|\?>|\]\]>|</(?:pre|script|style|textarea)>|\A *<![A-Za-z][^>]*+>")


def is_delimiter_row(line: str) -> bool:
    return "|" in line and bool(_DELIMITER_ROW.fullmatch(line.rstrip()))


def asides(lines: Sequence[str], literal: Container[int]) -> Iterator[range]:
    """The lines of each closed `$$` or `%%` block. None opens on one of the `literal` lines."""
    done = 0
    marks = {
        mark: [
            n
            for n, line in enumerate(lines)
            if mark in line and n not in literal
            for _ in range(_CODE_SPAN.sub("x", line).count(mark))
        ]
        for mark in ("$$", "%%")
    }
    for index, line in enumerate(lines):
        if index < done or index in literal or not _MARK.search(line):
            continue
        margin = MARGIN.match(line)
        rest = _CODE_SPAN.sub("x", line[margin.end() if margin else 0 :])
        opening = None
        for mark in _MARK.finditer(rest):
            if opening is None:
                opening = mark
            elif mark[0] == opening[0]:
                opening = None
        if opening is None:
            continue
        if rest[: opening.start()][-1:].strip() and rest[opening.start() :].strip() != "$$":
            continue
        inline = opening.start() > 0
        if not (end := _closed_at(lines, index, opening[0], inline)):
            continue
        # If pairing these two leaves a later mark alone, this one may be the stray.
        later = marks[opening[0]]
        unpaired = (len(later) - bisect_left(later, end - 1)) % 2 == 0 and end - 1 not in literal
        if not (unpaired and any(map(_ATX.match, lines[index:end]))):
            yield range(index + inline, done := end)


def _closed_at(lines: Sequence[str], first: int, mark: str, inline: bool) -> int | None:
    """A stray mark must not pair with a later one, and hide the headings between them."""
    alone = lines[first].strip() == mark
    for index in range(first + 1, len(lines)):
        line = lines[index]
        if inline and not line.strip():
            break
        if mark == "$$" and _ATX.match(line) and not (alone and lines[index - 1].strip()):
            break
        if mark in line:
            return index + 1
    return None


def opened_html(lines: Sequence[bytes]) -> list[bytes]:
    """An HTML block's lines, changed so that the headings which it would swallow are found."""
    block = b"".join(lines)
    if not _HEADING_LINE.search(block) or (_RAW_HTML.match(block) and _RAW_END.search(block)):
        return list(lines)
    opened = [INERT]
    for line in lines[1:]:
        if line.lstrip().startswith(b"<") and not (_RAW_HTML.match(line) or _RAW_END.search(line)):
            line = INERT if line.endswith(b">\n") else line.replace(b"<", b"%", 1)
        opened.append(line)
    return opened
