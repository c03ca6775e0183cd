import random
import re

import pytest
from hypothesis import example, given

from projector.diff.unified import comparison, unified_diff
from projector.diff.words import word_diff
from tests.projector.markdown.texts import notes
from tests.support.person import git


def lines_of(text):
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def applied(old, diff):
    source, result, at = lines_of(old), [], 0
    pieces = re.split(r"(?m)^@@ -(\d+)(,0)?\S* \+(\d+)(,0)?\S* @@\n", diff)[1:]
    for start, empty, new_start, new_empty, hunk in zip(*[iter(pieces)] * 5, strict=True):
        result += source[at : int(start) - (not empty)]
        at = int(start) - (not empty)
        assert len(result) == int(new_start) - (not new_empty)
        for line, unended in re.findall(r"([^\n]*\n)(\\ No newline.*\n)?", hunk):
            text = line[1:-1] if unended else line[1:]
            if line[0] != "+":
                assert source[at] == text
                at += 1
            if line[0] != "-":
                result.append(text)
    return "".join(result + source[at:])


@given(notes(), notes(), notes())
@example("a\nb\n" * 150, "b\nb\na\n" * 150, "".join(f"{n}\n" for n in range(20)))
def test_a_diff_applies_back_to_the_new_text(one, other, shared):
    for old, new in [(one, other), ("", one), (one + shared + other, other + shared + one)]:
        assert applied(old, unified_diff("a.md", old, "a.md", new)) == new


def repeating_pair(chance):
    kinds = [f"{n}\n" for n in range(chance.choice([1, 2, 3, 8, 40]))]
    old = chance.choices(kinds, k=chance.choice([5, 60, 400, 400, 2500]))
    new = list(old)
    for _ in range(chance.choice([1, 3, 30, len(old)])):
        at, size = chance.randrange(len(new) + 1), chance.choice([1, 1, 3, 6])
        added = chance.choices([*kinds, "new\n"], k=chance.randrange(size + 1))
        new[at : at + chance.randrange(size + 1)] = added
    cut = chance.choice([0, chance.randrange(len(new) + 1)])
    return "".join(old), "".join(new[cut:] + new[:cut])


@pytest.mark.runs_git
def test_counts_are_the_least_and_never_above_gits(tmp_path):
    chance = random.Random(1)
    pairs = {str(n): repeating_pair(chance) for n in range(120)}
    git("init", tmp_path)
    for side in (0, 1):
        git("add", ".", cwd=tmp_path)
        for name, pair in pairs.items():
            (tmp_path / name).write_bytes(pair[side].encode())
    rows = git("diff", "--numstat", "--minimal", cwd=tmp_path).splitlines()
    assert len(rows) > 100
    for added, removed, name in map(str.split, rows):
        old, new = pairs[name]
        compared = comparison(old, new)
        assert compared.added <= int(added)
        assert compared.removed <= int(removed)
        assert applied(old, unified_diff("a.md", old, "a.md", new)) == new


def test_an_edit_among_equal_lines_goes_last_and_keeps_its_context():
    old, end = "a\nb\n" + "x\n" * 20, "1\n2\n3\n4\n"
    diff = unified_diff("a", old + end, "a", "A" + old[1:] + "x\n" + end)
    assert diff.endswith("@@ -20,6 +20,7 @@\n x\n x\n x\n+x\n 1\n 2\n 3\n")


def test_a_few_edits_to_a_very_long_repeating_note_are_counted_exactly():
    old = random.Random(1).choices(["a\n", "b\n"], k=200_000)
    new = ["c\n" if n % 10_000 == 0 else line for n, line in enumerate(old)]
    compared = comparison("".join(old), "".join(new))
    assert (compared.added, compared.removed, compared.exact) == (20, 20, True)


def test_only_the_changed_words_of_a_long_paragraph_are_marked():
    middle = " so it goes" * 200
    *_, added = word_diff(comparison(f"a b{middle} c\n", f"x y{middle} z\n"))
    assert [text for text, marked in added.parts if marked] == ["x y", "z"]
