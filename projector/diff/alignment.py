"""The fewest lines to remove and add that turn one list of lines into another, at a bounded cost.

difflib is not minimal and can take cubic time, and patiencediff is GPL. This fills the table of
longest common subsequences with one integer for each row (Hyyrö, 2004), and only in a band around
the diagonal that is widened until it must hold the answer (Ukkonen, 1985).
"""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate, compress, count
from operator import ne
from typing import NamedTuple

MOST_CELLS = 1 << 30
"""Of the band. Enough for any two notes of 32,768 lines, and for longer ones that are alike."""
_BLOCK = 1024
"""Rows that share their columns. Only a block's first row is kept, so memory stays small."""

LineEdit = tuple[int, int, int, int]
"""The start and end of some old lines, and of the new lines that stand in their place."""

_Table = Callable[[int, int], int]
"""How many lines the first i and the first j have in common; too few off every best path."""


class Alignment(NamedTuple):
    edits: list[LineEdit]
    exact: bool
    """False if the bound was reached. Then one edit spans from the first change to the last."""


def aligned(old: list[str], new: list[str], most_cells: int = MOST_CELLS) -> Alignment:
    head = _equal_lines(old, new)
    tail = _equal_lines(old[head:][::-1], new[head:][::-1])
    left, right = old[head : len(old) - tail], new[head : len(new) - tail]
    found = _fewest_edits(left, right, most_cells, old)
    if found is None:
        return Alignment([(head, len(old) - tail, head, len(new) - tail)], False)
    edits = [(i1 + head, i2 + head, j1 + head, j2 + head) for i1, i2, j1, j2 in found]
    return Alignment(slid(old, new, edits), True)


def slid(old: list[str], new: list[str], edits: list[LineEdit]) -> list[LineEdit]:
    """Among repeating lines, a bare addition or removal can stand in several places.

    As in Git it joins another edit if it can reach one, and else goes last. So the two sides of a
    merge put the same edit in the same place.
    """
    done: list[LineEdit] = []
    waiting = edits[::-1]
    while waiting:
        i1, i2, j1, j2 = waiting.pop()
        above = i1 - done[-1][1] if done else 0
        below = (waiting[-1][0] if waiting else len(old)) - i2
        up = down = 0
        if i1 == i2 or j1 == j2:
            lines, start, end = (new, j1, j2) if i1 == i2 else (old, i1, i2)
            while up < above and lines[start - up - 1] == lines[end - up - 1]:
                up += 1
            while down < below and lines[start + down] == lines[end + down]:
                down += 1
        if done and up == above:
            before = done.pop()
            waiting.append((before[0], i2 - up, before[2], j2 - up))
        else:
            done.append((i1 + down, i2 + down, j1 + down, j2 + down))
    return done


def _equal_lines(old: list[str], new: list[str]) -> int:
    return next(compress(count(), map(ne, old, new)), min(len(old), len(new)))


def _fewest_edits(
    old: list[str], new: list[str], most_cells: int, whole: list[str]
) -> list[LineEdit] | None:
    """Of the shortest answers, one that changes lines in place: a ticked box stays on its line.

    Where either of two lines can be kept, it is the rarer one in `whole`, the old text.
    """
    shared = set(old).intersection(new)
    if not shared:
        return [(0, len(old), 0, len(new))] if old or new else []
    # A line that one side lacks can match nothing, so the table leaves it out. The table is filled
    # from the end, so that it tells what is still to be matched after each place.
    (rows, old_after), (columns, new_after) = _from_the_end(old, shared), _from_the_end(new, shared)
    if not (table := _table(rows, columns, most_cells)):
        return None
    edits, times = [], Counter(whole)
    i = j = start = first = 0
    for unmatched in range(table(len(rows), len(columns)), 0, -1):
        while old[i] != new[j]:
            if table(old_after[i + 1], new_after[j + 1]) == unmatched:
                i, j = i + 1, j + 1
            elif table(old_after[i], new_after[j + 1]) != unmatched or (
                times[old[i]] >= times[new[j]]
                and table(old_after[i + 1], new_after[j]) == unmatched
            ):
                i += 1
            else:
                j += 1
        if i > start or j > first:
            edits.append((start, i, first, j))
        i = start = i + 1
        j = first = j + 1
    if i < len(old) or j < len(new):
        edits.append((i, len(old), j, len(new)))
    return edits


