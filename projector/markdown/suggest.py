"""Suggests the note or the line that a mistyped one may have meant."""

import heapq
import re
import unicodedata
from bisect import bisect
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import accumulate, chain, pairwise

from journal.text import folded
from projector.plumbing.wording import named

# A lookup of `LikelyNames` uses so many pieces, names for each piece, and comparisons.
_PIECES, _SHARING, _COMPARED = 12, 40, 4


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


class LikelyNames:
    """Finds the name that is a slip away from a link's, or has all the same words and more.

    Stricter than `near_names`, since a link often names a note that is yet to be written. A lookup
    compares a few names, however many there are, so that lint can afford one for each link.
    """

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths: dict[str, list[str]] = {}
        for path in paths:
            self._paths.setdefault(_bare_name(path), []).append(path)
        self._having: dict[tuple[str, str], list[str]] = {}
        for name in self._paths:
            for piece in _pieces(name):
                self._having.setdefault(piece, []).append(name)

    def meant_by(self, wanted: str) -> str | None:
        name = _bare_name(wanted[:300])
        # A piece that many names have tells little.
        rarest = sorted(filter(None, map(self._having.get, _pieces(name))), key=len)[:_PIECES]
        shared = Counter(chain.from_iterable(names[:_SHARING] for names in rarest))
        others = [name] if name in self._paths else [n for n, _ in shared.most_common(_COMPARED)]
        scored = [(score, other) for other in others if (score := _likeness(name, other))]
        if not scored:
            return None
        paths = self._paths[max(scored)[1]]
        in_folder = near_names(wanted, paths[:_SHARING], 1) if len(paths) > 1 else []
        return (in_folder or paths)[0]


def _pieces(name: str) -> list[tuple[str, str]]:
    """Runs of letters, each with the name's numbers: another number is another day or chapter."""
    numbers, padded = " ".join(re.findall(r"\d+", name)), f" {name} "
    # One slip may spoil every longer run of a short name.
    runs = [padded[:2], padded[-2:], *(padded[n : n + 3] for n in range(len(name)))]
    return [(numbers, run) for run in dict.fromkeys(runs)]


def _likeness(name: str, other: str) -> float:
    """0 unless `other` may be meant."""
    fewer, more = sorted((set(re.findall(r"[^\W_]+", n)) for n in (name, other)), key=len)
    least = 0.75 if len(name) == len(other) == 4 else 0.8
    if fewer and fewer <= more:
        least = 0 if len(name) > 1 and name in other else 0.6
    # Most names differ in too many letters to be worth aligning.
    missing = len(set(name) - set(other)) + len(set(other) - set(name))
    if 1 - missing / (len(name) + len(other)) < least:
        return 0
    matcher = SequenceMatcher(None, name, other)
    return ratio if matcher.quick_ratio() >= least and (ratio := matcher.ratio()) >= least else 0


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
