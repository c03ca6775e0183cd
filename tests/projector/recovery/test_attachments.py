"""Attachments come in by import alone, and are then as safe as notes."""

import json
import random

import pytest

from journal.request import Attach
from mcp_server.tools.calls import Calls
from projector.mirror.receipts import receipt_path
from tests.projector.recovery.test_backup import place_of
from tests.support.commands import run, run_json
from tests.support.person import bare_repository, git, git_bytes, tree_paths
from tests.support.requests import change, create, offline, request, save

FILES = {
    "a.md": b"![[i.png]]\n",
    "그림/i.png": b"\x89PNG\r\n\0" + random.Random(0).randbytes(1_100_000),
    "map.canvas": b'{"nodes": []}\r\n',
    "empty": b"",
}


@pytest.fixture
def folder(tmp_path):
    for path, content in FILES.items():
        (tmp_path / "old" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "old" / path).write_bytes(content)
    return tmp_path / "old"


@pytest.fixture(params=["plain", "github"])
def place(request, home):
    return place_of(request, home)


def held(repository):
    paths = set(tree_paths(repository, "main")) & FILES.keys()
    return {path: git_bytes("cat-file", "blob", f"main:{path}", cwd=repository) for path in paths}


@pytest.mark.slow
def test_attachments_arrive_once_and_verify(place, folder):
    assert "--attachments" in run("import", folder, *place.flags).stdout
    command = "import", folder, "--attachments", *place.flags
    assert "1 note and 3 attachments" in run(*command).stdout
    code, result = run_json(*command, "--apply")
    assert (code, result["imported"], result["attached"]) == (0, 1, 3)
    assert place.files() == FILES | {"README.md": b"# Vault\n"}
    again = run_json(*command, "--apply")[1]
    assert (again["attachments"], again["present"]) == ([], 4)
    assert run("verify", *place.flags).exit_code == 0


@pytest.mark.slow
@pytest.mark.parametrize("source", ["journal", "rebuilt journal", "backup"])
def test_attachments_come_back(vault, home, remote, folder, tmp_path, source):
    vault.import_folder(folder, attachments=True, apply=True)
    vault.close()
    new, flags = bare_repository(tmp_path / "new.git", empty=True), ["--remote", remote, "--home"]
    if source == "backup":
        assert run("backup", tmp_path / "b.zip", *flags, home).exit_code == 0
        there = "--remote", new, "--home", tmp_path / "new home"
        assert run("restore", tmp_path / "b.zip", *there).exit_code == 0
        assert (held(new), run("verify", *there).exit_code) == (FILES, 0)
        return
    if source == "rebuilt journal":
        home = tmp_path / "other"
        assert run("rebuild", *flags, home).exit_code == 0
    git("update-ref", "refs/heads/main", "main~1", cwd=remote)
    (home / "cache").rename(tmp_path / "lost cache")
    assert run("replay", "--apply", *flags, home).exit_code == 0
    assert (held(remote), run("verify", *flags, home).exit_code) == (FILES, 0)


def test_a_receipt_lists_attachments_apart_from_notes(vault, remote, folder):
    vault.import_folder(folder, attachments=True, apply=True)
    commit = vault.history().commits[0]
    receipt = json.loads(git_bytes("show", f"main:{receipt_path(commit.request_id)}", cwd=remote))
    assert {file["path"].endswith(".md") for file in receipt["files"]} == {True}
    assert {file["path"].endswith(".md") for file in receipt["attachments"]} == {False}


def test_what_cannot_come_in_is_listed(vaults, remote, person, folder, monkeypatch):
    monkeypatch.setattr("projector.transfer.survey.MAX_ATTACHMENT_BYTES", 1000)
    person.commit({"map.canvas": "newer", "Photo.jpg": "x"})
    (folder / "photo.jpg").write_bytes(b"y")
    (folder / "keys.txt").write_bytes(b"ghp_" + b"aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF1hJ3")
    vault = vaults(remote=remote, strict=True, protect=["empty"])
    result = vault.import_folder(folder, attachments=True, apply=True)
    why = {item.path: item.why for item in result.left_out}
    words = {"그림/i.png": "over", "map.canvas": "different", "photo.jpg": "Windows"}
    for path, word in (words | {"keys.txt": "holds", "empty": "protected"}).items():
        assert word in why[path]
    assert (result.imported, result.attachments) == (1, ())


def test_an_unsent_one_is_resumed_or_retried_by_the_owner_and_by_no_tool(vault, remote, folder):
    vault.head()
    with offline(vault):
        stopped = vault.import_folder(folder, exclude=["*.md"], attachments=True, apply=True)
    request_id = stopped.stopped_by.request_id
    head = save(vault, create()).commit
    assert vault.resume(request_id).status == "conflict"
    calls = Calls(vault.settings)
    carried = {"request_id": "again", "base_commit": head, "changes_from": request_id}
    for sent in (carried, request(head, dict(Attach.of("b.png", b"b")))):
        assert (
            calls.call("vault_write", sent, "c").result.structured_content["status"] == "rejected"
        )
    assert vault.head() == head
    assert len(vault.retry(request_id).model_dump_json()) < 3000
    vault.retry(request_id, apply=True)
    assert held(remote).keys() == FILES.keys() - {"a.md"}


def test_what_a_system_leaves_in_folders_is_no_attachment(vault, folder):
    litter = {"Thumbs.db", "그림/desktop.ini", "~$plan.docx"}
    for path in litter:
        (folder / path).write_bytes(b"x")
    result = vault.import_folder(folder, attachments=True)
    assert {item.path for item in result.left_out} == litter


def test_an_old_export_brings_a_new_attachment_and_none_that_was_deleted(
    vault, home, remote, person, tmp_path
):
    flags, copy = ("--remote", remote, "--home", home), tmp_path / "copy"
    person.commit({"old.png": "old", "kept.png": "kept"})
    run("export", copy, *flags)
    person.commit({"old.png": None})
    (copy / "new.png").write_bytes(b"new")
    result = vault.import_folder(copy, attachments=True, apply=True)
    assert result.attachments == ("new.png",)
    assert "deleted or moved" in {item.path: item.why for item in result.left_out}["old.png"]
    elsewhere = run_json("import", copy, "--attachments", "--home", tmp_path / "other")[1]
    assert elsewhere["attachments"] == ["kept.png", "new.png", "old.png"]


def test_a_check_in_saves_attachments(home, remote, person, tmp_path):
    flags, copy = ("--remote", remote, "--home", home), tmp_path / "copy"
    person.commit({"old.png": "old"})
    run("export", copy, *flags)
    for name in ("old.png", "new.png"):
        (copy / name).write_bytes(b"new")
    assert run("checkin", copy, "--apply", *flags).exit_code == 0
    assert person.read("new.png") == person.read("old.png") == b"new"


def test_history_and_diff_say_that_they_cover_notes_only(vault, person):
    person.commit({"i.png": "x"})
    for reply in vault.history("i.png"), vault.diff("HEAD", path="i.png"):
        assert "attachment" in reply.note


def test_a_short_note_is_followed_through_a_move_that_rewrites_its_addresses(
    vaults, remote, person
):
    person.commit({"p/b.md": "# B\n![](local.png) and more\n", "p/local.png": "x"})
    vault = vaults(remote=remote, allow_restructure=True)
    assert "full path" in save(vault, change("move", "p/b.md", to="q/")).message
    save(vault, change("move", "p/b.md", to="q/b.md"))
    assert person.read("q/b.md") == b"# B\n![](../p/local.png) and more\n"
    assert len(vault.history("q/b.md").commits) == 2
