"""A sender whose request was carried goes by the fate of the carry."""

from unittest.mock import patch

import pytest

from mcp_server.vault.connection import Connection
from projector.write.writer import Writer
from tests.support import outages
from tests.support.outages import append, unsaved
from tests.support.requests import change, offline, request, save

pytestmark = pytest.mark.slow
vault, person = outages.vault, outages.person
OUTAGE = ["bad_gateway"] * 4
EDIT = change("edit", "README.md", old="Vault", content="Notes")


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
    for request_id, each in {"x": EDIT, "a": append("a"), "z": append("z")}.items():
        client.write(request(base, each, request_id=request_id), "test")
    vault.retry("a", apply=True)
    outcome = client.write({"changes_from": named}, "test").delivered()
    assert outcome.status == "conflict"
    assert [row.request_id for row in outcome.requests if row.status == "committed"] == ["a"]


@pytest.mark.parametrize("reconnects", [False, True])
@pytest.mark.parametrize("hears_by", ["asking", "repeating the call"])
def test_a_client_hears_of_its_baseless_carrys_failure(vault, hub, person, reconnects, hears_by):
    client, sent = Connection(vault), request(vault.head(), EDIT, request_id="a")
    person.commit({"other.md": "x\n"})
    assert client.write(sent, "test").delivered().status == "conflict"
    client = Connection(vault) if reconnects else client
    hub.inject(*OUTAGE)
    (row,) = client.write({"changes_from": ["a"]}, "test").delivered().requests
    person.commit({"README.md": "# Other\n"})
    if hears_by == "asking":
        outcome = client.delivered(vault.status(row.carried_by))
    else:
        outcome = client.write({"changes_from": ["a"]}, "test").delivered()
    assert (outcome.status, outcome.carried_by, unsaved(vault)) == ("conflict", None, [])


@pytest.mark.parametrize("conflicts", ["before the call", "after it"])
def test_a_connection_with_the_senders_name_is_not_the_sender(vault, hub, person, conflicts):
    sent, client = request(vault.head(), append("a"), request_id="a"), Connection(vault)
    with offline(vault):
        Connection(vault).write(sent, "test").delivered()
    if conflicts == "before the call":
        person.commit({"other.md": "x\n"})
    hub.inject(*OUTAGE)
    (row,) = client.write({"changes_from": ["a"]}, "test").delivered().requests
    person.commit({"other.md": "y\n"})
    outcome = client.delivered(vault.status(row.carried_by or "a"))
    assert (row.status, outcome.status, outcome.carried_by) == ("undetermined", "conflict", None)
    assert unsaved(vault) == ["a"]
    vault.sync()
    assert person.read("README.md") == b"# Vault\na\n"


def test_naming_a_request_in_a_corrupt_journal_is_undetermined(vault):
    save(vault, append("a"), request_id="a")
    path = vault.launch.journal.path
    vault.close()
    for beside in path.parent.glob(f"{path.name}-*"):
        beside.unlink()
    path.write_bytes(b"garbage" * 1000)
    outcome = vault.write({"changes_from": ["a"]})
    assert (outcome.status, outcome.code) == ("undetermined", "journal_corrupt")


@pytest.mark.parametrize("rival", ["c", "retry-1", "the owner"])
def test_a_rival_carry_stays_listed_if_a_client_made_it(vault, hub, person, rival):
    client, sent = Connection(vault), request(vault.head(), append("a"), request_id="a")
    base = person.commit({"other.md": "w\n"})
    assert vault.write(sent).status == "conflict"
    carry = {"request_id": "b", "changes_from": "a", "base_commit": base}
    with offline(vault):
        client.write(carry, "test").delivered()
    base = person.commit({"other.md": "x\n"})
    vault.status("b")
    hub.inject(*OUTAGE)
    if rival == "the owner":
        vault.retry("a", apply=True)
    else:
        vault.write(carry | {"request_id": rival, "base_commit": base})
    person.commit({"other.md": "y\n"})
    assert unsaved(vault) == ["b"]
    outcome = client.write(carry, "test").delivered()
    assert (outcome.status, outcome.carried_by) == ("conflict", None)
    assert unsaved(vault) == ([] if rival == "the owner" else [rival])


