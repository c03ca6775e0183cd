import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from projector.markdown.document import parse
from projector.markdown.facts import block_span, facts_of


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


@pytest.mark.parametrize(
    "tag",
    ["🚀launch", "a✅", "❤️", "👩🏽\u200d💻", "🇰🇷", "1️⃣", "हिन्दी", "ที่นี่/งาน", "தமிழ்", "y1984", "a・b"],
)
@pytest.mark.parametrize("form", ["#{}", "a #{}, b", "## Title #{} ##", "T #{}。\n==", "- #{}।"])
def test_a_tag_is_whole_in_any_script_and_in_a_heading(tag, form):
    assert facts_of(form.format(tag)).tags == (tag,)


@pytest.mark.parametrize(
    "text", ["#1984", "#๑๒", "#️⃣", "# A", "## `a #b`", "#…", '# <b style="color: #f00">', "[[a #b]]"]
)
def test_a_lookalike_is_no_tag(text):
    assert facts_of(text).tags == ()


@pytest.mark.parametrize("indent", [None, 2, "\t"])
@pytest.mark.parametrize("escaped", [False, True])
def test_json_frontmatter_is_read(indent, escaped):
    values = {"title": "🚀 계획 \\ud83d", "tags": ["a/b", "😀"], "aliases": "A", "up": "[[n]]"}
    written = json.dumps(values, indent=indent, ensure_ascii=escaped, separators=(",", ":"))
    text = f"---\n{written}\n---\n"
    facts = facts_of(text)
    assert (facts.title, facts.tags, facts.aliases) == (values["title"], ("a/b", "😀"), ("A",))
    assert [text[link.start : link.end] for link in facts.links] == ["n"]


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


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize(
    "block",
    [
        "- a\n  - b\n- c\n",
        "1. a\n\n2. b\n",
        "> a\n>\n> b\n",
        "> [!note] 가\n> - a\n> - b\n",
        "| a |\n|---|\n| b |\n",
        "```\na\n\nb\n```\n",
        "$$\na\n\nb\n$$\n",
    ],
)
def test_a_block_id_on_its_own_line_marks_the_whole_block(block, gap, ending):
    marked = f"{block}{gap}^id\n".replace("\n", ending)
    text = f"---\na: b\n---\nbefore\n\n{marked}\nafter\n"
    assert text[slice(*block_span(parse(text), "id"))] == marked
    assert facts_of(text).has_anchor("^id")


@pytest.mark.parametrize("marked", ["- b ^id\n", "- b\n  ^id\n", "- ![[b]]^id\n", "# b ^id\n"])
def test_a_block_id_in_an_item_or_heading_marks_only_that(marked):
    text = f"- a\n{marked}- c\n"
    assert text[slice(*block_span(parse(text), "id"))] == marked


@given(st.lists(st.sampled_from(["---\n", "tags: ", "title: ", *"#[]`^a: \n\r>-*&"])).map("".join))
def test_any_text_has_facts(text):
    assert "\n" not in facts_of(text).title
