"""Saves what was changed in an export, as ordinary requests."""

from collections.abc import Callable, Sequence
from pathlib import Path

from journal.errors import VaultError
from journal.request import Frozen
from journal.text import composed, quoted
from projector.checks.findings import Revision
from projector.checks.warnings import foreseen
from projector.corrections.proposal import Obstacle, Submitter
from projector.status.outcome import NoteWarning, Outcome
from projector.transfer.changed_files import changed_files
from projector.transfer.checkin_plan import CheckedNote, Planner
from projector.transfer.exporting import LeftOut
from projector.transfer.ledger import Ledger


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
    sending = ledger.entries.sending
    return take_in(ledger, outcome_of(sending.request_id)) if sending else None


def take_in(ledger: Ledger, outcome: Outcome) -> Outcome | None:
    if outcome.status == "undetermined":
        return outcome
    if outcome.status == "committed" and outcome.commit and ledger.entries.sending:
        ledger.agree(ledger.entries.sending.origins, outcome.commit)
    ledger.update(sending=None)
    return None


def named_paths(paths: Sequence[str]) -> set[str]:
    return {composed(path.replace("\\", "/").removeprefix("./")) for path in paths}


def check_in(submitter: Submitter, folder: Path, mine: Sequence[str]) -> Checkin:
    """Never changes a note in the folder, where an editor may have it open."""
    launch = submitter.launch
    view = launch.view()
    ledger = Ledger(folder, launch.mirror)
    unsettled = None
    if ledger.entries.sending:
        unsettled, view = settle(ledger, submitter.settle), launch.view()
    result = Checkin(
        vault=launch.name,
        folder=str(folder),
        head=view.commit,
        freshness=view.freshness,
        stopped_by=unsettled,
    )
    if unsettled:
        return result
    submitter.start_at(view.commit)
    waiting = changed_files(ledger, launch.mirror.store)
    planner, total = Planner(launch, ledger, named_paths(mine), waiting), len(waiting)
    for path in planner.mine - {file.path for file in waiting}:
        if not ledger.origin(path).blob and path not in ledger.entries.origins:
            raise VaultError("note_not_found", f"--mine: {folder} has no note {quoted(path)}.")
    revisions: list[Revision] = []
    while planner.waiting and not result.stopped_by:
        submitter.progress("Checking in", total - len(planner.waiting), total)
        proposal, outcome = submitter.submit("checkin", planner.propose)
        batch = planner.take_batch()
        if outcome:
            result = _with_outcome(result, outcome)
            take_in(ledger, outcome)
            ledger.save()
        elif not submitter.apply:
            revisions += batch.revisions
        elif batch.origins:  # The vault already reads that way.
            ledger.agree(batch.origins, proposal.head)
            ledger.save()
        result = result.grown(
            notes=() if result.stopped_by else batch.notes,
            held=proposal.obstacles,
            refused=batch.refused,
            left_out=batch.left_out,
            needs_restructure=batch.needs_restructure,
        )
    submitter.progress("Checking in", total, total)
    return result.grown(
        warnings=foreseen(launch.mirror, view.commit, revisions) if revisions else ()
    )


def _with_outcome(result: Checkin, outcome: Outcome) -> Checkin:
    result = result.model_copy(update={"head": outcome.head or result.head})
    if outcome.status != "committed":
        return result.model_copy(update={"stopped_by": outcome})
    return result.grown(commits=[outcome.commit], warnings=outcome.warnings or ())
