"""A diff for people: lines with their numbers, and the words that changed marked.

A Korean word is marked whole, with its particle or ending, since a lone syllable is hard to read.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from journal.text import composed
from projector.notes.diff import CONTEXT, Comparison

# Chinese and Japanese have no spaces, so each of their characters is a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W{_UNSPACED}]+|[^\S\n]+|.", re.S)
_MOST_COMPARED = 1200
"""Characters on each side, since difflib can take cubic time."""
_LINE_CHARACTERS = 600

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
            yield Line("same", first + at, first + at + shift, _plain(old[at]))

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
    """None if the two have too little in common for marks to help."""
    shorter = min(len(old), len(new))
    head = next((i for i in range(shorter) if old[i] != new[i]), shorter)
    tail = next((i for i in range(shorter - head) if old[-1 - i] != new[-1 - i]), shorter - head)
    middles = old[head : len(old) - tail], new[head : len(new) - tail]
    steps = [("replace", 0, len(middles[0]), 0, len(middles[1]))]
    if all(len("".join(words)) <= _MOST_COMPARED for words in middles):
        steps = list(SequenceMatcher(str.isspace, *middles, autojunk=False).get_opcodes())
    start, end = ("".join(old[:head]), False), ("".join(old[len(old) - tail :]), False)
    left = [("".join(middles[0][i:j]), tag != "equal") for tag, i, j, _, _ in steps]
    right = [("".join(middles[1][i:j]), tag != "equal") for tag, _, _, i, j in steps]
    kept = sum(len(text.strip()) for text, marked in (start, *left, end) if not marked)
    if kept * 4 < min(len("".join(words)) for words in (old, new)):
        return None
    return [start, *left, end], [start, *right, end]


def _by_line(parts: list[Part]) -> Iterator[tuple[Part, ...]]:
    line: list[Part] = []
    for text, marked in parts:
        for number, piece in enumerate(text.split("\n")):
            if number:
                yield _shortened(line)
                line = []
            line += [(piece, marked)] * bool(piece)
    yield _shortened(line)


def _shortened(parts: list[Part]) -> tuple[Part, ...]:
    """A long stretch keeps its two ends, so that a mark late in a long line is still seen."""
    half = _LINE_CHARACTERS // 2
    return tuple(
        (text if len(text) <= 2 * half else f"{text[:half]} […] {text[-half:]}", marked)
        for text, marked in parts
    )


def _plain(line: str) -> tuple[Part, ...]:
    return _shortened([(_bare(line), False)])


def _bare(line: str) -> str:
    return composed(line.rstrip("\r\n").removeprefix("\ufeff"))
