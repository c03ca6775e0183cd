"""Picks the sentences around a query's hits."""

import re
from bisect import bisect

from journal.text import one_line
from projector.notes.terms import normalised

MAX_EXCERPTS = 2
EXCERPT_CHARACTERS = 240

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")  # noqa: RUF001


def excerpts(text: str, marks: re.Pattern[str], most: int = MAX_EXCERPTS) -> list[tuple[int, str]]:
    """Line numbers and text, from the lines that together show the most different terms."""
    plain = normalised(text)
    terms: dict[int, set[str]] = {}
    line = at = 0
    for hit in marks.finditer(plain):
        line += plain.count("\n", at, hit.start())
        at = hit.start()
        terms.setdefault(line, set()).add(hit[0])
    lines = text.split("\n")
    chosen: list[int] = []
    shown: set[str] = set()

    def worth(number: int) -> tuple[int, int, bool, int]:
        # The heading is reported beside the excerpt anyway.
        prose = not lines[number].startswith("#")
        return len(terms[number] - shown), len(terms[number]), prose, -number

    while terms and len(chosen) < most:
        chosen.append(max(terms, key=worth))
        shown |= terms.pop(chosen[-1])
    return [(number + 1, _around(lines[number], marks)) for number in sorted(chosen)]


def _around(line: str, marks: re.Pattern[str]) -> str:
    line = one_line(line.removeprefix("\ufeff"))
    if len(line) <= EXCERPT_CHARACTERS:
        return line
    sentences = _SENTENCE_END.split(line)
    counts = [len(set(marks.findall(normalised(sentence)))) for sentence in sentences]
    first = last = counts.index(max(counts))
    text = sentences[first]
    if len(text) > EXCERPT_CHARACTERS:
        hit = marks.search(normalised(text))
        # Normalising changes lengths unevenly, so the hit's place in `text` is searched for.
        at = bisect(
            range(len(text)), hit.start() if hit else 0, key=lambda n: len(normalised(text[:n]))
        )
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
