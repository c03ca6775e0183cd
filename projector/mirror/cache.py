"""A SQLite file under `cache/`: derived from the mirror, so never worth an fsync or a migration."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from journal.errors import VaultError, disk_full


class Cache:
    """Shared by threads and processes. A changed schema takes a new file name."""

    def __init__(self, path: Path, schema: str) -> None:
        self._path = path
        self._lock = threading.RLock()
        # SQLite does not wait for a busy file when it switches to WAL, so openers take turns.
        with self._explaining(), FileLock(path.with_suffix(".lock")):
            self._db = sqlite3.connect(path, 120, isolation_level=None, check_same_thread=False)
            try:
                self._db.executescript(
                    "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA cache_size=-6000"
                )
                if not self.rows("SELECT 1 FROM sqlite_master"):
                    self._db.executescript(f"BEGIN; {schema}; COMMIT")
            except sqlite3.Error:
                self._db.close()
                raise

    def rows(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._lock:
            try:
                return self._db.execute(query, parameters).fetchall()
            except sqlite3.Error:
                with self._explaining():
                    raise

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[sqlite3.Connection]:
        with self._lock, self._explaining(), self._db:
            self._db.execute(f"BEGIN {mode}")
            yield self._db

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
                raise disk_full(self._path) from error
            raise VaultError(
                "cache_unavailable",
                f"Cannot use the index {self._path}: {error}. If the disk is not full, stop the "
                "servers and delete that file; it is rebuilt.",
            ) from error
