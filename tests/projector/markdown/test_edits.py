import pytest
from hypothesis import given
from hypothesis import strategies as st

from journal.errors import VaultError
from projector.markdown.document import parse
from projector.markdown.edits import append, replace_passage, replace_section
from projector.markdown.sections import find_section, sections
from tests.projector.markdown.texts import DECOMPOSED, notes

contents = st.sampled_from(["new", "new\n", "새 줄\r\n😀", "$' \\1"])


def named_sections(text):
    titles = []
    for section in sections(parse(text)):
        titles.append(section.heading.title)
        yield f"{titles[-1]}[{titles.count(titles[-1])}]", section


def lf(text):
    return text.replace("\r\n", "\n")


@given(notes(), notes(), contents)
def test_an_edit_leaves_the_other_bytes_alone(before, after, content):
    result = replace_passage(f"{before}<one\r\ntwo>{after}", "<one\ntwo>", content)
    assert result.startswith(before) and result.endswith(after)
    assert lf(result[len(before) : len(result) - len(after)]) == lf(content)


@given(notes(), contents)
def test_an_append_only_adds_a_line(text, content):
    result = append(text, content, None)
    assert result.startswith(text)
    assert lf(result[len(text) :]).removeprefix("\n") == lf(content)


@given(notes(), contents)
def test_an_append_to_a_section_only_inserts_there(text, content):
    for name, section in named_sections(text):
        result = append(text, content, name)
        added = len(result) - len(text)
        assert any(
            result[:at] + result[at + added :] == text
            and lf(result[at : at + added]).strip() == lf(content).strip()
            for at in range(section.heading.body_start, section.end + 1)
        )


@given(notes(), contents)
def test_replacing_a_section_leaves_the_other_bytes_alone(text, content):
    for name, section in named_sections(text):
        before, after = text[: section.heading.body_start], text[section.end :]
        result = replace_section(text, name, content)
        assert result.startswith(before) and result.endswith(after)
        assert lf(result[len(before) : len(result) - len(after)]).strip() == lf(content).strip()
        assert find_section(parse(result), name).end == len(result) - len(after)


@given(notes())
def test_writing_a_section_back_changes_nothing(text):
    for name, section in named_sections(text):
        for start in (section.heading.start, section.heading.body_start):
            assert replace_section(text, name, text[start : section.end]) == text
            assert replace_section(text, name, lf(text[start : section.end])) == text


def test_a_passage_matches_in_either_normalisation_but_not_half_a_syllable():
    assert replace_passage(f"{DECOMPOSED}!", "한글 메모", "x") == "x!"
    with pytest.raises(VaultError, match="not in the note"):
        replace_passage(DECOMPOSED, "하", "x")


@pytest.mark.parametrize(
    ("name", "line"), [("A", 1), ("## a", 1), ("A#Log", 2), ("B#Log", 4), ("Log[2]", 4), ("C#", 5)]
)
def test_a_heading_has_several_spellings(name, line):
    document = parse("## A\n### Log\n## B\n### Log\n## C#\n")
    assert find_section(document, name).heading.line == line


@pytest.mark.parametrize(("title", "name"), [("C#", "C++"), ("1.11", "11.1")])
def test_an_edit_never_takes_a_heading_that_differs_in_punctuation(title, name):
    with pytest.raises(VaultError, match="no heading"):
        replace_section(f"## {title}\nkeep\n", name, "new")


@pytest.mark.parametrize("depth", [12, 80])
def test_a_deep_list_does_not_hide_the_next_section(depth):
    outline = "".join(f"{'  ' * level}- item\n" for level in range(depth))
    assert replace_section(f"# A\n{outline}\n# B\nkeep\n", "A", "x") == "# A\nx\n\n# B\nkeep\n"


def test_a_long_quote_with_unmarked_lines_stays_in_its_section():
    text = "# A\n" + "> # Quoted\nplain\n> quoted\nlazy\n" * 50 + "# B\n"
    assert replace_section(text, "A", "x") == "# A\nx\n# B\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=ascii)
@pytest.mark.parametrize("fence", ["```", "~~~"])
@pytest.mark.parametrize("later", ["", "{0}\ny\n{0}\n", "{0}py\ny\n{0}\n## C\n"], ids=ascii)
def test_a_section_that_an_open_fence_has_lengthened_is_not_replaced(ending, fence, later):
    text = f"\ufeff## A\n{fence}sh\nx\n\n## 다음\nkeep\n{later.format(fence)}".replace("\n", ending)
    with pytest.raises(VaultError, match=r"never closed.*다음") as refusal:
        replace_section(text, "A", "new")
    assert refusal.value.code == "unclosed_block"
    assert "keep" in replace_section(text, "A", "new\n## 다음\nkeep\n")


@pytest.mark.parametrize(
    "body", ["```\nx\n", "```\n### Own\n", "```\n# c\n```\n", "````\n## B\n```py\n```\n````\n"]
)
def test_a_fence_that_hides_no_other_section_is_replaced(body):
    assert replace_section(f"## A\n{body}", "A", "new") == "## A\nnew\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=ascii)
@pytest.mark.parametrize("heading", ["T", None])
def test_a_row_after_a_blank_line_joins_its_table(ending, heading):
    table = "# T\n| a |\n|---|\n| 1 |\n"
    for content, added in [
        ("\n| 2 |\n", "| 2 |\n"),
        (" \r\n\r\n| 2 |\r\n", "| 2 |\n"),
        ("\n| b |\n|---|\n", "\n| b |\n|---|\n"),
        ("\nSee [[a|b]]\n", "\nSee [[a|b]]\n"),
    ]:
        result = append(table.replace("\n", ending), content, heading)
        assert result == (table + added).replace("\n", ending)
