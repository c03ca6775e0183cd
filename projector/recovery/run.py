"""Works a replay out, one write at a time. Nothing here is pushed."""

from typing import Literal

from journal.events import FileChange
from journal.paths import is_note, path_fault
from journal.request import Frozen
from journal.store import Journal
from journal.text import one_line, quoted
from projector.git.objects import Commit
from projector.mirror.receipts import Receipt
from projector.recovery.saved import Write
from projector.recovery.stack import Stack
from projector.write.start import first_draft
from projector.write.writer import draft_of

Action = Literal["restore", "project", "hold", "skip"]


class Step(Frozen):
    request_id: str | None
    """None for a commit made outside the journal."""
    commit: str
    """Where it first landed."""
    action: Action
    reason: str
    paths: tuple[str, ...]
    why: str | None = None
    """For a hold."""


class Run:
    def __init__(self, journal: Journal, stack: Stack, partial: bool) -> None:
        """`partial` means that the vault is being made from the journal alone."""
        self.stack = stack
        self.partial = partial
        self.steps: list[Step] = []
        self.commits: dict[str, str] = {}
        """By request ID: the commit that will bring its receipt back."""
        self._journal = journal
        self._left_out: dict[str, str] = {}
        self._written: set[str] = set()

    def restore(self, write: Write, head: str) -> None:
        self.commits[write.receipt.request_id] = head
        self._note(write, "restore")

    def restore_edit(self, commit: Commit, paths: list[str]) -> None:
        reason = one_line(f"{commit.message} (by {commit.author})", 120)
        shown = tuple(map(one_line, paths))
        self.steps.append(
            Step(request_id=None, commit=commit.id, action="restore", reason=reason, paths=shown)
        )

    def leave_out(self, write: Write, action: Action, why: str | None = None) -> None:
        for file in write.receipt.files:
            self._left_out.setdefault(file.path, write.receipt.request_id)
        self._note(write, action, why)

    def project(self, write: Write) -> None:
        """Commits the write again, or holds it."""
        receipt = write.receipt.model_copy(update={"replay_of": write.commit})
        if why := self._obstacle(receipt):
            self.leave_out(write, "hold", why)
            return
        with self._journal.reading() as transaction:
            contents = {f.after: transaction.content(f.after) for f in receipt.files if f.after}
        now = self._journal.now()
        if self.stack.head is None:
            self.stack.commit(first_draft(now))
        draft = draft_of(receipt, contents, receipt.base_commit, now)
        self.commits[receipt.request_id] = self.stack.commit(draft)
        self._written.update(file.path for file in receipt.files)
        self._note(write, "project")

    def _obstacle(self, receipt: Receipt) -> str | None:
        if not receipt.files:
            return "This journal does not have its contents."
        removed = {file.path for file in receipt.files if file.after is None}
        for file in receipt.files:
            # An adopted receipt is only as trustworthy as whoever pushed it.
            if path_fault(file.path) and not (is_note(file.path) and file.before):
                return f"{quoted(file.path)} is not a note's path."
            if file.path in self._left_out:
                return f"It builds on {self._left_out[file.path]}, in {quoted(file.path)}."
            if not self._fits(file):
                return f"{quoted(file.path)} has changed since, and that work would be overwritten."
            if file.after and (other := self.stack.obstacle(file.path, removed)):
                return f"{quoted(other)} is in the way of {quoted(file.path)}."
        return None

    def _fits(self, file: FileChange) -> bool:
        current = self.stack.blob(file.path)
        # From the journal alone, people's edits between two writes are simply absent, and there
        # is no work to overwrite.
        free = self.partial and (current is None or file.path in self._written)
        return free or current in (file.before, file.after)

    def _note(self, write: Write, action: Action, why: str | None = None) -> None:
        receipt = write.receipt
        paths, reason = tuple(file.path for file in receipt.files), one_line(receipt.reason, 120)
        self.steps.append(
            Step(
                request_id=receipt.request_id,
                commit=write.commit,
                action=action,
                reason=reason,
                paths=paths,
                why=why,
            )
        )