def _from_the_end(lines: list[str], shared: set[str]) -> tuple[list[str], list[int]]:
    """The shared lines backwards, and how many of them there are from each place on."""
    kept = list(map(shared.__contains__, reversed(lines)))
    return list(compress(reversed(lines), kept)), list(accumulate(kept, initial=0))[::-1]


def _table(rows: list[str], columns: list[str], most_cells: int) -> _Table | None:
    if rows == columns:
        return min
    if len(rows) < len(columns):
        turned = _table(columns, rows, most_cells)
        return (lambda i, j: turned(j, i)) if turned else None
    widest = most_cells // len(rows)
    most = len(columns) if len(columns) <= widest else (widest - len(rows) + len(columns)) // 2
    slack = min(_BLOCK // 8, most)
    while slack >= 0:
        table = _band(rows, columns, slack)
        # A path that leaves the band skips more than `slack` columns, so it would be no better.
        skipped = len(columns) - table(len(rows), len(columns))
        if skipped <= slack:
            return table
        if slack == most:
            break
        slack = min(skipped, 16 * slack, most)
    return None


def _band(rows: list[str], columns: list[str], slack: int) -> _Table:
    """The table for the paths that skip at most `slack` columns. There are no fewer rows.

    A row is an integer with a bit for each column, clear where the count of common lines rises.
    """

    def span(block: int) -> tuple[int, int]:
        low = block * _BLOCK - (len(rows) - len(columns)) - slack
        return max(low, 0), min((block + 1) * _BLOCK + slack, len(columns))

    @lru_cache(2)
    def filled(block: int) -> list[int]:
        low, high = span(block)
        lines, row = rows[block * _BLOCK : (block + 1) * _BLOCK], starts[block][1]
        places, full = _places(set(lines), columns[low:high]), (1 << high - low) - 1
        result = [row]
        for line in lines:
            matches = row & places.get(line, 0)
            row = ((row + matches) | (row ^ matches)) & full
            result.append(row)
        return result

    def common(i: int, j: int) -> int:
        block, at = divmod(i, _BLOCK)
        low, high = span(block)
        if j < low:
            return 0
        return starts[block][0] + _rises(filled(block)[at], min(j, high) - low)

    # For each block, the count to the left of its columns, and its first row.
    starts = [(0, (1 << span(0)[1]) - 1)]
    for block in range(len(rows) // _BLOCK):
        (low, high), (next_low, next_high) = span(block), span(block + 1)
        row = filled(block)[-1] | ((1 << next_high - high) - 1) << high - low
        starts.append((starts[-1][0] + _rises(row, next_low - low), row >> next_low - low))
    return common


def _rises(row: int, width: int) -> int:
    return width - (row & (1 << width) - 1).bit_count()


def _places(wanted: set[str], lines: list[str]) -> dict[str, int]:
    """For each wanted line, an integer with a bit set wherever `lines` has it."""
    places: dict[str, int] = {}
    # Setting a bit copies the integer, so the bits are first gathered in short ones.
    for start in range(0, len(lines), 2 * _BLOCK):
        piece, near = lines[start : start + 2 * _BLOCK], dict[str, int]()
        for at, line in compress(enumerate(piece), map(wanted.__contains__, piece)):
            near[line] = near.get(line, 0) | 1 << at
        places |= {k: places.get(k, 0) | v << start for k, v in near.items()} if start else near
    return places
