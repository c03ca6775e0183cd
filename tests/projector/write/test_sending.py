"""What a write does around its attempts: screening, taking turns, waiting, and telling."""

import logging
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest
from freezegun import freeze_time

from journal.errors import VaultError
from journal.events import Unanswered
from journal.request import parse_request
from projector.write import writer
from projector.write.writer import Writer
from tests.projector.write.test_carry import APPEND, carry, conflicted, unsaved
from tests.projector.write.test_screen import REFUSED, TOKEN
from tests.support.requests import change, create, offline, request, said, save

NOW = datetime(2026, 3, 16, tzinfo=UTC)
COMMITTED = ("committed", None)


class Watched:
    """Lists a write's steps. Pauses take no time, and the first `lost` attempts get no answer."""

    def __init__(self, vault, monkeypatch):
        self.steps, self.lost, self.others_ahead = [], 0, False
        self._vault, self._base = vault, vault.head()
        self._write, self._fetch = vault.mirror.remote.write, vault.mirror.fetch
        monkeypatch.setattr(vault.mirror.remote, "write", self._sent)
        monkeypatch.setattr(vault.mirror, "fetch", self._fetched)
        monkeypatch.setattr(vault.mirror.clock, "sleep", self._slept)
        monkeypatch.setattr(type(vault.launch), "turn", lambda _: self._turn())

    def write(self, base=None):
        sent = parse_request(request(base or self._base, create()))
        return said(Writer(self._vault.launch).write(sent, "test"))

    def _sent(self, *arguments):
        self.steps.append("send")
        self.lost -= 1
        return Unanswered(detail="Lost.") if self.lost >= 0 else self._write(*arguments)

    def _fetched(self, *arguments):
        self.steps.append("fetch")
        return self._fetch(*arguments)

    def _slept(self, seconds):
        self.steps.append(seconds)
        assert len(self.steps) < 30

    @contextmanager
    def _turn(self):
        self.steps.append("turn")
        yield self.others_ahead
        self.steps.append("end")


@pytest.fixture
def watched(vault, monkeypatch):
    return Watched(vault, monkeypatch)


def test_a_write_keeps_its_turn_until_it_has_checked(watched):
    assert watched.write() == COMMITTED
    assert watched.steps == ["turn", "send", "fetch", "end"]


def test_a_write_that_has_queued_looks_before_it_sends(watched):
    watched.others_ahead = True
    assert watched.write() == COMMITTED
    assert watched.steps == ["turn", "fetch", "send", "fetch", "end"]


def test_a_write_that_sends_nothing_takes_no_turn(vault, person, monkeypatch):
    base = person.head()
    person.commit({"other.md": "x"})
    watched = Watched(vault, monkeypatch)
    assert (watched.write(base), watched.steps) == (("conflict", "stale_base"), ["fetch"])


def test_a_pause_gives_the_turn_up_and_only_a_failed_attempt_is_logged(watched, caplog):
    watched.lost = 2
    with caplog.at_level(logging.INFO, writer.log.name):
        assert watched.write() == COMMITTED
    again = ["send", "fetch", 0.4, "send", "fetch"]
    assert watched.steps == ["turn", "send", "fetch", "end", 0.2, *again]
    logged = [
        r.getMessage().rpartition(" ")[2] for r in caplog.records if r.name == writer.log.name
    ]
    assert logged == ["unanswered", "unanswered"]


def test_a_known_rate_limit_is_waited_out_once(watched, vault, monkeypatch):
    monkeypatch.setattr(vault.mirror.remote, "limited_until", lambda: NOW + timedelta(seconds=2))
    with freeze_time(NOW):
        assert watched.write() == COMMITTED
    assert watched.steps == ["fetch", 2, "turn", "send", "fetch", "end"]


def test_a_shorter_pause_does_not_count_as_waiting_a_limit_out(watched, vault, monkeypatch):
    def told_to_another_process():
        return NOW + timedelta(seconds=2) if "send" in watched.steps else None

    watched.lost = 1
    monkeypatch.setattr(vault.mirror.remote, "limited_until", told_to_another_process)
    with freeze_time(NOW):
        assert watched.write() == COMMITTED
    assert watched.steps == ["turn", "send", "fetch", "end", 0.2, 2, "send", "fetch"]


def test_a_new_request_with_a_credential_is_refused_also_offline(vault, person):
    sent = request(person.head(), create(content=TOKEN), request_id="a")
    with offline(vault):
        assert said(vault.write(sent)) == REFUSED
    outcome = vault.write(sent)
    assert (said(outcome), outcome.request_id, vault.journal.entries("a")) == (REFUSED, "a", [])


def test_an_id_that_is_a_credential_is_not_repeated(vault):
    outcome = save(vault, create(), request_id=TOKEN)
    assert (said(outcome), outcome.request_id) == (REFUSED, None)


def test_a_credential_that_the_journal_holds_is_not_screened_again(vault, vaults, remote):
    lax = vaults(remote=remote, strict=False)
    sent = request(lax.head(), create(content=TOKEN))
    with offline(lax):
        lax.write(sent)
    assert said(vault.write(sent)) == COMMITTED


def test_only_the_request_that_landed_elsewhere_gets_past_the_screen(
    vault, vaults, remote, tmp_path
):
    sent = request(vault.head(), create(content=TOKEN), request_id="a")
    vaults(remote=remote, strict=False, home=tmp_path / "elsewhere").write(sent)
    assert said(vault.write(sent)) == COMMITTED
    assert said(vault.write(sent | {"reason": "Other"})) == REFUSED


def test_a_fault_while_checking_permissions_is_no_refusal(vault, monkeypatch):
    sent, fault = request(vault.head(), create()), VaultError("cache_unavailable", "")
    monkeypatch.setattr(type(vault.launch.permissions), "check", Mock(side_effect=fault))
    outcome = Writer(vault.launch).write(parse_request(sent), "test")
    assert said(outcome) == ("undetermined", "cache_unavailable")


def test_a_sender_that_heard_undetermined_was_not_told_of_a_later_conflict(vault, person):
    sent = request(vault.head(), create(), request_id="a")
    with offline(vault):
        heard = vault.write(sent)
    person.commit({"other.md": "x"})
    assert unsaved(vault) == ["a"]
    Writer(vault.launch).delivered("a", None, heard)
    assert unsaved(vault) == ["a"]


def test_a_failed_carry_names_the_one_that_landed_and_that_one_names_none(vault, person):
    head = conflicted(vault, person, APPEND).head
    latest = person.commit({"third.md": "x"})
    assert vault.write(carry(head)).status == "conflict"
    saved = vault.write(carry(latest, "third"))
    assert (said(saved), saved.carried_by) == (COMMITTED, None)
    assert vault.status("second").carried_by == "third"


def test_a_resent_carry_is_not_worked_out_again(vault, person, monkeypatch):
    sent = carry(conflicted(vault, person, APPEND).head)
    with offline(vault):
        assert vault.write(sent).status == "undetermined"
    monkeypatch.setattr(writer, "apply_carried", None)
    assert said(vault.write(sent)) == COMMITTED


def test_an_undo_is_not_carried_once_another_has_taken_the_write_back(vault, person):
    base = save(vault, create("a.md", "x\n"), request_id="write").commit
    undo = change("append", "a.md", content="taken back\n")
    for request_id, status in (("landed", "committed"), ("first", "conflict")):
        sent = parse_request(request(base, undo, request_id=request_id))
        assert Writer(vault.launch).write(sent, "test", undoes=["write"]).status == status
    assert said(vault.write(carry(person.head()))) == ("rejected", "no_change")
