"""A queue of processes and threads, in the order in which they came.

It gives fairness, never safety: whoever waits too long for one ahead goes on without a turn.
"""

import secrets
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from journal.folder import make_folder


class _Held(threading.local):
    def __init__(self) -> None:
        self.folders: set[Path] = set()


_held = _Held()


@contextmanager
def turn(folder: Path, patience: float) -> Iterator[bool]:
    """Waits up to `patience` seconds for each one ahead, and gives whether there was any.

    A place in the queue is a locked file, so a process that dies gives its place up. A thread that
    has its turn keeps it.
    """
    if folder in _held.folders:
        yield False
        return
    with ExitStack() as stack:
        ahead: list[Path] = []
        with suppress(OSError):  # Timeout is one. The write itself reports a full disk.
            make_folder(folder)
            with FileLock(folder / "door", timeout=patience, poll_interval=0.001):
                ahead = sorted(folder.glob("*.place"))
                number = int(ahead[-1].name[:12]) + 1 if ahead else 0
                own = folder / f"{number:012}-{secrets.token_hex(4)}.place"
                stack.callback(_remove, own)
                stack.enter_context(FileLock(own))
            for place in ahead:
                with FileLock(place, timeout=patience, poll_interval=0.002):
                    pass
                _remove(place)
        _held.folders.add(folder)
        stack.callback(_held.folders.discard, folder)
        yield bool(ahead)


def _remove(place: Path) -> None:
    with suppress(OSError):  # On Windows, one who waits may have it open, and then removes it.
        place.unlink()
