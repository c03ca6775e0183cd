import re

import pytest

from mcp_server.cli import app
from tests.support.commands import run, run_json
from tests.support.requests import change, create, request, save


@pytest.fixture
def vault(vaults, remote, home, monkeypatch):
    monkeypatch.setenv("JOURNAL_HOME", str(home))
    monkeypatch.setenv("JOURNAL_REMOTE", str(remote))
    return vaults(allow_restructure=True)


def test_write_appends_once_and_says_how_to_undo_a_replacement(vault, vaults, tmp_path):
    entry = "write", "day.md", "--append", "--heading", "Log", "-t"
    assert run(*entry, "- a", "--id", "one").exit_code == run(*entry, "- b").exit_code == 0
    for home in (vault.settings.home, tmp_path / "other"):
        assert run(*entry, "- a", "--id", "one", "--home", home).exit_code == 0
    assert run("read", "day.md").stdout.split() == ["##", "Log", "-", "a", "-", "b"]
    run("write", "day.md", "--heading", "Log", "-t", "- c\n", "--replace")
    assert run("write", "day.md", "-t", "gone\n").exit_code == 1
    said = run("write", "day.md", "-t", "gone\n", "--replace").stdout
    assert "day.md: 1 added, 2 removed" in said
    assert run(*re.search(r"journal (undo \w+)", said)[1].split(), "--apply").exit_code == 0
    assert run("read", "day.md").stdout == "## Log\n- c\n"


def test_blame_follows_moves_merges_and_line_endings(vault, person):
    first = request(vault.head(), create("a.md", "one\n둘\nthree\n4\n5\n"), reason="Start")
    vault.write(first, client="codex")
    save(vault, change("move", "a.md", to="b.md"))
    person.pull()
    person.git("checkout", "-b", "side")
    person.commit({"b.md": "one\nTWO\nthree\n4\n5\n"}, "On the side", push=False)
    person.git("checkout", "main")
    person.commit({"b.md": "one\n둘\nthree\n4\n5\nsix\n"}, "At the end", push=False)
    person.git("merge", "side", "-m", "Merge")
    person.git("push", "origin", "main")
    person.commit({"b.md": "one\r\nTWO\r\nthree\r\n4\r\n5\r\nsix\r\n"}, "CRLF")
    lines = run_json("blame", "b")[1]["lines"]
    reasons = ["Start", "On the side", "Start", "Start", "Start", "At the end"]
    assert [line["reason"] for line in lines] == reasons
    assert (lines[0]["client"], lines[0]["request_id"]) == ("codex", first["request_id"])
    assert re.search(r"\d\d:\d\d[+-]\d\d:\d\d  codex  Start", run("blame", "b.md").stdout)
    assert run("blame", "a.md").exit_code == 5


def test_blame_credits_the_author_of_a_line_that_an_undo_brought_back(vault):
    save(vault, create("a.md", "one\ntwo\nthree\n4\n"), reason="Start")
    save(vault, change("edit", "a.md", old="two", content="2"), reason="Slip", request_id="slip")
    save(vault, change("move", "a.md", to="b.md"), change("append", "b.md", content="5\n"))
    undo = vault.undo("slip", apply=True)
    assert [line.reason for line in vault.blame("b.md").lines] == ["Start"] * 4 + ["Test"]
    vault.undo(undo.commit, apply=True)
    assert vault.blame("b.md").lines[1].reason == "Slip"
    vault.undo(save(vault, change("delete", "b.md")).commit, apply=True)
    assert vault.blame("b.md").lines[0].reason == "Start"


def test_lint_finds_each_kind(vault, person):
    assert run("lint").exit_code == 0
    token = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF1hJ3"
    notes = {
        "links.md": "[[nowhere]] [[x/twin#Gone]] [[twin]] `[[code]]`\n",
        "x/twin.md": "---\ntitle: 결정: DB\n---\n",
        "y/twin.md": f"{token}\n",
        "old.md": '---\nsupersedes: "[[new]]"\nsuperseded_by: "[[new]]"\n---\n',
        "new.md": "",
        "what?.md": "",
    }
    person.commit(notes)
    code, found = run_json("lint")
    assert (code, token in str(found)) == (1, False)
    assert [(problem["path"], problem["code"]) for problem in found["problems"]] == [
        ("links.md", "broken_link"),
        ("links.md", "broken_link"),
        ("links.md", "ambiguous_link"),
        ("new.md", "supersedes_cycle"),
        ("what?.md", "windows_name"),
        ("x/twin.md", "invalid_frontmatter"),
        ("y/twin.md", "secret_detected"),
    ]
    assert "Checked 7 notes: 7 problems in 5 notes." in run("lint").stdout
    assert "Checked 1 note: 1 problem in 1 note." in run("lint", "x").stdout


def test_restore_of_a_note_points_to_undo(vault):
    result = run("restore", "some/note.md")
    assert (result.exit_code, "journal undo" in result.stderr) == (1, True)


def test_help_lists_every_command_once_with_the_everyday_ones_first():
    listed = re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.M)
    assert sorted(listed) == sorted(command.name for command in app.registered_commands)
    assert listed[:5] == ["init", "login", "install", "sync", "review"]
    assert listed.index("search") < listed.index("undo") < listed.index("replay")
