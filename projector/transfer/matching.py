"""Finds, in the vault's history, the origins of files that no ledger can vouch for.

That is so in a folder that is being adopted, and under a ledger that a cloud drive brought from
another machine, before or after the files. There, a missing file was not deleted, and an old
version is no edit.
"""

from functools import cached_property

from journal.paths import is_content, is_note
from journal.permissions import matches
from journal.request import MAX_NOTE_BYTES
from journal.text import composed
from projector.mirror.history import Touch
from projector.mirror.view import View
from projector.plumbing.progress import Progress, tracked
from projector.transfer.changed_files import changed_files
from projector.transfer.folder import Folder
from projector.transfer.folder_case import take_vault_spellings
from projector.transfer.ledger import Origin
from projector.transfer.survey import spellings_of

# How many earlier versions an edit under a borrowed ledger is compared with.
_RECENT = 10


def match(folder: Folder, view: View, progress: Progress, adopting: bool = False) -> None:
    """Call before any change is looked for. A folder with no file in it is adopted anew."""
    ledger, scan, past = folder.ledger, folder.scan, Past(folder, view)
    if adopting or not scan.files:
        take_vault_spellings(folder, view.snapshot, whoever_renamed=True)
        ledger.set_origins(_adopted(folder, past, progress))
    elif folder.is_borrowed:
        take_vault_spellings(folder, view.snapshot, whoever_renamed=True)
        ledger.set_origins(_borrowed(folder, past, progress))
        ledger.set_origins(
            {c.path: past.unmatched(c.path) for c in changed_files(folder) if c.deleted}
        )
    elif ledger.entries.format == 1:
        edited = (c.path for c in changed_files(folder, progress) if c.kind == "edited")
        unsure = (p for p in edited if not is_note(p) and len(past.versions(p)) > 1)
        ledger.set_origins({path: past.unmatched(path) for path in unsure})
    ledger.update(format=2, keeper=folder.keeper if folder.is_synced else None)

    origins, hidden_then = ledger.entries.origins, ledger.entries.hide
    waiting = [path for path, origin in origins.items() if origin.unmatched and path in scan.files]
    if hidden_then and hidden_then != view.snapshot.store.hide:
        unknown = (path for path in scan.files if path not in origins)
        waiting += [path for path in unknown if any(matches(path, g) for g in hidden_then)]
    shown = [path for path in waiting if not view.snapshot.store.hides(path)]
    ledger.set_origins({p: past.origin(p) for p in tracked(progress, "Matching files", shown)})


class Past:
    """The versions that the vault has had of a folder's files."""

    def __init__(self, folder: Folder, view: View) -> None:
        self._folder, self._view = folder, view

    @cached_property
    def paths(self) -> set[str]:
        return {composed(path) for path in self._view.mirror.history.paths() if is_content(path)}

    def unmatched(self, path: str) -> Origin:
        return Origin(commit=self._view.commit, path=path, blob=None, unmatched=True)

    def versions(self, path: str) -> list[Origin]:
        """Newest first."""
        names = spellings_of(path, self._folder.scan.file(path, path))
        touches: list[Touch] = [t for name in sorted(names) for t in self._view.touches(name)]
        return [
            Origin(commit=t.commit, path=t.path, blob=t.after) for t in touches[::-1] if t.after
        ]

    def version_in(self, path: str) -> Origin | None:
        """The one that the folder's file is."""
        return next((v for v in self.versions(path) if self._folder.has(path, v)), None)

    def origin(self, path: str) -> Origin:
        """A file that the vault has deleted stays unmatched, so it is neither saved nor removed."""
        if not self.versions(path):
            return Origin(commit=self._view.commit, path=path, blob=None)
        if version := self.version_in(path):
            place = self._folder.ledger.place(version, self._view.commit)
            if self._view.snapshot.locate(place) or version.blob in self._attachments:
                return version
        return self.unmatched(path)

    @cached_property
    def _attachments(self) -> set[str]:
        """History does not follow an attachment that moved, but its bytes show it."""
        return {blob for _, blob in self._view.snapshot.attachments()}


def _adopted(folder: Folder, past: Past, progress: Progress) -> dict[str, Origin]:
    scan, blobs = folder.scan, folder.ledger.blobs()
    paths = [path for path in blobs if is_content(path)]
    unsure = [p for p in tracked(progress, "Reading files", paths) if scan.blob(p) != blobs[p]]
    return {path: past.unmatched(path) for path in (*unsure, *_returning(folder, past))}


def _borrowed(folder: Folder, past: Past, progress: Progress) -> dict[str, Origin]:
    """An edit keeps its origin, unless the file is nearer to an earlier version than to that."""
    unsure = _returning(folder, past)
    for change in changed_files(folder, progress):
        path = change.path
        if change.kind == "edited" and (past.version_in(path) or _lags(folder, past, path)):
            unsure.append(path)
    return {path: past.unmatched(path) for path in unsure}


def _returning(folder: Folder, past: Past) -> list[str]:
    """The paths that look new, or may when they can be seen, though the vault has had them."""
    scan, known = folder.scan, folder.ledger.blobs()
    return [path for path in past.paths - known.keys() if path in scan.files or scan.blocked(path)]


def _lags(folder: Folder, past: Past, path: str) -> bool:
    lines = set((folder.scan.read(path, MAX_NOTE_BYTES) or b"").splitlines())

    def distance(version: Origin) -> int:
        return len(lines.symmetric_difference(folder.ledger.content(version).splitlines()))

    origin, reaches = folder.ledger.origin(path), folder.launch.mirror.history.reaches
    earlier = [v for v in past.versions(path) if reaches(origin.commit, v.commit)][:_RECENT]
    return any(distance(version) < distance(origin) for version in earlier)
