import random

import pytest

from projector.notes.merge import Overlap, merge


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("a\nb\n", "a\nb\nc\n", "a\n", "a\nc\n"),
        ("a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n"),
        ("a\nb", "a\nb\nc", "a\n", "a\nc\n"),
        ("a\nb", "a\nb\nc\n", "a\nB", "a\nB\nc\n"),
        ("a\nb\n", "\ufeffa\r\nb\r\n", "a\n나\n", "\ufeffa\r\n나\r\n"),
        ("a\nb\n", "a\nb\n", "\ufeffa\r\nb\r\nc\r\n", "a\nb\nc\n"),
        ("a\n", "a\nb\n", "a\nb\n", "a\nb\n"),
        ("a\nb\n", "a\nB\n", "a\nx\nb\n", "a\nx\nB\n"),
        ("a\nb\n", "a\nx\nb\n", "a\nB\n", "a\nx\nB\n"),
        ("a\nb\nc\n", "a\nb\nx\nc\n", "a\n", None),
        ("a\n", "a\nb\n", "a\nc\n", None),
    ],
    ids=ascii,
)
def test_changes_merge_unless_they_overlap(base, ours, theirs, merged):
    assert merge(base, ours, theirs).text == merged


def test_an_overlap_shows_all_three_versions():
    found = merge("a\nb\n", "x\na\nB\n", "a\nβ\n").overlaps
    assert found == (Overlap(3, ("b",), ("B",), ("β",)),)


def test_additions_at_the_end_can_be_joined_unless_they_repeat_a_line():
    assert merge("a\n", "a\nc\n", "a\nb\n", join_at_end=True).text == "a\nb\nc\n"
    assert merge("a\n", "a\nb\n", "a\nb\nc\n", join_at_end=True).text is None


def test_a_merge_keeps_every_addition_and_every_removal():
    chance, merged = random.Random(1), 0
    for _ in range(500):
        base = [f"{n}\n" for n in range(8)]
        sides = [list(base), list(base)]
        for name, side in enumerate(sides):
            for step in range(2):
                at = chance.randrange(len(side) + 1)
                side[at : at + chance.randrange(2)] = [f"{name}.{step}\n"] * chance.randrange(2)
        if (text := merge(*map("".join, (base, *sides))).text) is not None:
            lines, (ours, theirs) = text.splitlines(keepends=True), map(set, sides)
            assert sorted(lines) == sorted(ours & theirs | (ours | theirs) - set(base))
            for side in sides:
                assert [n for n in lines if n in side] == [n for n in side if n in lines]
            merged += 1
    assert merged > 300
