"""Saves what was changed in a folder, as ordinary requests."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from journal.errors import VaultError
from journal.request import Frozen
from journal.text import composed, quoted
from projector.checks.findings import Revision
from projector.checks.warnings import foreseen
from projector.corrections.proposal import Obstacle, Proposal, Submitter
from projector.mirror.view import View
from projector.status.finding import Finding
from projector.status.outcome import Outcome
from projector.transfer.changed_files import changed_files
from projector.transfer.checkin_plan import CheckedNote, Choices, Planner, noting_origins
from projector.transfer.exporting import LeftOut
from projector.transfer.folder import Folder, opened
from projector.transfer.folder_case import check_rename, move_origins, propose_rename, renamed_here
from projector.transfer.ledger import Ledger
from projector.transfer.listing import is_within
from projector.transfer.matching import match
from projector.write.plan import LOCAL_FAULTS


class Checkin(Frozen):
    vault: str
    folder: str
    head: str
    freshness: str
    notes: tuple[CheckedNote, ...] = ()
    """In a preview, the files that would be saved. Otherwise those that were."""
    commits: tuple[str, ...] = ()
    held: tuple[Obstacle, ...] = ()
    """Changed on both sides. `before` is the export's origin, `written` its text now."""
    refused: tuple[LeftOut, ...] = ()
    """Files that cannot be saved as they are, or not by this launch."""
    left_out: tuple[LeftOut, ...] = ()
    """What could not be read or the vault has deleted; renames and deletions not allowed."""
    needs_restructure: tuple[str, ...] = ()
    """The renames and deletions among those."""
    warnings: tuple[Finding, ...] = ()
    stopped_by: Outcome | None = None

    @staticmethod
    def begun(folder: Path, view: View) -> "Checkin":
        name = view.mirror.remote.name
        return Checkin(vault=name, folder=str(folder), head=view.commit, freshness=view.freshness)

    def grown(self, **more: Sequence[object]) -> "Checkin":
        return self.model_copy(update={k: (*getattr(self, k), *v) for k, v in more.items()})


def settle(ledger: Ledger, outcome_of: Callable[[str], Outcome]) -> Outcome | None:
    """Takes in the outcome of the last request that was sent. Returns it if it is unsettled."""
    if not (sending := ledger.entries.sending):
        return None
    return take_in(ledger, outcome_of(sending.request_id))


def take_in(ledger: Ledger, outcome: Outcome) -> Outcome | None:
    if outcome.status == "undetermined":
        return outcome
    if outcome.status == "committed" and outcome.commit and ledger.entries.sending:
        ledger.agree(ledger.entries.sending.origins, outcome.commit)
    ledger.update(sending=None)
    return None


def named_paths(folder: Folder, names: Sequence[str], flag: str) -> set[str]:
    """The files that --mine or --discard names. A folder stands for the changed files in it, but to
    --discard only for the deleted ones, so that one word never erases much."""
    ledger, paths = folder.ledger, set[str]()
    changed = changed_files(folder) if names else []
    for name in names:
        path = composed(name.replace("\\", "/").removeprefix("./").rstrip("/"))
        path = path.removeprefix(composed(f"{folder.root.as_posix()}/"))
        inside = [c for c in changed if path == "." or is_within(c.path, path)]
        paths |= {path, *(c.path for c in inside if c.deleted or flag == "--mine")}
        is_there = inside or path == "." or path in folder.scan.files or path in folder.scan.folders
        # The same command, run again, finds a file that it has removed in history at most.
        touches = folder.launch.mirror.history.touches
        if not (is_there or ledger.origin(path).blob or touches(ledger.entries.commit, path)):
            raise VaultError("note_not_found", f"{flag}: {folder.root} has no file {quoted(path)}.")
    return paths


