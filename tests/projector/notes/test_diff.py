import re

from hypothesis import example, given

from projector.notes.diff import unified_diff
from tests.projector.notes.texts import notes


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
