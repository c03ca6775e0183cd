"""Takes one write back in a new commit, as an ordinary request."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice
from typing import Any, Literal

from journal.errors import VaultError
from journal.paths import is_content, is_note
from journal.permissions import Permissions
from journal.request import MAX_CHANGES, REQUEST_ID, RESTRUCTURING, Frozen, Request, parse_request
from journal.state import State
from journal.store import Journal
from journal.text import counted, one_line
from projector.mirror.authors import Authorship, authorship
from projector.mirror.history import touches_of
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import receipt_path, undo_id
from projector.mirror.renames import changes_of, with_sent_moves
from projector.mirror.revisions import NamesNothing, commit_of_request, find_commit, two_meanings
from projector.mirror.snapshot import Snapshot
from projector.status.family import family_of
from projector.status.outcome import Outcome
from projector.status.reverted import standing_undo
from projector.write.reversal import Obstacle, Reversal
from projector.write.workspace import Workspace
from projector.write.writer import Writer

# How often one run plans again because another commit came first.
_ROUNDS = 30

Action = Literal["undo", "undone", "already_undone", "hold", "undetermined"]


class Undo(Frozen):
    action: Action
    """`undo` in a preview, `undone` once it is committed."""
    vault: str
    target: str
    """The commit that is taken back."""
    request_id: str | None
    by: str
    reason: str
    commit: str | None = None
    """The commit that takes it back."""
    diff: str = ""
    overlaps: tuple[Obstacle, ...] = ()
    needs_restructure: bool = False
    left_out: tuple[str, ...] = ()
    """The commit's attachments, which stay as it left them."""
    outcome: Outcome | None = None
    message: str


