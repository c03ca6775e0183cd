import json
import unicodedata

import pytest

from journal.request import parse_request
from tests.support.person import git, git_bytes, tree_paths
from tests.support.requests import change, create, replace, request, save


@pytest.fixture
def vault(vaults, remote):
    return vaults(remote=remote, allow_restructure=True)


@pytest.fixture
def saved(vault, remote):
    """Saves changes and gives every note that the remote then holds, but for its README."""

    def save_and_read(*changes):
        outcome = save(vault, *changes)
        assert outcome.status == "committed", outcome.message
        return {
            path: git_bytes("cat-file", "blob", f"main:{path}", cwd=remote).decode("utf-8")
            for path in tree_paths(remote, "main")
            if path.endswith(".md") and path != "README.md"
        }

    return save_and_read


def edit(old, content, path="a.md"):
    return change("edit", path, old=old, content=content)


def append(content, path="a.md", **fields):
    return change("append", path, content=content, **fields)


def section(heading, content, path="a.md"):
    return change("section", path, heading=heading, content=content)


def properties(path="a.md", **values):
    return change("properties", path, properties=values)


def move(path="a.md", to="b.md"):
    return change("move", path, to=to)


def creations(notes):
    return [create(path, text) for path, text in notes.items()]


def test_each_partial_edit_gives_the_right_bytes(saved):
    dated = '---\ndate: 2026-03-16\na: "x" # keep\n'
    rows = [
        (f"{dated}---\n", properties(status="done"), f"{dated}status: done\n---\n"),
        ("\ufeff---\na: 1\n---\nx", properties(b=2), "\ufeff---\na: 1\nb: 2\n---\nx"),
        ("---\r\na: 1\r\n---\r\n", properties(b=2), "---\r\na: 1\r\nb: 2\r\n---\r\n"),
        ("a x b\n", edit("x", "$' \\1"), "a $' \\1 b\n"),
        ("## A\n### B\nold\n## C\nc\n", section("A", "new"), "## A\nnew\n## C\nc\n"),
        ("## A\nold\n", section("A", "## A\nnew\n"), "## A\nnew\n"),
        ("# A\r\na\r\n\r\n# B", append("b", heading="# A"), "# A\r\na\r\nb\r\n\r\n# B"),
    ]
    saved(*(create(f"{n}.md", row[0]) for n, row in enumerate(rows)))
    notes = saved(*(row[1] | {"path": f"{n}.md"} for n, row in enumerate(rows)))
    assert notes == {f"{n}.md": row[2] for n, row in enumerate(rows)}


def test_a_section_with_a_fenced_heading_written_back_is_no_change(vault, saved):
    text = "## A\n```\n## X\n```\n\n"
    saved(create("a.md", f"{text}## C\n"))
    assert save(vault, section("A", text)).code == "no_change"


def test_one_line_is_appended_to_a_large_note(saved):
    text = "a line of text\n" * 20_000
    saved(create("a.md", text))
    assert saved(append("more\n")) == {"a.md": f"{text}more\n"}


def test_a_composed_path_edits_the_decomposed_file(person, saved):
    path = unicodedata.normalize("NFD", "회의/기록.md")
    person.commit({path: "one\n"})
    assert saved(append("two\n", "회의/기록.md")) == {path: "one\ntwo\n"}


def test_a_change_that_cannot_apply_is_refused_with_its_cause(vault, person):
    first = vault.head()
    text = "# A\nx x\n# B\n# B\n"
    head = person.commit({"a.md": text, "plan.md": "---\na: [\n---\n", "dir.md/n.md": ""})
    for refused, code, hint in [
        (create("a.md"), "note_exists", "a.md"),
        (create("A.md"), "case_collision", "a.md"),
        (create("a.md/n.md"), "path_blocked", "a file"),
        (replace("dir.md", ""), "path_blocked", "a folder"),
        (replace("gone.md", ""), "note_not_found", "gone.md"),
        (replace("a.md", text), "no_change", ""),
        (edit("y", ""), "passage_not_found", "a.md"),
        (edit("x", ""), "ambiguous_passage", "2"),
        (append("x", "plna.md"), "note_not_found", 'Near names: "plan.md"'),
        (append("x", heading="Z"), "heading_not_found", "'A'"),
        (append("x" * (1 << 20)), "too_large", "a.md"),
        (section("B", "x"), "ambiguous_heading", "B[2]"),
        (section("A", "```\nopen"), "unclosed_block", ""),
        (properties("plan.md", a=1), "invalid_frontmatter", "op edit"),
        (change("restore", "a.md", commit="0" * 40), "commit_not_found", ""),
        (change("restore", "a.md", commit=first), "note_not_found", "earlier"),
        (change("delete", "gone.md"), "note_not_found", ""),
        (move("gone.md"), "note_not_found", ""),
        (move(to="plan.md"), "note_exists", ""),
        (move(to="a.md"), "no_change", ""),
    ]:
        outcome = vault.write(request(head, refused))
        assert (outcome.status, outcome.code) == ("rejected", code)
        assert hint in outcome.message
    assert person.head() == head


def test_changed_and_deleted_notes_are_restored(vault, saved):
    notes = saved(create("a.md", "\ufeffone\r\n"), create("b.md", "two"))
    then = vault.head()
    assert saved(replace("a.md", "new"), change("delete", "b.md")) == {"a.md": "new"}
    assert saved(*(change("restore", path, commit=then[:10]) for path in notes)) == notes


