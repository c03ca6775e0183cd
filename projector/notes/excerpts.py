"""Picks the sentences around a query's hits."""

import re
from bisect import bisect
from collections.abc import Iterable
from heapq import nlargest

from journal.text import one_line
from projector.notes.frontmatter import frontmatter_end
from projector.notes.passages import Lines, Mark
from projector.notes.terms import normalised

MAX_EXCERPTS = 2
EXCERPT_CHARACTERS = 240
_REPEATED, _NOT_PROSE = 0.7, 0.5
_BELOW_HEADING = 8

# After a lone CR, a heading's line goes on with other text.
_HEADING = re.compile(r" {0,3}#{1,6}(?:\s|$)(?!.*\r\S)")
# Not a blank line, a rule, a fence or a lone HTML tag.
_PROSE = re.compile(r"(?!\s*(?:```|~~~|<[^<>]*>\s*$))\W*\w")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")  # noqa: RUF001


def excerpts(found: Lines, most: int = MAX_EXCERPTS) -> list[tuple[int, str]]:
    """Line numbers and text of the best lines. A term that is shown already counts for less."""
    lines = found.text.split("\n")
    body = found.text.count("\n", 0, frontmatter_end(found.text))
    scores: dict[int, dict[int, float]] = {}
    for number in sorted(found.hits):
        # A heading is reported beside its excerpt, so its hits go to the first line below it.
        if (target := _prose_from(lines, number)) is not None:
            own = found.scores(number)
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
