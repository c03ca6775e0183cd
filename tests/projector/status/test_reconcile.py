"""Every row of the status table, and the order between rows."""

import itertools
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from journal.events import Concluded, Observed, Refused
from journal.state import State
from projector.status.reconcile import Landing, Sighting, consequence, reconcile

EARLY, NOON, LATE = (datetime(2026, 3, 16, hour, tzinfo=UTC) for hour in (9, 12, 15))
OURS = Landing("commit", "digest", intact=True, at_tip=True)
ALTERED = replace(OURS, intact=False)
THEIRS = replace(OURS, commit="other", digest="other")

AT, BEHIND = Sighting("base", "at"), Sighting("old", "behind")
AHEAD, DIVERGED = Sighting("new", "ahead"), Sighting("new", "diverged")

SEEN = {"observed": Observed(code=None, commit="commit", head="commit")}
LOST = {"observed": Observed(code="missing_from_history", commit="commit", head="new")}
ACKED = {"acknowledged": "commit"}
DOUBT = {"in_doubt": frozenset({2}), "attempted_at": NOON}
CONCLUDED = {"concluded": Concluded(status="rejected", code="no_change")}


def refused(cause):
    return {"refusal": Refused(attempt=2, cause=cause, detail="")}


def showing(*landings):
    return replace(AHEAD, landings=landings)


def state(facts):
    return State() if facts is None else State(digest="digest", base="base", **facts)


@pytest.mark.parametrize(
    ("facts", "sighting", "expected"),
    [
        ({}, showing(OURS), (1, "committed", None)),
        (None, showing(THEIRS), (1, "committed", None)),
        ({}, showing(replace(OURS, at_tip=False)), (1, "committed", "reverted")),
        ({}, showing(ALTERED), (2, "undetermined", "altered")),
        ({}, showing(replace(ALTERED, digest=None)), (2, "undetermined", "altered")),
        (SEEN, None, (3, "committed", "not_rechecked")),
        (LOST, None, (3, "undetermined", "not_rechecked")),
        (SEEN, AT, (4, "undetermined", "missing_from_history")),
        (ACKED, AHEAD, (4, "undetermined", "missing_from_history")),
        (ACKED, AT, (5, "undetermined", "unverified")),
        (ACKED, BEHIND, (5, "undetermined", "unverified")),
        (ACKED, None, (5, "undetermined", "unverified")),
        (DOUBT, AT, (6, "undetermined", "in_doubt")),
        (DOUBT, BEHIND, (6, "undetermined", "in_doubt")),
        (DOUBT, None, (6, "undetermined", "in_doubt")),
        (DOUBT, Sighting("x", "unknown", head_time=EARLY), (6, "undetermined", "in_doubt")),
        ({}, showing(THEIRS), (7, "rejected", "id_reused")),
        (CONCLUDED, None, (8, "rejected", "no_change")),
        (None, AHEAD, (9, "not_found", None)),
        (None, None, (9, "undetermined", "unreachable")),
        ({}, AHEAD, (10, "conflict", "stale_base")),
        (DOUBT, AHEAD, (10, "conflict", "stale_base")),
        (DOUBT, DIVERGED, (10, "conflict", "base_not_in_history")),
        (DOUBT, Sighting("x", "unknown", head_time=LATE), (10, "conflict", "base_not_in_history")),
        ({}, BEHIND, (10, "conflict", "base_not_in_history")),
        (refused("forbidden"), AT, (11, "rejected", "forbidden")),
        (refused("unauthorized"), None, (11, "rejected", "unauthorized")),
        (refused("stale_head"), AT, (12, "undetermined", "pending")),
        (refused("rate_limited"), AT, (12, "undetermined", "pending")),
        ({}, None, (12, "undetermined", "pending")),
    ],
)
def test_each_row(facts, sighting, expected):
    verdict = reconcile(state(facts), sighting)
    assert (verdict.row, verdict.status, verdict.code) == expected


# What makes each row apply while the head is at the base.
CAUSES = {
    1: ({}, (OURS,)),
    2: ({}, (ALTERED,)),
    4: (SEEN, ()),
    5: (ACKED, ()),
    6: (DOUBT, ()),
    7: ({}, (THEIRS,)),
    8: (CONCLUDED, ()),
    11: (refused("forbidden"), ()),
    12: ({}, ()),
}


@pytest.mark.parametrize(("first", "second"), list(itertools.combinations(CAUSES, 2)))
def test_the_earlier_row_wins(first, second):
    facts = CAUSES[first][0] | CAUSES[second][0]
    sighting = replace(AT, landings=CAUSES[second][1] + CAUSES[first][1])
    assert reconcile(state(facts), sighting).row == first


@pytest.mark.parametrize("row", CAUSES)
def test_a_head_behind_the_base_is_a_conflict_only_after_the_earlier_rows(row):
    facts, landings = CAUSES[row]
    assert reconcile(state(facts), replace(BEHIND, landings=landings)).row == min(row, 10)


@pytest.mark.parametrize("row", [5, 6, 8, 11])
def test_the_last_observation_outranks_the_rest_of_the_journal_offline(row):
    assert reconcile(state(SEEN | CAUSES[row][0]), None).row == 3


def test_the_oldest_of_two_receipts_counts():
    assert reconcile(state({}), showing(OURS, replace(OURS, commit="picked"))).commit == "commit"


def test_verdicts_that_forbid_attempts_are_recorded_once():
    def recorded(facts, sighting):
        return consequence(state(facts), reconcile(state(facts), sighting), sighting.head)

    assert recorded({}, AHEAD) == Concluded(status="conflict", code="stale_base", head="new")
    assert recorded({}, showing(OURS)) == Observed(code=None, commit="commit", head="new")
    assert recorded(SEEN, showing(OURS)) is None
    assert recorded(DOUBT, AT) is None
    assert recorded(None, showing(OURS)) is None
