"""A sender whose request was carried goes by the fate of the carry."""

import pytest

from mcp_server.vault.connection import Connection
from tests.support import outages
from tests.support.outages import append, unsaved
from tests.support.requests import change, offline, request, save

pytestmark = pytest.mark.slow
vault, person = outages.vault, outages.person
OUTAGE = ["bad_gateway"] * 4


def carry_in_doubt(vault, hub, person):
    person.commit({"other.md": "x\n"})
    hub.inject(*OUTAGE)
    (row,) = vault.retry(apply=True).requests
    assert row.action == "undetermined"


@pytest.mark.parametrize("then", ["check in", "take back", "discard"])
@pytest.mark.parametrize("carries", [1, 2])
def test_a_check_in_whose_carry_fails_leaves_the_list(vault, hub, person, tmp_path, then, carries):
    person.commit({"n.md": "one\n"})
    vault.export(folder := tmp_path / "export")
    (folder / "n.md").write_bytes(b"one\ntwo\n")
    hub.inject(*OUTAGE)
    assert vault.checkin(folder, apply=True).stopped_by
    for number in range(carries):
        person.commit({"moved.md": f"{number}\n"})
        carry_in_doubt(vault, hub, person)
    person.commit({"other.md": "y\n"})
    if then == "discard":
        vault.export(folder, refresh=True, discard=["n.md"])
    else:
        assert vault.checkin(folder, apply=True).commits
    if then == "take back":
        (folder / "n.md").write_bytes(b"one\n")
        assert vault.checkin(folder, apply=True).commits
    assert (unsaved(vault), vault.sync().requests) == ([], ())
    assert person.read("n.md") == (b"one\ntwo\n" if then == "check in" else b"one\n")


def test_a_preview_tells_nobody(vault, hub, person, tmp_path):
    vault.export(folder := tmp_path / "export")
    (folder / "n.md").write_bytes(b"n\n")
    hub.inject(*OUTAGE)
    first = vault.checkin(folder, apply=True).stopped_by.request_id
    carry_in_doubt(vault, hub, person)
    person.commit({"other.md": "y\n"})
    vault.checkin(folder)
    vault.retry()
    vault.sync(dry_run=True)
    assert unsaved(vault) == [first]


@pytest.mark.parametrize("carry", ["waits", "fails", "lands"])
def test_an_undo_that_was_carried_can_be_run_again_and_after_a_redo(vault, hub, person, carry):
    save(vault, append("w"), request_id="w")
    hub.inject(*OUTAGE)
    assert vault.undo("w", apply=True).action == "undetermined"
    carry_in_doubt(vault, hub, person)
    if carry == "fails":
        person.commit({"other.md": "y\n"})
    elif carry == "lands":
        vault.sync()
    for _ in range(2):
        undone = vault.undo("w", apply=True)
        assert (person.read("README.md"), unsaved(vault)) == (b"# Vault\n", [])
        vault.undo(undone.commit, apply=True)
        assert person.read("README.md") == b"# Vault\nw\n"


@pytest.mark.parametrize("carrier", ["itself", "the owner"])
def test_a_client_that_hears_of_the_carrys_failure_may_write_anew(vault, hub, person, carrier):
    client, sent = Connection(vault), request(vault.head(), append("a"), request_id="a")
    with offline(vault):
        client.write(sent, "test").delivered()
    if carrier == "itself":
        carry = {"request_id": "b", "changes_from": "a"}
        base = person.commit({"other.md": "x\n"})
        hub.inject(*OUTAGE)
        client.write(carry | {"base_commit": base}, "test").delivered()
    else:
        carry_in_doubt(vault, hub, person)
    successor = client.delivered(vault.status("a")).carried_by
    person.commit({"other.md": "y\n"})
    outcome = client.delivered(vault.status(successor))
    assert (outcome.status, outcome.carried_by) == ("conflict", None)
    save(vault, append("a"))
    vault.sync()
    assert person.read("README.md") == b"# Vault\na\n"


@pytest.mark.parametrize("named", [["x", "a"], ["a", "z"]])
def test_a_request_that_a_carry_has_saved_waits_for_no_other(vault, person, named):
    client, base = Connection(vault), vault.head()
    person.commit({"README.md": "# Other\n"})
    edit = change("edit", "README.md", old="Vault", content="Notes")
    for request_id, each in {"x": edit, "a": append("a"), "z": append("z")}.items():
        client.write(request(base, each, request_id=request_id), "test")
    vault.retry("a", apply=True)
    outcome = client.write({"changes_from": named}, "test").delivered()
    assert outcome.status == "conflict"
    assert [row.request_id for row in outcome.requests if row.status == "committed"] == ["a"]
