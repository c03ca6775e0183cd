"""Scores the lines of a note by BM25."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from projector.notes.terms import normalised

_K1, _B = 1.2, 0.5
_USUAL_LINE = 120
_WINDOW = 3
_WINDOWS_SCORED = 8
# Between the marks of two words: the ending that the first has lost, then any punctuation.
_GAP = r"[a-z]{0,7}[^\w\n]*+_*+"


class Mark(NamedTuple):
    """Finds one form of a term in normalised text, roughly as the index does."""

    term: int
    text: str
    weight: float

    def pattern(self, anywhere: bool = False) -> re.Pattern[str]:
        """With `anywhere`, also in the middle of a word."""
        return _pattern(self.text, anywhere)


_Hits = dict[int, dict[Mark, int]]


class Lines:
    """A note's lines, counted from 0, and the hits in them."""

    def __init__(self, text: str, marks: Sequence[Mark]) -> None:
        self.text = text = text.removeprefix("\ufeff")
        plain = normalised(text.replace("\r\n", "\n"))
        self._sizes = list(map(len, plain.split("\n")))
        self._scores: dict[int, dict[int, float]] = {}
        self.hits = self._find(plain, marks, False)
        self.anywhere = not self.hits
        """The hits are in the middle of words: the index also finds those within camelCase."""
        if self.anywhere:
            self.hits = self._find(plain, marks, True)

    def _find(self, plain: str, marks: Sequence[Mark], anywhere: bool) -> _Hits:
        hits: _Hits = {}
        for mark in marks:
            line = at = 0
            for hit in mark.pattern(anywhere).finditer(plain):
                line += plain.count("\n", at, at := hit.start())
                counts = hits.setdefault(line, {})
                counts[mark] = counts.get(mark, 0) + 1
        return hits

    def scores(self, line: int) -> dict[int, float]:
        """By term."""
        if line not in self._scores:
            self._scores[line] = _scores(self.hits[line], self._sizes[line] / _USUAL_LINE)
        return self._scores[line]

    def best(self) -> float:
        """Half the score of the best line, and half that of the best three in a row."""
        if self.anywhere:
            return 0
        totals = {line: sum(self.scores(line).values()) for line in self.hits}
        lines = sorted(totals)
        # Scoring a window costs more than adding up its lines, so only the likely ones are scored.
        likely = {
            line: sum(totals[n] for n in lines[at : at + _WINDOW] if n - line < 2 * _WINDOW)
            for at, line in enumerate(lines)
        }
        firsts = sorted(lines, key=likely.__getitem__, reverse=True)[:_WINDOWS_SCORED]
        return (max(totals.values()) + max(map(self._window, firsts))) / 2

    def _window(self, first: int) -> float:
        """The score of three lines from `first` on. Blank ones do not count."""
        sizes, counts = self._sizes, dict[Mark, int]()
        lines = [n for n in range(first, min(first + 3 * _WINDOW, len(sizes))) if sizes[n]][
            :_WINDOW
        ]
        for line in lines:
            for mark, count in self.hits.get(line, {}).items():
                counts[mark] = counts.get(mark, 0) + count
        length = sum(sizes[line] for line in lines) / len(lines) / _USUAL_LINE
        return sum(_scores(counts, length).values())


def _scores(counts: dict[Mark, int], length: float) -> dict[int, float]:
    damping = _K1 * (1 - _B + _B * length)
    scores: dict[int, float] = {}
    for (term, _, weight), count in counts.items():
        score = weight * count * (_K1 + 1) / (count + damping)
        if score > scores.get(term, 0):
            scores[term] = score
    return scores


@lru_cache(1024)
def _pattern(text: str, anywhere: bool) -> re.Pattern[str]:
    words = re.split(r"[-_./:, ]", text.removesuffix("*"))
    first, *others = stems = [_stem(word) for word in words]
    pattern = re.escape(first)
    # Only at the start of a word. Checking that last lets `re` skip ahead to the first letter.
    if first.isascii() and not anywhere:
        pattern += f"(?<![{'0-9' if first[0].isdigit() else 'a-z'}]{pattern})"
    # Each word is matched once and for all, or a long phrase could take exponential time.
    pattern += "".join(f"(?>{_GAP}{re.escape(stem)})" for stem in others)
    if stems[-1][-1].isdigit():
        pattern += "(?![0-9])"
    elif stems[-1].isascii() and len(stems[-1]) < 5 and not anywhere and text[-1].isalpha():
        # A short stem begins too many other words.
        pattern += f"{stems[-1][-1]}?(?:e|y|i?e[sd]|s|e?ly|ings?|ations?|e?ments?|e?ful)?(?![a-z])"
    return re.compile(pattern)


def _stem(word: str) -> str:
    if not (word.isascii() and word.isalpha()):
        return word
    stem = re.sub(r"(?<=...)(ations?|ings?|ies|ied|ed|es|ly|s|e|y)$", "", word)
    return re.sub(r"(?<=..)(.)\1$", r"\1", stem)
