"""Scores the lines of a note by BM25."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from projector.notes.terms import normalised

_K1, _B = 1.2, 0.5
_USUAL_LINE = 120
_WINDOW = 3
_WINDOWS_SCORED = 8
_ENDING = "([a-z]{0,20})"
_GAP = r"[^\w\n]*+_*+"


class Finder:
    """Finds one form of a term in normalised text: its words in a row, with any endings that
    leave their stems as they are. A form that ends in `*` takes any ending."""

    def __init__(self, form: str, stem: Callable[[str], str]) -> None:
        words = re.split(r"[-_./:, ]", form.removesuffix("*"))
        stemmed = [re.fullmatch("[a-z0-9]*[a-z]", w) and not form.endswith("*") for w in words]
        self._stem = stem
        self._stems = [stem(word) if it else None for word, it in zip(words, stemmed, strict=True)]
        self._roots = list(map(_root, words, self._stems))
        first, *others = map(re.escape, self._roots)
        # Each word is matched once and for all, or a long phrase could take exponential time.
        rest = "".join(f"(?>{_ENDING}{_GAP}{root})" for root in others)
        rest += ("(?![0-9])" if words[-1][-1].isdigit() else "") + _ENDING
        # Checking for the start of a word after its letters lets `re` skip ahead to the first.
        start = f"(?<![{'0-9' if first[0].isdigit() else 'a-z'}]{first})" if first.isascii() else ""
        self._whole, self._anywhere = re.compile(first + start + rest), re.compile(first + rest)

    def places(self, plain: str, anywhere: bool) -> Iterator[int]:
        """With `anywhere`, also within longer words."""
        for found in (self._anywhere if anywhere else self._whole).finditer(plain):
            words = zip(self._roots, found.groups(), self._stems, strict=True)
            if anywhere or all(not s or self._stem(root + end) == s for root, end, s in words):
                yield found.start()


def _root(word: str, stem: str | None) -> str:
    """What all words with this stem begin with: "hope" is also the stem of "hoping", "happi" of
    "happy", and "possibl" of "possibility"."""
    root = re.sub(r"(?<=..)(?:[ei]|(?<=b)l)$", "", stem) if stem else word
    return root if word.startswith(root) else word


class Mark(NamedTuple):
    """One form of the query's term number `term`, to look for in a note's lines."""

    term: int
    finder: Finder
    weight: float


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
        """No whole word matched, so hits may lie within words, as in the index for camelCase."""
        if self.anywhere:
            self.hits = self._find(plain, marks, True)

    def _find(self, plain: str, marks: Sequence[Mark], anywhere: bool) -> _Hits:
        hits: _Hits = {}
        for mark in marks:
            line = at = 0
            for place in mark.finder.places(plain, anywhere):
                line += plain.count("\n", at, at := place)
                counts = hits.setdefault(line, {})
                counts[mark] = counts.get(mark, 0) + 1
        return hits

    def scores(self, line: int) -> dict[int, float]:
        """The line's score for each term that it has."""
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
