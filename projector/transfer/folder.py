"""The owner's folder as one command finds it: its ledger, and its files."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from journal.paths import is_note
from journal.request import MAX_NOTE_BYTES
from journal.text import composed
from projector.diff.merge import bare_lines, respelled
from projector.launch import Launch
from projector.transfer.home_record import HomeRecord
from projector.transfer.ledger import Ledger, Origin
from projector.transfer.listing import is_private
from projector.transfer.scan import Scan, Unseen, blob_of_file
from projector.transfer.stamps import Stamps
from projector.transfer.swaps import Ending, Swap, Swaps

_INTERRUPTED = Unseen("a sync was interrupted here, and the next one finishes it", failed=False)


class Folder:
    def __init__(self, launch: Launch, ledger: Ledger, writable: bool) -> None:
        """The caller is `HomeRecord.alone`. Unless it is `writable`, only memory changes."""
        self.launch, self.ledger, self.writable = launch, ledger, writable
        self.root = ledger.folder
        self.keeper = HomeRecord(launch).keeper(self.root, create=writable)
        self.swaps = Swaps(self.root, self.keeper)
        unfinished = self._finish_refresh()
        name = hashlib.sha256(os.fsencode(self.root)).hexdigest()[:12]
        stamps = Stamps(launch.mirror.folder / f"folder-1-{name}.json", self.root, writable)
        self.scan = Scan(self.root, stamps)
        for path in unfinished:
            self.scan.give_up(path, _INTERRUPTED)

    @property
    def is_synced(self) -> bool:
        """It is then the owner's own, and no copy of the vault's dot-files is put there."""
        return self.ledger.entries.keeper is not None

    @property
    def is_borrowed(self) -> bool:
        """Whether the ledger was written elsewhere, so that it may not describe these files."""
        return self.ledger.entries.keeper not in (None, self.keeper)

    def save(self) -> None:
        if self.writable:
            self.ledger.save()

    def close(self) -> None:
        self.scan.stamps.save(set(self.scan.files))

    def has(self, path: str, origin: Origin) -> bool:
        """Whether the file is that version. How an editor saves a note makes no difference."""
        if not origin.blob or not (blob := self.scan.blob(path)):
            return False
        if blob == origin.blob or self.scan.stamps.are_alike(blob, origin.blob):
            return True
        content = self.scan.read(path, MAX_NOTE_BYTES) if is_note(path) else None
        if content is None or len(content) > MAX_NOTE_BYTES:
            return False
        if is_alike := same_lines(self.ledger.content(origin), content):
            self.scan.stamps.learn_alike(self.scan.blob(path) or blob, origin.blob)
        return is_alike

    def origins_after(self, endings: Mapping[Swap, Ending], commit: str) -> dict[str, Origin]:
        """Of the files that swaps to `commit` have changed."""
        return {
            composed(swap.path): Origin.model_construct(
                commit=commit, path=swap.path, blob=swap.new if ending == "done" else None
            )
            for swap, ending in endings.items()
            if ending != "undone"
        }

    def _finish_refresh(self) -> list[str]:
        """Moves the origins of what an interrupted refresh had replaced or removed, which would
        look like the owner's edits. Returns the paths whose files it leaves aside."""
        swaps, ledger, commit = self.swaps, self.ledger, self.ledger.entries.refreshing
        left = [] if self.writable else list(filter(swaps.is_unfinished, swaps.planned))
        endings: dict[Swap, Ending] = {
            swap: swaps.finish(swap) if self.writable else "done"
            for swap in swaps.planned
            if self.writable or (swap not in left and swaps.is_done(swap))
        }
        if commit and self.launch.mirror.knows(commit):
            planned = self.origins_after(endings, commit) if swaps.is_own else {}
            ledger.set_origins(planned or self._found_at(commit))
        if commit:
            ledger.update(refreshing=None)
            self.save()
        if self.writable:
            swaps.tidy()
        return [composed(swap.path) for swap in left]

    def _found_at(self, commit: str) -> dict[str, Origin]:
        """Without a plan, a file that is as `commit` has it was probably replaced."""
        blobs, files = (
            self.ledger.blobs(),
            self.ledger.files_at(commit, self.launch.mirror.store.hide),
        )
        wanted: dict[str, tuple[str, str | None]] = {
            p: (p, None) for p in blobs if not is_private(p)
        }
        wanted |= {path: (spelled, node[1]) for path, (spelled, node) in files.items()}
        return {
            path: Origin.model_construct(commit=commit, path=spelled, blob=blob)
            for path, (spelled, blob) in wanted.items()
            if blobs.get(path) != blob and blob_of_file(self.root / spelled) == blob
        }


@contextmanager
def opened(launch: Launch, root: Path, writable: bool) -> Iterator[Folder]:
    """For a folder that has a ledger or a marker. The mirror must have been fetched."""
    with HomeRecord(launch).alone():
        yield (folder := Folder(launch, Ledger(root.resolve(), launch.mirror), writable))
        folder.close()


def same_lines(one: bytes, other: bytes) -> bool:
    """Line endings, a BOM and the normalisation of Unicode make no edit."""
    old, new = (content.decode(errors="surrogateescape") for content in (one, other))
    return bare_lines(old) == bare_lines(respelled(new, old))
