"""What Obsidian or Git would make of a note, though we can read it."""

import cProfile
import re

import pytest

from tests.projector.markdown.test_plugin_notes import DRAWING
from tests.support.requests import change, create, said, save


@pytest.fixture
def vault(vaults, remote):
    return vaults(remote=remote, allow_restructure=True)


def warned(outcome):
    assert outcome.status == "committed"
    return [(warning.code, warning.path) for warning in outcome.warnings]


def text(vault, path):
    return vault.read([path]).notes[0].content


@pytest.mark.parametrize(
    ("front", "words"),
    [
        ("owner: a\nx: 1\nowner: b", "'owner' stands twice, again on line 4"),
        ("a:\n  k: 1\n  k: 2", "'k' stands twice"),
        ("a: 1\ntitle: 결정: DB", "line 3.*': '"),
        ("a:\n\t- b", "line 3.*tab"),
        ("a: @kim", "line 2.*starts with"),
        ("a: *bold*", "starts with"),
        ('a: "open\nb: 1', "line 2.*quotation mark"),
        ('a: "C:\\Users"', "backslash"),
        ("a: [x\nb: 1", "bracket"),
    ],
)
@pytest.mark.sampled
def test_invalid_frontmatter_names_its_cause(vault, front, words):
    (warning,) = save(vault, create("n.md", f"---\n{front}\n---\n")).warnings
    assert warning.code == "invalid_frontmatter" and re.search(words, warning.message)
    assert ("': '" in warning.message) == ("': '" in words)
    assert [problem.message for problem in vault.lint().problems] == [warning.message]


def test_links_of_plugins_resolve_and_a_move_rewrites_them(vault):
    links = "[who:: [[R&D x]]] [a](R&amp;D%20x.md) [[R&D\xa0x]] [b](R&D\xa0x.md)\n"
    notes = create("R&D x.md"), create("a.md", links), create("b.md", "[[R&D\xa0x]]")
    assert warned(save(vault, *notes, create("c.md", "[a](R&amp;D%20x.md)"))) == []
    assert warned(save(vault, change("move", "R&D x.md", to="Q&A.md"))) == []
    assert text(vault, "a.md") == "[who:: [[Q&A]]] [a](Q&amp;A.md) [[Q&A]] [b](Q&A.md)\n"
    assert (text(vault, "b.md"), text(vault, "c.md")) == ("[[Q&A]]", "[a](Q&amp;A.md)")


def test_links_to_attachments_follow_whichever_space_they_have(vault, person):
    links = "![[{0}/9 PM.png]] ![[{0}/a\xa0b.png]] ![]({0}/9%20PM.png)"
    person.commit({"img/9\u202fPM.png": "x", "img/a b.png": "y", "a.md": links.format("img")})
    save(vault, change("move", "img", to="pics"))
    assert "img" not in text(vault, "a.md")


def test_a_bare_alias_resolves_and_its_writer_is_told_the_form_for_obsidian(vault):
    save(vault, create("db/결정.md", "---\naliases: [ruling]\n---\n# Why\n"))
    outcome = save(vault, create("a.md", "[[ruling#Why]] [[결정|ruling]]"))
    assert warned(outcome) == [("alias_link", "a.md")]
    assert "[[결정#Why|ruling]]" in outcome.warnings[0].message
    assert warned(save(vault, change("append", "a.md", content="[[결정]]"))) == []


@pytest.mark.parametrize("name", ["x^2.md", "b [old].md", "a]b.md", "50%%.md"])
@pytest.mark.sampled
def test_a_move_writes_no_link_that_obsidian_cannot_follow(vault, name):
    save(vault, create("x.md"), create("alone.md"), create("a.md", "[[x]]"))
    assert said(save(vault, change("move", "x.md", to=name))) == ("rejected", "unlinkable_path")
    assert save(vault, change("move", "alone.md", to=name)).status == "committed"


