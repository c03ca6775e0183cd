"""The status of the recent and the undetermined requests, from one fetch."""

from contextlib import suppress
from datetime import datetime

from journal.errors import VaultError
from journal.events import Entry
from journal.request import Frozen
from journal.store import Journal
from journal.text import one_line
from projector.launch import Launch
from projector.mirror.mirror import Mirror
from projector.plumbing.wording import counted
from projector.remotes.expiry import expiry_warning
from projector.status.carries import carry_group
from projector.status.checker import Checker, Fetch
from projector.status.reconcile import Verdict, last_known
from projector.status.unsettled import needing_check

RECENT = 10
_PATHS_SHOWN = 5


class Summary(Frozen):
    request_id: str
    status: str
    code: str | None
    commit: str | None
    time: datetime | None
    client: str
    reason: str
    unsaved: bool = False
    paths: tuple[str, ...] | None = None
    """Of an unsaved request, the first few."""
    carried_by: str | None = None
    """The request that took over its changes."""


class Overview(Frozen):
    vault: str
    head: str | None
    unsettled: int
    unsaved: int = 0
    requests: tuple[Summary, ...]
    """The undetermined first, then the unsaved, then the recent; newest first within each."""
    message: str
    token_warning: str | None = None


def unsettled_ids(launch: Launch) -> list[str]:
    """Requests that are `undetermined` now, or were when last heard of; oldest first."""
    journal, mirror = launch.journal, launch.mirror
    fetch = Checker(launch).fetch()
    request_ids = _needing_check(journal, mirror, fetch)
    states = (journal.state(request_id) for request_id in request_ids)
    known = (last_known(state) for state in states if launch.shows(state))
    return [v.state.request_id for v in known if not v.failed and not v.dismissed]


def overview(launch: Launch, limit: int | None) -> Overview:
    journal, mirror, checker = launch.journal, launch.mirror, Checker(launch)
    fetch = checker.fetch()
    with journal.reading() as transaction:
        recent = transaction.latest_ids(RECENT * 10)
    request_ids = {*_needing_check(journal, mirror, fetch), *list(dict.fromkeys(recent))[:RECENT]}
    verdicts = checker.check_all(sorted(request_ids), fetch)
    verdicts = [v for v in verdicts if not v.dismissed and launch.shows(v.state)]
    checker.learn_successors(
        [v for v in verdicts if v.state.untold and not v.state.successors], fetch
    )
    with journal.reading() as transaction:
        states = (carry_group(transaction, v.state).unsaved for v in verdicts if v.state.untold)
        unsaved = {state.request_id for state in states if state}
        carried = (
            v.state for v in verdicts if v.failed and (v.state.successors or v.state.carries)
        )
        live = {state.request_id: carry_group(transaction, state).live for state in carried}
    verdicts.sort(key=lambda v: (not v.settled, v.state.request_id in unsaved, v.state.first_seq))
    shown = verdicts[::-1][:limit]
    unsettled = sum(not verdict.settled for verdict in verdicts)
    failure = next(filter(None, (v.evidence.failure for v in verdicts)), fetch.failure)
    message = []
    if unsettled:
        message.append(
            f"{counted(unsettled, 'request')} undetermined. Ask for each one's status to get the "
            "next step; `journal sync` sends those that can be sent."
        )
    if unsaved:
        message.append(unsaved_remark(len(unsaved)))
    if not message:
        message.append(
            "None was undetermined when last checked." if failure else "No request is undetermined."
        )
    if len(shown) < len(verdicts):
        message.append(f"Showing {limit} of {len(verdicts)}; `journal status` lists all.")
    if failure:
        message.append(f"The remote could not be checked. {failure.message}")
    return Overview(
        vault=mirror.remote.name,
        head=fetch.head,
        unsettled=unsettled,
        unsaved=len(unsaved),
        requests=tuple(
            _summary(v, v.state.request_id in unsaved, live.get(v.state.request_id)) for v in shown
        ),
        message=" ".join(message),
    )


def with_token_warning(mirror: Mirror, found: Overview) -> Overview:
    if warning := found.head and token_warning(mirror):
        return found.model_copy(
            update={"message": f"{found.message} {warning}", "token_warning": warning}
        )
    return found


def token_warning(mirror: Mirror) -> str | None:
    """Says so if the token is known to expire within a week."""
    with suppress(VaultError):
        return expiry_warning(mirror.remote.token_expiry(mirror.patience))
    return None


def latest_events(launch: Launch, request_id: str | None, limit: int) -> list[Entry]:
    journal = launch.journal
    if request_id is not None:
        entries = journal.entries(request_id)[-limit:]
    else:
        with journal.reading() as transaction:
            entries = transaction.latest(limit)
    shown = {i for i in {e.request_id for e in entries} if launch.shows(journal.state(i))}
    return [entry for entry in entries if entry.request_id in shown]


def _needing_check(journal: Journal, mirror: Mirror, fetch: Fetch) -> list[str]:
    return needing_check(journal, mirror, mirror.head() if fetch.failure else fetch.head)


def unsaved_remark(count: int) -> str:
    return (
        f"{counted(count, 'request')} unsaved: ended without being saved, and the sender was never "
        "told. Give their IDs to vault_write as changes_from, or have the user run "
        "`journal sync` or `journal dismiss ID`."
    )


def _summary(verdict: Verdict, unsaved: bool, carrier: Verdict | None) -> Summary:
    state = verdict.state
    paths = list(dict.fromkeys(state.request.paths if state.request else ()))
    return Summary(
        request_id=state.request_id,
        status=verdict.status,
        code=verdict.code,
        commit=verdict.commit,
        time=state.time,
        client=state.client,
        reason=one_line(state.reason, 80),
        unsaved=unsaved,
        carried_by=carrier.state.request_id if carrier else None,
        paths=tuple(paths[:_PATHS_SHOWN]) if unsaved else None,
    )
