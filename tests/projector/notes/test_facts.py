import pytest
from hypothesis import given
from hypothesis import strategies as st

from projector.notes.document import parse
from projector.notes.facts import block_span, facts_of


@pytest.mark.parametrize(
    ("text", "title", "description"),
    [
        ("---\ntitle: T\ndescription: D\n---\n# H\n\nP\n", "T", "D"),
        ("# **H**\n\n![[a.png]]\n\nSee [[a|b]] and [c](d).\n", "H", "See b and c."),
        ("\ufeff---\r\ntitle: T\r\n---\r\nP\r\n", "T", "P"),
        ("---\ntitle: [\n---\n# H\n", "H", ""),
        ("```\n# code\n```\n", "", ""),
    ],
)
def test_title_and_description_come_from_frontmatter_else_the_text(text, title, description):
    assert facts_of(text)[:2] == (title, description)


def test_tags_come_from_frontmatter_and_prose_but_not_code():
    text = "---\ntags: [One, '#two']\n---\n#three/Four #회의 #12 a#b `x #no`\n\n```\n#no\n```\n"
    assert facts_of(text).tags == ("one", "two", "three/four", "회의")


def test_aliases_are_a_list_or_one_value():
    assert facts_of("---\naliases: [A, B, A]\n---\n").aliases == ("A", "B")
    assert facts_of("---\nalias: A b\n---\n").aliases == ("A b",)


def test_headings_and_block_ids_are_anchors():
    facts = facts_of("# A b\n## C\ntext ^Id\n")
    assert all(map(facts.has_anchor, ["A b", "a-b", "A b#C", "^id"]))
    assert not any(map(facts.has_anchor, ["D", "^other"]))


def test_a_block_id_on_its_own_marks_the_paragraph_before():
    text = "one\n\ntwo\n\n^id\n"
    assert text[slice(*block_span(parse(text), "id"))].strip() == "two\n\n^id"


@given(st.lists(st.sampled_from(["---\n", "tags: ", "title: ", *"#[]`^a: \n\r>-*&"])).map("".join))
def test_any_text_has_facts(text):
    assert "\n" not in facts_of(text).title
