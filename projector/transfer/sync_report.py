"""What a sync says it did, and what it need not say again."""

import hashlib
from collections.abc import Sequence

from journal.request import Frozen
from projector.corrections.proposal import Obstacle
from projector.corrections.retry import Retried
from projector.status.finding import Finding
from projector.status.outcome import Outcome
from projector.transfer.adoption import Doubt
from projector.transfer.checkin import Checkin
from projector.transfer.checkin_plan import Action
from projector.transfer.exporting import LeftOut
from projector.transfer.folder import Folder
from projector.transfer.listing import is_within
from projector.transfer.refresh import IN_LFS, Refreshed
from projector.transfer.scan import IN_MOTION


class SavedFile(Frozen):
    path: str
    action: Action
    old_path: str | None = None


class Sync(Frozen):
    vault: str
    head: str | None = None
    folder: str | None = None
    applied: bool = False
    """If not, `saved`, `received` and `removed` say what would be."""
    needs_apply: Doubt | None = None
    requests: tuple[Retried, ...] = ()
    saved: tuple[SavedFile, ...] = ()
    commits: tuple[str, ...] = ()
    received: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    held: tuple[Obstacle, ...] = ()
    unconfirmed: tuple[str, ...] = ()
    """Deleted in the folder, and still in the vault."""
    left_out: tuple[LeftOut, ...] = ()
    blocked: tuple[str, ...] = ()
    """Those of `left_out` that the vault has too, so that discarding the change settles them."""
    still_left_out: tuple[LeftOut, ...] = ()
    """Files that only one side has and the other cannot take, as an earlier sync has said."""
    hidden: int = 0
    """Changed files that this launch hides, and so leaves alone."""
    warnings: tuple[Finding, ...] = ()
    stopped_by: Outcome | None = None
    unreachable: str | None = None
    """Why the remote could not be used."""
    folder_fault: str | None = None
    """Why the remembered folder could not be."""


def with_files(result: Sync, folder: Folder, checked_in: Checkin, refreshed: Refreshed) -> Sync:
    hides, saved = folder.launch.mirror.store.hides, checked_in.notes
    received, removed = refreshed.written, refreshed.removed
    if not folder.writable:
        # The preview's refresh was to a head that lacks what would be saved.
        moved = [p[:-1] for n in saved for p in (n.path, n.old_path) if p and p[-1] == "/"]
        received, removed = (
            [path for path in paths if not any(is_within(path, each) for each in moved)]
            for paths in (received, removed)
        )
        received += [note.path for note in saved if note.action == "merge"]
    unconfirmed = set(checked_in.needs_restructure)
    items = {
        item.path: item
        for item in (*refreshed.left_out, *checked_in.left_out, *checked_in.refused)
        if item.path not in unconfirmed
    }
    named = {*items, *unconfirmed, *(obstacle.path for obstacle in checked_in.held)}
    for change in refreshed.kept if folder.writable and not checked_in.stopped_by else ():
        if _printable(change.path) not in named and not hides(change.path):
            items[change.path] = LeftOut.of(change.path, *IN_MOTION)
    shown = [items[path] for path in sorted(items) if not hides(path)]
    told = _told_before(folder, shown, is_complete=not checked_in.stopped_by)
    fields = dict(
        applied=folder.writable,
        saved=tuple(SavedFile(path=n.path, action=n.action, old_path=n.old_path) for n in saved),
        commits=checked_in.commits,
        received=tuple(map(_printable, received)),
        removed=tuple(map(_printable, removed)),
        held=checked_in.held,
        unconfirmed=checked_in.needs_restructure,
        left_out=tuple(item for item in shown if item.path not in told),
        blocked=tuple(
            item.path
            for item in checked_in.refused
            if folder.ledger.origin(item.path).blob and not hides(item.path)
        ),
        still_left_out=tuple(LeftOut.of(i.path, i.why, False) for i in shown if i.path in told),
        hidden=len(items) - len(shown),
        warnings=checked_in.warnings,
        stopped_by=checked_in.stopped_by,
    )
    return result.model_copy(update=fields)


def _told_before(folder: Folder, items: Sequence[LeftOut], is_complete: bool) -> set[str]:
    """A file that only one side has, and that the other cannot take, fails only one sync.

    A change to a file that both have is unsaved work, and is reported until it is settled.
    """
    ledger = folder.ledger
    marks = {
        item.path: hashlib.sha256(f"{item.path}\0{item.why}".encode()).hexdigest()[:16]
        for item in items
        if item.why != IN_MOTION.why
    }
    in_lfs = {item.path for item in items if item.why == IN_LFS.why}
    for path in ledger.blobs().keys() - in_lfs if marks else ():
        while path:
            marks.pop(path, None)
            path = path.rpartition("/")[0]
    before = set(ledger.entries.told)
    if is_complete:
        ledger.update(told=tuple(marks.values()))
        folder.save()
    return {path for path, mark in marks.items() if mark in before}


def _printable(path: str) -> str:
    return LeftOut.of(path, "").path
