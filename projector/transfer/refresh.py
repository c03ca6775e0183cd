"""Brings a folder to another commit, keeping what was changed in it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from journal.errors import VaultError
from journal.text import composed, one_line
from projector.git.objects import FILE, Node, is_lfs_pointer
from projector.mirror.snapshot import Snapshot, lfs_pointers
from projector.plumbing.progress import Progress, tracked
from projector.transfer.changed_files import ChangedFile, changed_files
from projector.transfer.checkin import named_paths, settle
from projector.transfer.exporting import Export, LeftOut, export, name_fault
from projector.transfer.folder import Folder, opened
from projector.transfer.folder_case import take_vault_spellings
from projector.transfer.ledger import Origin, is_export, marker_name, marker_text, markers, write_in
from projector.transfer.listing import is_private
from projector.transfer.matching import match
from projector.transfer.scan import IN_MOTION, Unseen, blob_of_file
from projector.transfer.swaps import Ending, Swap
from projector.write.writer import Writer

_LINK = Unseen("a link is in its way")
IN_LFS = Unseen("its contents are in Git LFS, and the vault has only a pointer")
_RESCUED = "it was saved twice while it was being replaced, and this is the earlier of the two"


@dataclass
class Refreshed:
    """In a preview, what would be done."""

    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    kept: list[ChangedFile] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)


def export_or_refresh(
    writer: Writer,
    root: Path,
    commit: str | None,
    may_refresh: bool,
    discard: Sequence[str],
    progress: Progress,
) -> Export:
    if discard and not may_refresh:
        raise VaultError("usage", "--discard goes with --refresh.")
    launch = writer.launch
    view = launch.view(commit)
    if may_refresh and is_export(root):
        with opened(launch, root, writable=True) as folder:
            if unsettled := settle(folder.ledger, writer.learned):
                raise VaultError(
                    "in_doubt",
                    f"The last check-in, request {unsettled.request_id}, may or may not be saved. "
                    "Run `journal sync` on this folder.",
                )
            match(folder, view, progress)
            discarded = named_paths(folder, discard, "--discard")
            done = refresh(folder, view.snapshot, discarded, progress)
        made = Export(
            folder=str(root),
            vault=launch.name,
            commit=view.commit,
            files=len(done.written),
            removed=len(done.removed),
            marker="" if folder.is_synced else marker_name(view.commit),
            left_out=tuple(done.left_out),
            kept=tuple(LeftOut.of(change.path, _why(change), failed=False) for change in done.kept),
        )
    else:
        made = export(view.snapshot, launch.name, root, progress)
    pointers = lfs_pointers(view.snapshot)
    return made.model_copy(
        update={"freshness": view.freshness, "stale": view.stale, "lfs_pointers": pointers}
    )


def refresh(
    folder: Folder, snapshot: Snapshot, discarded: Collection[str], progress: Progress
) -> Refreshed:
    take_vault_spellings(folder, snapshot)
    update = _Update(folder, snapshot, discarded, progress)
    swaps, ledger, commit = update.plan(), folder.ledger, snapshot.commit
    endings: dict[Swap, Ending] = dict.fromkeys(swaps, "done")
    if folder.writable and swaps:
        folder.swaps.prepare(swaps, snapshot.store.content, progress)
        ledger.update(refreshing=commit)
        ledger.save()
        failed = set()
        for swap in tracked(progress, "Writing files", swaps):
            if why := folder.swaps.perform(swap):
                failed.add(swap)
                update.leave(composed(swap.path), why)
        for swap in swaps:
            if (ending := folder.swaps.finish(swap)) != "done" and swap not in failed:
                update.leave(composed(swap.path), IN_MOTION)
            endings[swap] = "undone" if swap in failed and ending == "done" else ending
    done = update.result
    for swap in (swap for swap in swaps if endings[swap] == "done"):
        (done.written if swap.new else done.removed).append(composed(swap.path))
    done.left_out += [LeftOut.of(name, _RESCUED) for name in folder.swaps.rescued]
    if folder.writable:
        unrelated = {swap: ending for swap, ending in endings.items() if ending == "unrelated"}
        ledger.update(commit=commit, origins={}, hide=snapshot.store.hide, refreshing=None)
        ledger.set_origins(update.stayed | folder.origins_after(unrelated, commit))
        ledger.save()
        folder.swaps.tidy()
        _mark(folder, snapshot)
    return done


def _mark(folder: Folder, snapshot: Snapshot) -> None:
    """Were a synced folder's ledger lost, a marker would vouch for files of other origins."""
    own = None if folder.is_synced else marker_name(snapshot.commit)
    if own and not (folder.root / own).exists():
        write_in(folder.root, own, marker_text(snapshot.commit, folder.launch.name))
    for marker in markers(folder.root):
        if marker.name != own and not snapshot.locate(marker.name):
            marker.unlink()