def test_a_waiting_request_is_not_held_for_ever_behind_a_failed_one(vault, person):
    first, base = Connection(vault), vault.head()
    with offline(vault):
        first.write(request(base, EDIT, request_id="x"), "test").delivered()
    head = person.commit({"README.md": "# Other\n"})
    with offline(vault):
        first.write(request(head, append("a"), request_id="a"), "test").delivered()
    client = Connection(vault)
    assert client.write({"changes_from": ["x", "a"]}, "test").delivered().status == "undetermined"
    assert client.write({"changes_from": ["a"]}, "test").delivered().status == "committed"
    assert unsaved(vault) == ["x"]


@pytest.mark.parametrize("waits", ["itself", "its carry"])
def test_a_held_request_that_can_still_land_is_undetermined(vault, hub, person, waits):
    client, base, successor = Connection(vault), vault.head(), None
    head = person.commit({"README.md": "# Other\n"})
    client.write(request(base, EDIT, request_id="x"), "test").delivered()
    if waits == "itself":
        with offline(vault):
            client.write(request(head, append("a"), request_id="a"), "test").delivered()
    else:
        client.write(request(base, append("a"), request_id="a"), "test").delivered()
        hub.inject(*OUTAGE)
        successor = client.write({"changes_from": ["a"]}, "test").delivered().requests[0].carried_by
    _, row = client.write({"changes_from": ["x", "a"]}, "test").delivered().requests
    assert (row.status, row.carried_by) == ("undetermined", successor)
    assert "without that one" in row.message
    assert client.write({"changes_from": ["a"]}, "test").delivered().status == "committed"
    assert person.read("README.md") == b"# Other\na\n"


def test_a_retry_does_not_hear_of_a_failure_in_the_clients_place(vault, hub, person):
    sent = request(vault.head(), EDIT, request_id="a")
    base = person.commit({"other.md": "x\n"})
    assert vault.write(sent).status == "conflict"
    with offline(vault):
        vault.write({"request_id": "b", "changes_from": "a", "base_commit": base})
    resume = Writer.resume

    def overtaken(writer, request_id):
        person.commit({"README.md": "# Other\n"})
        return resume(writer, request_id)

    with patch.object(Writer, "resume", overtaken):
        (row,) = vault.retry("a", apply=True).requests
    assert (row.action, unsaved(vault)) == ("hold", ["b"])


@pytest.fixture
def stopped_import(vault, hub, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    for name in ("n.md", "p.png"):
        (folder / name).write_bytes(b"n\n")
    vault.head()
    hub.inject(*OUTAGE)
    stopped = vault.import_folder(folder, apply=True, attachments=True).stopped_by
    assert stopped.status == "undetermined"
    return folder


@pytest.mark.parametrize("between", ["nothing", "a commit", "a carry"])
def test_what_a_second_import_saved_is_not_saved_again_for_the_first(
    vault, hub, person, stopped_import, between
):
    if between == "a commit":
        person.commit({"other.md": "x\n"})
    elif between == "a carry":
        carry_in_doubt(vault, hub, person)
    again = vault.import_folder(stopped_import, apply=True, attachments=True)
    assert (again.imported, again.attached, unsaved(vault)) == (1, 1, [])
    undone = vault.undo(again.head, apply=True).commit
    assert (vault.sync().requests, vault.head()) == ((), undone)


@pytest.mark.parametrize("then", ["preview", "other bytes", "fewer files", "elsewhere"])
def test_a_stopped_import_stays_listed_while_the_vault_lacks_any_of_it(
    vault, person, stopped_import, then
):
    person.commit({"other.md": "x\n"})
    if then == "other bytes":
        (stopped_import / "n.md").write_bytes(b"m\n")
    vault.import_folder(
        stopped_import,
        apply=then != "preview",
        attachments=then != "fewer files",
        into="copy" if then == "elsewhere" else "",
    )
    assert len(unsaved(vault)) == 1
