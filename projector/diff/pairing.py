"""Which new line is the changed form of which old one, within one edit."""

from itertools import pairwise

from projector.diff.alignment import LineEdit

_ALIKE = 0.5


def line_by_line(old: list[str], new: list[str]) -> list[LineEdit]:
    """Splits the edit from `old` to `new` as finely as can be told.

    Lines that are alike are paired. Between those, lines are paired by their place if there are
    as many on each side. It compares every old line with every new one.
    """
    edits = []
    i = j = 0
    for end, last in [*_alike(old, new), (len(old), len(new))]:
        if last - j in (0, end - i):
            step = int(last > j)
            edits += [(i + n, i + n + 1, j + n * step, j + (n + 1) * step) for n in range(end - i)]
        else:
            edits.append((i, end, j, last))
        i, j = end + 1, last + 1
        edits.append((end, i, last, j))
    return edits[:-1]


def _alike(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The pairs, in order, that are most alike in sum, by the pairs of characters they share."""
    if not old or not new:
        return []
    olds, news = ([set(pairwise(f"\n{line}\n")) for line in lines] for lines in (old, new))
    best = [[0.0] * (len(new) + 1) for _ in range(len(old) + 1)]
    for i, one in enumerate(olds):
        for j, other in enumerate(news):
            likeness = 2 * len(one & other) / (len(one) + len(other))
            paired = best[i][j] + likeness if likeness >= _ALIKE else 0
            best[i + 1][j + 1] = max(paired, best[i][j + 1], best[i + 1][j])
    pairs = []
    i, j = len(old), len(new)
    while best[i][j]:
        if best[i][j] == best[i][j - 1]:
            j -= 1
        elif best[i][j] == best[i - 1][j]:
            i -= 1
        else:
            i, j = i - 1, j - 1
            pairs.append((i, j))
    return pairs[::-1]
