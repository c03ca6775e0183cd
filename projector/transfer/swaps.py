"""Replaces and removes files that an editor may be saving at that very moment.

No system can replace a file only if it is unchanged. So the file is first moved aside, where a save
by its name no longer reaches it, and is checked there. The new one then takes the name only if that
is still free. All this happens in a dot-folder, whose plan lets the next run finish after a kill.
"""

import errno
import json
import os
import secrets
import shutil
import stat
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from journal.folder import make_folder
from projector.diff.merge import bare_lines
from projector.git.objects import FILE
from projector.mirror.snapshot import rough_text
from projector.plumbing import files
from projector.plumbing.private import new_file
from projector.plumbing.progress import Progress, tracked
from projector.transfer.exporting import TAKEN, name_fault, placing_fault
from projector.transfer.ledger import DRAFTS
from projector.transfer.scan import IN_MOTION, Unseen, blob_of_file

Ending = Literal["done", "undone", "unrelated"]
"""`unrelated`: another file was made under the name while the old one was aside."""


class Swap(NamedTuple):
    path: str
    """As Git spells it."""
    name: str
    """As the disk does, from the folder's root."""
    old: str | None
    new: str | None
    """The blobs that the file must have, and is to get. None is no file."""
    key: str

    @staticmethod
    def of(path: str, name: str, old: str | None, new: str | None) -> "Swap":
        return Swap(path, name, old, new, secrets.token_hex(8))


class Swaps:
    def __init__(self, root: Path, home: str) -> None:
        """`home` tells this home's plan from one that a cloud drive brought without its drafts."""
        self._root, self._home, self._drafts = root, home, root / DRAFTS
        self._plan = self._drafts / "plan"
        self.planned: list[Swap] = []
        self.is_own = False
        self.rescued: list[str] = []
        """The new names of versions that were saved while another took their place."""
        with suppress(FileNotFoundError, ValueError, TypeError):
            by, rows = json.loads(self._plan.read_bytes())
            swaps = (Swap(*row) for row in rows)
            self.planned = [s for s in swaps if not name_fault(f"{s.name}/{s.key}", (FILE, ""))]
            self.is_own = by == home

    def prepare(
        self, swaps: Sequence[Swap], content: Callable[[str], bytes], progress: Progress
    ) -> None:
        """Once there is a plan, a draft that is missing has taken its file's place."""
        self._plan.unlink(missing_ok=True)
        make_folder(self._drafts)
        for swap in tracked(progress, "Preparing files", swaps):
            if swap.new:
                with new_file(self._draft(swap)) as draft:
                    draft.write(content(swap.new))
                    # A file that a power cut left empty would be saved as the owner's edit.
                    draft.flush()
                    os.fsync(draft.fileno())
        files.write_atomically(self._plan, json.dumps([self._home, swaps]).encode(), private=True)
        self.planned, self.is_own = list(swaps), True

    def perform(self, swap: Swap) -> Unseen | None:
        """Why the file stays as it is, if it does."""
        file, draft, aside = self._root / swap.name, self._draft(swap), self._aside(swap)
        is_done = False
        try:
            if swap.old:
                if blob_of_file(file) != swap.old:
                    return IN_MOTION
                if swap.new:
                    shutil.copymode(file, draft)
                files.rename(file, aside)
                if blob_of_file(aside) != swap.old:
                    return IN_MOTION
            if swap.new and not _put(draft, file):
                # Else a folder has the name, or a file whose name differs by letter case.
                is_new = file.is_file() and file.name in os.listdir(file.parent)  # noqa: PTH208
                return IN_MOTION if is_new else Unseen(TAKEN)
            is_done = True
        except OSError as error:
            if error.errno == errno.ENOSPC:
                raise
            if swap.old and isinstance(error, FileNotFoundError):
                return IN_MOTION
            held = f"it is open in another program, or may not be changed: {error.strerror}"
            return Unseen(placing_fault(error) or held)
        finally:
            if not is_done and aside.exists():
                _put(aside, file)
        with suppress(OSError):
            while not swap.new and (file := file.parent) != self._root:
                file.rmdir()
        return None

    def finish(self, swap: Swap) -> Ending:
        """Puts back what must not stay aside. It can be repeated from any point of either."""
        file, draft, aside = self._root / swap.name, self._draft(swap), self._aside(swap)
        if _are_one(draft, file):
            draft.unlink()
        if aside.exists():
            # An editor that had the file open may have written to it since it was checked.
            is_edited = blob_of_file(aside) != swap.old
            if is_edited and swap.new and not draft.exists() and blob_of_file(file) == swap.new:
                files.rename(file, draft)
            if draft.exists() and blob_of_file(draft) != swap.new:
                self._keep(draft, file)
            if is_edited:
                self._keep(aside, file)
            elif draft.exists() and not _put(aside, file) and not _descends(file, aside):
                return "unrelated"
        return "done" if self.is_done(swap) else "undone"

    def is_done(self, swap: Swap) -> bool:
        if not swap.new:
            return self._aside(swap).exists()
        return not (draft := self._draft(swap)).exists() or _are_one(draft, self._root / swap.name)

    def is_unfinished(self, swap: Swap) -> bool:
        """Whether `finish` would bring a file back."""
        aside = self._aside(swap)
        return aside.exists() and (not self.is_done(swap) or blob_of_file(aside) != swap.old)

    def tidy(self) -> None:
        """Call once each swap is finished and the ledger says so. What is held stays for later."""
        with suppress(OSError):
            for swap in self.planned:
                _remove(self._aside(swap))
            self._plan.unlink(missing_ok=True)
            # A file that is aside and in no plan may be the only copy of an edit.
            for draft in [file for file in self._drafts.iterdir() if file.suffix != ".old"]:
                _remove(draft)
            self._drafts.rmdir()
        self.planned = []

    def _keep(self, version: Path, file: Path) -> None:
        others = (file.with_stem(f"{file.stem} (kept {number})") for number in count(1))
        if not _put(version, file):
            kept = next(other for other in others if _put(version, other))
            self.rescued.append(kept.relative_to(self._root).as_posix())

    def _draft(self, swap: Swap) -> Path:
        return self._drafts / f"{swap.key}.new"

    def _aside(self, swap: Swap) -> Path:
        return self._drafts / f"{swap.key}.old"


def _put(source: Path, target: Path) -> bool:
    """Moves a file unless the name is taken."""
    make_folder(target.parent)
    try:
        files.rename_to_free(source, target)
    except FileExistsError:
        if not _are_one(source, target):
            return False
        source.unlink()
    return True


def _are_one(source: Path, target: Path) -> bool:
    """A kill in the middle of a move leaves the file under both names."""
    with suppress(OSError):
        return source.samefile(target)
    return False


def _descends(file: Path, old: Path) -> bool:
    """An editor saves the whole text. A program that appends to a missing file saves a scrap."""
    if not file.is_file():
        return False
    had, has = (set(bare_lines(rough_text(each.read_bytes()))) for each in (old, file))
    return 2 * len(had & has) > len(had)


def _remove(file: Path) -> None:
    with suppress(FileNotFoundError):
        if not os.access(file, os.W_OK):
            file.chmod(stat.S_IWRITE)  # Windows deletes no read-only file.
        file.unlink()
