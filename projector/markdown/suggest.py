"""Suggests the note or the line that a mistyped one may have meant."""

import heapq
import re
import unicodedata
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import accumulate, chain, pairwise

from journal.text import folded
from projector.plumbing.wording import named

# A lookup of `LikelyNames` uses so many pieces, names for each piece, and comparisons.
_PIECES, _SHARING, _COMPARED = 8, 40, 4
_WORD, _NUMBER = re.compile(r"[^\W_]+"), re.compile(r"\d+")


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
        # By the names' numbers first, since another number is another day or chapter.
        self._numbered: dict[str, list[str]] = {}
        for name in self._paths:
            self._numbered.setdefault(_numbers(name), []).append(name)
        self._by_piece: dict[str, dict[str, list[str]]] = {}

    def meant_by(self, wanted: str) -> str | None:
        name = _bare_name(wanted[:300])
        if not name or not (having := self._having(_numbers(name))):
            return None
        # A piece that many names have tells little.
        rarest = sorted(filter(None, map(having.get, _pieces(name))), key=len)[:_PIECES]
        shared = Counter(chain.from_iterable(names[:_SHARING] for names in rarest))
        others = sorted(shared, key=shared.__getitem__, reverse=True)[:_COMPARED]
        places: dict[str, int] = {}
        for place, letter in enumerate(name):
            places[letter] = places.get(letter, 0) | 1 << place
        others = [name] if name in self._paths else others
        scored = [(score, other) for other in others if (score := _likeness(name, other, places))]
        if not scored:
            return None
        paths = self._paths[max(scored)[1]]
        in_folder = near_names(wanted, paths[:_SHARING], 1) if len(paths) > 1 else []
        return (in_folder or paths)[0]

    def _having(self, numbers: str) -> dict[str, list[str]]:
        """The names with these numbers, by piece. Made on demand: each daily note has its own."""
        if numbers not in self._by_piece:
            having = self._by_piece[numbers] = defaultdict(list)
            for name in self._numbered.get(numbers, ()):
                for piece in _pieces(name):
                    having[piece].append(name)
        return self._by_piece[numbers]


def _numbers(name: str) -> str:
    return " ".join(_NUMBER.findall(name))


def _pieces(name: str) -> list[str]:
    """Runs of three letters. The padding leaves a short name some runs that a slip spares."""
    padded = f"  {name}  "
    return [padded[n : n + 3] for n in range(len(name) + 2)]


def _likeness(name: str, other: str, places: dict[str, int]) -> float:
    """0 unless `other` may be meant. `places` has a bit for each place of a letter in `name`."""
    # The longest common subsequence, a row at a time. difflib takes ten times as long.
    row = whole = (1 << len(name)) - 1
    for letter in other:
        matches = row & places.get(letter, 0)
        row = (row + matches | row - matches) & whole
    ratio = 2 * (len(name) - row.bit_count()) / (len(name) + len(other))
    if ratio >= (0.75 if len(name) == len(other) == 4 else 0.8):
        return ratio
    if ratio < 0.6 and not (len(name) > 1 and name in other):
        return 0
    fewer, more = sorted((set(_WORD.findall(name)), set(_WORD.findall(other))), key=len)
    return ratio if fewer and fewer <= more else 0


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
