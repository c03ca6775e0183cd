"""Every case of the status table, and the order between cases."""

import itertools
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from journal.errors import VaultError
from journal.events import Concluded, Entry, Observed, Refused
from journal.state import State, advance
from projector.status.reconcile import (
    Case,
    Evidence,
    FoundReceipt,
    consequence,
    last_known,
    reconcile,
)

OURS = FoundReceipt("commit", "digest", intact=True)
ALTERED = replace(OURS, intact=False)
THEIRS = replace(OURS, commit="other", digest="other")

AT, BEHIND = Evidence("base", "at"), Evidence("old", "behind")
AHEAD, DIVERGED = Evidence("new", "ahead"), Evidence("new", "diverged")
UNKNOWN = Evidence("x", "unknown")
OFFLINE = Evidence(failure=VaultError("unreachable", ""))


def seen(code=None):
    return {"observed": Observed(code=code, commit="commit", head="commit")}


def refused(cause):
    return {"refusal": Refused(attempt=2, cause=cause, detail="")}


def showing(*receipts):
    return replace(AHEAD, receipts=receipts)


def state(facts):
    return State("a") if facts is None else State("a", 1, digest="digest", base="base", **facts)


ACKED = {"acknowledged": "commit"}
DOUBT = {"in_doubt": frozenset({2})}
CONCLUDED = {"concluded": Concluded(status="rejected", code="no_change")}
OUTRANKED = {"outranked": True}


@pytest.mark.parametrize(
    ("facts", "evidence", "expected"),
    [
        ({}, showing(OURS), "COMMITTED committed None commit"),
        (None, showing(THEIRS), "COMMITTED committed None other"),
        (OUTRANKED, showing(OURS), "COMMITTED committed None commit"),
        ({}, showing(replace(OURS, reverted=True)), "COMMITTED committed reverted commit"),
        ({}, showing(OURS, replace(OURS, commit="picked")), "COMMITTED committed None commit"),
        ({}, showing(ALTERED), "ALTERED undetermined altered commit"),
        ({}, showing(replace(ALTERED, digest=None)), "ALTERED undetermined altered commit"),
        (ACKED, showing(replace(OURS, digest="other")), "ALTERED undetermined altered commit"),
        (seen(), OFFLINE, "NOT_RECHECKED committed not_rechecked commit"),
        (seen("reverted"), OFFLINE, "NOT_RECHECKED committed not_rechecked commit"),
        (seen("altered"), OFFLINE, "NOT_RECHECKED undetermined not_rechecked commit"),
        (seen("missing_from_history"), OFFLINE, "NOT_RECHECKED undetermined not_rechecked commit"),
        (seen(), AT, "MISSING undetermined missing_from_history commit"),
        ({}, replace(AT, displaced="old"), "MISSING undetermined missing_from_history old"),
        (ACKED, AHEAD, "MISSING undetermined missing_from_history commit"),
        (ACKED, UNKNOWN, "MISSING undetermined missing_from_history commit"),
        (ACKED, AT, "UNVERIFIED undetermined unverified commit"),
        (ACKED, BEHIND, "UNVERIFIED undetermined unverified commit"),
        (ACKED, OFFLINE, "UNVERIFIED undetermined unverified commit"),
        (DOUBT, AT, "IN_DOUBT undetermined in_doubt None"),
        (DOUBT, BEHIND, "IN_DOUBT undetermined in_doubt None"),
        (DOUBT, OFFLINE, "IN_DOUBT undetermined in_doubt None"),
        (DOUBT, UNKNOWN, "IN_DOUBT undetermined in_doubt None"),
        (DOUBT | CONCLUDED, OFFLINE, "CONCLUDED rejected no_change None"),
        (DOUBT | CONCLUDED, AT, "CONCLUDED rejected no_change None"),
        ({}, showing(THEIRS), "ID_REUSED rejected id_reused None"),
        (OUTRANKED, AT, "ID_REUSED rejected id_reused None"),
        (CONCLUDED, OFFLINE, "CONCLUDED rejected no_change None"),
        (None, OFFLINE, "UNREACHABLE undetermined unreachable None"),
        (OUTRANKED, OFFLINE, "UNREACHABLE undetermined unreachable None"),
        (None, AHEAD, "NOT_FOUND not_found None None"),
        ({}, AHEAD, "HEAD_MOVED conflict stale_base None"),
        (DOUBT, AHEAD, "HEAD_MOVED conflict stale_base None"),
        (DOUBT, DIVERGED, "HEAD_MOVED conflict base_not_in_history None"),
        ({}, UNKNOWN, "HEAD_MOVED conflict base_not_in_history None"),
        ({}, BEHIND, "HEAD_MOVED conflict base_not_in_history None"),
        (refused("forbidden"), AT, "REFUSED rejected forbidden None"),
        (refused("unauthorized"), OFFLINE, "REFUSED rejected unauthorized None"),
        (refused("stale_head"), AT, "PENDING undetermined pending None"),
        (refused("rate_limited"), AT, "PENDING undetermined pending None"),
        ({}, OFFLINE, "PENDING undetermined pending None"),
    ],
)
def test_each_case(facts, evidence, expected):
    verdict = reconcile(state(facts), evidence)
    assert f"{verdict.case.name} {verdict.status} {verdict.code} {verdict.commit}" == expected
    assert verdict.settled == ("undetermined" not in expected)
    assert verdict.case.may_resend == expected.startswith(("IN_DOUBT", "REFUSED", "PENDING"))