def test_a_moved_folder_names_the_queries_that_it_leaves_empty(vault, person):
    fence = "```{}\n{}\n```\n".format
    person.commit(
        {
            "Books/2026/a.md": "a",
            "Bookshelf/b.md": "b",
            "all.base": 'filters:\n  and:\n    - file.inFolder("Books")\n',
            "escaped.base": '\ufefffilters: "file.folder == \\"Books/2026\\""\r\n',
            "other.base": 'filters: file.inFolder("Bookshelf")\nviews:\n  - name: "Books"\n',
            "list.md": fence("dataview", 'TABLE x AS "y"\nfrom #a or "Books/2026/a"\nSORT x'),
            "js.md": "> ```dataviewjs\n> dv.pages('\"Books\"')\n> ```\n",
            "embedded.md": fence("base", 'filters: file.path.startsWith("Books/")'),
            "tasks.md": fence("tasks", "not done\npath includes Books/2026"),
            "heading.md": fence("dataview", 'TABLE x AS "Books" FROM "Bookshelf"'),
            "sql.md": fence("sql", 'SELECT * FROM "Books"') + "dataview",
        }
    )
    named = ["all.base", "embedded.md", "escaped.base", "js.md", "list.md", "tasks.md"]
    outcome = save(vault, change("move", "Books/", to="Read/"))
    assert sorted(warned(outcome)) == [("query_broken", path) for path in named]
    said = {warning.path: warning.message for warning in outcome.warnings}
    assert 'names "Books", which has moved to "Read".' in said["js.md"]


def test_a_renamed_note_names_the_queries_that_link_to_it(vault, person):
    person.commit(
        {
            "kinds/Books.md": "a",
            "all.base": 'filters: categories.contains(link("Books"))\n',
            "embedded.md": '```base\nfilters: file.hasLink("kinds/Books")\n```\n',
            "list.md": "```dataview\nLIST WHERE contains(kind, [[books|all]])\n```\n",
            "other.md": "```dataview\nLIST FROM [[list]] OR [[unwritten]]\n```\n",
        }
    )
    outcome = save(vault, change("move", "kinds/Books.md", to="Books.md"))
    assert warned(outcome) == [("query_broken", "embedded.md")]
    outcome = save(vault, change("move", "Books.md", to="Reading.md"))
    assert warned(outcome) == [("query_broken", "all.base"), ("query_broken", "list.md")]


CONFLICT = "a\n<<<<<<< HEAD\nmine\n=======\ntheirs\n>>>>>>> origin/main\n"


def test_conflict_markers_are_found_and_said(vault, person):
    example = f"```\n{CONFLICT}```\nTitle\n=======\n"
    person.commit({"a.md": "\ufeff" + CONFLICT.replace("\n", "\r\n"), "howto.md": example})
    assert [(p.code, p.path) for p in vault.lint().problems] == [("conflict_markers", "a.md")]
    assert "conflict markers from line 2" in vault.read(["a.md"]).text
    assert "conflict markers" not in vault.read(["howto.md"]).text
    assert warned(save(vault, create("b.md", CONFLICT))) == [("conflict_markers", "b.md")]


def test_a_path_too_long_for_git_on_windows(vault):
    long, korean = f"{'a' * 140}/{'b' * 133}.md", f"{'가' * 80}/{'나' * 80}.md"
    assert warned(save(vault, create(long), create(korean, "x"))) == [("long_path", long)]
    assert warned(save(vault, change("append", long, content="y"))) == []
    assert [(p.code, p.path) for p in vault.lint().problems] == [("long_path", long)]


def test_a_read_of_another_file_says_that_it_exists(vault, vaults, remote, person):
    person.commit({"plans/Plan.canvas": "{}", "secret/a.png": "x"})
    for name in ("plans/Plan.canvas", "plan.canvas", "![[Plan.canvas]]"):
        (note,) = vault.read([name]).notes
        assert note.code == "not_a_note" and "plans/Plan.canvas" in note.message
    hiding = vaults(remote=remote, hide=["secret/**"])
    assert hiding.read(["secret/a.png"]).notes[0].code == "note_not_found"


def test_a_drawing_is_not_searched(vault):
    save(vault, create("d.md", f"## Text Elements\nroof plan ^x1\n\n{DRAWING}"))
    assert not vault.search("seed").hits
    (hit,) = vault.search("roof seed").hits
    assert [excerpt.line for excerpt in hit.excerpts] == [2] and "seed" not in hit.text


def calls(work):
    profile = cProfile.Profile()
    profile.runcall(work)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.slow
def test_lint_and_a_move_take_a_linear_number_of_calls(vault, person):
    def costs(count):
        words = ["".join(chr(97 + int(d)) * 2 for d in f"{n:04}") for n in range(count)]
        notes = {f"{count}/{word}.md": f"[[{word[::-1]}x]]" for word in words}
        notes[f"a{count}.md"] = "".join(f"# {word}\n" for word in words)
        notes[f"b{count}.md"] = "".join(f"[[a{count}#{w}]] [x](c.md#{w})\n" for w in words)
        person.commit(notes)
        vault.lint()
        move = change("move", f"a{count}.md", to=f"c{count}.md")
        return calls(lambda: vault.lint(str(count))), calls(lambda: save(vault, move))

    for small, large in zip(costs(200), costs(800), strict=True):
        assert large < 6 * small
