"""`changes_from` without a base: does for the named requests what `journal sync` does for all."""

from collections.abc import Iterator, Sequence

from pydantic_core import to_json

from journal.errors import VaultError, explained
from journal.events import Status
from journal.state import State
from projector.checks.warnings import MAX_WARNINGS_BYTES
from projector.corrections.proposal import Submitter
from projector.corrections.retry import Retried, checked, settle
from projector.launch import Launch
from projector.plumbing.fitting import within
from projector.plumbing.wording import counted
from projector.status.carries import carry_group, read_group
from projector.status.outcome import REPEAT_THE_CALL, Outcome, Settled, turned_away
from projector.status.waiting import waiting
from projector.write.screen import Screen

_GRAVEST_FIRST: tuple[Status, ...] = ("undetermined", "conflict", "rejected", "committed")
_UNKNOWN = "This machine's journal has no changes under this ID. Send the changes themselves."
_STILL_WAITS = "If that one cannot be saved, repeat the call without that one."
_NOT_ALLOWED = ("protected", "not_writable", "restructure_not_allowed", "secret_detected")


def settle_named(launch: Launch, request_ids: Sequence[str]) -> Outcome:
    """They are saved in the order of their making, and listed in the order given."""
    request_ids = list(dict.fromkeys(request_ids))
    try:
        if not all(map(Screen(launch).may_show, request_ids)):
            raise VaultError("invalid_request", "changes_from takes IDs, and one is a credential.")
        submitter = Submitter(launch, apply=True, client="", paced=False)
    except VaultError as error:
        return turned_away(error, None, launch.name)
    rows: dict[str, Settled] = {}
    sent: list[Outcome] = []
    code, why = "pending", "This call ran out of time before it."
    try:
        for row, outcome in _settled(submitter, request_ids):
            rows[row.request_id] = row
            sent += [outcome] if outcome else []
    except (VaultError, OSError) as error:
        code, why = explained(error).code, explained(error).message
    left = Settled(request_id="", status="undetermined", code=code)
    every = [rows.get(i) or left.model_copy(update={"request_id": i}) for i in request_ids]
    return _outcome(launch, every, sent, why if len(rows) < len(every) else "")


def _settled(
    submitter: Submitter, request_ids: Sequence[str]
) -> Iterator[tuple[Settled, Outcome | None]]:
    launch, budget = submitter.launch, submitter.launch.budget()
    wanted: list[tuple[int, State]] = []
    for verdict in checked(launch, request_ids):
        state, name = verdict.state, verdict.state.request_id
        with launch.journal.reading() as transaction:
            group = carry_group(transaction, state)
        given_up = any(member.state.dismissed for member in group.members) and not group.live
        if state.request and launch.shows(state) and not (given_up or _is_owners(state)):
            wanted.append((group.members[0].state.first_seq, state))
        elif verdict.status == "committed":
            yield Settled(request_id=name, status="committed", commit=verdict.commit), None
        else:
            code, why = "request_not_found", _UNKNOWN
            if state.request and launch.shows(state):
                code, why = "held", "The owner has dismissed it."
                why = why if given_up else "It holds attachments, which `journal sync` saves."
            yield Settled(request_id=name, status="rejected", code=code, message=why), None
    states, named = [state for _, state in sorted(wanted, key=lambda w: w[0])], set(request_ids)
    listed = waiting(launch)
    # Only a request that waits can be part of a chain. A conflict's sender has seen the head.
    is_chain = any(state.request_id in named for state in listed)
    others = [state for state in listed if is_chain and state.request_id not in named]
    for row in settle(submitter, states, others):
        yield _held(launch, row) if row.action == "hold" else _sent(row), row.outcome
        if budget.left <= 0:
            return


def _is_owners(state: State) -> bool:
    return bool(state.request and state.request.names_attachments)


def _sent(row: Retried) -> Settled:
    return Settled(
        request_id=row.request_id,
        status="undetermined" if row.action == "undetermined" else "committed",
        code=row.code,
        commit=row.commit,
        carried_by=row.carried_by,
    )


def _held(launch: Launch, row: Retried) -> Settled:
    """One that may still land has not failed: its sender would save the changes a second time."""
    group = read_group(launch.journal, row.request_id)
    status: Status = "rejected" if row.code in _NOT_ALLOWED else "conflict"
    successor, why = group.carried_by(row.request_id), row.why
    if group.live:
        status = "undetermined"
        why = f"{why} {_STILL_WAITS}" if row.code == "held" else why
    return Settled(
        request_id=row.request_id, status=status, code=row.code, carried_by=successor, message=why
    )


def _outcome(launch: Launch, rows: list[Settled], sent: list[Outcome], stopped: str) -> Outcome:
    status = next(each for each in _GRAVEST_FIRST if any(row.status == each for row in rows))
    if len(rows) == len(sent) == 1 and status == "committed":
        return sent[0].model_copy(update={"requests": tuple(rows)})
    gravest = next(row for row in rows if row.status == status)
    saved = sum(row.status == "committed" for row in rows)
    said = [f"Saved {saved} of {counted(len(rows), 'request')}.", stopped]
    if status == "undetermined":
        said.append(REPEAT_THE_CALL)
    elif status != "committed":
        said.append("For the others, see their messages: read those notes and send new changes.")
    commits = [outcome.commit for outcome in sent if outcome.status == "committed"]
    warnings = (warning for outcome in sent for warning in outcome.warnings or ())
    return Outcome(
        status=status,
        code=gravest.code if status != "committed" else None,
        commit=commits[-1] if commits and status == "committed" else None,
        head=sent[-1].head if sent else None,
        retry_at=next(filter(None, (outcome.retry_at for outcome in sent)), None),
        requests=tuple(rows),
        vault=launch.name,
        message=" ".join(filter(None, said)),
    ).warned(within(warnings, MAX_WARNINGS_BYTES, lambda w: len(to_json(w))))
