"""The lines that two versions share, found without aligning all of a long text."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from projector.diff import kept
from projector.diff.alignment import aligned
from projector.diff.kept import bare_text, kept_runs
from projector.diff.merge import bare_lines


def count_kept(old, new):
    runs, exact = kept_runs(*(bare_text("".join(side)) for side in (old, new)))
    old_end = new_end = 0
    for i, j, size in runs:
        assert i >= old_end and j >= new_end
        old_end, new_end = i + size, j + size
        assert old[i:old_end] == new[j:new_end] and old_end <= len(old)
    assert exact
    return sum(size for _, _, size in runs)


@given(st.text("a가\r\n\ufeff\u2028", max_size=12))
def test_the_lines_are_those_of_bare_lines(text):
    assert bare_text(text).decode().split("\n")[:-1] == bare_lines(text)


@pytest.mark.slow
@pytest.mark.parametrize("kinds", [1, 3, 10**9])
def test_as_many_lines_are_kept_as_by_a_whole_alignment(kinds):
    for seed in range(20):
        chance = random.Random(seed)
        old = [f"- 줄 {chance.randrange(kinds)}\n" for _ in range(4_000)]
        new = old[:]
        for _ in range(chance.randrange(8)):
            at, sizes = chance.choice([0, len(new), chance.randrange(4_000)]), [0, 1, 2, 200]
            new[at : at + chance.choice(sizes)] = ["new\n"] * chance.choice(sizes)
        removed = sum(end - start for start, end, _, _ in aligned(old, new).edits)
        assert count_kept(old, new) == len(old) - removed


def test_only_the_lines_near_a_change_are_aligned(monkeypatch):
    sizes = []
    monkeypatch.setattr(kept, "aligned", lambda a, b: sizes.append(len(a)) or aligned(a, b))
    old = [f"- {number}\n" for number in range(50_000)]
    new = ["first\n", *old[1:20_000], "new\n", *old[20_000:-1]]
    assert count_kept(old, new) == 49_998
    assert sum(sizes) < 500


@pytest.mark.parametrize(
    "edited",
    [
        pytest.param(lambda old: old[:100] + old[150:175] + old[100:], id="copied"),
        pytest.param(lambda old: old[:100] + old[150:175] + old[100:150] + old[175:], id="moved"),
        pytest.param(lambda old: ["# Next\n", *old[5:30], *["Text\n"] * 900, *old], id="template"),
    ],
)
def test_a_passage_that_stands_in_another_place_takes_no_others_with_it(edited):
    old = [f"- Line {number} of a note that is too long to align whole\n" for number in range(600)]
    new = edited(old)
    removed = sum(end - start for start, end, _, _ in aligned(old, new).edits)
    assert count_kept(old, new) == len(old) - removed
