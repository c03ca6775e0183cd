"""Copies one commit's files into a folder."""

import errno
import os
import re
import shutil
import unicodedata
from pathlib import Path

from journal.errors import VaultError
from journal.paths import windows_fault
from journal.request import Frozen
from journal.text import folded, one_line
from projector.git.objects import Node, is_file
from projector.git.trees import compare
from projector.mirror.snapshot import Snapshot
from projector.plumbing.progress import Progress, silent, tracked

MARKER = re.compile(r"Exported from commit [0-9a-f]{12}\.md")
_STAGING = ".unfinished-export"


class LeftOut(Frozen):
    path: str
    why: str


class Export(Frozen):
    folder: str
    vault: str
    commit: str
    files: int
    marker: str
    left_out: tuple[LeftOut, ...]
    freshness: str = ""


def export(snapshot: Snapshot, vault: str, folder: Path, progress: Progress = silent) -> Export:
    marker = f"Exported from commit {snapshot.commit[:12]}.md"
    # Files go to a staging folder first, so an interrupted export never looks complete.
    staging = folder / _STAGING
    moved = {entry.name for entry in folder.glob("*")} - {_STAGING}
    # The marker is written last and moved last. If it is still in staging, the files in the folder
    # came from an interrupted export, which this one finishes.
    if moved and not (staging / marker).is_file():
        raise VaultError("not_empty", f"{folder} is not empty. Name a new or empty folder.")
    if staging.exists() and not moved:
        shutil.rmtree(staging)
    staging.mkdir(parents=True, exist_ok=True)
    for entry in staging.iterdir():
        if entry.is_dir():
            shutil.rmtree(entry)
        elif entry.name != marker:
            entry.unlink()

    entries = compare(snapshot.store.tree, None, snapshot.tree)
    files = sorted((p, node) for p, _, node in entries if node and not p.startswith(".journal/"))
    left_out = []
    for path, node in tracked(progress, "Writing files", files):
        if why := _fault(path, node) or _write(staging / path, snapshot.store.get(node[1]).data):
            left_out.append(LeftOut(path=one_line(path), why=why))
    text = (
        f"# Exported copy\n\nThis folder is a copy of commit `{snapshot.commit}` of {vault}.\n"
        "Changes made here do not reach the vault.\n"
    )
    (staging / marker).write_bytes(text.encode())
    for entry in sorted(staging.iterdir(), key=lambda entry: entry.name == marker):
        if entry.name not in moved:
            entry.rename(folder / entry.name)
    shutil.rmtree(staging)
    return Export(
        folder=str(folder),
        vault=vault,
        commit=snapshot.commit,
        files=len(files) - len(left_out),
        marker=marker,
        left_out=tuple(left_out),
    )


def _fault(path: str, node: Node) -> str | None:
    """Nothing is written outside the folder: no symbolic link is made and no path may contain
    `..`."""
    if not is_file(node):
        return "it is a symbolic link or a submodule"
    for name in path.split("/"):
        # macOS ignores format characters, so they could disguise ".git".
        visible = "".join(c for c in name if unicodedata.category(c) != "Cf")
        if folded(visible) in ("", ".", "..", ".git", _STAGING) or "\\" in name:
            return "its path could lead outside the folder, or into Git's own"
        if os.name == "nt" and (fault := windows_fault(name)):
            return fault
    return None


def _write(file: Path, content: bytes) -> str | None:
    """Why it could not be written, if the name is at fault."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as output:
            output.write(content)
    except (FileExistsError, NotADirectoryError):
        return "this file system takes it for another file's name"
    except OSError as error:
        if error.errno not in (errno.ENAMETOOLONG, errno.ENOENT, errno.EILSEQ):
            raise
        return "its path is too long or not legal for this file system"
    return None
