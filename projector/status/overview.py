"""The status of the recent and the unsettled requests, from one fetch."""

from datetime import datetime

from journal.request import Frozen
from journal.state import State
from journal.store import Journal
from journal.text import counted, one_line
from projector.mirror.mirror import Mirror
from projector.status.checker import Checker
from projector.status.outcome import Outcome
from projector.status.reconcile import reconcile

RECENT = 10


class Summary(Frozen):
    request_id: str
    status: str
    code: str | None
    commit: str | None
    time: datetime | None
    client: str
    reason: str


class Overview(Frozen):
    vault: str
    head: str | None
    unsettled: int
    requests: tuple[Summary, ...]
    """The unsettled first, then the recent; newest first within each."""
    message: str


def unsettled_ids(journal: Journal) -> list[str]:
    """Requests that were `undetermined` when last heard of, oldest first."""
    with journal.reading() as transaction:
        states = {i: transaction.state(i) for i in transaction.possibly_unsettled()}
    return [i for i, state in states.items() if reconcile(state, None).status == "undetermined"]


def overview(journal: Journal, mirror: Mirror, timeout: float, limit: int | None) -> Overview:
    checker = Checker(journal, mirror)
    look = checker.look(timeout)
    with journal.reading() as transaction:
        recent = [entry.request_id for entry in reversed(transaction.latest(RECENT * 10))]
    request_ids = sorted({*unsettled_ids(journal), *list(dict.fromkeys(recent))[:RECENT]})
    findings = checker.check_all(request_ids, timeout, look)
    rows = [_summary(checker.outcome(found, with_diff=False), found.state) for found in findings]
    rows.sort(key=lambda r: (r.status == "undetermined", str(r.time), r.request_id), reverse=True)
    unsettled = sum(row.status == "undetermined" for row in rows)
    message = [
        f"{counted(unsettled, 'request')} unsettled. Ask for each one's status to get the next "
        "step; `journal resume` sends those that can be sent."
        if unsettled
        else "Nothing is unsettled.",
        f"Showing {limit} of {len(rows)}; `journal status` lists all."
        * (len(rows[:limit]) < len(rows)),
        f"The remote could not be checked. {look.failure.message}" if look.failure else "",
    ]
    return Overview(
        vault=mirror.remote.name,
        head=look.head,
        unsettled=unsettled,
        requests=tuple(rows[:limit]),
        message=" ".join(filter(None, message)),
    )


def _summary(outcome: Outcome, state: State) -> Summary:
    return Summary(
        request_id=outcome.request_id or "",
        status=outcome.status,
        code=outcome.code,
        commit=outcome.commit,
        time=state.time,
        client=state.client,
        reason=one_line(state.reason, 80),
    )
