"""What the first release stored opens whole, and gives the answers that it gave then."""

import hashlib
import json
import shutil

import pytest

from tests.release.stored import FIXTURES, assert_statuses, cut_to, load, unpack
from tests.support.commands import run, run_json
from tests.support.person import git, git_bytes

ANSWERS = load("answers")
SENDABLE = ["in-doubt", "refused", "rate-limited", "unsent"]
LANDED = ["replayed", "saved", "every-op", "adopted", "reverted"]

on_each_branch = pytest.mark.parametrize(
    ("branch", "then"),
    [(None, ANSWERS["default"]), ("main", ANSWERS["default"]), ("notes", ANSWERS["notes"])],
    ids=["default", "default by name", "named"],
)


def flags(home, branch=None):
    return ["--home", home, *(["--branch", branch] if branch else [])]


@on_each_branch
def test_every_request_has_the_status_that_it_had(released, vaults, branch, then):
    assert_statuses(vaults(branch=branch), then["online"])


@on_each_branch
def test_every_request_has_the_status_that_it_had_offline(released, vaults, branch, then):
    (released / "vault.git").rename(released / "away")
    assert_statuses(vaults(branch=branch), then["offline"])


@on_each_branch
def test_the_overview_lists_every_unsettled_request(released, vaults, branch, then):
    rows = vaults(branch=branch).overview().requests
    assert {row.request_id: row.code for row in rows if row.status == "undetermined"} == {
        request_id: answer["code"]
        for request_id, answer in then["online"].items()
        if answer["status"] == "undetermined"
    }


@on_each_branch
def test_the_config_leads_to_the_journal_and_all_its_events(tmp_path, branch, then):
    home = unpack("statuses", tmp_path) / "home"
    code, log = run_json("log", "-n", 1000, *flags(home, branch))
    assert (code, cut_to(log["events"], then["events"])) == (0, then["events"])
    assert len(run("log", "-n", 1000, *flags(home, branch)).stdout.splitlines()) > len(
        log["events"]
    )


@on_each_branch
def test_resending_repeats_nothing(released, vaults, branch, then):
    vault = vaults(branch=branch, allow_restructure=True)
    head = vault.head()
    for request_id in then["requests"].keys() - SENDABLE - {"unverified"}:
        outcome, answer = vault.write(then["requests"][request_id]), then["online"][request_id]
        assert (outcome.status, outcome.commit) == (answer["status"], answer["commit"]), request_id
    assert vault.head() == head


@pytest.mark.parametrize("request_id", SENDABLE)
@pytest.mark.parametrize("branch", [None, "notes"])
def test_an_unsaved_request_can_be_resumed(released, vaults, branch, request_id):
    outcome = vaults(branch=branch).resume(request_id)
    text = git("show", f"{outcome.commit}:{request_id}.md", cwd=released / "vault.git")
    assert (outcome.status, text) == ("committed", f"{request_id} on {branch or 'main'}")


@pytest.mark.parametrize("cache", ["kept", "deleted"])
def test_a_lost_write_can_be_replayed(released, vaults, cache):
    if cache == "deleted":
        shutil.rmtree(released / "cache")
    assert run("replay", "--only", "lost", "--apply", *flags(released)).exit_code == 0
    assert vaults().status("lost").status == "committed"
    assert git("show", "main:lost.md", cwd=released / "vault.git") == "lost on main"


@pytest.mark.parametrize("rebuilt", [False, True])
def test_receipts_alone_prove_the_writes(released, vaults, rebuilt):
    for folder in ("journals", "cache"):
        shutil.rmtree(released / folder)
    if rebuilt:
        assert run_json("rebuild", *flags(released))[1]["adopted"] == len([*LANDED, "reused"])
    online = ANSWERS["default"]["online"]
    assert_statuses(vaults(), {request_id: online[request_id] for request_id in LANDED})


@pytest.mark.parametrize("request_id", ["saved", "replayed"])
def test_history_reads_a_receipt(released, vaults, request_id):
    stored = (FIXTURES / f"receipt-{request_id}.json").read_bytes()
    name = hashlib.sha256(request_id.encode()).hexdigest()
    path = f".journal/receipts/{name[:2]}/{name[2:32]}.json"
    assert git_bytes("show", f"main:{path}", cwd=released / "vault.git") == stored
    receipt = json.loads(stored)
    [row] = vaults().history(receipt["files"][0]["path"]).commits
    assert (row.request_id, row.client, row.reason) == (request_id, "fixture", receipt["reason"])


def test_the_cache_answers_reads_offline(released, vaults):
    (released / "vault.git").rename(released / "away")
    assert [hit.path for hit in vaults().search("SQLite").hits] == ["회의.md"]


def test_the_config_keeps_its_settings(released, vaults, tmp_path):
    config = unpack("statuses", tmp_path / "again") / "home" / "config.toml"
    shutil.copy(config, released)
    vault = vaults(remote=released / "vault.git")
    assert vault.context(project="app").notes == ("README.md", "회의.md")
    write = {"request_id": "new", "base_commit": vault.head(), "reason": "Test"}
    protected = {"op": "create", "path": "rules/a.md", "content": "x"}
    assert vault.write(write | {"changes": [protected]}).status == "rejected"
    deletion = {"op": "delete", "path": "README.md"}
    assert vault.write(write | {"changes": [deletion]}).status == "committed"


@pytest.mark.parametrize("name", ["default", "notes"])
def test_a_backup_restores_the_history_and_the_journal(home, vaults, name):
    then = ANSWERS[name]
    code, restored = run_json("restore", FIXTURES / f"backup-{name}.zip", *flags(home))
    assert (code, restored["head"]) == (0, then["online"]["saved"]["head"])
    vault = vaults()
    assert {i: (vault.status(i).status, vault.status(i).code) for i in then["online"]} == {
        request_id: (answer["status"], answer["code"])
        for request_id, answer in then["online"].items()
    }
    assert vault.resume("unsent").status == "committed"


def test_an_export_imports_without_its_marker(tmp_path, home):
    export = unpack("export", tmp_path / "export")
    notes = {path.relative_to(export).as_posix(): path for path in export.rglob("*.md")}
    [marker] = [name for name in notes if name.startswith("Exported from commit")]
    code, imported = run_json("import", export, "--apply", *flags(home))
    assert (code, set(imported["notes"])) == (0, notes.keys() - {marker})
    assert run("read", "회의.md", *flags(home)).stdout_bytes == notes["회의.md"].read_bytes()


def test_an_export_is_checked_in_and_refreshed(released, tmp_path):
    export = unpack("export", tmp_path / "export")
    edited = (export / "회의.md").read_bytes().replace(b"#", b"##", 1)
    (export / "회의.md").write_bytes(edited)
    code, result = run_json("checkin", export, "--apply", "--allow-restructure", *flags(released))
    assert (code, [note["path"] for note in result["notes"]]) == (0, ["회의.md"])
    assert run("read", "회의.md", *flags(released)).stdout_bytes == edited
    assert run_json("export", export, "--refresh", *flags(released))[1]["kept"] == []


def test_an_export_is_synced(released, tmp_path):
    export = unpack("export", tmp_path / "export")
    (export / "회의.md").write_bytes(edited := (export / "회의.md").read_bytes() + b"more")
    result = run_json("sync", export, "--apply", *flags(released))[1]
    assert ([file["path"] for file in result["saved"]], result["held"]) == (["회의.md"], [])
    assert run("read", "회의.md", *flags(released)).stdout_bytes == edited
