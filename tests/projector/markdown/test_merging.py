import pytest
from hypothesis import given
from hypothesis import strategies as st

from projector.markdown.frontmatter import find_frontmatter
from projector.markdown.merging import merge_note


def note(front, body="text\n"):
    """`front` has its lines between bars."""
    return body if front is None else "---\n" + front.replace("|", "\n") + "\n---\n" + body


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("a: 1", "s: x|a: 1", "a: 1|s: x", "s: x|a: 1"),
        ("a: 1", "a: 1|b: 2", "a: 1|c: 3", "a: 1|c: 3|b: 2"),
        ("a: 1|b: 2", "b: 2", "a: 1|b: 3", "b: 3"),
        ("a: 1|b: 2", "b: 2|a: 1", "a: 5|b: 2", "b: 2|a: 5"),
        (None, "a: 1", "b: 2", "b: 2|a: 1"),
        ("a: 1", None, "a: 1|b: 2", "b: 2"),
        ("t: [x, y]", "t: [x, y, z]", "t:|  - x|  - y", "t: [x, y, z]"),
        ("a: 1", 'a: 1|s: "x"', "s: x|a: 1", 'a: 1|s: "x"'),
        ("a: 1|b: 2", "# why|a: 1|b: 2", "a: 1||b: 3 # so", "# why|a: 1||b: 3 # so"),
        ('{"a": 1,|"b": 2}', '{"a": 5,|"b": 2}', '{"a": 1,|"b": 6}', '{"a": 5,|"b": 6}'),
    ],
)
def test_keys_merge_wherever_they_stand(base, ours, theirs, merged):
    assert merge_note(note(base), note(ours), note(theirs)).text == note(merged)


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "forced"),
    [
        ("a: 1", "s: x|a: 2", "a: 1|s: y", "s: y|a: 2"),
        ("a: 1", "s: 1|a: 1", 'a: 1|s: "1"', 's: "1"|a: 1'),
        ("a: 1|b: 2", "b: 2", "a: 3|b: 2", "a: 3|b: 2"),
        ("t:|  - x|b: 1", "t:|  - w|  - x|b: 1", "t: y|b: 1", "t: y|b: 1"),
        ("a: 1", "a: 1 # keep it so", "a: 2", "a: 2"),
        ("a: &x 1|b: 2", "b: 2", "a: &x 1|b: 2|c: *x", "a: &x 1|b: 2|c: *x"),
        ('{|"a": 1|}', '{|"s": 1,|"a": 1|}', '{|"a": 1|,"s": 2|}', '{|"a": 1|,"s": 2|}'),
    ],
)
def test_values_that_differ_overlap(base, ours, theirs, forced):
    versions = note(base), note(ours), note(theirs)
    assert merge_note(*versions).text is None
    assert merge_note(*versions).overlaps
    assert merge_note(*versions, theirs_win=True).text == note(forced)


def test_our_line_endings_and_bom_stay_and_overlaps_name_our_lines():
    ours = "\ufeff" + note("a: 1|b: 2", "one\nours\n").replace("\n", "\r\n")
    base = note("a: 1", "one\n")
    merged = merge_note(base, ours, note("c: 3|a: 1", "ONE\n")).text
    assert merged == "\ufeff" + note("c: 3|a: 1|b: 2", "ONE\nours\n").replace("\n", "\r\n")
    held = merge_note(base, ours.replace("one", "1"), note("c: 3|a: 1", "ONE\n"))
    assert [overlap.line for overlap in held.overlaps] == [5]


PROPERTIES = st.dictionaries(st.sampled_from("abcd"), st.sampled_from(["1", "2", "[x, y]"]))


@given(PROPERTIES, PROPERTIES, PROPERTIES)
def test_each_key_gets_the_value_of_the_side_that_changed_it(base, ours, theirs):
    texts = [note("|".join(map(": ".join, side.items())) or None) for side in (base, ours, theirs)]
    merged = merge_note(*texts).text
    sides = {key: [side.get(key) for side in (base, ours, theirs)] for key in "abcd"}
    assert (merged is None) == any(len(set(values)) == 3 for values in sides.values())
    if merged is not None:
        wanted = {key: other if own == old else own for key, (old, own, other) in sides.items()}
        found = find_frontmatter(merged)
        lines = sorted(merged[p.start : p.end] for p in (found.properties if found else ()))
        assert lines == [f"{key}: {value}" for key, value in wanted.items() if value]
        assert merged.endswith("text\n")
