"""What Obsidian's plugins put into notes."""

import pytest

from projector.markdown.edits import append, replace_section, with_heading
from projector.markdown.facts import facts_of

DRAWING = '%%\n## Drawing\n```json\n{\n\t"text": "100%% sure",\n\t"seed": 4900\n}\n```\n%%'
CLOSING = [
    DRAWING,
    "%%\n# Drawing\n```compressed-json\nN4KAkARALg\n\nngDgUwgLg\n```\n%%\n\n",
    "%% kanban:settings\n```\n{}\n```\n%%\n",
    "%%\nprivate\n\n# remark\nends here %%\n",
    "%% Imported on Monday %%\n",
    "%% Ask at the end of May %%\n",
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("closing", CLOSING)
def test_a_closing_comment_stays_and_stays_last(closing, newline):
    def note(body):
        return f"# Data\n## Text Elements\n{body}\n{closing}".replace("\n", newline)

    old = note("a ^x1\n")
    assert replace_section(old, "Text Elements", "b") == note("b\n")
    assert replace_section(old, "Text Elements", "%% mine %%") == note("%% mine %%\n")
    assert replace_section(old, "Text Elements", f"b\n\n{closing}") == note("b\n")
    assert replace_section(old, "Data", "b").endswith(closing.replace("\n", newline))
    assert append(old, "b", None) == append(old, "b", "Text Elements") == note("a ^x1\nb\n")
    assert with_heading(old, "New") == note("a ^x1\n\n## New\n")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "data",
    [
        f"{DRAWING}\nadded by a script\n",
        DRAWING.replace("%%", "%%\n# Excalidraw Data\n## Text Elements\n50%% off ^x1\n", 1),
        DRAWING.removeprefix("%%\n").removesuffix("%%"),
    ],
)
def test_a_drawing_stays_however_its_comment_is_spoiled(data, newline):
    def note(body):
        text = f"\ufeff---\nexcalidraw-plugin: parsed\n---\n# Back\n{body}\n\n{data}"
        return text.replace("\n", newline)

    assert replace_section(note("a"), "Back", "b") == note("b")
    assert append(note("a"), "b", None) == note("a\nb")


def test_content_that_repeats_a_drawing_and_the_text_after_it_replaces_both():
    note = f"---\nexcalidraw-plugin: parsed\n---\n# Back\na\n\n{DRAWING}\nafter\n"
    assert replace_section(note, "Back", f"b\n\n{DRAWING}\nafter\n") == note.replace(
        "\na\n", "\nb\n"
    )


@pytest.mark.parametrize(
    "text",
    [
        "%%\nhidden\n%%\nshown %%aside%%\n",
        "%%\nhidden\n%%\nshown %%two\nlines%%\n",
        "```mermaid\n%% a\n%%\n```\n",
        "```mermaid\n%% a\n```\n\nshown %%aside%%\n",
        "%% toc: start %%\n%% toc: end %%\n",
        "%% Begin Waypoint %%\n- [[a]]\n%% End Waypoint %%\n",
        "%% begin notes %%\n%% end notes %%\n",
    ],
)
def test_what_only_looks_like_one_is_appended_to(text):
    assert append(text, "b\n", None) == f"{text}b\n"


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("[who:: [[Mina]]]", ["Mina"]),
        ("[who:: [[Mina|M]], [[Kim#a]]] (with:: [[Lee]])", ["Mina", "Kim", "Lee"]),
        ("---\nwho: [[[Mina]], [[Kim]]]\n---\n", ["Mina", "Kim"]),
        ("[[b [old]]] [[[Draft] a]]", ["b [old]", "[Draft] a"]),
        ("[a](R&amp;D.md) [b](R&#38;D.md#x) [c](a&copy.md)", ["R&D.md", "R&D.md", "a&copy.md"]),
        ("[a](my\xa0note.md)", ["my\xa0note.md"]),
        ("$T[f](x)$ and $$[[1,0]]$$", []),
        ("$$\n[[1,0]]\n\nT[f](x)\n$$\n[[a]]", ["a"]),
        ("So $$\n[[1,0]]\n$$\n", []),
        ("$$\n[[1,0]]\n$$, so [[a]]", ["a"]),
        ("|x|y|z|\n|-|-|-|\n|5$|[[a]]|6$|\n|$$|[[b]]|$$|\n|$T[f](x)$|||", ["a", "b"]),
        ('---\nprices: ["5$","[[a]]","6$"]\n---\n', ["a"]),
        ("> $$\n> [[1,0]]\n> $$", []),
        ("[[<% tp.date.now() %>]] [a](<% url %>) [[{{date}}]] [[${name}]]", []),
        ("[[a#<% x %>]] [[b|<% x %>]]", ["a", "b"]),
        ("$5 for [[a]], $6 for [[b]] or $7/[[c]]/$8", ["a", "b", "c"]),
        ("[[$a]] and [[b$]] \\$[[c]]$", ["$a", "b$", "c"]),
        ("| [[a]] | $$ |\n| [[b]] | $$ |\n\n- $$ [[c]]\n- $$ [[d]]", ["a", "b", "c", "d"]),
    ],
)
def test_what_is_a_link(text, targets):
    assert [link.target for link in facts_of(text).links] == targets
