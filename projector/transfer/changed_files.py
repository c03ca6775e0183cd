"""What was changed in a folder since its files last agreed with the vault."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

from journal.paths import is_content, is_note
from journal.request import MAX_NOTE_BYTES
from journal.text import folded
from projector.git.objects import FILE
from projector.mirror.renames import Changed, paired
from projector.plumbing.progress import Progress, silent, tracked
from projector.transfer.exporting import name_fault
from projector.transfer.folder import Folder
from projector.transfer.ledger import Origin
from projector.transfer.listing import is_private


@dataclass(frozen=True)
class ChangedFile:
    path: str
    origin: Origin
    deleted: bool = False
    old_path: str | None = None

    @property
    def kind(self) -> str:
        if self.old_path:
            return "renamed"
        return "deleted" if self.deleted else "edited" if self.origin.blob else "new"


def changed_files(folder: Folder, progress: Progress = silent) -> list[ChangedFile]:
    """Dot-files, such as Obsidian's own, are not looked at, and what is unseen has not changed."""
    ledger, scan, store = folder.ledger, folder.scan, folder.launch.mirror.store
    blobs, changed = ledger.blobs(), []
    for path in tracked(progress, "Reading files", list(scan.files)):
        if path not in blobs or scan.blob(path) != blobs[path]:
            origin = ledger.origin(path)
            if not folder.has(path, origin) and path in scan.files:
                changed.append(ChangedFile(path, origin))
    missing = [
        path
        for path in blobs.keys() - scan.files.keys()
        if is_content(path)
        and not (is_private(path) or store.hides(path) or name_fault(path, (FILE, "")))
        and not scan.blocked(path)
    ]
    # Of two names that differ by case alone, Windows holds one.
    twins = {folded(path) for path in scan.files if path in blobs} if missing else ()
    changed += [ChangedFile(p, ledger.origin(p), True) for p in missing if folded(p) not in twins]
    return sorted(_with_renames(folder, changed), key=lambda change: change.path)


def _with_renames(folder: Folder, changed: list[ChangedFile]) -> list[ChangedFile]:
    origins = {c.path: c.origin for c in changed if c.deleted}
    new = [c.path for c in changed if c.kind == "new"]
    renames: dict[str, str] = {}
    for are_notes in (True, False):
        gone = sorted(path for path in origins if is_note(path) == are_notes)
        come = [path for path in new if is_note(path) == are_notes] if gone else []
        blobs = {path: blob for path in come if (blob := folder.scan.blob(path))}
        renames |= _renames(folder, {path: origins[path] for path in gone}, blobs)
    sources = set(renames.values())
    return [
        ChangedFile(c.path, origins[renames[c.path]], old_path=renames[c.path])
        if c.path in renames
        else c
        for c in changed
        if c.path not in sources
    ]


def _renames(folder: Folder, gone: dict[str, Origin], come: dict[str, str]) -> dict[str, str]:
    """Old paths by new ones, the surest first. `come` has the new files' blobs."""
    renames: dict[str, str] = {}
    blobs = {path: origin.blob for path, origin in gone.items()} | come
    holders = {blob: path for path, blob in blobs.items()}

    def content(blob: str) -> bytes:
        """Nothing of a binary file, whose lines say nothing of what it is."""
        if (path := holders[blob]) in gone:
            found = folder.ledger.content(gone[path])
        else:
            found = folder.scan.read(path, MAX_NOTE_BYTES) or b""
        return b"" if b"\0" in found else found

    def pair(key: Callable[[str], object], by_likeness: bool = False) -> None:
        groups: dict[object, tuple[list[str], list[str]]] = {}
        taken = {*renames, *renames.values()}
        for path in (path for path in blobs if path not in taken):
            groups.setdefault(key(path), ([], []))[path in come].append(path)
        for olds, news in groups.values():
            if not by_likeness:
                renames.update(zip(news, olds, strict=False))
            elif olds and news:
                ends = [Changed(path, blobs[path], None) for path in olds]
                ends += [Changed(path, None, blobs[path]) for path in news]
                renames.update({c.path: c.old_path for c in paired(ends, content) if c.old_path})

    pair(folded)
    pair(lambda path: (PurePosixPath(path).name, blobs[path]))
    pair(blobs.get)
    # When a folder moves, Obsidian rewrites links in more notes than could all be compared.
    pair(lambda path: PurePosixPath(path).name, by_likeness=True)
    pair(lambda path: PurePosixPath(path).suffix, by_likeness=True)
    return renames
