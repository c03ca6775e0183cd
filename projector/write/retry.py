"""Carries unsaved requests onto the head, for the owner, and dismisses those that are unwanted."""

import uuid
from dataclasses import dataclass
from functools import partial
from typing import Literal

from journal.carry import Carry
from journal.errors import VaultError
from journal.events import Dismissed
from journal.permissions import Permissions
from journal.request import Frozen
from journal.state import State
from journal.store import Journal
from journal.text import counted, folded, one_line
from projector.mirror.mirror import Mirror
from projector.mirror.snapshot import Snapshot
from projector.status.checker import Checker
from projector.status.family import Family, family_of
from projector.status.hidden import touches_hidden
from projector.status.outcome import Outcome
from projector.status.reverted import check_not_undone
from projector.status.unsettled import needing_check
from projector.write.carry import blind_refusal, carrying
from projector.write.overwrite import apply_carried
from projector.write.pace import Pace
from projector.write.plan import LOCAL_FAULTS
from projector.write.workspace import Workspace
from projector.write.writer import Writer

# How often one request is carried again because another commit came first.
_ROUNDS = 10


class Retried(Frozen):
    request_id: str
    action: Literal["carry", "carried", "hold", "undetermined"]
    """`carry` in a preview, `carried` once a successor is committed."""
    reason: str
    paths: tuple[str, ...]
    code: str | None = None
    why: str | None = None
    carried_by: str | None = None
    commit: str | None = None
    diff: str | None = None


class Retry(Frozen):
    vault: str
    applied: bool
    requests: tuple[Retried, ...]
    message: str


@dataclass
class Retrier:
    journal: Journal
    mirror: Mirror
    writer: Writer
    permissions: Permissions
    timeout: float
    pace: Pace

    def retry(self, request_id: str | None, apply: bool) -> Retry:
        head = self._head()
        preview = Workspace(Snapshot(self.mirror.store, head))
        rows: list[Retried] = []
        held: dict[str, str] = {}
        for state in self._wanted(request_id, head):
            if touches_hidden(self.mirror, state):
                continue
            paths = [folded(path) for path in _paths(state)]
            try:
                if earlier := next((held[path] for path in paths if path in held), None):
                    raise VaultError("held", f"It comes after {earlier}, in the same note.")
                if apply:
                    rows.append(self._carry(state))
                elif (live := self._family(state).live) and live.settled:
                    rows.append(_row(state, "carried", carried_by=live.state.request_id))
                else:
                    before, preview = preview, self._tried(state, preview)
                    rows.append(_row(state, "carry", diff=preview.diff_from(before)))
            except VaultError as error:
                if error.code in LOCAL_FAULTS or not error.lasting:
                    raise
                rows.append(_row(state, "hold", code=error.code, why=error.message))
            if rows[-1].action in ("hold", "undetermined"):
                held = dict.fromkeys(paths, state.request_id) | held
        vault = self.mirror.remote.name
        return Retry(vault=vault, applied=apply, requests=tuple(rows), message=_message(rows))

    def dismiss(self, request_id: str) -> None:
        verdict = Checker(self.journal, self.mirror).check(request_id, self.timeout)
        with self.journal.deciding() as transaction:
            state = _known(transaction.state(request_id))
            if not verdict.failed:
                raise VaultError(
                    "not_unsaved",
                    f"{request_id} is {verdict.status}, so it cannot be dismissed. "
                    f"See `journal status {request_id}`.",
                )
            if not state.dismissed or family_of(transaction, state).untold:
                transaction.record(state, Dismissed())

    def _wanted(self, request_id: str | None, head: str) -> list[State]:
        checker = Checker(self.journal, self.mirror)
        request_ids = needing_check(self.journal, self.mirror, head)
        named = [_known(self.journal.state(request_id)).request_id] if request_id else []
        fetch = checker.fetch(self.timeout)
        verdicts = checker.check_all([*request_ids, *named], self.timeout, fetch)
        checker.learn_successors(verdicts, fetch)
        if not named:
            families = [self._family(verdict.state) for verdict in verdicts]
            families.sort(key=lambda family: family.members[0].state.first_seq)
            states = (family.untold for family in families if family.needs_watching)
            return list({state.request_id: state for state in states if state}.values())
        if not verdicts[-1].failed:
            raise VaultError(
                "not_unsaved",
                f"{request_id} is {verdicts[-1].status}, so there is nothing to carry. "
                f"See `journal status {request_id}`.",
            )
        return [verdicts[-1].state]

    def _carry(self, state: State) -> Retried:
        assert state.request
        for _ in range(_ROUNDS):
            # In this order, a successor that another process has landed on `head` is known.
            head, live = self._head(), self._family(state).live
            if live:
                outcome = self.pace.sent(partial(self.writer.resume, live.state.request_id))
            else:
                self._tried(state, Workspace(Snapshot(self.mirror.store, head)))
                new_id = f"retry-{uuid.uuid4()}"
                carry = Carry(request_id=new_id, base_commit=head, changes_from=state.request_id)
                request = carry.request(state.request)
                admit = carrying(state.request_id)
                outcome = self.pace.sent(partial(self.writer.write, request, state.client, admit))
                self.writer.delivered(new_id, request.digest, outcome)
            if outcome.status in ("committed", "undetermined"):
                return _sent(state, outcome)
            if outcome.status == "rejected" and outcome.code != "already_carried":
                raise VaultError(outcome.code or "rejected", outcome.message)
        raise VaultError("stale_base", "The branch keeps moving. Run it again.")

    def _tried(self, state: State, workspace: Workspace) -> Workspace:
        """A copy of `workspace` with the changes. Raises VaultError if they must be held."""
        assert state.request and state.base
        if refusal := blind_refusal(state):
            raise refusal
        self.permissions.check(state.request)
        origin = state.carries.origin if state.carries else state.request_id
        check_not_undone(self.mirror, workspace.base.commit, origin)
        after, since = workspace.copy(), state.carries.since if state.carries else state.base
        apply_carried(self.mirror, after, state.request, since)
        if not (files := set(after.result()[0]) ^ set(workspace.result()[0])):
            raise VaultError("no_change", "The notes already read that way.")
        self.permissions.check_paths(sorted(file.path for file in files))
        return after

    def _family(self, state: State) -> Family:
        with self.journal.reading() as transaction:
            return family_of(transaction, transaction.state(state.request_id))

    def _head(self) -> str:
        if head := self.mirror.fetch(self.timeout):
            return head
        raise VaultError("branch_not_found", "The remote lacks the branch. See `journal doctor`.")


def _known(state: State) -> State:
    if state.request is None:
        raise VaultError(
            "request_not_found",
            f"This journal has no request {state.request_id}. `journal status` lists the unsaved.",
        )
    return state


def _paths(state: State) -> tuple[str, ...]:
    return tuple(dict.fromkeys(state.request.paths if state.request else ()))


def _row(state: State, action: str, **fields: str | None) -> Retried:
    own = {"request_id": state.request_id, "reason": one_line(state.reason, 120)}
    return Retried.model_validate({**own, "paths": _paths(state), "action": action, **fields})


def _sent(state: State, outcome: Outcome) -> Retried:
    saved = outcome.status == "committed"
    return _row(
        state,
        "carried" if saved else "undetermined",
        code=outcome.code,
        why=None if saved else outcome.message,
        carried_by=outcome.request_id,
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
