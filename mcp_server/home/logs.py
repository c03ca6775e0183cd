"""The log under the home. It gets IDs, codes and timings: never a token, a query or note text."""

import logging
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from journal.folder import make_folder

if TYPE_CHECKING:
    from filelock import BaseFileLock

MAX_BYTES = 1 << 20
OLD_FILES = 3


def start_logging(home: Path) -> None:
    """Touches no file until there is something to log."""
    for name in ("journal", "projector", "mcp_server"):
        logger = logging.getLogger(name)
        logger.handlers = [SharedLog(home / "logs" / "journal.log")]
        logger.setLevel(logging.INFO)
        logger.propagate = False


def clear_logs(home: Path) -> None:
    """An error's message can have put a note's path there."""
    for file in (home / "logs").glob("*.log"):
        file.write_bytes(b"")


class SharedLog(logging.Handler):
    """Holds the file only while it appends, under a lock, so any process can rotate it."""

    def __init__(self, file: Path) -> None:
        super().__init__()
        self._file = file

    @cached_property
    def _turn(self) -> "BaseFileLock":
        from filelock import FileLock

        return FileLock(self._file.with_suffix(".lock"), timeout=2, poll_interval=0.002)

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # A log must never fail the work that it describes.
            if not self._file.exists():
                make_folder(self._file.parent)
            with self._turn:
                with self._file.open("ab") as file:
                    file.write(_line(record).encode(errors="backslashreplace"))
                    full = file.tell() > MAX_BYTES
                if full:
                    self._rotate()

    def _rotate(self) -> None:
        # The current log is renamed first. Windows refuses that while a viewer has it open, and no
        # older log must have been overwritten by then.
        full = self._file.replace(self._file.with_suffix(".0.log"))
        files = [full, *(self._file.with_suffix(f".{n}.log") for n in range(1, OLD_FILES + 1))]
        for newer, older in reversed(list(pairwise(files))):
            if newer.exists():
                newer.replace(older)


def _line(record: logging.LogRecord) -> str:
    time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
    line = f"{time} {record.process} {record.levelname} {record.getMessage()}\n"
    if record.exc_info and record.exc_info[0]:
        # Logs the exception's type and location, but not its text, which may quote a note.
        kind, _, trace = record.exc_info
        line += "".join(traceback.format_tb(trace)) + f"{kind.__name__}\n"
    return line