# What makes each case apply while the head is at the base, in the table's order.
CAUSES = {
    Case.COMMITTED: ({}, (OURS,)),
    Case.ALTERED: ({}, (ALTERED,)),
    Case.MISSING: (seen(), ()),
    Case.UNVERIFIED: (ACKED, ()),
    Case.IN_DOUBT: (DOUBT, ()),
    Case.ID_REUSED: ({}, (THEIRS,)),
    Case.CONCLUDED: (CONCLUDED, ()),
    Case.REFUSED: (refused("forbidden"), ()),
    Case.PENDING: ({}, ()),
}


PAIRS = [
    pair for pair in itertools.combinations(CAUSES, 2) if pair != (Case.IN_DOUBT, Case.CONCLUDED)
]


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_the_earlier_case_wins(first, second):
    facts = CAUSES[first][0] | CAUSES[second][0]
    evidence = replace(AT, receipts=CAUSES[second][1] + CAUSES[first][1])
    assert reconcile(state(facts), evidence).case is first


@pytest.mark.parametrize("case", CAUSES)
def test_a_head_behind_the_base_is_a_conflict_only_after_the_earlier_cases(case):
    facts, receipts = CAUSES[case]
    expected = Case.HEAD_MOVED if case in (Case.REFUSED, Case.PENDING) else case
    assert reconcile(state(facts), replace(BEHIND, receipts=receipts)).case is expected


@pytest.mark.parametrize("case", [Case.UNVERIFIED, Case.IN_DOUBT, Case.CONCLUDED, Case.REFUSED])
def test_the_last_observation_outranks_the_rest_of_the_journal_offline(case):
    assert last_known(state(seen() | CAUSES[case][0])).case is Case.NOT_RECHECKED


@pytest.mark.parametrize(
    ("facts", "evidence", "event"),
    [
        ({}, AHEAD, Concluded(status="conflict", code="stale_base", head="new")),
        ({}, showing(THEIRS), Concluded(status="rejected", code="id_reused", head="new")),
        (CONCLUDED, showing(THEIRS), None),
        ({}, showing(OURS), Observed(code=None, commit="commit", head="new")),
        (seen(), showing(ALTERED), Observed(code="altered", commit="commit", head="new")),
        (seen(), AHEAD, Observed(code="missing_from_history", commit="commit", head="new")),
        (seen(), showing(replace(OURS, commit="c")), Observed(code=None, commit="c", head="new")),
        (seen(), showing(OURS), None),
        (DOUBT, AT, None),
        (None, showing(OURS), None),
    ],
)
def test_a_verdict_that_forbids_attempts_is_recorded_once(facts, evidence, event):
    assert consequence(reconcile(state(facts), evidence)) == event


@pytest.mark.parametrize("evidence", [AT, BEHIND, AHEAD, DIVERGED, UNKNOWN, showing(THEIRS)])
@pytest.mark.parametrize(("first", "second"), list(itertools.combinations(CAUSES, 2)))
def test_the_journal_alone_knows_of_every_failure_that_was_recorded(first, second, evidence):
    verdict = reconcile(known := state(CAUSES[first][0] | CAUSES[second][0]), evidence)
    if event := consequence(verdict):
        known = advance(known, Entry(9, "a", datetime.now(UTC), event))
    assert last_known(known).failed == verdict.failed


def test_only_a_lost_write_counts_as_dismissed():
    landed, lost = {"first_commit": "commit", "dismissed": True}, seen("missing_from_history")
    for facts, evidence, expected in [
        (landed | lost, AHEAD, True),
        (landed | lost, OFFLINE, True),
        (landed | lost | {"dismissed": False}, AHEAD, False),
        (landed | seen(), OFFLINE, False),
        (landed | lost, showing(ALTERED), False),
        ({"dismissed": True}, replace(AHEAD, displaced="commit"), False),
    ]:
        assert reconcile(state(facts), evidence).dismissed is expected


def test_only_a_purged_request_that_had_landed_is_purged():
    verdict = reconcile(state({"purged": True, "first_commit": "commit"}), AHEAD)
    assert (verdict.case, verdict.failed) == (Case.PURGED, True)
    assert reconcile(state({"purged": True} | CONCLUDED), AHEAD).case is Case.CONCLUDED
