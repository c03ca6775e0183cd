"""Filters as Obsidian's help defines them, and the fields of Dataview and Tasks."""

import pytest

from journal.errors import VaultError
from mcp_server import open_vault
from tests.support.person import Person, bare_repository

NOTES = {
    "2026/a.md": "---\naliases:\nstatus: Draft\ntags: [x1, y]\n---\nmood:: calm\n"
    "- [ ] call Kim\n- [ ] email Lee 📅 2026-04-02\n- [/] paint\n- [-] sand\n",
    "b.md": "---\r\naliases: []\r\nstatus: Published\r\ntags: [y]\r\n---\r\n"
    "- [ ] call Park\r\n  then email him\r\n\r\n  by noon\r\n  - ask why\r\n\r\n"
    "Due [due:: 2026-06-01] with (who:: [[Mina]]).\r\n",
    "c.md": '---\naliases: ""\nstatus: on hold\nx: "null"\n---\n- **Next Step**:: 3, 4\n'
    "`mood:: sad`\n```\nmood:: sad\n```\nstd::vector is fast\n\n[🎅:: a game]\n"
    "- [x] rest\n\n> quoted\n",
}
A, B, C = NOTES


@pytest.fixture(scope="module")
def vault(tmp_path_factory):
    folder = tmp_path_factory.mktemp("obsidian")
    remote = bare_repository(folder / "remote.git")
    Person(remote, folder / "person").commit(NOTES)
    with open_vault(home=folder / "home", remote=remote) as vault:
        yield vault


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[aliases:null]", [A]),
        ('[x:null] OR [aliases:"null"]', []),
        ('[x:"null"]', [C]),
        ("[status:(Draft OR Published)]", [A, B]),
        ("[status:(on hold OR draft)]", [A, C]),
        ("[status:-Draft]", [B, C]),
        ("[status:/^(dr|pub)/]", [A, B]),
        ("[tags:(x1 y)]", [A]),
        ("[tags:(y -x1)]", [B]),
        ("[mood OR who]", [A, B]),
        ("[(mood OR status):calm OR published]", [A, B]),
        (r"path:/\d{4}/", [A]),
        (r"path:/^\d+\/A\.md$/", [A]),
        ("path:/2026/a.md", [A]),
        ("file:/^[bc]\\./ -tag:/^y$/", [C]),
        ("path:/^(a+)+(a+)+!$/", []),
        ("task:(call email)", [B]),
        ("task:(call -park)", [A]),
        ("task:(kim OR park)", [A, B]),
        ("task:call task:email", [A, B]),
        ('task-todo:"him by noon"', [B]),
        ("task:why", []),
        ("task:quoted", []),
        ("task:/PARK/i", [B]),
        ("tag:/^#x/", [A]),
        ("[🎅:a game]", [C]),
        ("task-todo:", [A, B]),
        ("task-done: tag:y", [A]),
        ("(task-done:) OR [status:'on hold']", [A, C]),
        ("task:'call park' task-todo:''", [B]),
        (r"task:/\d{4}/", [A]),
        ("[mood:calm]", [A]),
        ("[mood:sad] OR [std]", []),
        ("[due:<2026-05-01]", [A]),
        ("[due:(>2026-05-01 <2026-07-01)] [who:mina]", [B]),
        ("[next step:>3] [next-step:3]", [C]),
    ],
)
def test_a_filter_keeps(vault, text, expected):
    assert [hit.path for hit in vault.search(filter=text).hits] == expected


@pytest.mark.parametrize(
    "text",
    [
        "line:(a b)",
        "path:/(?=a)b/",
        r"path:/\d{4}",
        "path:*.md",
        "tag:a,b",
        "by:/co.*/",
        "task:(call tag:a)",
        "task:match-case:Call",
        "[status:match-case:Draft]",
        "[/^st/]",
        "[-status]",
        "[priority>2]",
        "[status:!=draft]",
    ],
)
def test_syntax_that_we_lack_is_refused(vault, text):
    with pytest.raises(VaultError) as caught:
        vault.search(filter=text)
    assert caught.value.code == "bad_filter"


def test_a_task_is_shown_with_its_own_mark_and_all_its_lines(vault):
    def shown(text):
        return [each.text for hit in vault.search(filter=text).hits for each in hit.excerpts]

    assert shown('task-done:"" tag:y') == ["[/] paint", "[-] sand"]
    assert shown("task:(call email)") == ["[ ] call Park then email him by noon"]


def test_a_filter_for_attachments_is_told_that_only_notes_are_searched(vault):
    assert "Only notes" in vault.search(filter="file:.jpg").text
    assert "Only notes" not in vault.search(filter="file:absent").text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("task-todo: [due:<2026-05-01]", {"list.md": [1, 6], "project.md": [4]}),
        ("[due:>2026-05-01] task-todo:", {"list.md": [3], "project.md": [4]}),
        ("task: [due:<2026-05-01] [who:mina]", {"list.md": [6]}),
        ("task-done: [due]", {"list.md": [4], "done.md": [1]}),
        ("task-todo: [status:open]", {"list.md": [1, 2, 3, 6]}),
        ("task-todo: -task-todo:later path:done", {"done.md": [2]}),
    ],
)
def test_a_field_beside_a_task_filter_is_that_task_s_or_the_note_s(tmp_path, text, expected):
    notes = {
        "list.md": "- [ ] pay 📅 2026-04-02\n- [ ] call mom\n- [ ] later [due:: 2026-07-01]\n"
        "- [x] paid 📅 2026-01-02\n\n- [ ] ask (who:: [[Mina]])\n  [due::  2026-04-03]\n\n"
        "status:: open\n",
        "done.md": "- [x] sent 📅 2026-01-02\n- [ ] rest\n",
        "project.md": "---\ndue: 2026-04-09\n---\n- [ ] begin 📅 2026-06-01\n",
    }
    remote = bare_repository(tmp_path / "remote.git")
    Person(remote, tmp_path / "person").commit(notes)
    with open_vault(home=tmp_path / "home", remote=remote) as vault:
        hits = vault.search(filter=text).hits
    assert {hit.path: [each.line for each in hit.excerpts] for hit in hits} == expected
