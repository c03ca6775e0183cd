"""Saves what was changed in an export, as ordinary requests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from journal.errors import VaultError
from journal.permissions import Permissions
from journal.request import Frozen, Request
from journal.text import composed, counted, quoted
from projector.mirror.mirror import Mirror
from projector.plumbing.progress import Progress
from projector.status.outcome import NoteWarning, Outcome
from projector.status.review import foreseen
from projector.transfer.batches import MAX_CONFLICTS, batch_request
from projector.transfer.changed_files import changed_files
from projector.transfer.checkin_plan import CheckedNote, Planner
from projector.transfer.exporting import LeftOut
from projector.transfer.ledger import Ledger, Sending
from projector.views.pin import pin
from projector.write.reversal import Obstacle
from projector.write.screen import Screen


class Checkin(Frozen):
    vault: str
    folder: str
    head: str
    freshness: str
    notes: tuple[CheckedNote, ...] = ()
    """In a preview, what would be saved. Otherwise what was saved."""
    commits: tuple[str, ...] = ()
    held: tuple[Obstacle, ...] = ()
    """Changed on both sides. `before` is the export's origin, `written` its text now."""
    refused: tuple[LeftOut, ...] = ()
    """Notes that cannot be saved as they are, or not by this launch."""
    left_out: tuple[LeftOut, ...] = ()
    """Attachments, and renames and deletions that are not allowed."""
    needs_restructure: tuple[str, ...] = ()
    """The renames and deletions among those."""
    warnings: tuple[NoteWarning, ...] = ()
    stopped_by: Outcome | None = None

    def grown(self, **more: Sequence[object]) -> "Checkin":
        return self.model_copy(update={k: (*getattr(self, k), *v) for k, v in more.items()})


def settle(ledger: Ledger, outcome_of: Callable[[str], Outcome]) -> Outcome | None:
    """Takes in the outcome of the last request that was sent. Returns it if it is unsettled."""
    if sending := ledger.entries.sending:
        outcome = outcome_of(sending.request_id)
        if outcome.status == "undetermined":
            return outcome
        if outcome.status == "committed" and outcome.commit:
            ledger.agree(sending.origins, outcome.commit)
        ledger.update(sending=None)
    return None


def named_paths(paths: Sequence[str]) -> set[str]:
    return {composed(path.replace("\\", "/").removeprefix("./")) for path in paths}


@dataclass
class CheckinRun:
    mirror: Mirror
    write: Callable[[Request], Outcome]
    outcome_of: Callable[[str], Outcome]
    """Of an earlier request. It may send it again only if the check-in is applied."""
    permissions: Permissions
    screen: Screen
    timeout: float

    def check_in(
        self, folder: Path, mine: Sequence[str], apply: bool, progress: Progress
    ) -> Checkin:
        """Never changes a note in the folder, where an editor may have it open."""
        if apply:
            self.permissions.check_paths([])
        pin(self.mirror, self.timeout, None)
        ledger = Ledger(folder, self.mirror, self.timeout)
        unsettled = settle(ledger, self.outcome_of)
        at = pin(self.mirror, self.timeout, None)
        result = Checkin(vault=at.vault, folder=str(folder), head=at.commit, freshness=at.freshness)
        if unsettled:
            return result.model_copy(update={"stopped_by": unsettled})
        waiting, forced = changed_files(ledger, self.mirror.store), named_paths(mine)
        for path in forced - {file.path for file in waiting}:
            if not ledger.origin(path).blob and path not in ledger.entries.origins:
                raise VaultError("note_not_found", f"--mine: {folder} has no note {quoted(path)}.")
        total, conflicts = len(waiting), 0
        while waiting and not result.stopped_by:
            planner = self._planner(ledger, result.head, forced)
            rest = planner.plan(waiting, one_request=apply)
            notes = [step.note for step in planner.steps if step.note]
            if apply:
                progress("Checking in", total - len(waiting), total)
                outcome = self._send(ledger, planner, notes)
                if outcome and outcome.head:
                    result = result.model_copy(update={"head": outcome.head})
                if outcome and outcome.status == "conflict" and conflicts < MAX_CONFLICTS:
                    conflicts += 1
                    continue
                if outcome and outcome.status == "committed":
                    result = result.grown(commits=[outcome.commit], warnings=outcome.warnings or ())
                elif outcome:
                    result, notes = result.model_copy(update={"stopped_by": outcome}), []
                progress("Checking in", total - len(rest), total)
            elif revisions := [step.revision for step in planner.steps if step.revision]:
                result = result.grown(warnings=foreseen(self.mirror, result.head, revisions))
            result = result.grown(
                notes=notes,
                held=planner.held,
                refused=planner.refused,
                left_out=planner.left_out,
                needs_restructure=planner.needs_restructure,
            )
            waiting, conflicts = rest, 0
        return result

    def _planner(self, ledger: Ledger, head: str, mine: set[str]) -> Planner:
        return Planner(
            self.mirror,
            ledger,
            head,
            replace(self.permissions, read_only=False),
            lambda request: self.screen.refusal(self.mirror, request, self.timeout),
            mine,
        )

    def _send(self, ledger: Ledger, planner: Planner, notes: list[CheckedNote]) -> Outcome | None:
        origins = {path: o for step in planner.steps for path, o in step.origins.items()}
        if not notes:
            if origins:
                ledger.agree(origins, planner.head)
                ledger.save()
            return None
        what = notes[0].path if len(notes) == 1 else counted(len(notes), "note")
        changes = [change for step in planner.steps for change in step.changes]
        request = batch_request("checkin", planner.head, f"Check in {what}", changes)
        # Noted first: after a crash, the next run asks what became of it.
        ledger.update(sending=Sending(request_id=request.request_id, origins=origins))
        ledger.save()
        outcome = self.write(request)
        settle(ledger, lambda _: outcome)
        ledger.save()
        return outcome
