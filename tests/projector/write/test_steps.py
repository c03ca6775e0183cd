"""What a write does next, given what has happened."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from journal.errors import VaultError
from journal.events import Acknowledged, Refused, Unanswered
from journal.request import parse_request
from journal.state import State
from projector.remotes.remote import Unreachable
from projector.status.reconcile import Evidence, FoundReceipt, reconcile
from projector.write.steps import Call, Step, Wait, next_step
from tests.support.requests import create, request

NOW = datetime(2026, 3, 16, tzinfo=UTC)
ASKED = parse_request(request("a" * 40, create()))
AT = Evidence("base", "at")
LOST, ACK = Unanswered(detail=""), Acknowledged(commit="c")
STALE, NO = Refused(cause="stale_head", detail=""), Refused(cause="forbidden", detail="")
WAITED = Wait(1)


def fetched(evidence=AT, **facts):
    return reconcile(State("a", 1, request=ASKED, digest="digest", **facts), evidence)


def limited(seconds):
    return Refused(cause="rate_limited", detail="", retry_at=NOW + timedelta(seconds=seconds))


OPEN, DOUBT = fetched(), fetched(in_doubt=frozenset({2}))
UNVERIFIED = fetched(acknowledged="c")
OFFLINE = fetched(Evidence(failure=Unreachable("")))
THEIRS = (FoundReceipt("c", "other", intact=True),)


def step(last, answers=(), verdicts=(), left=45, timeout=45, at_base=False):
    return next_step(Call(1, timeout, at_base, last, tuple(answers), tuple(verdicts)), left, NOW)


def test_a_mirror_at_the_base_spares_the_first_fetch():
    assert (step(None, at_base=True), step(None)) == (Step.ATTEMPT, Step.FETCH)


def test_an_attempt_is_always_followed_by_a_fetch():
    assert step(Step.ATTEMPT, [ACK], left=-1) is Step.FETCH


@pytest.mark.parametrize(
    ("answers", "verdicts", "expected"),
    [
        ([], [OPEN], Step.ATTEMPT),
        ([], [OPEN] * 4, Step.ATTEMPT),
        ([], [OPEN] * 5, Wait(3.2)),
        ([], [OPEN] * 6, Wait(4.0)),
        ([], [fetched(Evidence("new", "ahead"))], Step.REPLY),
        ([], [fetched(refusal=NO, refused_seq=1)], Step.ATTEMPT),
        ([NO], [fetched(refusal=NO, refused_seq=3)], Step.REPLY),
        ([ACK], [UNVERIFIED], Wait(0.2)),
        ([LOST], [DOUBT], Wait(0.2)),
        ([LOST] * 3, [DOUBT] * 3, Wait(0.8)),
        ([LOST] * 4, [DOUBT] * 4, Step.REPLY),
        ([LOST, LOST, LOST, STALE], [DOUBT] * 4, Wait(1.6)),
        ([STALE, LOST, LOST, LOST], [DOUBT] * 4, Step.REPLY),
        ([limited(0)] * 4, [OPEN] * 4, Step.REPLY),
        ([], [OFFLINE] * 3, Wait(0.8)),
        ([], [OFFLINE] * 4, Step.REPLY),
        ([], [fetched(Evidence(failure=VaultError("disk_full", "")))], Step.REPLY),
        ([limited(20)], [OPEN], Wait(20)),
        ([limited(0)], [OPEN], Wait(0.2)),
        ([limited(45)], [OPEN], Step.REPLY),
    ],
)
def test_after_a_fetch(answers, verdicts, expected):
    assert step(Step.FETCH, answers, verdicts) == expected


def test_a_pause_is_at_most_a_tenth_of_the_timeout():
    assert step(Step.FETCH, [LOST], [DOUBT], timeout=1) == Wait(0.1)


@pytest.mark.parametrize(
    ("answers", "verdicts", "expected"),
    [
        ([LOST], [DOUBT], Step.ATTEMPT),
        ([LOST], [OFFLINE, DOUBT], Step.ATTEMPT),
        ([LOST], [replace(DOUBT, evidence=Evidence("old", "behind"))], Step.FETCH),
        ([LOST], [replace(DOUBT, evidence=replace(AT, receipts=THEIRS))], Step.FETCH),
        ([ACK], [UNVERIFIED], Step.FETCH),
        ([STALE], [OPEN], Step.FETCH),
        ([STALE], [OPEN] * 2, Step.FETCH),
        ([STALE], [OPEN] * 3, Step.ATTEMPT),
        ([STALE] * 4, [OPEN] * 12, Step.FETCH),
    ],
)
def test_after_a_wait(answers, verdicts, expected):
    assert step(WAITED, answers, verdicts) is expected


def test_a_limit_that_another_process_met_delays_only_an_attempt():
    def limited_step(last, verdicts=(), left=45, **facts):
        call = Call(1, 45, True, last, (), tuple(verdicts), NOW + timedelta(seconds=10), **facts)
        return next_step(call, left, NOW)

    assert limited_step(None) is Step.FETCH
    assert limited_step(Step.FETCH, [OPEN]) == Wait(10)
    assert limited_step(Step.FETCH, [OPEN], left=10) is Step.REPLY
    assert limited_step(Step.ATTEMPT, [OPEN]) is Step.FETCH
    assert (
        limited_step(WAITED, [OPEN], limit_waited_out=NOW + timedelta(seconds=10)) is Step.ATTEMPT
    )
