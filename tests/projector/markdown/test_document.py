import re

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from projector.markdown.document import parse


def texts(note, spans):
    return [note[start:end] for start, end in spans]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"], ids=ascii)
@pytest.mark.parametrize(
    ("note", "paragraphs"),
    [
        ("가😀 a\nb  \n\n**c**\n", ["가😀 a\nb  \n", "**c**\n"]),
        ("- a\n  *b*\n  - [c](d)\n- e\n", ["- a\n  *b*\n", "  - [c](d)\n", "- e\n"]),
        ("- a\n  ***\n  b\n  ```\n  c\n  ```\n", ["- a\n", "  b\n"]),
        ("> a\nb\n>\n>     code\n", ["> a\nb\n"]),
        ("```\na\n\n```\n<!--\n\nb\n-->\nc", ["c"]),
        ("- [a]: b\n\t\n      \n\f\n", ["\f\n"]),
        ("[^1]: a\n[^2]: b c\n", ["[^1]: a\n", "[^2]: b c\n"]),
    ],
    ids=ascii,
)
def test_paragraphs_are_whole_lines_outside_code_and_html(note, paragraphs, ending):
    note = note.replace("\n", ending)
    found = texts(note, sorted(parse(note).paragraphs))
    assert found == [paragraph.replace("\n", ending) for paragraph in paragraphs]


def test_every_definition_is_found_even_a_repeated_one():
    definitions = ["[가]: a\n", "[나]:\n  b\n  'title'\n", "> [가]: c\n"]
    note = "".join(definitions) + "\n    [code]: d\n\ntext\n[text]: e\n"
    assert texts(note, parse(note).definitions) == definitions


@pytest.mark.parametrize(
    ("note", "level", "title", "nested"),
    [
        ("##  가  [b](c) ## \n", 2, "가 [b](c)", False),
        ("# \\*C#\n", 1, "\\*C#", False),
        ("# #\n", 1, "", False),
        ("a\n b\n---\n", 2, "a b", False),
        ("1. ### a\n", 3, "a", True),
        ("> a\n> b\n> =\n", 1, "a b", True),
    ],
    ids=ascii,
)
def test_a_heading_keeps_its_title_as_written(note, level, title, nested):
    (found,) = parse(f"\n{note}").headings
    assert (found.level, found.title, found.nested, found.line) == (level, title, nested, 2)


@pytest.mark.parametrize("marker", ["- ", ">", "1. "])
def test_what_is_nested_too_deeply_is_prose_and_hides_nothing_after_it(marker):
    note = f"{marker * 500}# deep\n\n# after\n"
    document = parse(note)
    assert [heading.title for heading in document.headings] == ["after"]
    assert texts(note, document.paragraphs) == [note.splitlines(keepends=True)[0]]


# No definitions or indented `>`: after those, markdown-it itself departs from CommonMark.
LINES = st.tuples(
    st.sampled_from(["", "", "", "> ", "- ", "1. "]),
    st.sampled_from(["", "", "", "# ", "<", "</", "<!", "```", "~~~", "<!--", "<?", "[", "-", "1"]),
    st.sampled_from(["", "a", "표 1", "\u3000", "\xa0", "?", "PRE", "div", "---", "===", "`"]),
    st.sampled_from(["", "", ">", "-->", "?>", " b", "](c)"]),
).map("".join)


@settings(max_examples=300)
@given(st.lists(LINES | st.just(""), max_size=8))
@example(["<표 1> 매출", "", "## 결론"])
@example(["<?php", "가>", "", "# code", "?>", "# heading"])
@example(["<PRE>", "</PRE>", "", "# heading"])
def test_sections_and_paragraphs_start_where_another_parser_finds_them(lines):
    note = "\n".join(["", *lines, ""])
    document, tokens = parse(note), MarkdownIt().parse(note)
    html = "".join(token.content for token in tokens if token.type == "html_block")
    # A heading that HTML would swallow is kept on purpose.
    assume(not re.search(r"^ *(#( .*)?|=+|-+) *$", html, re.M) or "# code" in html)
    assert [(heading.line - 1, heading.nested) for heading in document.headings] == [
        (token.map[0], token.level > 0) for token in tokens if token.type == "heading_open"
    ]
    assert [note.count("\n", 0, start) for start, _ in document.paragraphs] == [
        token.map[0] for token in tokens if token.type == "paragraph_open"
    ]
