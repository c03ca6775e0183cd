"""What the second release stored opens whole, and gives the answers that it gave then."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.release.stored import FIXTURES, as_embedded, assert_statuses, cut_to, load, unpack
from tests.support.client import Server
from tests.support.commands import run, run_json
from tests.support.person import git, git_bytes

THEN = load("3a13116/answers")
SAVED = {i: answer for i, answer in THEN["online"].items() if answer["status"] == "committed"}


@pytest.fixture
def released(home):
    return as_embedded("3a13116/home", home)


def stored(home, path):
    return git_bytes("show", f"main:{path}", cwd=home / "vault.git")


@pytest.mark.parametrize("cache", ["kept", "deleted"])
def test_every_request_has_the_status_that_it_had(released, vaults, cache):
    if cache == "deleted":
        shutil.rmtree(released / "cache")
    assert_statuses(vaults(), THEN["online"])
    assert vaults().verify().faults == ()


def test_the_config_leads_to_the_journal_and_all_its_events(tmp_path):
    home = unpack("3a13116/home", tmp_path) / "home"
    code, log = run_json("log", "-n", 1000, "--home", home)
    assert (code, cut_to(log["events"], THEN["events"])) == (0, THEN["events"])


def test_resending_repeats_nothing(released, vaults):
    vault = vaults(allow_restructure=True)
    head = vault.head()
    for request_id, request in THEN["requests"].items():
        outcome, answer = vault.write(request), THEN["online"][request_id]
        assert (outcome.status, outcome.commit) == (answer["status"], answer["commit"]), request_id
    assert vault.head() == head


def test_the_journal_alone_brings_back_deltas_and_attachments(released, vaults):
    before = {path: stored(released, path) for path in ("long.md", "pictures/그림.png", "log.md")}
    (released / "vault.git").rename(released / "away")
    shutil.rmtree(released / "cache")
    assert run("replay", "--apply", "--home", released).exit_code == 0
    assert {path: stored(released, path) for path in before} == before
    assert not git("ls-tree", "main", "leak.md", "left-out.md", cwd=released / "vault.git")


def test_receipts_alone_prove_the_writes(released, vaults):
    for folder in ("journals", "cache"):
        shutil.rmtree(released / folder)
    assert run_json("rebuild", "--home", released)[1]["adopted"] == len(SAVED)
    assert_statuses(vaults(), SAVED)


@pytest.mark.parametrize("field", ["attachments", "changes_from"])
def test_a_receipt_reads_whole(released, vaults, field):
    receipt = json.loads((FIXTURES / "3a13116" / f"receipt-{field}.json").read_bytes())
    vault = vaults()
    read = vault.mirror.first_receipt(vault.head(), receipt["request_id"])
    files = [*receipt.get("files", ()), *receipt.get("attachments", ())]
    assert [file.model_dump() for file in read.files] == files
    assert read.changes_from == receipt.get("changes_from")


def test_an_undo_is_not_repeated_and_can_be_undone(released, vaults):
    vault = vaults()
    again = vault.undo("undone", apply=True)
    assert again.action == "already_undone"
    assert vault.undo(again.commit, apply=True).action == "undone"
    assert (vault.status("undone").code, b"undone" in stored(released, "log.md")) == (None, True)


def test_a_backup_restores_the_history_and_the_journal(home, vaults):
    assert run("restore", FIXTURES / "3a13116" / "backup.zip", "--home", home).exit_code == 0
    assert_statuses(vaults(), THEN["online"])


def test_an_export_with_a_ledger_is_checked_in_and_refreshed(released, vaults, tmp_path):
    export = unpack("3a13116/export", tmp_path / "export")
    code, result = run_json("checkin", export, "--apply", "--home", released)
    assert (code, [note["path"] for note in result["notes"]]) == (0, ["new/b.md"])
    assert run_json("export", export, "--refresh", "--home", released)[1]["kept"] == []
    for path in ("long.md", "plan.md", "log.md", "new/b.md", "pictures/그림.png"):
        assert (export / path).read_bytes() == stored(released, path)
    assert stored(released, "long.md").count(b"Typed, and not checked in") == 1


@pytest.fixture
def registered(released):
    """The clients' files, in their scratch folders."""
    folders = {"claude": os.environ["CLAUDE_CONFIG_DIR"], "codex": os.environ["CODEX_HOME"]}
    files = {}
    for name, text in load("3a13116/registrations").items():
        client, _, file = name.partition("/")
        text = text.replace("@PYTHON@", Path(sys.executable).as_posix())
        files[name] = Path(folders[client], file)
        files[name].parent.mkdir(exist_ok=True)
        files[name].write_bytes(text.replace("@HOME@", released.as_posix()).encode())
    return files


def test_a_registered_command_still_starts_with_its_limits(registered):
    entry = json.loads(registered["claude/.claude.json"].read_bytes())["mcpServers"]["vault"]
    with Server(*entry["args"][entry["args"].index("serve") + 1 :]) as server:
        request = {"request_id": "new", "base_commit": server.head(), "reason": "Test"}
        codes = [
            server.write(request | {"changes": [{"op": "create", "path": path, "content": "x"}]})
            for path in ("rules/a.md", "private/a.md", "a.md")
        ]
    assert [outcome.get("code") for outcome in codes] == ["protected", "not_writable", None]


def test_the_registrations_can_be_removed(registered, released):
    assert run("uninstall", "--home", released).exit_code == 0
    left = [file.read_text("utf-8") for file in registered.values() if file.exists()]
    assert not any("mcp_server" in text or "mcp__vault" in text for text in left)


def test_the_write_that_met_an_outage_is_listed_and_carried_once(released, vaults):
    vault = vaults()
    rows = vault.overview().requests
    assert [row.request_id for row in rows if row.unsaved] == ["met-an-outage", "unsaved"]
    for _ in range(2):
        vault.retry(apply=True)
    assert stored(released, "log.md").endswith(b"\nretried\nunsaved\nmet an outage\n")


@pytest.mark.slow
def test_a_registered_command_follows_init_and_a_reinstall_keeps_its_limits(
    registered, released, remote
):
    entry = json.loads(registered["claude/.claude.json"].read_bytes())["mcpServers"]["vault"]
    assert run("init", remote, "--home", released).exit_code == 0
    with Server(*entry["args"][entry["args"].index("serve") + 1 :]) as server:
        assert server.head() == git("rev-parse", "main", cwd=remote)
    assert run("install", "--home", released).exit_code == 0
    for name, file in registered.items():
        text = file.read_text("utf-8")
        assert "private" in text and "rules/*" in text and "--remote" not in text
        assert ("--read-only" in text) == name.startswith("codex")


def test_an_export_with_a_ledger_is_synced(released, tmp_path):
    export = unpack("3a13116/export", tmp_path / "export")
    (export / "pictures/그림.png").write_bytes(b"\0edited")
    result = run_json("sync", export, "--apply", "--home", released)[1]
    assert [file["path"] for file in result["saved"]] == ["new/b.md", "pictures/그림.png"]
    for path in ("long.md", "plan.md", "log.md", "new/b.md", "pictures/그림.png"):
        assert (export / path).read_bytes() == stored(released, path)