def check_in(submitter: Submitter, root: Path, mine: Sequence[str]) -> Checkin:
    """Changes no note in the folder, where an editor may have it open."""
    launch = submitter.launch
    view = launch.view()
    with opened(launch, root, submitter.apply) as folder:
        if folder.ledger.entries.sending:
            unsettled, view = settle(folder.ledger, submitter.settle), launch.view()
            if unsettled:
                return Checkin.begun(root, view).model_copy(update={"stopped_by": unsettled})
        match(folder, view, submitter.progress)
        allowed = launch.permissions.allow_restructure
        choices = Choices(named_paths(folder, mine, "--mine"), allowed, lambda path: allowed)
        result = save_changes(submitter, folder, view, choices)
        return result.model_copy(update={"folder": str(root)})


def save_changes(submitter: Submitter, folder: Folder, view: View, choices: Choices) -> Checkin:
    submitter.start_at(view.commit)
    result = Checkin.begun(folder.root, view)
    while choices.may_rename and not result.stopped_by and (names := renamed_here(folder)):
        result = _with_folder_renamed(submitter, folder, result, *names)
    if result.stopped_by:
        return result
    planner = Planner(submitter.launch, folder, view, choices)
    planner.wait_for(changed_files(folder, submitter.progress))
    ledger, total = folder.ledger, len(planner.waiting)
    revisions: list[Revision] = []
    while planner.waiting and not result.stopped_by:
        submitter.progress("Checking in", total - len(planner.waiting), total)
        proposal, outcome = submitter.submit("checkin", planner.propose)
        batch, result = planner.take_batch(), result.model_copy(update={"head": proposal.head})
        if outcome:
            result = _with_outcome(result, folder, outcome)
        elif not submitter.apply:
            revisions += batch.revisions if choices.foresees else ()
        if batch.origins and not proposal.changes:  # The vault already reads that way.
            ledger.agree(batch.origins, proposal.head)
        result = result.grown(
            notes=() if result.stopped_by else batch.notes,
            held=proposal.obstacles,
            refused=batch.refused,
            left_out=batch.left_out,
            needs_restructure=batch.needs_restructure,
        )
    if not result.stopped_by:
        submitter.progress("Checking in", total, total)
    folder.save()
    return result.grown(
        left_out=[LeftOut.of(path, *why) for path, why in sorted(folder.scan.unseen.items())],
        warnings=foreseen(view.mirror, view.commit, revisions) if revisions else (),
    )


def _with_folder_renamed(
    submitter: Submitter, folder: Folder, result: Checkin, old: str, new: str
) -> Checkin:
    began, is_checked = result, False

    def propose(proposal: Proposal) -> None:
        nonlocal is_checked
        if not is_checked:
            check_rename(folder, proposal, old, new)
        is_checked = True
        propose_rename(proposal, old, new)
        proposal.before_sending = partial(noting_origins, folder, {})

    try:
        has_moved = False
        while (sent := submitter.submit("checkin", propose)).proposal.changes:
            has_moved = True
            if sent.outcome and (result := _with_outcome(result, folder, sent.outcome)).stopped_by:
                return result
    except VaultError as error:
        if error.code in LOCAL_FAULTS or not error.lasting or result is not began:
            raise
        # Its files are still saved and refreshed, under the vault's name for the folder.
        folder.scan.respell(new, old)
        why = f"the vault's folder keeps the name {quoted(old)}. {error.message}"
        return result.grown(refused=[LeftOut.of(f"{new}/", why)])
    move_origins(folder, old, new, folder.launch.mirror.snapshot(sent.proposal.head))
    renamed = CheckedNote(path=f"{new}/", action="rename", old_path=f"{old}/", diff="")
    return result.grown(notes=[renamed] * has_moved)


def _with_outcome(result: Checkin, folder: Folder, outcome: Outcome) -> Checkin:
    take_in(folder.ledger, outcome)
    folder.save()
    result = result.model_copy(update={"head": outcome.head or result.head})
    if outcome.status != "committed":
        return result.model_copy(update={"stopped_by": outcome})
    return result.grown(commits=[outcome.commit], warnings=outcome.warnings or ())
