"""The requests of this machine whose changes the vault lacks and should still get."""

from collections.abc import Iterable

from journal.state import State
from journal.store import Transaction
from projector.launch import Launch
from projector.status.carries import carry_group
from projector.status.checker import Checker, Fetch
from projector.status.reconcile import Verdict
from projector.status.unsettled import is_all_settled, needing_check


def waiting(launch: Launch) -> list[State]:
    """By the last known head. It fetches nothing and records nothing."""
    journal, mirror = launch.journal, launch.mirror
    if is_all_settled(journal, mirror):
        return []
    fetch, checker = Fetch(0, mirror.head()), Checker(launch)
    states = map(journal.state, needing_check(journal, mirror, fetch.head))
    verdicts = [checker.judge(fetch, state) for state in states]
    with journal.reading() as transaction:
        return list(filter(launch.shows, waiting_among(transaction, verdicts)))


def waiting_among(transaction: Transaction, verdicts: Iterable[Verdict]) -> list[State]:
    """Those that are yet to be sent or are unsaved, in the order of their making. A request and
    all that carry it count as one, under the ID that was listed first."""
    fresh = {verdict.state.request_id: verdict for verdict in verdicts}
    found: dict[int, State] = {}
    for verdict in fresh.values():
        group = carry_group(transaction, verdict.state, fresh)
        live = group.live
        state = (group.untold or live.state) if live and live.case.may_resend else group.unsaved
        if state and state.request:
            found[group.members[0].state.first_seq] = state
    return [found[seq] for seq in sorted(found)]
