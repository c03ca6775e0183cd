"""A temporary folder for work that copies notes."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from journal.folder import make_folder
from projector.mirror.mirror import Mirror
from projector.plumbing.private import temporary_folder


@contextmanager
def scratch(mirror: Mirror) -> Iterator[Path]:
    """Under `cache/`, like every other copy of the notes. A killed run's is cleared by the next."""
    mirror.open()
    folder = mirror.folder / "scratch"
    with FileLock(mirror.folder / "scratch.lock"):
        shutil.rmtree(folder, ignore_errors=True)
        make_folder(folder)
        with temporary_folder(folder) as made:
            yield made
