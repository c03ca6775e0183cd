"""Takes one write back in a new commit, as an ordinary request."""

from dataclasses import dataclass
from typing import Any, Literal

from journal.errors import VaultError
from journal.permissions import Permissions
from journal.request import MAX_CHANGES, REQUEST_ID, RESTRUCTURING, Frozen, Request, parse_request
from journal.store import Journal
from journal.text import counted, one_line
from projector.mirror.authors import Authorship, authorship
from projector.mirror.history import touches_of
from projector.mirror.mirror import Mirror
from projector.mirror.renames import changes_of, with_sent_moves
from projector.mirror.revisions import commit_of_request, find_commit
from projector.mirror.snapshot import Snapshot
from projector.status.family import family_of
from projector.status.outcome import Outcome
from projector.status.reverted import standing_undo
from projector.status.undos import undo_ids, undos_of
from projector.write.reversal import Obstacle, Reversal
from projector.write.workspace import Workspace
from projector.write.writer import Writer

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
        write = made.request_id or made.commit
        for request_id in undo_ids(write):
            head = self._head(made.commit)
            if commit := standing_undo(self.mirror, head, write):
                said = f"It was already undone, in commit {commit[:10]}."
                return self._result(made, "already_undone", said, commit=commit)
            if any(r.request_id == request_id for _, r in undos_of(self.mirror, head, write)):
                continue  # That undo was undone in turn.
            planned, request = self._planned(made, head, request_id)
            if not apply:
                return planned
            # An earlier run may have been cut off. Its request is settled before another is made.
            if earlier := self.journal.state(request_id).request:
                outcome = self.writer.resume(request_id)
            elif request:
                self._check(request, planned)
                outcome = self.writer.write(request, client)
            else:
                return planned
            self.writer.delivered(request_id, None, outcome)
            if outcome.status in ("committed", "undetermined"):
                return _sent(planned, outcome)
            if outcome.status == "rejected" and outcome.code != "id_reused" and not earlier:
                raise VaultError(outcome.code or "rejected", outcome.message)
        raise VaultError("stale_base", "Too many tries to undo this write. Edit the note instead.")

    def _target(self, name: str) -> Authorship:
        head = self._head(None)
        if REQUEST_ID.fullmatch(name) and not commit_of_request(self.mirror, head, name):
            with self.journal.reading() as transaction:
                carrier = family_of(transaction, transaction.state(name)).live
            name = carrier.state.request_id if carrier else name
        try:
            return authorship(self.mirror, find_commit(self.mirror, self.timeout, name))
        except VaultError as error:
            if error.code != "invalid_request" or error.message.startswith("Several"):
                raise
        raise VaultError(
            "request_not_found",
            f"{one_line(name, 130)} names no commit and no saved request, so there is nothing to "
            "undo. `journal history` lists both.",
        )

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
        if changes and any(store.hides(touch.path) for touch in touches_of(store, commit)):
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
        if not reversal.workspace.result()[0]:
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
        needs = any(isinstance(change, RESTRUCTURING) for change in request.changes)
        flags = "--apply --allow-restructure" if needs else "--apply"
        said = f"{'This deletes or moves a note. ' * needs}Nothing is saved yet: add {flags}."
        diff = reversal.workspace.diff_from(Workspace(Snapshot(store, head)))
        return self._result(made, "undo", said, diff=diff, needs_restructure=needs), request

    def _check(self, request: Request, planned: Undo) -> None:
        self.permissions.check_paths(request.paths)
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
