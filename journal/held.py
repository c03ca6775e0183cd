"""Files that another process may hold for a moment, or replace."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_fixed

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


def file_id(path: Path) -> int | None:
    """Changes when another process replaces the file. None if there is none."""
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None
