"""The overview lists every unsettled request, however old."""

import shutil
from unittest.mock import patch

import pytest

from journal import store
from tests.support.commands import run
from tests.support.requests import create, offline, request, said, save


def unsettled(vault):
    overview = vault.overview()
    return [(row.request_id, row.code) for row in overview.requests[: overview.unsettled]]


def twelve_writes(vault, name="later"):
    for number in range(12):
        save(vault, create(f"{name} {number}.md"))


@pytest.mark.parametrize("before", ["nothing", "an overview", "an overview and a lost cache"])
@pytest.mark.sampled
def test_an_old_write_that_history_has_lost_is_listed(vaults, remote, person, home, before):
    vault, base = vaults(remote=remote), person.head()
    save(vault, create(), request_id="lost")
    if before != "nothing":
        assert unsettled(vault) == []
    if before.endswith("cache"):
        vault.close()
        shutil.rmtree(home / "cache")
    person.force_push(base)
    twelve_writes(vault)
    for asking in (vaults(remote=remote), vault):
        assert unsettled(asking) == [("lost", "missing_from_history")]
    assert run("resume", "--home", home, "--remote", remote).exit_code == 4


def test_a_write_that_came_back_and_was_lost_again_is_listed(vault, person, monkeypatch):
    monkeypatch.setattr("projector.status.overview.RECENT", 0)
    base, commit = vault.head(), save(vault, create(), request_id="a").commit
    person.pull()
    for _ in range(2):
        person.force_push(base)
        assert unsettled(vault) == [("a", "missing_from_history")]
        person.force_push(commit)
        assert unsettled(vault) == unsettled(vault) == []


def test_a_rejected_request_that_another_machine_landed_and_lost_is_listed(
    vault, vaults, remote, person, tmp_path
):
    base = vault.head()
    sent = request(base, create(), request_id="a")
    person.commit({"other.md": "x"})
    assert vault.write(sent).status == "conflict"
    twelve_writes(vault)
    later = person.head()
    assert unsettled(vault) == []
    person.force_push(base)
    vaults(remote=remote, home=tmp_path / "laptop").write(sent)
    vault.head()
    person.force_push(later)
    assert unsettled(vault) == [("a", "missing_from_history")]


def test_only_what_is_new_or_recent_is_read(vault, vaults, remote, monkeypatch):
    monkeypatch.setattr("projector.status.overview.RECENT", 1)
    twelve_writes(vault)
    vault.overview()
    save(vault, create())
    with patch.object(store, "read_event", wraps=store.read_event) as read:
        vaults(remote=remote).overview()
    assert read.call_count < 20


def test_a_new_journal_is_not_judged_by_the_old_ones_bookmark(vault, home, monkeypatch):
    monkeypatch.setattr("projector.status.overview.RECENT", 0)
    base = save(vault, create()).commit
    vault.overview()
    vault.close()
    shutil.rmtree(home / "journals")
    with offline(vault):
        for name in "abcde":
            vault.write(request(base, create(f"{name}.md"), request_id=name))
    assert len(unsettled(vault)) == 5


def test_offline_it_does_not_claim_that_nothing_is_unsettled(vault):
    save(vault, create())
    with offline(vault):
        assert "No request is undetermined" not in vault.overview().message


def test_offline_a_reused_id_is_not_called_unsaved(vault, vaults, remote, tmp_path):
    base = vault.head()
    theirs = request(base, create("theirs.md"), request_id="a")
    vaults(remote=remote, home=tmp_path / "laptop").write(theirs)
    with offline(vault):
        vault.write(request(base, create(), request_id="a"))
        outcome = vault.write(theirs)
    assert said(outcome) == ("undetermined", "unreachable")
    assert "Nothing was saved" not in outcome.message