def _why(change: ChangedFile) -> str:
    origin = f" from {one_line(change.old_path)}" if change.old_path else ""
    return f"{change.kind} here{origin}"


class _Update:
    """Decides what becomes of each file."""

    def __init__(
        self, folder: Folder, snapshot: Snapshot, discarded: Collection[str], progress: Progress
    ) -> None:
        self._folder, self._snapshot = folder, snapshot
        self._ledger, self._scan = folder.ledger, folder.scan
        self._changed, self._discarded = changed_files(folder, progress), discarded
        self._wanted = self._ledger.files_at(snapshot.commit, snapshot.store.hide)
        self._has_settings = (folder.root / ".obsidian").exists()
        self.result = Refreshed()
        self.stayed: dict[str, Origin] = {}
        """The origins of the files that are not brought to the commit."""

    def plan(self) -> list[Swap]:
        """Removals come first, to free their names."""
        ledger, scan, store = self._ledger, self._scan, self._snapshot.store
        blobs, given_up = ledger.blobs(), set()
        for change in self._changed:
            paths = {change.path, change.old_path or change.path}
            if paths.isdisjoint(self._discarded) and self._differs(change):
                self.result.kept.append(change)
                self.stayed |= {path: ledger.origin(path) for path in paths}
            else:
                given_up |= paths
        swaps = []
        for path in {
            *blobs,
            *ledger.entries.origins,
            *self._wanted,
            *given_up,
        } - self.stayed.keys():
            spelled, node = self._wanted.get(path, (path, None))
            is_current = node and node[1] == blobs.get(path) and path in scan.files
            if is_current and path not in given_up:
                continue
            if self._folder.is_synced and store.hides(path):
                self.stayed[path] = ledger.origin(path)
            elif node and store.hides(spelled, node[1]):  # An earlier name of a hidden note.
                self.leave(path, None)
            elif unseen := scan.blocked(path):
                self.leave(path, unseen if (node and node[1]) != blobs.get(path) else None)
            elif swap := self._swap(path, spelled, node):
                swaps.append(swap)
        self.result.left_out.sort(key=lambda item: item.path)
        return sorted(swaps, key=lambda swap: (swap.new is not None, swap.path))

    def leave(self, path: str, why: Unseen | None) -> None:
        origin = self._ledger.origin(path)
        if not (path in self._scan.files or self._scan.blocked(path) or is_private(path)):
            # It could not be written, which the next check-in must not take for a deletion.
            origin = Origin.model_construct(commit=origin.commit, path=path, blob=None)
        self.stayed[path] = origin
        self.result.left_out += [LeftOut.of(path, *why)] if why else []

    def _differs(self, change: ChangedFile) -> bool:
        """False for a change that the vault has made as well."""
        if change.deleted or change.path not in self._wanted:
            return change.deleted == (change.path in self._wanted)
        return change.old_path in self._wanted or not self._is_at_commit(change.path)

    def _is_at_commit(self, path: str) -> bool:
        spelled, node = self._wanted[path]
        version = Origin.model_construct(commit=self._snapshot.commit, path=spelled, blob=node[1])
        return not name_fault(spelled, node) and self._folder.has(path, version)

    def _swap(self, path: str, spelled: str, node: Node | None) -> Swap | None:
        folder, new = self._folder, node[1] if node else None
        is_settings = self._has_settings and path.startswith(".obsidian/")
        if is_settings or (folder.is_synced and is_private(path)):
            return None
        if fault := name_fault(spelled, node or (FILE, "")):
            if node:
                self.leave(path, Unseen(fault))
            return None
        file = self._scan.file(path, spelled)
        name = file.relative_to(folder.root).as_posix()
        if path not in self._scan.files and file.resolve() != file:
            self.leave(path, _LINK if node else None)
            return None
        old = blob_of_file(file) if is_private(path) else self._scan.blob(path)
        if unseen := self._scan.blocked(path):
            self.leave(path, unseen)
        elif old == new or (node and path in self._scan.files and self._is_at_commit(path)):
            pass
        elif is_private(path) and old and old != self._ledger.origin(path).blob:
            if path in self._discarded:
                return Swap.of(spelled, name, old, new)
            self.leave(path, Unseen("it was changed here", failed=False) if node else None)
        elif new and folder.is_synced and is_lfs_pointer(self._snapshot.store.content(new)):
            self.leave(path, IN_LFS)
        else:
            return Swap.of(spelled, name, old, new)
        return None
