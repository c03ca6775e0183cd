"""A note's headings, without parsing it again after each small change.

A request may change one long note a hundred times. The last outline is therefore kept, and is
adjusted where a change cannot have moved the edge of any code, HTML, maths or comment block.
"""

import re
from bisect import bisect_left
from dataclasses import dataclass
from operator import attrgetter

from projector.notes.document import LONE_CR, Heading, parse

_OPENS_OR_CLOSES = ("```", "~~~", "$$", "%%", "<", "-->", "?>", "]]>")
# Underlines, the end of frontmatter, and headings inside lists and quotes.
_UNCLEAR_LINE = re.compile(r"\n[-+*>=.0-9) \t]++(?:(?<=[-=.\s])\r?$|#)", re.M)


@dataclass(frozen=True)
class Outline:
    text: str
    headings: tuple[Heading, ...]
    open_ended: bool
    """Whether a block may be open at the end of the text, and so hide a heading added there."""


_last = Outline("", (), False)


def outline_of(text: str) -> Outline:
    global _last
    last = _last  # Read once, because other threads may replace it.
    _last = outline = last if last.text == text else _adjusted(last, text) or _parsed(text)
    return outline


def _parsed(text: str) -> Outline:
    document = parse(text)
    ending = text[document.headings[-1].start :] if document.headings else text
    in_code = any(end >= len(text.rstrip()) for _, end in document.code[-1:])
    return Outline(text, document.headings, in_code or "<" in ending)


def _adjusted(old: Outline, text: str) -> Outline | None:
    """None unless the texts differ only in plain lines that end at a `#` heading or the end."""
    start = text.rfind("\n", 0, _shared(old.text, text)) + 1
    kept = bisect_left(old.headings, start, key=attrgetter("start"))
    if not kept or old.headings[kept - 1].body_start > start:
        return None
    if not _is_marked(old.headings[kept - 1], old.text):
        return None
    growth, following = len(text) - len(old.text), old.headings[kept:]
    if following and not (following[0].start + growth >= start and _leads(following[0], old, text)):
        return None
    end = following[0].start if following else len(old.text)
    # A line break is put first, so that every line follows one.
    before, after = f"\n{old.text[start:end]}", f"\n{text[start : end + growth]}"
    if not _is_plain(before + after, text):
        return None
    if not following and old.open_ended and "\n#" in after:
        return None
    line, lines = text.count("\n", 0, start) - 1, after.count("\n") - before.count("\n")
    added = [heading.moved(start - 1, line) for heading in parse(after).headings]
    moved = [heading.moved(growth, lines) for heading in following]
    return Outline(text, (*old.headings[:kept], *added, *moved), old.open_ended)


def _leads(heading: Heading, old: Outline, text: str) -> bool:
    """Whether both texts are the same from this heading on, and it is marked with `#`."""
    return _is_marked(heading, old.text) and text.endswith(old.text[heading.start - 1 :])


def _is_marked(heading: Heading, text: str) -> bool:
    """Such a heading closes every list, quote and footnote before it."""
    return text.startswith(f"{'#' * heading.level} ", heading.start)


def _is_plain(lines: str, text: str) -> bool:
    if any(mark in lines for mark in _OPENS_OR_CLOSES) or _UNCLEAR_LINE.search(lines):
        return False
    # A declaration such as `<!DOCTYPE` ends at any `>`.
    return not (">" in lines and "<!" in text) and not LONE_CR.search(lines + text)


def _shared(one: str, other: str) -> int:
    """How many characters are equal from the start."""
    equal = 0
    for step in (1 << 16, 1 << 12, 1 << 8, 1 << 4, 1):
        while equal + step <= len(one) and other.startswith(one[equal : equal + step], equal):
            equal += step
    return equal
