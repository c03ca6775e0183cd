"""Rebuild and restore keep every request, and every event with its request."""

import sqlite3
from contextlib import closing

import pytest

from journal import upkeep
from journal.errors import VaultError
from journal.events import Attempted, Refused, Requested
from journal.request import parse_request
from journal.store import Journal
from projector.recovery import backup
from tests.projector.recovery.conftest import Site
from tests.support.person import bare_repository, git
from tests.support.requests import create, request

pytestmark = pytest.mark.slow


def die(*_):
    raise KeyboardInterrupt


def leave_in_doubt(site):
    site.save("saved", create("a.md"))
    with site.open() as vault, pytest.raises(KeyboardInterrupt):
        vault.mirror.remote.write = die
        vault.write(request(vault.head(), create(), request_id="cut"))


def corrupt(file):
    with closing(sqlite3.connect(file)) as db:
        db.execute("DROP TRIGGER blobs_no_update")


def interrupt(monkeypatch, owner, name, moment, work):
    real = getattr(owner, name)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, name, die if moment == "before" else lambda *a: die(real(*a)))
        work()


@pytest.mark.parametrize("moment", ["before", "after"])
@pytest.mark.parametrize("step", ["salvage", "_overwrite"])
def test_an_interrupted_rebuild_keeps_a_doubt(plain, monkeypatch, step, moment):
    leave_in_doubt(plain)
    corrupt(plain.journal_file)
    with plain.open() as vault:
        interrupt(
            monkeypatch,
            upkeep,
            step,
            moment,
            vault.rebuild,
        )
    assert plain.json("status", "cut", exits=4)["code"] == "in_doubt"
    plain.json("rebuild")
    assert plain.json("verify")["unsettled"] == [{"request_id": "cut", "code": "in_doubt"}]


@pytest.mark.parametrize("size", [50, 5000, 9000])
def test_a_truncated_journal_is_rebuilt(plain, size):
    plain.save("one", create())
    plain.journal_file.write_bytes(plain.journal_file.read_bytes()[:size])
    assert plain.json("rebuild")["adopted"] == 1
    assert plain.json("verify")["requests"] == 1


@pytest.mark.parametrize("moment", ["before", "after"])
def test_an_interrupted_restore_keeps_a_doubt(plain, tmp_path, monkeypatch, moment):
    leave_in_doubt(plain)
    file = tmp_path / "backup.zip"
    plain.json("backup", file)
    new = Site(tmp_path / "new", bare_repository(tmp_path / "new.git", empty=True), tmp_path)
    with new.open() as vault:
        interrupt(
            monkeypatch,
            backup,
            "push_history",
            moment,
            lambda: vault.restore(file),
        )
    assert new.json("status", "cut", exits=4)["code"] == "in_doubt"
    new.json("restore", file)
    assert new.json("verify")["unsettled"] == [{"request_id": "cut", "code": "in_doubt"}]
    assert new.json("restore", file, exits=1)["code"] == "not_empty"


@pytest.fixture
def contested(tmp_path):
    """One ID, two requests: the first is in doubt, and the second was refused."""
    asked = [parse_request(request("0" * 40, create(p), request_id="k")) for p in ("a.md", "b.md")]
    with closing(Journal(tmp_path / "old.db", lambda: ("", "main"))) as journal:
        with journal.deciding() as transaction:
            for one, branch in zip(asked, ("main", ""), strict=True):
                event = Requested(request=one, digest=one.digest, client="test")
                transaction.append("k", event, branch=branch)
            transaction.append("k", Attempted(files=()), branch="main")
            attempt = transaction.append("k", Attempted(files=()), branch="").seq
            transaction.append("k", Refused(attempt=attempt, cause="x", detail=""), branch="")
        yield journal, [one.digest for one in asked]


@pytest.mark.parametrize("names", [("", "main"), ("main", "")])
@pytest.mark.parametrize("copy", [upkeep.fill, upkeep.salvage])
def test_a_copy_keeps_two_requests_of_one_id_apart(contested, tmp_path, copy, names):
    old, digests = contested
    with closing(Journal(tmp_path / "new.db", lambda: names)) as new:
        copy(new, old)
        assert [new.state("k", d) for d in digests] == [old.state("k", d) for d in digests]
        assert [bool(new.state("k", d).in_doubt) for d in digests] == [True, False]


def test_two_requests_of_one_id_are_never_merged_under_one_spelling(contested, tmp_path):
    with closing(Journal(tmp_path / "new.db", lambda: ("dev", "dev"))) as new:
        with pytest.raises(VaultError, match="without --branch"):
            upkeep.fill(new, contested[0])
        assert new.entries("k") == []


def test_a_salvage_keeps_other_branches_requests(contested, tmp_path):
    old, _ = contested
    with (
        closing(Journal(old.path, lambda: ("dev", "dev"))) as seen_from_dev,
        closing(old.beside(tmp_path / "new.db")) as new,
    ):
        assert upkeep.salvage(new, seen_from_dev) == 2
        assert new.entries("k") == old.entries("k")


def test_an_empty_remote_does_not_hide_a_request_of_a_named_branch(vaults, remote):
    named = vaults(remote=remote, branch="main")
    named.write(request(named.head(), create(), request_id="named"))
    git("update-ref", "-d", "refs/heads/main", cwd=remote)
    outcome = vaults(remote=remote).status("named")
    assert (outcome.status, "--branch main" in outcome.message) == ("undetermined", True)
    assert vaults(remote=remote).status("other").status == "not_found"
