import random

from projector.diff import alignment
from projector.diff.alignment import aligned


def most_in_common(old, new):
    row = [0] * (len(new) + 1)
    for line in old:
        above, row = row, [0]
        for j, other in enumerate(new):
            row.append(above[j] + 1 if line == other else max(above[j + 1], row[j]))
    return row[-1]


def test_any_band_gives_the_fewest_edits_or_says_that_it_cannot(monkeypatch):
    monkeypatch.setattr(alignment, "_BLOCK", 8)
    chance, inexact = random.Random(1), 0
    for _ in range(1500):
        old = chance.choices("abcdefgh"[: chance.randint(1, 8)], k=chance.randrange(60))
        new = list(old)
        for _ in range(chance.choice([1, 4, 40])):
            at = chance.randrange(len(new) + 1)
            new[at : at + chance.randrange(4)] = chance.choices("abcx", k=chance.randrange(4))
        most_cells = chance.choice([100, 600, 10_000])
        edits, exact = aligned(old, new, most_cells)
        made = list(old)
        for start, end, first, last in reversed(edits):
            made[start:end] = new[first:last]
        assert made == new
        if exact:
            assert len(old) - sum(j - i for i, j, _, _ in edits) == most_in_common(old, new)
        else:
            assert len(old) * len(new) > most_cells
            inexact += 1
    assert 100 < inexact < 700
