"""Copies one commit's files into a folder."""

import errno
import os
import shutil
import unicodedata
from pathlib import Path

from journal.errors import VaultError
from journal.folder import make_folder
from journal.paths import is_content, windows_fault
from journal.request import Frozen
from journal.text import UNPRINTABLE, composed, folded, one_line
from projector.git.objects import Node, is_file
from projector.mirror.snapshot import Snapshot
from projector.plumbing.files import rename, write_atomically
from projector.plumbing.private import write_new
from projector.plumbing.progress import Progress, silent, tracked
from projector.transfer.ledger import (
    DRAFTS,
    LEDGER,
    Entries,
    Origin,
    exported_files,
    is_export,
    marker_name,
    marker_text,
)

_STAGING = ".unfinished-export"
TAKEN = "this file system takes it for another file's name"


class LeftOut(Frozen):
    path: str
    why: str
    failed: bool = True
    """False if nothing is missing for it: it was not asked for, or is saved already."""

    @staticmethod
    def of(path: str, why: str, failed: bool = True) -> "LeftOut":
        """A path that can be printed stays exact, so that a command can name it."""
        shown = one_line(path) if UNPRINTABLE.search(path) else path
        return LeftOut(path=shown, why=why, failed=failed)


class Export(Frozen):
    folder: str
    vault: str
    commit: str
    files: int
    marker: str
    left_out: tuple[LeftOut, ...]
    freshness: str = ""
    stale: bool = False
    """The remote could not be checked, so there may be a newer head."""
    removed: int = 0
    kept: tuple[LeftOut, ...] = ()
    """After a refresh: what was changed in the folder and is not checked in."""
    lfs_pointers: tuple[str, ...] = ()
    """Files whose contents are in Git LFS. The export has only a pointer for each."""


def export(snapshot: Snapshot, vault: str, folder: Path, progress: Progress = silent) -> Export:
    marker = marker_name(snapshot.commit)
    # Files go to a staging folder first, so an interrupted export never looks complete.
    staging = folder / _STAGING
    moved = {entry.name for entry in folder.glob("*")} - {_STAGING}
    # The marker is written last and moved last. If it is still in staging, the files in the folder
    # came from an interrupted export, which this one finishes.
    if moved and not (staging / marker).is_file():
        advice = "Name a new or empty folder, or take this one as it is with `journal sync`"
        if is_export(folder):
            advice = "Update it with `journal sync`, or add --refresh"
        raise VaultError("not_empty", f"{folder} is not empty. {advice}.")
    if staging.exists() and not moved:
        shutil.rmtree(staging)
    make_folder(staging)
    for entry in staging.iterdir():
        if entry.is_dir():
            shutil.rmtree(entry)
        elif entry.name != marker:
            entry.unlink()

    files, commit = exported_files(snapshot), snapshot.commit
    left_out, absent = [], {}
    for path, node in tracked(progress, "Writing files", files):
        if why := name_fault(path, node) or vacancy_fault(staging / path):
            left_out.append(LeftOut(path=one_line(path), why=why))
            if not name_fault(path, node) and is_content(path):
                absent[composed(path)] = Origin(commit=commit, path=path, blob=None)
        else:
            write_new(staging / path, snapshot.store.get(node[1]).data)
    if absent or snapshot.store.hide:
        # A check-in would take these files for deleted.
        entries = Entries(format=2, commit=commit, origins=absent, hide=snapshot.store.hide)
        write_new(staging / LEDGER, entries.model_dump_json(indent=1).encode())
    write_atomically(staging / marker, marker_text(commit, vault), private=True)
    for entry in sorted(staging.iterdir(), key=lambda entry: entry.name == marker):
        if entry.name not in moved:
            rename(entry, folder / entry.name)
    shutil.rmtree(staging)
    return Export(
        folder=str(folder),
        vault=vault,
        commit=snapshot.commit,
        files=len(files) - len(left_out),
        marker=marker,
        left_out=tuple(left_out),
    )


def name_fault(path: str, node: Node) -> str | None:
    """Nothing is written outside the folder: no symbolic link is made and no path may contain
    `..`."""
    if not is_file(node):
        return "it is a symbolic link or a submodule"
    for name in path.split("/"):
        # macOS ignores format characters, so they could disguise ".git".
        visible = "".join(c for c in name if unicodedata.category(c) != "Cf")
        if folded(visible) in ("", ".", "..", ".git", _STAGING, DRAFTS, LEDGER) or "\\" in name:
            return "its path could lead outside the folder, or into Git's own"
        if os.name == "nt" and (fault := windows_fault(name)):
            return fault
    return None


def vacancy_fault(file: Path) -> str | None:
    """Why no new file can be put there, if the name is at fault. Makes its folder."""
    try:
        make_folder(file.parent)
        if os.path.lexists(file):
            return TAKEN
        # Windows shows that a path is too long only when it is created. The probe starts with a
        # dot, so that one left by a crash is never taken for a note.
        (probe := file.with_name(f".{file.name[2:]}~")).touch()
        probe.unlink()
    except OSError as error:
        if not (fault := placing_fault(error)):
            raise
        return fault
    return None


def placing_fault(error: OSError) -> str | None:
    """What the failure to make a file says of its name, if anything."""
    if isinstance(error, FileExistsError | NotADirectoryError):
        return TAKEN
    if error.errno in (errno.ENAMETOOLONG, errno.ENOENT, errno.EILSEQ):
        return "its path is too long or not legal for this file system"
    return None
