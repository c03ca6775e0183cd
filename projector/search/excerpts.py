"""Finds a query's hits in a note, scores its lines by BM25, and picks the sentences to show."""

import re
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import nlargest
from typing import NamedTuple

from journal.text import one_line
from projector.language.terms import normalised
from projector.markdown.frontmatter import frontmatter_end

_K1, _B = 1.2, 0.5
_USUAL_LINE = 120
_WINDOW = 3
_WINDOWS_SCORED = 8
# What may follow a word's root, and what may stand between two words of a phrase.
_ENDING, _GAP = "([a-z]{0,20})", r"[^\w\n]*+_*+"

MAX_EXCERPTS = 2
EXCERPT_CHARACTERS = 240
_REPEATED, _NOT_PROSE, _OTHER_FORM = 0.7, 0.5, 0.85
_BELOW_HEADING = 8

# After a lone CR, a heading's line goes on with other text.
_HEADING = re.compile(r" {0,3}#{1,6}(?:\s|$)(?!.*\r\S)")
# Not a blank line, a rule, a fence or a lone HTML tag.
_PROSE = re.compile(r"(?!\s*(?:```|~~~|<[^<>]*>\s*$))\W*\w")
_TABLE_RULE = re.compile(r"[\s>|:]*+-[\s|:-]*+")
_TABLE_ROWS = 5_000
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")  # noqa: RUF001


class Finder:
    """Finds one form of a term in normalised text: its words in a row, with any endings that
    leave their stems as they are. A form that ends in `*` takes any ending."""

    def __init__(self, form: str, stem: Callable[[str], str]) -> None:
        words = re.split(r"[-_./:, ]", form.removesuffix("*"))
        self.form = form
        self._is_prefix = form.endswith("*")
        self._stem = stem
        self._judged: dict[tuple[str, ...], bool] = {}
        self._stems = [stem(w) if re.fullmatch("[a-z0-9]*[a-z]", w) else None for w in words]
        self._roots = list(map(_root, words, self._stems))
        first, *others = map(re.escape, self._roots)
        # Each word is matched once and for all, or a long phrase could take exponential time.
        rest = "".join(f"(?>{_ENDING}{_GAP}{root})" for root in others)
        rest += ("(?![0-9])" if words[-1][-1].isdigit() else "") + _ENDING
        # Checking for the start of a word after its letters lets `re` skip ahead to the first.
        start = f"(?<![{'0-9' if first[0].isdigit() else 'a-z'}]{first})" if first.isascii() else ""
        self._whole, self._anywhere = first + start + rest, first + rest

    def places(self, plain: str, anywhere: bool) -> Iterator[int]:
        """With `anywhere`, also within longer words."""
        if self._roots[0] not in plain:  # Several times as fast as the search below.
            return iter(())
        found = re.finditer(self._anywhere if anywhere else self._whole, plain)
        if not anywhere and not self._is_prefix and any(self._stems):
            found = (each for each in found if self._keeps_stems(each.groups()))
        return map(re.Match.start, found)

    def _keeps_stems(self, endings: tuple[str, ...]) -> bool:
        if endings not in self._judged:
            words = zip(self._roots, endings, self._stems, strict=True)
            self._judged[endings] = all(not s or self._stem(r + end) == s for r, end, s in words)
        return self._judged[endings]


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
        self._plain = plain.split("\n")
        self._sizes = list(map(len, self._plain))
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

    def shown_scores(self, line: int) -> dict[int, float]:
        """As `scores`, but a word that only shares its stem with the query's counts for less."""
        typed = {mark.term for mark in self.hits[line] if mark.finder.form in self._plain[line]}
        return {t: s if t in typed else s * _OTHER_FORM for t, s in self.scores(line).items()}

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


def excerpts(found: Lines, most: int = MAX_EXCERPTS) -> list[tuple[int, str]]:
    """Line numbers and text of the best lines. A term that is shown already counts for less."""
    lines = found.text.split("\n")
    body = found.text.count("\n", 0, frontmatter_end(found.text))
    scores: dict[int, dict[int, float]] = {}
    for number in sorted(found.hits):
        # A heading is reported beside its excerpt, so its hits go to the first line below it.
        if (target := _prose_from(lines, number)) is not None:
            own = found.shown_scores(number)
            if target != number or number < body:
                own = {term: score * _NOT_PROSE for term, score in own.items()}
            scores[target] = scores.get(target, {}) | own
    # In a note of headings alone, they are all there is to show.
    scores = scores or {number: found.scores(number) for number in found.hits}
    chosen: list[int] = []
    shown: set[int] = set()

    def worth(number: int) -> tuple[float, int]:
        terms = scores[number].items()
        return sum(score * _REPEATED if term in shown else score for term, score in terms), -number

    while scores and len(chosen) < min(most, MAX_EXCERPTS):
        chosen.append(max(scores, key=worth))
        shown.update(scores.pop(chosen[-1]))
    chosen += nlargest(most - len(chosen), scores, key=worth)

    return [
        (number + 1, _around(lines[number], found.hits.get(number, ()), found.anywhere))
        for number in sorted(chosen)
    ]


def table_header(lines: Sequence[str], row: int) -> str | None:
    """The header of the table that line `row`, counted from 0, is a body row of."""
    for number in range(row, max(row - _TABLE_ROWS, 0), -1):
        if "|" not in lines[number]:
            break
        if number < row and _TABLE_RULE.fullmatch(lines[number]):
            return one_line(lines[number - 1], EXCERPT_CHARACTERS)
    return None


def _prose_from(lines: list[str], first: int) -> int | None:
    for number in range(first, min(first + _BELOW_HEADING, len(lines))):
        if not _HEADING.match(lines[number]) and (number == first or _PROSE.match(lines[number])):
            return number
    return None


def _around(line: str, marks: Iterable[Mark], anywhere: bool) -> str:
    """The line, or of a long one the sentences that have most of the marks."""
    line = one_line(line)
    if len(line) <= EXCERPT_CHARACTERS:
        return line
    sentences = _SENTENCE_END.split(line)
    marks = nlargest(12, marks, key=lambda mark: mark.weight)
    counts = [
        sum(mark.weight for mark in marks if list(mark.finder.places(plain, anywhere)))
        for plain in map(normalised, sentences)
    ]
    first = last = counts.index(max(counts))
    text = sentences[first]
    if len(text) > EXCERPT_CHARACTERS:
        plain = normalised(text)
        hit = next((at for mark in marks for at in mark.finder.places(plain, anywhere)), 0)
        # Normalising changes lengths unevenly, so the hit's place in `text` is searched for.
        at = bisect(range(len(text)), hit, key=lambda n: len(normalised(text[:n])))
        start = max(at - 80, 0)
        cut = one_line(text[start : start + 2 * EXCERPT_CHARACTERS], EXCERPT_CHARACTERS)
        return f"…{cut}" if start or first else cut
    if last + 1 < len(sentences) and len(text + sentences[last + 1]) < EXCERPT_CHARACTERS:
        last += 1
        text = f"{text} {sentences[last]}"
    if first and len(text + sentences[first - 1]) < EXCERPT_CHARACTERS:
        first -= 1
        text = f"{sentences[first]} {text}"
    opening = "…" if first else ""
    closing = "…" if any(sentences[last + 1 :]) else ""
    return opening + one_line(text) + closing
