"""Settles requests for the owner: sends them again, carries them onto the head, or dismisses."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Literal

from pydantic import Field

from journal.errors import VaultError
from journal.request import Frozen
from journal.state import State
from journal.text import folded, one_line
from projector.corrections.pace import Pace
from projector.corrections.proposal import Proposal, Submitter
from projector.launch import Launch
from projector.plumbing.progress import Progress
from projector.plumbing.wording import command_on, counted
from projector.status.carries import read_group, retry_id
from projector.status.checker import Checker
from projector.status.outcome import Outcome
from projector.status.overview import unsettled_ids
from projector.status.reconcile import Verdict
from projector.status.reverted import check_not_undone
from projector.status.unsettled import needing_check
from projector.status.waiting import waiting_among
from projector.write.carry import blind_refusal, carrying, check_still_unsaved
from projector.write.overwrite import apply_carried
from projector.write.plan import LOCAL_FAULTS
from projector.write.writer import Writer


class Retried(Frozen):
    request_id: str
    action: Literal["send", "sent", "carry", "carried", "hold", "undetermined"]
    """`send` and `carry` in a preview. `sent` if it is committed, `carried` if a successor is."""
    reason: str
    paths: tuple[str, ...]
    code: str | None = None
    why: str | None = None
    carried_by: str | None = None
    commit: str | None = None
    diff: str | None = None
    outcome: Outcome | None = Field(None, exclude=True)
    """Of the last request that was sent for it."""


class Retry(Frozen):
    vault: str
    applied: bool
    requests: tuple[Retried, ...]
    message: str


def resume_all(launch: Launch, progress: Progress) -> Iterator[Outcome]:
    """Sends each unsettled request again, oldest first, as the result is iterated."""
    writer, pace = Writer(launch), Pace(launch, progress)
    return (pace.sent(partial(writer.resume, each)) for each in unsettled_ids(launch))


def retry(launch: Launch, request_id: str | None, apply: bool, progress: Progress) -> Retry:
    submitter = Submitter(launch, apply=apply, client="", progress=progress)
    save = partial(_carried, is_named=bool(request_id))
    rows = list(_in_order(submitter, _wanted(launch, request_id), save))
    return Retry(vault=launch.name, applied=apply, requests=tuple(rows), message=_message(rows))


def settle_requests(submitter: Submitter, named: Sequence[str] = ()) -> tuple[Retried, ...]:
    """Sends all waiting requests and carries all unsaved ones, in the order of their making.

    `named` are conflicts whose senders were told, and which are therefore not listed as unsaved.
    """
    launch, journal = submitter.launch, submitter.launch.journal
    listed = needing_check(journal, launch.mirror, _fresh_head(launch))
    verdicts = checked(launch, [*listed, *named])
    asked = [known_request(journal.state(request_id)) for request_id in named]
    with journal.reading() as transaction:
        states = {state.request_id: state for state in waiting_among(transaction, verdicts)}
    more = [state for state in asked if state.request_id not in states]
    in_order = sorted([*states.values(), *more], key=lambda s: s.first_seq) if more else None

    def save(submitter: Submitter, state: State) -> Retried:
        return _sent_or_carried(submitter, state, state.request_id in named)

    return tuple(_in_order(submitter, in_order or states.values(), save))


def settle_again(
    submitter: Submitter, rows: Sequence[Retried], named: Sequence[str], has_committed_since: bool
) -> Iterator[Retried]:
    """The same rows, after another try at those that a later commit has decided.

    That commit shows that an attempt in doubt can no longer land, even on a rewritten branch.
    Raises as `settle` does.
    """
    saved = [n for n, row in enumerate(rows) if row.commit and row.action != "undetermined"]
    earlier = rows if has_committed_since else rows[: max(saved, default=0)]
    decided = {row.request_id for row in earlier if row.action == "undetermined"}
    if not decided:
        return iter(rows)
    before = {row.request_id: row for row in rows}

    def save(submitter: Submitter, state: State) -> Retried:
        row = before[state.request_id]
        is_due = row.request_id in decided or row.code == "held"
        return _sent_or_carried(submitter, state, row.request_id in named) if is_due else row

    return _in_order(submitter, map(submitter.launch.journal.state, before), save)


def settle(
    submitter: Submitter, states: Iterable[State], passed_over: Sequence[State] = ()
) -> Iterator[Retried]:
    """For requests that were named. Raises VaultError, perhaps after some rows, in an outage.

    None overtakes one of `passed_over` that its own sender made earlier, to the same note,
    unless that one has failed and this one has not: the sender could not end that wait.
    """
    journal = submitter.launch.journal

    def save(submitter: Submitter, state: State) -> Retried:
        group = read_group(journal, state.request_id)
        for other in () if group.is_saved else passed_over:
            same = (other.client, other.conversation) == (state.client, state.conversation)
            shared = set(map(folded, _paths(other))).intersection(map(folded, _paths(state)))
            if same and shared and other.first_seq < state.first_seq:
                if group.live and not read_group(journal, other.request_id).live:
                    continue
                said = f"It comes after {other.request_id}, in the same note. Name that one too."
                raise VaultError("held", said)
        return _sent_or_carried(submitter, state, is_named=True)

    return _in_order(submitter, states, save)


def checked(launch: Launch, request_ids: Sequence[str]) -> list[Verdict]:
    """From one fetch, which also shows what a copy of this journal has carried."""
    checker = Checker(launch)
    if (fetch := checker.fetch()).failure:
        raise fetch.failure
    checker.learn_successors(verdicts := checker.check_all(request_ids, fetch), fetch)
    return verdicts


def _fresh_head(launch: Launch) -> str:
    return launch.view(fresh=True).commit


def _in_order(
    submitter: Submitter, states: Iterable[State], save: Callable[[Submitter, State], Retried]
) -> Iterator[Retried]:
    """A request waits for an earlier one to the same note."""
    held: dict[str, str] = {}
    for state in filter(submitter.launch.shows, states):
        paths = [folded(path) for path in _paths(state)]
        try:
            earlier = next((held[path] for path in paths if path in held), None)
            if earlier and not read_group(submitter.launch.journal, state.request_id).is_saved:
                raise VaultError("held", f"It comes after {earlier}, in the same note.")
            row = save(submitter, state)
        except VaultError as error:
            if error.code in LOCAL_FAULTS or not error.lasting:
                raise
            if error.code == "not_unsaved":
                continue
            row = _row(state, "hold", code=error.code, why=error.message)
        if row.action in ("hold", "undetermined"):
            held = dict.fromkeys(paths, state.request_id) | held
        yield row


def _sent_or_carried(submitter: Submitter, state: State, is_named: bool) -> Retried:
    carried = partial(_carried, submitter, state, is_named)
    if not (live := read_group(submitter.launch.journal, state.request_id).live):
        return carried()
    if not submitter.apply:
        row = carried()
        return row.model_copy(update={"action": "send"}) if row.action == "carry" else row
    outcome = submitter.resume(live.state.request_id)
    if outcome.status == "rejected":
        raise VaultError(outcome.code or "rejected", outcome.message)
    return carried() if outcome.status == "conflict" else _sent(state, outcome)


def _wanted(launch: Launch, request_id: str | None) -> list[State]:
    """The request that is named, else all unsaved ones in the order in which they were made."""
    journal = launch.journal
    request_ids = needing_check(journal, launch.mirror, _fresh_head(launch))
    named = [known_request(journal.state(request_id)).request_id] if request_id else []
    verdicts = checked(launch, [*request_ids, *named])
    if not named:
        groups = [read_group(journal, verdict.state.request_id) for verdict in verdicts]
        groups.sort(key=lambda group: group.members[0].state.first_seq)
        states = (group.untold for group in groups if group.needs_watching)
        return list({state.request_id: state for state in states if state}.values())
    if not verdicts[-1].failed:
        raise not_unsaved(verdicts[-1], "there is nothing to carry")
    return [verdicts[-1].state]


def _carried(submitter: Submitter, state: State, is_named: bool) -> Retried:
    submitted = submitter.submit("retry", partial(_propose, submitter, state, is_named))
    submitted.raise_if_failed()
    proposal, outcome = submitted
    if outcome:
        return _sent(state, outcome)
    if proposal.changes:
        return _row(state, "carry", diff=proposal.diff)
    return _row(state, "carried", carried_by=proposal.earlier)


def _propose(submitter: Submitter, state: State, is_named: bool, proposal: Proposal) -> None:
    """Raises VaultError if the changes must be held, or are no longer to be saved."""
    assert state.request and state.base
    launch, mirror = submitter.launch, submitter.launch.mirror
    # The head was taken first, so a successor that any process has landed on it is known.
    submitter.learn_successors(proposal.head, state.base)
    group = read_group(launch.journal, state.request_id)
    if not is_named:
        check_still_unsaved(group)
    if live := group.live:
        proposal.earlier, proposal.earlier_is_own = live.state.request_id, False
        if live.settled or submitter.apply:
            return
    if refusal := blind_refusal(state):
        raise refusal
    check_not_undone(mirror, proposal.head, state)
    proposal.reason, proposal.client = state.request.reason, state.client
    proposal.conversation = state.conversation
    proposal.check(*state.request.changes)
    apply_carried(
        mirror,
        proposal.workspace,
        state.request,
        state.carries.since if state.carries else state.base,
    )
    if not proposal.paths:
        raise VaultError("no_change", "The notes already read that way.")
    proposal.changes += state.request.changes
    proposal.request_id = retry_id()
    proposal.admit = carrying(state.request_id, is_named)


def not_unsaved(verdict: Verdict, so: str) -> VaultError:
    name = verdict.state.request_id
    see = command_on(name, "status")
    return VaultError("not_unsaved", f"{name} is {verdict.status}, so {so}. See `{see}`.")


def known_request(state: State) -> State:
    if state.request is None:
        raise VaultError(
            "request_not_found",
            f"This journal has no request {state.request_id}. `journal status` lists the unsaved.",
        )
    return state


def _paths(state: State) -> tuple[str, ...]:
    return tuple(dict.fromkeys(state.request.paths if state.request else ()))


def _row(state: State, action: str, **fields: object) -> Retried:
    own = {"request_id": state.request_id, "reason": one_line(state.reason, 120)}
    return Retried.model_validate({**own, "paths": _paths(state), "action": action, **fields})


def _sent(state: State, outcome: Outcome) -> Retried:
    saved, own = outcome.status == "committed", outcome.request_id == state.request_id
    return _row(
        state,
        "undetermined" if not saved else "sent" if own else "carried",
        code=outcome.code,
        why=None if saved else outcome.message,
        carried_by=None if own else outcome.request_id,
        outcome=outcome,
        commit=outcome.commit,
    )


def _message(rows: list[Retried]) -> str:
    sentences = {
        "carry": "This would save {}. Add --apply to go ahead.",
        "carried": "Saved {}.",
        "undetermined": "{} may not be saved yet. Run the same command again.",
        "hold": "{} held. `journal log ID --json` shows the text of one; `journal dismiss ID` "
        "takes it off the list.",
    }
    counts = {action: sum(row.action == action for row in rows) for action in sentences}
    said = (sentences[action].format(counted(n, "request")) for action, n in counts.items() if n)
    return " ".join(said) or "Nothing is unsaved."
