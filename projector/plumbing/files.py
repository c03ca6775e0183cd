"""Replacing a file so that a crash leaves the old one or the new one, also while it is held."""

import errno
import os
import secrets
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_fixed

from projector.plumbing.private import new_file

_T = TypeVar("_T")

RENAME_PAUSE = 0.04


def retried(action: Callable[[], _T], *faults: type[Exception], pause: float) -> _T:
    """Tries up to 50 times, `pause` seconds apart, and then raises the last fault."""
    return Retrying(
        retry=retry_if_exception_type(faults),
        stop=stop_after_attempt(50),
        wait=wait_fixed(pause),
        reraise=True,
    )(action)


def rename(source: Path, target: Path) -> None:
    """Replaces a file at `target`. On Windows, a virus scanner or an indexer may hold either."""
    retried(lambda: source.replace(target), PermissionError, pause=RENAME_PAUSE)


def rename_to_free(source: Path, target: Path) -> None:
    """Raises FileExistsError where `rename` would replace a file."""
    if os.name == "nt":
        retried(lambda: source.rename(target), PermissionError, pause=RENAME_PAUSE)
        return
    try:
        os.link(source, target)
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS):
            raise
        # FAT and some network drives have no hard links, which leaves an instant unguarded.
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target)) from None
        source.rename(target)
    else:
        source.unlink()


def temporary(folder: Path) -> Path:
    """A fresh name that Git's own clean-up also knows to be temporary."""
    return folder / f"tmp_{secrets.token_hex(8)}"


def write_atomically(
    path: Path, content: bytes, staging: Path | None = None, *, private: bool = False
) -> None:
    """`staging` is the folder for the temporary file, where `path`'s own must not hold one.

    Unless it is to be `private`, a file that exists keeps its mode.
    """
    draft = temporary(staging or path.parent)
    try:
        with new_file(draft) if private else draft.open("xb") as file:
            if not private:
                with suppress(FileNotFoundError):
                    shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        rename(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    """Makes renames in `folder` survive a power cut. Windows cannot open folders for this."""
    if os.name != "nt":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