@dataclass
class Undoer:
    journal: Journal
    mirror: Mirror
    writer: Writer
    permissions: Permissions
    timeout: float

    def undo(self, name: str, apply: bool, client: str) -> Undo:
        made = self._target(name)
        for request_id in islice(self._open_ids(made.write), _ROUNDS):
            head = self._head(made.commit)
            if commit := standing_undo(self.mirror, head, made.write):
                said = f"It was already undone, in commit {commit[:10]}."
                return self._result(made, "already_undone", said, commit=commit)
            planned, request = self._planned(made, head, request_id)
            if not apply:
                return planned
            # An earlier run may have been cut off. Its request is settled before another is made.
            if earlier := self.journal.state(request_id).request:
                outcome = self.writer.resume(request_id)
            elif request:
                self._check_restructure(planned)
                outcome = self.writer.write(request, client)
            else:
                return planned
            self.writer.delivered(request_id, None, outcome)
            if outcome.status in ("committed", "undetermined"):
                return _sent(planned, outcome)
            if outcome.status == "rejected" and outcome.code != "id_reused" and not earlier:
                raise VaultError(outcome.code or "rejected", outcome.message)
        raise VaultError("stale_base", "The branch keeps moving. Run it again.")

    def _open_ids(self, write: str) -> Iterator[str]:
        """The IDs for undoing the write, less those of tries that are over."""
        for request_id in (undo_id(write, number) for number in count(1)):
            state, head = self.journal.state(request_id), self.mirror.head()
            landed = head and self.mirror.history.touches(head, receipt_path(request_id))
            if not (
                landed or state.observed or state.purged or (state.concluded and not state.untold)
            ):
                yield request_id

    def _target(self, name: str) -> Authorship:
        head = self._head(None)
        with self.journal.reading() as transaction:
            state = transaction.state(name) if REQUEST_ID.fullmatch(name) else State("")
            carrier = family_of(transaction, state).live
        saved_in = commit_of_request(self.mirror, head, state.request_id)
        if carrier and not saved_in:
            saved_in = commit_of_request(self.mirror, head, carrier.state.request_id)
        try:
            commit = find_commit(self.mirror, self.timeout, name)
        except VaultError as error:
            if saved_in and (isinstance(error, NamesNothing) or error.code == "commit_not_found"):
                return authorship(self.mirror, saved_in)
            if not isinstance(error, NamesNothing):
                raise
            raise VaultError(
                "request_not_found",
                f"{one_line(name, 130)} names no commit and no saved request, so there is nothing "
                "to undo. `journal history` lists both.",
            ) from None
        if (state.seq or saved_in) and commit != saved_in:
            raise two_meanings(name, commit, saved_in)
        return authorship(self.mirror, commit)

    def _head(self, commit: str | None) -> str:
        head = self.mirror.fetch(self.timeout)
        if head is None:
            raise VaultError(
                "branch_not_found", "The remote lacks the branch. See `journal doctor`."
            )
        if commit and not self.mirror.history.reaches(head, commit):
            raise VaultError("commit_not_found", f"Commit {commit[:10]} is not on the branch.")
        return head

    def _planned(self, made: Authorship, head: str, request_id: str) -> tuple[Undo, Request | None]:
        store = self.mirror.store
        commit = store.commit(made.commit)
        sent = self.journal.state(made.request_id).request if made.request_id else None
        changes = with_sent_moves(changes_of(store, commit), sent)
        if changes and any(touch.is_hidden(store) for touch in touches_of(store, commit)):
            raise VaultError("not_writable", "It changes a path that this launch may not write.")
        if len(commit.parents) > 1 or not changes:
            why = "is a merge" if len(commit.parents) > 1 else "changes no note"
            raise VaultError("nothing_to_undo", f"Commit {commit.id[:10]} {why}. Name another.")
        reversal = Reversal(self.mirror, head, commit.id)
        reversal.take_back(changes, sent.moves if sent else ())
        if reversal.obstacles:
            said = "A later change overlaps it, so nothing is saved. Undo that one first "
            said += "(`journal history PATH` lists it), or edit the note."
            return self._result(made, "hold", said, overlaps=tuple(reversal.obstacles)), None
        if not (files := reversal.workspace.result()[0]):
            return self._result(made, "already_undone", "The notes already read that way."), None
        if len(reversal.changes) > MAX_CHANGES:
            raise VaultError(
                "too_large",
                f"Undoing it takes {counted(len(reversal.changes), 'change')}, and one request "
                f"holds {MAX_CHANGES}. Use `git revert {commit.id[:10]}`.",
            )
        reason = f"Undo {commit.id[:10]}: {made.reason}".removesuffix(": ")
        arguments = {"request_id": request_id, "base_commit": head, "reason": reason}
        request = parse_request({**arguments, "changes": reversal.changes})
        self.permissions.check_paths([*request.paths, *(file.path for file in files)])
        needs = any(isinstance(change, RESTRUCTURING) for change in request.changes)
        flags = "--apply --allow-restructure" if needs else "--apply"
        said = f"{'This deletes or moves a note. ' * needs}Nothing is saved yet: add {flags}."
        diff = reversal.workspace.diff_from(Workspace(Snapshot(store, head)))
        left = tuple(
            touch.path
            for touch in touches_of(store, commit, attachments=True)
            if is_content(touch.path)
            and not is_note(touch.path)
            and not touch.is_hidden(store)
            and self.mirror.blob(head, touch.path) == touch.after
        )
        return self._result(
            made, "undo", said, diff=diff, needs_restructure=needs, left_out=left
        ), request

    def _check_restructure(self, planned: Undo) -> None:
        if planned.needs_restructure and not self.permissions.allow_restructure:
            raise VaultError(
                "restructure_not_allowed",
                "Undoing it deletes or moves a note. Add --allow-restructure.",
            )

    def _result(self, made: Authorship, action: Action, message: str, **fields: Any) -> Undo:
        return Undo(
            action=action,
            vault=self.mirror.remote.name,
            target=made.commit,
            request_id=made.request_id,
            by=made.by,
            reason=made.reason,
            message=message,
            **fields,
        )


def _sent(planned: Undo, outcome: Outcome) -> Undo:
    action, said = "undetermined", "It may not be undone yet. Run the same command again."
    if outcome.status == "committed" and outcome.commit:
        short = outcome.commit[:10]
        action, said = "undone", f"Undone in commit {short}. `journal undo {short}` brings it back."
    update = {"action": action, "commit": outcome.commit, "outcome": outcome, "message": said}
    return planned.model_copy(update=update)
