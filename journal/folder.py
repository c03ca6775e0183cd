"""The folder that a journal is in: only its user can read it, and its file may be replaced.

A private folder keeps all that is in it private. On Windows no mode is given, so that the profile's
permissions are inherited: a folder that an Administrator's terminal makes with mode 0o700, as
`tempfile` does, can lock the ordinary user out.
"""

import os
from pathlib import Path

HAS_MODES = os.name != "nt"


def make_folder(path: Path, exist_ok: bool = True) -> None:
    """Parents that are missing are made private too. What exists keeps its mode."""
    if path.parent != path and not path.parent.exists():
        make_folder(path.parent)
    if HAS_MODES:
        path.mkdir(0o700, exist_ok=exist_ok)
    else:
        path.mkdir(exist_ok=exist_ok)


def file_id(path: Path) -> int | None:
    """Changes when another process replaces the file. None if there is none."""
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None
