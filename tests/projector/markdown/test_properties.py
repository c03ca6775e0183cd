import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from journal.errors import VaultError
from projector.markdown.document import parse
from projector.markdown.frontmatter import find_frontmatter
from projector.markdown.properties import change_items, set_properties
from tests.projector.markdown.texts import DECOMPOSED, notes, with_endings

ENTRIES = {
    "date": "date: 2026-03-16\n",
    "a": 'a: "x" # keep\n',
    "tight": 'tight: "x"# keep\n',
    "empty": "empty:\n",
    "remark": "remark: # nothing\n",
    "literal": "literal: |\n  one\n\n  # two\n",
    "kept": "kept: |+\n  one\n\n",
    "folded": "folded: >-\n  one\n  two\n",
    "제목": f"제목: 😀 {DECOMPOSED}\n",
    "tags": "tags:\n- one\n- two # last\n",
    "flow": "flow: [1,\n  {b: 2}]\n",
    "anchored": "anchored:\n  first: &x 1\n  second: *x\n",
    "two words": "'two words': 1\n",
}
words = st.text() | st.sampled_from(["no", "1e3", "2026-03-17", "a: b", "[[a]]", "---", "\x85😀"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=5,
)


def loaded(text):
    frontmatter = find_frontmatter(text)
    return yaml.safe_load(text[frontmatter.start : frontmatter.end]) or {}


@given(st.data(), st.lists(st.sampled_from(list(ENTRIES)), unique=True, max_size=5), values)
@pytest.mark.slow
def test_a_key_gets_its_value_and_other_lines_stay(data, keys, value):
    opening = data.draw(st.sampled_from(["---\n", "\ufeff---\r\n# about\r\n"]))
    entries = [data.draw(with_endings(ENTRIES[key])) for key in keys]
    text = f"{opening}{''.join(entries)}---\nbody"
    for index, key in enumerate([*keys, "새 키"]):
        result = set_properties(text, {key: value})
        assert result.startswith(opening + "".join(entries[:index]))
        assert result.endswith("".join(entries[index + 1 :]) + "---\nbody")
        wanted = loaded(text) | {key: value}
        if value is None:
            del wanted[key]
        assert json.dumps(loaded(result), default=str) == json.dumps(wanted, default=str)


@given(notes())
def test_setting_a_key_leaves_the_body_alone(text):
    old = find_frontmatter(text)
    result = set_properties(text, {"status": "done"})
    body = text[old.body_start :] if old else text.removeprefix("\ufeff")
    assert result[find_frontmatter(result).body_start :] == body
    assert result.startswith("\ufeff") == text.startswith("\ufeff")
    assert not old or set_properties(result, {"status": None}) == text


@pytest.mark.parametrize(
    ("value", "written"), [("Done: 😀", '"Done: 😀"'), ("1e3", '"1e3"'), ("완료", "완료")]
)
def test_text_stays_legible_and_stays_text(value, written):
    assert set_properties("", {"a": value}) == f"---\na: {written}\n---\n"


@pytest.mark.parametrize(
    "source",
    [
        "a: [",
        "- a",
        "a: *missing",
        "a: 1\na: 2",
        "a: &x 1\nb: *x",
        "a: 1\rb: 2",
        "b: |\n  text\na: 1\n  # would join b",
        "a: " + "[" * 5000,
    ],
    ids=lambda source: source[:20],
)
def test_frontmatter_that_cannot_be_spliced_is_refused_but_the_note_reads(source):
    text = f"---\n{source}\n---\n# Title\n"
    assert [heading.title for heading in parse(text).headings] == ["Title"]
    with pytest.raises(VaultError) as refusal:
        set_properties(text, {"a": None})
    assert refusal.value.code == "invalid_frontmatter"


def test_an_alias_bomb_is_never_expanded():
    bomb = "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n}, ' * 9}]\n" for n in range(30))
    head = f"---\nk0: &k0 x\n{bomb}"
    assert set_properties(f"{head}last: *k30\n---\n", {"last": 1}) == f"{head}last: 1\n---\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_json_frontmatter_stays_json_in_its_own_layout(indent, ending):
    def note(values):
        written = json.dumps(values, indent=indent, ensure_ascii=False)
        return f"---\n{written}\n---\nBody\n".replace("\n", ending)

    text = note({"a": 1, "tags": ["x", "가"], "b": {"c": None}, "z": True})
    assert set_properties(text, {"a": 1, "absent": None}) == text
    text = set_properties(text, {"a": None, "z": None, "new": "결정: DB"})
    text = change_items(text, {"tags": ["#X", "y"]}, {"tags": "가"})
    assert text == note({"tags": ["x", "y"], "b": {"c": None}, "new": "결정: DB"})
    text = set_properties(text, dict.fromkeys(["tags", "b", "new"]) | {"only": 1})
    assert json.loads(text.split("---")[1]) == {"only": 1}
