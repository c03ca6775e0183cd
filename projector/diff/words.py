"""A diff for people: lines with their numbers, and the words that changed marked.

A Korean word is marked whole, with its particle or ending, since a lone syllable is hard to read.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from journal.text import composed
from projector.diff.alignment import aligned
from projector.diff.unified import CONTEXT, Comparison

# Chinese and Japanese have no spaces, so each of their characters is a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W{_UNSPACED}]+|[^\S\n]+|.", re.S)
_MOST_CELLS = 1 << 24
"""Less than for lines, since a page compares many passages."""
# Only unchanged text is ever shortened: to this many characters in a line of context, and to the
# second number beside a mark.
_CONTEXT_CHARACTERS, _UNMARKED_CHARACTERS = 300, 2000

Part = tuple[str, bool]
"""Some text, and whether it is marked."""


class Line(NamedTuple):
    kind: Literal["same", "removed", "added", "gap"]
    old: int | None
    new: int | None
    parts: tuple[Part, ...]


def word_diff(compared: Comparison) -> Iterator[Line]:
    """Computed as it is iterated, so a long diff that is cut costs little."""
    first, old, new = compared.skipped + 1, compared.old, compared.new

    def same(start: int, end: int, shift: int) -> Iterator[Line]:
        for at in range(start, end):
            text = _shortened(_bare(old[at]), _CONTEXT_CHARACTERS)
            yield Line("same", first + at, first + at + shift, ((text, False),))

    for number, hunk in enumerate(compared.hunks()):
        if number:
            yield Line("gap", None, None, ())
        at = max(hunk[0][0] - CONTEXT + 1, 0)
        for i1, i2, j1, j2 in hunk:
            yield from same(at, i1, j1 - i1)
            removed, added = _marked(old[i1:i2], new[j1:j2])
            yield from (Line("removed", n, None, p) for n, p in enumerate(removed, first + i1))
            yield from (Line("added", None, n, p) for n, p in enumerate(added, first + j1))
            at = i2
        yield from same(at, min(at + CONTEXT - 1, len(old)), j2 - i2)


def _marked(
    old: list[str], new: list[str]
) -> tuple[Iterator[tuple[Part, ...]], Iterator[tuple[Part, ...]]]:
    if old and new and len(old) + len(new) <= 40:
        left, right = ("\n".join(map(_bare, lines)) for lines in (old, new))
        if parts := _parts(_WORD.findall(left), _WORD.findall(right)):
            return _by_line(parts[0]), _by_line(parts[1])
    return map(_plain, old), map(_plain, new)


def _parts(old: list[str], new: list[str]) -> tuple[list[Part], list[Part]] | None:
    """None if the two have too little in common for marks to help, or are too long to compare."""
    edits, exact = aligned(old, new, _MOST_CELLS)
    left: list[Part] = []
    right: list[Part] = []
    at = 0
    for i1, i2, j1, j2 in edits:
        between, removed, added = "".join(old[at:i1]), "".join(old[i1:i2]), "".join(new[j1:j2])
        for parts, changed in ((left, removed), (right, added)):
            # Changed words with only a space between them are one mark.
            joined = parts.pop()[0] + between if parts and between.isspace() else None
            parts += [(joined + changed, True)] if joined else [(between, False), (changed, True)]
        at = i2
    end = ("".join(old[at:]), False)
    kept = sum(len(text.strip()) for text, marked in (*left, end) if not marked)
    if not exact or kept * 4 < min(len("".join(words)) for words in (old, new)):
        return None
    return [*left, end], [*right, end]


def _by_line(parts: list[Part]) -> Iterator[tuple[Part, ...]]:
    line: list[Part] = []
    for text, marked in parts:
        for number, piece in enumerate(text.split("\n")):
            if number:
                yield tuple(line)
                line = []
            if piece:
                line.append((piece if marked else _shortened(piece, _UNMARKED_CHARACTERS), marked))
    yield tuple(line)


def _shortened(text: str, most: int) -> str:
    """A long stretch keeps its two ends, so that a mark late in a long line is still seen."""
    half = most // 2
    return text if len(text) <= most else f"{text[:half]} […] {text[-half:]}"


def _plain(line: str) -> tuple[Part, ...]:
    return ((_bare(line), False),)


def _bare(line: str) -> str:
    return composed(line.rstrip("\r\n").removeprefix("\ufeff"))
