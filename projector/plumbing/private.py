"""Temporary folders and new files that only their user can read, from the moment they exist."""

import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from journal.folder import HAS_MODES, make_folder


@contextmanager
def temporary_folder(parent: Path | None = None) -> Iterator[Path]:
    """A private folder, by default among the system's temporary files."""
    folder = (parent or Path(tempfile.gettempdir())) / secrets.token_hex(5)
    make_folder(folder, exist_ok=False)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def new_file(path: Path) -> BinaryIO:
    """Creates a file that only its user can read, wherever it is. It must not exist yet."""
    return open(path, "xb", opener=partial(os.open, mode=0o600))


def write_new(path: Path, content: bytes) -> None:
    with new_file(path) as file:
        file.write(content)


def make_private(path: Path) -> None:
    """Takes other users' access away from a file or folder that exists already."""
    if HAS_MODES and (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
        path.chmod(mode & ~0o077)
