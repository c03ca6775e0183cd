"""How much text a change erases. Moving, rewrapping or lightly rewording text erases little."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from journal.text import folded

# Much is over half of a note and at least this many bytes of words, or `_ALWAYS_MUCH` of any note.
_LEAST, _ALWAYS_MUCH = 200, 4_000
_LEAST_LINES = 20
# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]{1,30}")
_CHECKBOX = re.compile(r"\[.\]")

_Pairs = Counter[tuple[str, str]]


class Loss(NamedTuple):
    size: int
    """In bytes of words, like `whole`."""
    whole: int
    lines: tuple[str, ...]
    """The old lines of which most words are gone, as `words_of` gives them."""

    @property
    def is_most(self) -> bool:
        return self.size * 2 > self.whole

    @property
    def is_much(self) -> bool:
        enough = self.size >= _LEAST or len(self.lines) >= _LEAST_LINES
        return (enough and self.is_most) or self.size >= _ALWAYS_MUCH

    @property
    def percent(self) -> int:
        return 100 * self.size // max(self.whole, 1)


def words_of(line: str) -> str:
    """A line without its markup, spacing and letter case."""
    return " ".join(_WORD.findall(_CHECKBOX.sub("", folded(line))))


def worded_lines(text: str) -> list[str]:
    return list(filter(None, map(words_of, text.splitlines())))


def losses(changes: Sequence[tuple[str, str]]) -> list[Loss]:
    """For each note's text before and after. What another of the notes has gained is not lost.

    A word is lost unless it still stands before the word that followed it.
    """
    sides = [_differing(old, new) for old, new in changes]
    if not any(removed for removed, _ in sides):
        return [Loss(0, 0, ()) for _ in changes]
    come = Counter(line for _, added in sides for line in added)
    gone = [_without(removed, come) for removed, _ in sides]
    fresh = [line for _, added in sides for line in added if come[line] > 0]
    pairs, words = _pairs(fresh), set(" ".join(fresh).split())
    found = []
    for (old, _), lines in zip(changes, gone, strict=True):
        own = _pairs(lines)
        size = sum(len(pair[0].encode()) * count for pair, count in (own - pairs).items())
        pairs.subtract(own & pairs)
        whole = sum(len(word.encode()) for word in words_of(old).split()) if size else 0
        found.append(Loss(size, whole, tuple(k for k in lines if not _is_mostly_in(k, words))))
    return found


def _differing(old: str, new: str) -> tuple[list[str], list[str]]:
    """The lines that only one side has. Equal lines go first, since most are."""
    if new.startswith(old) and old.endswith("\n"):
        return [], worded_lines(new[len(old) :])
    before, after = old.splitlines(), new.splitlines()
    sides = _without(before, Counter(after)), _without(after, Counter(before))
    return worded_lines("\n".join(sides[0])), worded_lines("\n".join(sides[1]))


def _without(lines: Iterable[str], others: Counter[str]) -> list[str]:
    """Uses `others` up."""
    left = []
    for line in lines:
        if others[line] > 0:
            others[line] -= 1
        else:
            left.append(line)
    return left


def _pairs(lines: Iterable[str]) -> _Pairs:
    return Counter(pairwise([*" ".join(lines).split(), ""]))


def _is_mostly_in(line: str, words: set[str]) -> bool:
    own = line.split()
    return 2 * sum(word in words for word in own) >= len(own)
