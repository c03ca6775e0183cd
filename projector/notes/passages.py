"""Scores the lines of a note by BM25."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, islice
from typing import NamedTuple

_K1, _B = 1.2, 0.5
_USUAL_LINE = 120
_WINDOW = 3
# These bound the work for one note: the characters that are ranked, and the hits of each mark.
_RANKED_CHARACTERS, _RANKED_HITS = 50_000, 200
_MARKED_WORDS = 8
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


class Lines:
    """The hits in normalised text, by line. Lines count from 0."""

    def __init__(
        self, plain: str, marks: Sequence[Mark], most: int, anywhere: bool = False
    ) -> None:
        self._sizes = [len(line) + 1 for line in plain.split("\n")]
        ends = list(accumulate(self._sizes))
        self.hits: dict[int, dict[Mark, int]] = {}
        for mark in marks:
            found = islice(mark.pattern(anywhere).finditer(plain), most)
            for line, count in Counter([bisect(ends, hit.start()) for hit in found]).items():
                self.hits.setdefault(line, {})[mark] = count

    def scores(self, line: int) -> dict[int, float]:
        """By term."""
        return _scores(self.hits[line], self._sizes[line] / _USUAL_LINE)

    def window(self, first: int) -> float:
        """The score of three lines from `first` on. Blank ones do not count."""
        sizes, counts, size, taken = self._sizes, dict[Mark, int](), 0, 0
        for line in range(first, min(first + 3 * _WINDOW, len(sizes))):
            if line in self.hits:
                for mark, count in self.hits[line].items():
                    counts[mark] = counts.get(mark, 0) + count
            elif sizes[line] <= len("\r\n"):
                continue
            size, taken = size + sizes[line], taken + 1
            if taken == _WINDOW:
                break
        return sum(_scores(counts, size / taken / _USUAL_LINE).values())


def passage_score(plain: str, marks: Sequence[Mark]) -> float:
    """Half the score of the best line of normalised text, and half that of the best three."""
    if len(plain) > _RANKED_CHARACTERS:
        rarest = sorted(marks, key=lambda mark: -mark.weight)[:8]
        hit = next(filter(None, (mark.pattern().search(plain) for mark in rarest)), None)
        start = max(hit.start() - _RANKED_CHARACTERS // 10, 0) if hit else 0
        plain = plain[start : start + _RANKED_CHARACTERS]
    lines = Lines(plain.replace("\r\n", "\n"), marks, _RANKED_HITS)
    best = max((sum(lines.scores(line).values()) for line in lines.hits), default=0)
    return (best + max(map(lines.window, lines.hits), default=0)) / 2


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
    words = re.split(r"[-_./:, ]", text.removesuffix("*"))[:_MARKED_WORDS]
    first, *others = stems = [_stem(word) for word in words]
    pattern = re.escape(first)
    # Only at the start of a word. Checking that last lets `re` skip ahead to the first letter.
    if first.isascii() and not anywhere:
        pattern += f"(?<![{'0-9' if first[0].isdigit() else 'a-z'}]{pattern})"
    pattern += "".join(_GAP + re.escape(stem) for stem in others)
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
