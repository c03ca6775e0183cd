"""Brings an export to another commit, keeping what was changed in it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from journal.errors import VaultError
from journal.folder import make_folder
from journal.paths import is_note
from journal.text import composed, one_line, quoted
from projector.git.objects import FILE, Node
from projector.mirror.snapshot import Snapshot, lfs_pointers
from projector.plumbing.files import rename, temporary, write_atomically
from projector.plumbing.private import write_new
from projector.plumbing.progress import Progress, tracked
from projector.status.outcome import Outcome
from projector.transfer.changed_files import ChangedFile, changed_files, is_unchanged
from projector.transfer.checkin import named_paths, settle
from projector.transfer.exporting import Export, LeftOut, export, name_fault, vacancy_fault
from projector.transfer.ledger import (
    Ledger,
    Origin,
    blob_of_file,
    exported_files,
    is_export,
    marker_name,
    marker_text,
    markers,
)
from projector.transfer.survey import walk
from projector.write.writer import Writer

_DRAFTS = ".unfinished-refresh"
_CHANGED = "it was changed here"


def export_or_refresh(
    writer: Writer,
    folder: Path,
    commit: str | None,
    may_refresh: bool,
    discard: Sequence[str],
    progress: Progress,
) -> Export:
    if discard and not may_refresh:
        raise VaultError("usage", "--discard goes with --refresh.")
    view, name = writer.launch.view(commit), writer.launch.name
    if may_refresh and is_export(folder):
        ledger = Ledger(folder, view.mirror)
        made = refresh(view.snapshot, name, ledger, writer.status, discard, progress)
    else:
        made = export(view.snapshot, name, folder, progress)
    pointers = lfs_pointers(view.snapshot)
    return made.model_copy(
        update={"freshness": view.freshness, "stale": view.stale, "lfs_pointers": pointers}
    )


def refresh(
    snapshot: Snapshot,
    vault: str,
    ledger: Ledger,
    outcome_of: Callable[[str], Outcome],
    discard: Sequence[str],
    progress: Progress,
) -> Export:
    if unsettled := settle(ledger, outcome_of):
        raise VaultError(
            "in_doubt",
            f"The last check-in, request {unsettled.request_id}, may or may not be saved. Run "
            "`journal checkin --apply` on this folder first.",
        )
    folder, commit = ledger.folder, snapshot.commit
    files = dict(exported_files(snapshot))
    wanted = {composed(path): (path, node) for path, node in files.items()}
    changed, discarded = changed_files(ledger, snapshot.store), named_paths(discard)
    for path in discarded - {change.path for change in changed} - wanted.keys():
        raise VaultError("note_not_found", f"--discard: {folder} has no change to {quoted(path)}.")
    discarded |= {c.old_path for c in changed if c.old_path and c.path in discarded}
    kept = [c for c in changed if c.path not in discarded and _differs(c, ledger, snapshot, wanted)]
    kept_paths = {path for change in kept for path in (change.path, change.old_path) if path}
    origins = {path: ledger.origin(path) for path in kept_paths}

    ledger.update(refreshing=commit)
    ledger.save()
    update = _Update(ledger, snapshot, discarded | {c.path for c in changed} - kept_paths)
    for path in sorted((ledger.origins.keys() | discarded) - wanted.keys() - kept_paths):
        update.remove(path)
    for path in tracked(progress, "Writing files", sorted(wanted.keys() - kept_paths)):
        update.write(path, *wanted[path])
    update.tidy()

    write_atomically(folder / marker_name(commit), marker_text(commit, vault), private=True)
    origins = {p: origin for p, origin in (origins | update.stayed).items() if is_note(p)}
    ledger.update(commit=commit, origins=origins, hide=snapshot.store.hide, refreshing=None)
    ledger.save()
    for marker in markers(folder):
        if marker.name != marker_name(commit) and marker.name not in files:
            marker.unlink()
    return Export(
        folder=str(folder),
        vault=vault,
        commit=commit,
        files=update.written,
        removed=update.removed,
        marker=marker_name(commit),
        left_out=tuple(update.left_out),
        kept=tuple(LeftOut(path=one_line(c.path), why=_why(c), failed=False) for c in kept),
    )


def _differs(
    change: ChangedFile, ledger: Ledger, snapshot: Snapshot, wanted: dict[str, tuple[str, Node]]
) -> bool:
    """False for a change that the vault has made as well."""
    if change.file is None or change.path not in wanted:
        return (change.file is None) == (change.path in wanted)
    path, node = wanted[change.path]
    if name_fault(path, node) or change.old_path in wanted:
        return True
    return not is_unchanged(
        ledger, Origin(commit=snapshot.commit, path=path, blob=node[1]), change.file
    )


def _why(change: ChangedFile) -> str:
    origin = f" from {one_line(change.old_path)}" if change.old_path else ""
    return f"{change.kind} here{origin}"


class _Update:
    def __init__(self, ledger: Ledger, snapshot: Snapshot, expendable: set[str]) -> None:
        """`expendable` has the changed files that may be replaced all the same."""
        self._ledger, self._snapshot, self._expendable = ledger, snapshot, expendable
        self._folder = ledger.folder
        self._drafts = self._folder / _DRAFTS
        # The file system may spell a name in another normalisation than Git does.
        self._on_disk = {path: file for path, file, _ in walk(self._folder, [])}
        self._has_settings = (self._folder / ".obsidian").exists()
        self.written = self.removed = 0
        self.left_out: list[LeftOut] = []
        self.stayed: dict[str, Origin] = {}
        """The origins of the files that could not be brought to the commit."""

    def remove(self, path: str) -> None:
        file = self._file(path, self._ledger.origin(path).path)
        if file and file.is_file() and self._may_replace(path, file):
            file.unlink()
            self.removed += 1
            with suppress(OSError):
                while (file := file.parent) != self._folder:
                    file.rmdir()

    def write(self, path: str, spelled: str, node: Node) -> None:
        if why := name_fault(spelled, node):
            self.left_out.append(LeftOut(path=one_line(spelled), why=why))
            return
        file = self._file(path, spelled)
        if file is None:
            why = "a link is in its way" if is_note(path) else None
        elif path in self._on_disk or ("/." in f"/{path}" and file.exists()):
            if blob_of_file(file) == node[1]:
                return
            if self._may_replace(path, file):
                self._replace(file, node)
                return
            why = _CHANGED
        elif not (why := vacancy_fault(file)):
            self._replace(file, node)
        if why:
            self.left_out.append(LeftOut(path=one_line(spelled), why=why, failed=why != _CHANGED))
            self.stayed[path] = self._ledger.origin(path)

    def tidy(self) -> None:
        for draft in self._drafts.glob("tmp_*"):
            draft.unlink()
        with suppress(FileNotFoundError):
            self._drafts.rmdir()

    def _replace(self, file: Path, node: Node) -> None:
        make_folder(self._drafts)
        write_new(draft := temporary(self._drafts), self._snapshot.store.get(node[1]).data)
        rename(draft, file)
        self.written += 1

    def _file(self, path: str, spelled: str) -> Path | None:
        """None for what is never touched: Obsidian's settings, and whatever lies behind a link."""
        if self._has_settings and path.startswith(".obsidian/"):
            return None
        if name_fault(path, (FILE, "")):
            return None
        own = spelled if composed(spelled) == path else path
        file = self._on_disk.get(path) or self._folder / own
        straight = self._folder.resolve() / file.relative_to(self._folder)
        return file if file.resolve() == straight else None

    def _may_replace(self, path: str, file: Path) -> bool:
        """Checked at the last moment, since an editor may be saving."""
        origin = self._ledger.origin(path)
        return file.is_file() and (
            path in self._expendable or is_unchanged(self._ledger, origin, file)
        )