def test_deleting_and_moving_need_the_launch_setting(vaults, remote):
    for refused in (change("delete", "README.md"), move("README.md")):
        assert save(vaults(remote=remote), refused).code == "restructure_not_allowed"


def test_a_move_may_not_rewrite_a_protected_note(vaults, remote, person):
    head = person.commit({"a.md": "", "rules.md": "[[a]]"})
    vault = vaults(remote=remote, allow_restructure=True, protect=["rules.md"])
    assert save(vault, move()).code == "protected"
    assert person.head() == head


def test_a_move_rewrites_each_link_in_its_own_form_in_one_commit(vault, saved, remote):
    forms = {
        "---\nup: \"[[a]]\"\nsee: 'also [[a]]'\n---": (
            "---\nup: \"[[b's 글]]\"\nsee: 'also [[b''s 글]]'\n---"
        ),
        "[[a#H]] ![[a]] [[a|text]]": "[[b's 글#H]] ![[b's 글]] [[b's 글|text]]",
        "| [[a\\|text]] |": "| [[b's 글\\|text]] |",
        "[[옛/a.md]]": "[[새/b's 글.md]]",
        "[t](../옛/a.md#H)": "[t](../새/b's%20글.md#H)",
        "[t](../%EC%98%9B/a.md)": "[t](../%EC%83%88/b%27s%20%EA%B8%80.md)",
        "[t](<../옛/a.md>)": "[t](<../새/b's 글.md>)",
        '[r] [r]\n\n[r]: /옛/a.md "T"': '[r] [r]\n\n[r]: /새/b\'s%20글.md "T"',
        "[^1]: [[a]]": "[^1]: [[b's 글]]",
        "`[[a]]` [[ab]]": "`[[a]]` [[ab]]",
    }
    saved(create("옛/a.md", "# H\n"), create("x/n.md", "\r\n\r\n".join(forms)))
    base = vault.head()
    notes = saved(move("옛/a.md", "새/b's 글.md"))
    assert notes == {"새/b's 글.md": "# H\n", "x/n.md": "\r\n\r\n".join(forms.values())}
    assert git("rev-parse", "main^", cwd=remote) == base


@pytest.mark.parametrize(
    ("before", "moves", "after"),
    [
        ({"a.md": "", "n.md": "[[a#H]]"}, [move()], {"b.md": "", "n.md": "[[b#H]]"}),
        (
            {"a.md": "", "x/b.md": "", "n.md": "[[a]] [[b]]"},
            [move()],
            {"b.md": "", "x/b.md": "", "n.md": "[[b]] [[x/b]]"},
        ),
        (
            {"a.md": "", "n.md": "[[a]] [t](a.md)"},
            [move(to="A.md")],
            {"A.md": "", "n.md": "[[a]] [t](A.md)"},
        ),
        (
            {"a.md": "[[b]]", "b.md": "[t](a.md)", "n.md": "[[a]] [[b]]"},
            [move("b.md", "x/c.md"), move()],
            {"b.md": "[[c]]", "x/c.md": "[t](../b.md)", "n.md": "[[b]] [[c]]"},
        ),
    ],
    ids=["heading", "capturing name", "case only", "two moves"],
)
def test_links_mean_the_same_notes_after_a_move(saved, before, moves, after):
    saved(*creations(before))
    assert saved(*moves) == after


def test_a_moved_note_keeps_its_own_relative_links(person, saved):
    person.commit({"a.md": "[t](n.md) ![i](i.png) [[n]] [[a#H]]", "n.md": "", "i.png": "image"})
    assert saved(move(to="x/b.md"))["x/b.md"] == "[t](../n.md) ![i](../i.png) [[n]] [[b#H]]"


def test_a_name_that_a_link_cannot_spell_is_refused(vault, saved):
    saved(create("a.md"), create("n.md", "[[a]]"))
    assert save(vault, move(to="c#.md")).code == "unlinkable_path"


@pytest.mark.parametrize("code", ["not_utf8", "too_large"])
def test_an_unreadable_note_is_never_corrupted(vault, person, code):
    tail = "한글".encode("cp949") if code == "not_utf8" else b"z" * (1 << 20)
    head = person.commit({"a.md": b"# A\nx [[n]]\n" + tail, "n.md": ""})
    for refused in (edit("x", ""), append("y"), section("A", ""), properties(a=1), move("n.md")):
        assert save(vault, refused).code == code
    assert person.head() == head


def test_every_op_comes_back_from_the_journal_with_its_digest(vault):
    values = {"gone": None, "n": {"z": [None, {"a": 1.0}]}, "f": [0.1, 1e22, -0.0], "big": 10**40}
    for one in [
        create("a.md", "# A\n한 😀\n"),
        replace("a.md", "# A\r\nx\r\n"),
        edit("x", "y"),
        append("z"),
        append("w", heading="A"),
        section("A", ""),
        properties(**values),
        move(),
        change("delete", "README.md"),
        change("restore", "README.md", commit=vault.head()),
    ]:
        sent = request(vault.head(), one)
        outcome = vault.write(sent)
        assert outcome.status == "committed", outcome.message
        stored = vault.journal.state(sent["request_id"]).request
        assert stored.digest == parse_request(sent).digest
        assert json.dumps(stored.changes[0].model_dump().get("properties")) == json.dumps(
            one.get("properties")
        )
        assert vault.write(sent).commit == outcome.commit
