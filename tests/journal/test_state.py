"""Folding events into what is known of a request."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from journal.events import (
    Acknowledged,
    Adopted,
    Attempted,
    Carries,
    Concluded,
    Dismissed,
    Entry,
    FileChange,
    Observed,
    Refused,
    ReplayAttempted,
    Requested,
    Unanswered,
    Unsent,
)
from journal.request import parse_request
from journal.state import State, fold
from tests.support.requests import change, create, request


def at(seq):
    return datetime(2026, 3, 16, tzinfo=UTC) + timedelta(seconds=seq)


def requested(*changes):
    asked = parse_request(request("b" * 40, *changes, request_id="a", reason="Why"))
    return Requested(request=asked, digest=asked.digest, client="codex")


def attempted(*paths, blob="x"):
    return Attempted(files=tuple(FileChange(path=p, before=None, after=blob) for p in paths))


def observed(code=None, commit="c"):
    return Observed(code=code, commit=commit, head=None)


def refused(attempt, cause="forbidden"):
    return Refused(attempt=attempt, cause=cause, detail="")


def folded(*events, of=None):
    """An event may be a pair that starts with the spelling of its branch."""
    pairs = (event if isinstance(event, tuple) else ("main", event) for event in events)
    entries = [Entry(n, "a", at(n), event, branch) for n, (branch, event) in enumerate(pairs, 1)]
    return fold("a", entries, of and of.digest)


FIRST, SECOND = requested(create("first.md")), requested(create("second.md"))
TRY, ACK = attempted("first.md"), Acknowledged(attempt=2, commit="c")
ADOPTED = Adopted(
    digest="d",
    base_commit="base",
    reason="Theirs",
    client="claude",
    requested_at=at(-9),
    files=TRY.files,
    commit="first",
)
NO = Concluded(status="conflict", code="stale_base")


def test_a_request_starts_the_state():
    assert folded() == State("a", seq=0, last_attempt=0, refused_seq=0, progress_seq=0)
    assert folded(of=FIRST) == State("a", digest=FIRST.digest)
    assert folded(FIRST) == State(
        "a",
        1,
        "main",
        FIRST.request,
        FIRST.digest,
        "b" * 40,
        "Why",
        "codex",
        at(1),
        1,
        progress_seq=1,
    )


@pytest.mark.parametrize(
    ("earlier", "event", "changes"),
    [
        ([], TRY, dict(files=TRY.files, last_attempt=2, in_doubt={2})),
        (
            [TRY, Unanswered(attempt=2, detail="x"), refused(2), TRY, refused(5), TRY],
            TRY,
            dict(last_attempt=8, in_doubt={7, 8}),
        ),
        (
            [TRY, refused(2), Unanswered(attempt=2, detail="x")],
            TRY,
            dict(last_attempt=5, in_doubt={5}, refusal=None, trouble=""),
        ),
        ([TRY], ACK, dict(in_doubt=set(), acknowledged="c", first_commit="c", progress_seq=3)),
        ([observed(commit="old")], ACK, dict(acknowledged="c", progress_seq=3)),
        ([TRY], refused(2), dict(in_doubt=set(), refusal=refused(2), refused_seq=3)),
        ([TRY, TRY], refused(2, "stale_head"), dict(in_doubt={3})),
        ([TRY], Unsent(attempt=2, detail="x"), dict(in_doubt=set(), trouble="x")),
        ([TRY], Unanswered(attempt=2, detail="x"), dict(trouble="x")),
        ([], observed(), dict(observed=observed(), first_commit="c", progress_seq=2)),
        (
            [observed(commit="old")],
            observed("reverted"),
            dict(observed=observed("reverted"), reverted=True, progress_seq=3),
        ),
        (
            [observed("reverted")],
            observed("missing_from_history"),
            dict(observed=observed("missing_from_history"), progress_seq=3),
        ),
        ([], NO, dict(concluded=NO)),
        ([], Dismissed(), dict(dismissed=True, dismissed_seq=2)),
        ([], Attempted(files=(), base_depth=7), dict(last_attempt=2, in_doubt={2}, base_depth=7)),
        ([], ReplayAttempted(vault="v", commit="c"), {}),
    ],
)
def test_each_event_changes_only_what_it_tells(earlier, event, changes):
    before = folded(FIRST, *earlier)
    assert folded(FIRST, *earlier, event) == replace(before, seq=before.seq + 1, **changes)


def test_an_adopted_write_is_known_from_its_receipt():
    facts = dict(files=TRY.files, first_commit="first", first_seq=1, progress_seq=1)
    assert folded(ADOPTED) == State(
        "a", 1, "main", None, "d", "base", "Theirs", "claude", at(-9), **facts
    )
    again = ADOPTED.model_copy(update={"commit": "later"})
    assert folded(ADOPTED, again).first_commit == "first"


@pytest.mark.parametrize(
    ("events", "began", "allowed"),
    [
        ([FIRST, TRY], 1, True),
        ([ADOPTED], 1, False),
        ([FIRST, TRY, ACK], 3, False),
        ([FIRST, observed()], 2, False),
        ([FIRST, NO], 2, False),
        ([FIRST, TRY, refused(2)], 2, False),
        ([FIRST, TRY, refused(2)], 3, True),
    ],
)
def test_who_may_attempt(events, began, allowed):
    assert folded(*events).may_attempt(began) is allowed


def test_a_request_that_the_journal_lacks_is_outranked_by_the_one_it_has():
    state = folded(FIRST, TRY, of=SECOND)
    assert (state.seq, state.digest, state.outranked, state.files) == (0, SECOND.digest, True, ())


def test_each_spellings_events_serve_its_own_request():
    events = FIRST, ("", SECOND), TRY, refused(3)
    first, second = folded(*events), folded(*events, of=SECOND)
    assert (first.digest, first.files, first.may_attempt(4)) == (FIRST.digest, TRY.files, True)
    assert (second.files, second.refusal, second.may_attempt(4)) == ((), None, False)


def test_one_request_under_both_spellings_is_one():
    state = folded(FIRST, ("", TRY), ("", FIRST), ACK)
    assert (state.contested, state.in_doubt, state.acknowledged) == (False, set(), "c")


@pytest.mark.parametrize(
    ("later", "keeper"),
    [
        ([("", attempted("second.md"))], SECOND),
        ([("", attempted("second.md")), ("", refused(3))], FIRST),
        ([TRY, ("", observed())], SECOND),
    ],
)
def test_a_request_that_reached_the_remote_keeps_the_id(later, keeper):
    assert folded(FIRST, ("", SECOND), *later).digest == keeper.digest


def test_files_that_were_planned_for_the_other_request_are_not_this_ones():
    one, two = (requested(change("append", "Log.md", content=text)) for text in "12")
    own, other = attempted("log.md"), attempted("log.md", blob="y")
    borrowed = one, own, ("", two), ("", own)
    assert folded(*borrowed, of=one).could_write(own.files)
    assert not folded(*borrowed, of=two).could_write(own.files)
    assert folded(one, own, ("", two), ("", other), of=two).could_write(other.files)
    assert folded(one, own, ("", two), ("", other), of=two).could_write(own.files)
    assert not folded(*borrowed, of=one).could_write(attempted("log.md", "else.md").files)
    assert folded(one).could_write(TRY.files)
    assert folded(ADOPTED, ("", one)).could_write(TRY.files)


def test_a_move_may_change_notes_that_it_does_not_name():
    move = requested(change("move", "a.md", to="b.md"))
    assert folded(move, ("", SECOND)).could_write(attempted("a.md", "b.md", "linking.md").files)


def test_files_that_came_from_a_receipt_were_not_borrowed():
    other = ADOPTED.model_copy(update={"digest": "other"})
    assert ADOPTED.files and not folded(ADOPTED, ("", other)).borrowed


def test_a_dismissal_lasts_only_while_the_write_stays_lost():
    start, gone = requested(create()), observed("missing_from_history")
    assert folded(start, gone, Dismissed(), gone).dismissed
    assert not folded(start, gone, gone).dismissed
    assert not folded(start, gone, Dismissed(), observed(), gone).dismissed
    # It was dismissed as unsaved, and then landed after all.
    assert not folded(start, Dismissed(), gone).dismissed


def test_only_the_first_final_news_ends_a_request():
    conflict = Concluded(status="conflict", code="stale_base")
    fresh = folded(requested(create()), attempted("note.md"))
    assert fresh.is_ended_by(conflict) and fresh.is_ended_by(refused(2))
    assert not fresh.is_ended_by(refused(2, "rate_limited"))
    assert not fresh.is_ended_by(observed())
    for ended in ({"untold": True}, {"concluded": conflict}, {"refusal": refused(2)}):
        assert not replace(fresh, **ended).is_ended_by(conflict)


def test_a_state_without_its_request_still_has_its_paths():
    state = fold("a", [Entry(1, "a", at(1), requested(create("a.md")), "", 2)])
    light = state.without_request()
    assert (light.request, light.paths, light.without_request()) == (None, ("a.md",), light)


def test_a_carrys_origin_is_the_request_that_first_sent_the_changes():
    sent, carries = requested(create("a.md")), Carries(first="b", origin="c", since="d" * 40)
    assert (folded(sent).origin, folded(sent, carries).origin) == ("a", "c")
