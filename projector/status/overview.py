"""The status of the recent and the unsettled requests, from one fetch."""

from datetime import datetime

from journal.request import Frozen
from journal.store import Journal
from journal.text import counted, one_line
from projector.mirror.mirror import Mirror
from projector.status.checker import Checker, Fetch
from projector.status.reconcile import Verdict
from projector.status.unsettled import needing_check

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


def unsettled_ids(journal: Journal, mirror: Mirror, timeout: float) -> list[str]:
    """Requests that are `undetermined` now, or were when last heard of; oldest first."""
    fetch = Checker(journal, mirror).fetch(timeout)
    return _needing_check(journal, mirror, fetch)


def overview(journal: Journal, mirror: Mirror, timeout: float, limit: int | None) -> Overview:
    checker = Checker(journal, mirror)
    fetch = checker.fetch(timeout)
    with journal.reading() as transaction:
        recent = [entry.request_id for entry in reversed(transaction.latest(RECENT * 10))]
    request_ids = {*_needing_check(journal, mirror, fetch), *list(dict.fromkeys(recent))[:RECENT]}
    verdicts = checker.check_all(sorted(request_ids), timeout, fetch)
    verdicts.sort(key=lambda v: (not v.settled, str(v.state.time), v.state.request_id))
    shown = verdicts[::-1][:limit]
    unsettled = sum(not verdict.settled for verdict in verdicts)
    failure = next(filter(None, (v.evidence.failure for v in verdicts)), fetch.failure)
    message = []
    if unsettled:
        message.append(
            f"{counted(unsettled, 'request')} unsettled. Ask for each one's status to get the "
            "next step; `journal resume` sends those that can be sent."
        )
    else:
        message.append(
            "None was unsettled when last checked." if failure else "Nothing is unsettled."
        )
    if len(shown) < len(verdicts):
        message.append(f"Showing {limit} of {len(verdicts)}; `journal status` lists all.")
    if failure:
        message.append(f"The remote could not be checked. {failure.message}")
    return Overview(
        vault=mirror.remote.name,
        head=fetch.head,
        unsettled=unsettled,
        requests=tuple(map(_summary, shown)),
        message=" ".join(message),
    )


def _needing_check(journal: Journal, mirror: Mirror, fetch: Fetch) -> list[str]:
    return needing_check(journal, mirror, mirror.head() if fetch.failure else fetch.head)


def _summary(verdict: Verdict) -> Summary:
    state = verdict.state
    return Summary(
        request_id=state.request_id,
        status=verdict.status,
        code=verdict.code,
        commit=verdict.commit,
        time=state.time,
        client=state.client,
        reason=one_line(state.reason, 80),
    )
