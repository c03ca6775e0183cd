"""A sender either learns that its request failed or has it carried, never both."""

import pytest

from mcp_server.tools.calls import Calls
from mcp_server.vault.connection import Connection
from projector.corrections.settling import settle_named
from projector.write.sender import Sender
from tests.support.outages import append, queue, unsaved
from tests.support.requests import change, offline, request, save

CARRY = {"request_id": "b", "changes_from": "a"}


@pytest.fixture
def overtaken(vault, person):
    """A request that will be a conflict."""
    sent = request(vault.head(), append("a"), request_id="a")
    person.commit({"other.md": "x\n"})
    return sent


def test_a_carry_just_before_the_reply_is_in_the_reply(vault, person, overtaken):
    sent = Sender(vault.writer, settle_named).write(overtaken, "test")
    (row,) = vault.sync().requests
    told = sent.delivered()
    assert (told.status, told.carried_by) == ("conflict", row.carried_by)
    assert told.message.endswith("Do not resend.")
    assert person.read("README.md") == b"# Vault\na\n"


def test_after_the_reply_nothing_is_carried(vault, person, overtaken):
    sent = Sender(vault.writer, settle_named).write(overtaken, "test")
    assert sent.delivered() == sent.outcome
    assert (vault.sync().requests, person.read("README.md")) == ((), b"# Vault\n")


@pytest.mark.parametrize("tool", ["write", "status"])
def test_a_client_is_told_of_such_a_carry(vault, overtaken, tool):
    calls = Calls(vault.settings)
    answered = calls.call("vault_write", overtaken, "test")
    if tool == "status":
        answered = calls.call("vault_status", {"request_id": "a"}, "test")
    (row,) = vault.sync().requests
    told = answered.deliver()
    calls.vault.close()
    assert told.structured_content["carried_by"] == row.carried_by
    assert told.structured_content["would_write"] is None
    assert "Do not resend." in told.content[0].text


def test_a_held_request_that_is_carried_before_the_reply_is_not_called_failed(vault, person):
    calls = Calls(vault.settings)
    edit = change("edit", "README.md", old="Vault", content="Notes")
    sent = request(vault.head(), edit, request_id="a")
    person.commit({"README.md": "# Other\n"})
    calls.call("vault_write", sent, "test")
    answered = calls.call("vault_write", {"changes_from": ["a"]}, "test")
    assert answered.result.structured_content["status"] == "conflict"
    person.commit({"README.md": "# Vault\n"})
    (row,) = vault.sync().requests
    told = answered.deliver().structured_content
    calls.vault.close()
    assert (told["status"], told["requests"][0]["carried_by"]) == ("undetermined", row.carried_by)
    assert person.read("README.md") == b"# Notes\n"


@pytest.fixture
def carrying(vault, person):
    """`a` failed unseen, and `b`, which carries it, waits to be sent. Gives `a`."""
    sent = request(vault.head(), append("a"), request_id="a")
    queue(vault, a=append("a"))
    head = person.commit({"other.md": "x\n"})
    vault.status("a")
    with offline(vault):
        assert vault.write(CARRY | {"base_commit": head}).status == "undetermined"
    return sent


def test_a_sender_that_heard_of_a_carry_counts_on_it(vault, person, carrying):
    outcome = vault.write(carrying)
    assert (outcome.carried_by, "1 path changed since" in outcome.message) == ("b", True)
    assert vault.journal.state("a").untold


def test_a_command_gets_the_outcome_of_the_carry(vault, person, carrying):
    writer = vault.writer
    outcome = writer.followed("a", None, writer.status("a"), writer.resume)
    assert (outcome.request_id, outcome.status) == ("b", "committed")


def test_a_command_that_learns_of_the_carrys_failure_is_told(vault, person, carrying):
    writer = vault.writer
    waiting = writer.status("a")
    person.commit({"other.md": "y\n"})
    outcome = writer.followed("a", None, waiting, writer.resume)
    assert (outcome.status, outcome.carried_by, unsaved(vault)) == ("conflict", None, [])


def test_a_command_that_only_asks_does_not_send_the_carry(vault, person, carrying):
    outcome = vault.writer.learned("a")
    assert (outcome.request_id, outcome.status) == ("b", "undetermined")


def test_a_sender_that_learns_of_the_failure_ends_its_failed_carries_too(vault, person, carrying):
    person.commit({"other.md": "y\n"})
    assert unsaved(vault) == ["a"]
    outcome = vault.write(carrying)
    assert (outcome.status, outcome.carried_by) == ("conflict", None)
    save(vault, append("a"))
    vault.sync()
    assert person.read("README.md") == b"# Vault\na\n"


def test_the_failure_of_a_carry_tells_the_first_sender_nothing(vault, person, carrying):
    base = vault.head()
    person.commit({"other.md": "y\n"})
    assert vault.write(CARRY | {"base_commit": base}).status == "conflict"
    assert unsaved(vault) == ["a"]


def test_hearing_of_a_conflict_again_does_not_end_a_carry_made_since(vault, person, overtaken):
    head = vault.write(overtaken).head
    with offline(vault):
        vault.write(CARRY | {"base_commit": head})
    person.commit({"other.md": "y\n"})
    assert unsaved(vault) == ["b"]
    assert vault.write(overtaken).status == "conflict"
    assert unsaved(vault) == ["b"]


def test_a_sender_that_heard_of_a_carry_can_learn_of_its_failure_by_asking(vault, person):
    sender = Connection(vault)
    with offline(vault):
        sender.write(request(person.head(), append("a"), request_id="a"), "test").delivered()
    head = person.commit({"other.md": "x\n"})
    vault.status("a")
    with offline(vault):
        vault.write(CARRY | {"base_commit": head})
    assert sender.delivered(vault.status("a")).carried_by == "b"
    person.commit({"other.md": "y\n"})
    assert unsaved(vault) == ["a"]
    assert sender.delivered(vault.status("a")).carried_by is None
    assert unsaved(vault) == []
