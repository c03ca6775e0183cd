"""Suggests the note or the line that a mistyped one may have meant."""

import heapq
import re
import unicodedata
from bisect import bisect
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

from journal.text import folded
from projector.plumbing.wording import named


def near_names(wanted: str, paths: Iterable[str], limit: int = 3) -> list[str]:
    whole = letters_of(wanted[:300]).removesuffix(".md")
    name = whole.rpartition("/")[2]
    letters = set(name)

    def names(path: str) -> tuple[str, str]:
        other = letters_of(path).removesuffix(".md")
        return other, other.rpartition("/")[2]

    def shared_letters(path: str) -> float:
        other, other_name = names(path)
        same_folder = other.rpartition("/")[0] == whole.rpartition("/")[0]
        return (len(letters & set(other_name)) + same_folder / 2) / len(letters | set(other_name))

    scored = []
    # Comparing sequences is slow, so only a shortlist of paths is compared.
    for path in heapq.nlargest(200, paths, key=shared_letters):
        other, other_name = names(path)
        likeness = SequenceMatcher(None, name, other_name).ratio()
        if likeness >= 0.6 or (len(name) > 1 and name in other_name):
            scored.append((-likeness, -SequenceMatcher(None, whole, other).ratio(), path))
    return [path for *_, path in sorted(scored)[:limit]]


def likely_name(wanted: str, paths: Iterable[str]) -> str | None:
    """A near name that is a slip away, or has all the same words and more.

    Stricter than `near_names`, since a link often names a note that is yet to be written.
    """
    name = _bare_name(wanted[:300])
    for path in near_names(wanted, paths):
        other = _bare_name(path)
        fewer, more = sorted((set(re.findall(r"[^\W_]+", n)) for n in (name, other)), key=len)
        least = 0.75 if len(name) == len(other) == 4 else 0.8
        slip = SequenceMatcher(None, name, other).ratio() >= least
        # Another number is another day or chapter.
        if re.findall(r"\d+", name) == re.findall(r"\d+", other) and (
            slip or (fewer and fewer <= more)
        ):
            return path
    return None


def _bare_name(path: str) -> str:
    return letters_of(path).removesuffix(".md").rpartition("/")[2]


def letters_of(name: str) -> str:
    """Hangul is taken apart, or one wrong key would spoil half of a two-syllable name."""
    return unicodedata.normalize("NFD", folded(name))


def suggestion(wanted: str, paths: Iterable[str]) -> str:
    near = near_names(wanted, paths)
    return f" Near names: {', '.join(map(named, near))}." if near else ""


def nearest_line(passage: str, lines: list[str]) -> int | None:
    """The index of the line where something like `passage` starts, whatever its case and spaces."""
    squeezed = ["".join(folded(line).split()) for line in lines]
    whole = "".join(folded(passage).split())
    if whole and (at := "".join(squeezed).find(whole)) >= 0:
        return bisect(list(accumulate(map(len, squeezed))), at)
    wanted = "".join(folded(passage.strip().partition("\n")[0]).split())[:200]
    pairs = set(pairwise(wanted))
    shortlist = heapq.nlargest(
        20, range(len(lines)), key=lambda n: len(pairs.intersection(pairwise(squeezed[n])))
    )
    likeness = {n: SequenceMatcher(None, wanted, squeezed[n][:400]).ratio() for n in shortlist}
    close = [n for n in shortlist if wanted and likeness[n] >= 0.5]
    return max(close, key=likeness.__getitem__, default=None)
