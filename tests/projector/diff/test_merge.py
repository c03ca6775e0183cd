import random

import pytest

from projector.diff.merge import Overlap, merge
from tests.support.person import GitError, git_bytes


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
        ("a\nb\n", "A\nx\nb\n", "a\nx\nb\n", None),
        ("a\nb\nc\nb\n", "a\nb\nb\nc\nb\n", "a\nb\nb\nc\nB\n", "a\nb\nb\nc\nB\n"),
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


@pytest.mark.parametrize("kinds", [["- [ ] a\n"], ["- [ ] a\n", "\n"], ["a\n", "b\n", "b\n"]])
def test_boxes_ticked_in_a_repeating_list_stay_on_their_lines(kinds):
    chance = random.Random(1)
    for _ in range(100):
        base = kinds * chance.choice([10, 122, 400])
        sides, both = [list(base), list(base)], list(base)
        for at in chance.sample(range(len(base)), 6):
            chance.choice(sides)[at] = both[at] = "- [x] a\n"
        assert merge(*map("".join, (base, *sides))).text == "".join(both)


def merged_by_git(folder, base, ours, theirs):
    for name, text in [("base", base), ("ours", ours), ("theirs", theirs)]:
        (folder / name).write_bytes(text.encode())
    try:
        return git_bytes("merge-file", "-p", "ours", "base", "theirs", cwd=folder).decode()
    except GitError:
        return None


@pytest.mark.runs_git
def test_distant_edits_among_few_distinct_lines_merge_as_in_git(tmp_path):
    chance, agreed = random.Random(1), 0
    for _ in range(150):
        kinds = [f"{n}\n" for n in range(chance.choice([2, 3, 5]))]
        base, sides, both = [], [[], []], []
        for _ in range(chance.randint(3, 9)):
            old, new = (chance.choices(kinds, k=chance.randrange(4)) for _ in range(2))
            new += ["new\n"] * chance.randrange(2)
            between, editor = chance.choices(kinds, k=50), chance.choice(sides)
            base += old + between
            both += new + between
            for side in sides:
                side += (new if side is editor else old) + between
        texts = ["".join(lines) for lines in (base, *sides)]
        assert merge(*texts).text == "".join(both)
        agreed += merged_by_git(tmp_path, *texts) == "".join(both)
    assert agreed > 140


@pytest.mark.parametrize(
    ("ours", "theirs", "settled"),
    [
        ("ant! bee! cow!", "ant bee? cow", "ant! bee? cow!"),
        ("ant bee cow! dog", "ant bee cow?", "ant bee cow? dog"),
        ("ant dog bee! cow!", "ant bee? cow", "ant dog bee? cow!"),
        ("cow", "ant bee? cow", "bee? cow"),
        ("ant! bee! cow", "ant dog bee cow", "ant! dog bee! cow"),
        ("ant dog bee cow", "cow", "dog cow"),
        ("ant bee! dog cow", "ant bee? dog cow", "ant bee? dog cow"),
        ("ant bee! dog cow", "ant dog bee? cow", "ant dog bee? cow"),
        ("ant! dog bee cow", "ant dog bee cow", "ant! dog bee cow"),
    ],
)
def test_the_winner_overrides_only_the_lines_that_overlap(ours, theirs, settled):
    *texts, settled = (t.replace(" ", "\n") + "\n" for t in ("ant bee cow", ours, theirs, settled))
    assert merge(*texts).overlaps
    assert merge(*texts, theirs_win=True).text == settled


def test_the_winner_keeps_all_its_lines_and_the_loser_all_that_were_not_shown():
    chance = random.Random(1)
    for _ in range(2000):
        base = [f"line {n}" for n in range(8)]
        sides = [list(base), list(base)]
        for name, side in enumerate(sides):
            for step in range(4):
                at = chance.randrange(len(side))
                changed, new = f"{side[at]}.{name}", f"{name}{step}"
                side[at : at + 1] = chance.choice([[], [changed], [new], [new, side[at]]])
        texts = ["\n".join(lines) + "\n" for lines in (base, *sides)]
        shown = {line for overlap in merge(*texts).overlaps for line in overlap.ours}
        lines, (ours, theirs) = merge(*texts, theirs_win=True).text.splitlines(), map(set, sides)
        assert len(lines) == len(set(lines))
        assert (ours - shown | theirs) - set(base) | ours & theirs <= set(lines)
        assert not set(lines) & set(base) - theirs


def test_a_rewrite_too_long_to_narrow_down_is_not_overridden():
    base, rewritten = ("".join(f"{n}{mark}\n" for n in range(600)) for mark in ("", "!"))
    edited = base.replace("300", "x")
    assert merge(base, rewritten, edited, theirs_win=True) == (None, (), True)
    assert merge(base, edited, rewritten, theirs_win=True).text == rewritten
