"""A SQLite file under `cache/`. It is derived from the mirror, so it is never synced or migrated,
and a corrupt one is deleted."""

import hashlib
import logging
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock

from journal.database import SMALL_LOG
from journal.errors import VaultError, disk_full
from journal.folder import file_id
from journal.request import COMMIT_ID
from projector.git.store import Store

log = logging.getLogger(__name__)

UNUSED_SECONDS = 14 * 24 * 3600

_CORRUPT = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# These errors come from the machine, and say nothing of what the file holds.
_UNAVAILABLE = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_PROTOCOL,
)


class Damaged(VaultError):
    """The file is corrupt. Its owner discards it and starts another."""

    def __init__(self, path: Path, cause: object) -> None:
        super().__init__("cache_unavailable", f"Cannot use the index {path}: {cause}. Try again.")


class Suspect(VaultError):
    """Either a stored value was changed, which SQLite does not notice, or the program is at fault.

    The file stays. Only a comparison with a new index can tell which it is.
    """

    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            "cache_unavailable",
            f"Cannot use the index {path}: {cause}. `journal verify` rebuilds it if it is wrong.",
        )


def names_object(store: Store, value: object, kind: int) -> bool:
    """Whether a stored value, which may have been changed to anything, is such an object's ID."""
    if not isinstance(value, str) or not COMMIT_ID.fullmatch(value):
        return False
    return store.has(value) and store.get(value).type == kind


@lru_cache(64)
def lock_at(path: Path) -> BaseFileLock:
    """Kept, since making one takes longer than a query, and each write opens the index anew."""
    return FileLock(path, poll_interval=0.002)


class Cache:
    """Shared by threads and processes, and opened at first use. A new schema takes a new name."""

    def __init__(self, path: Path, schema: str, kilobytes: int = 4000) -> None:
        """`kilobytes` of its pages stay in memory."""
        self._kilobytes = kilobytes
        self.discarded = False
        self._path = path
        self._schema = schema
        self._db: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._lock = threading.RLock()
        # SQLite does not wait for a busy file when it switches to WAL, so openers take turns.
        self._opening = lock_at(path.with_suffix(".lock"))
        # Before SQLite 3.51.3, a checkpoint that races another connection's commit can lose pages.
        # Checkpoints run inside COMMIT, so this lock is held until that has returned.
        self._writing = lock_at(path.with_suffix(".write-lock"))

    def rows(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._lock:
            try:
                return self._open().execute(query, parameters).fetchall()
            except sqlite3.Error as error:
                raise self._explained(error) from error

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Every query in the block sees the same state."""
        with self._begin("BEGIN"):
            yield

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._writing, self._begin("BEGIN IMMEDIATE") as db:
            yield db

    def is_intact(self) -> bool:
        """Whether SQLite finds the file's structure sound. Reads the file, not cached pages."""
        self.rows("PRAGMA shrink_memory")
        return self.rows("PRAGMA integrity_check(1)") == [("ok",)]

    def digest(self, queries: Sequence[str]) -> bytes:
        """A hash of the rows that the queries give, to compare two files by."""
        digest = hashlib.sha256()
        with self._begin("BEGIN") as db:
            for query in queries:
                for row in db.execute(query):
                    digest.update(ascii(row).encode())
        return digest.digest()

    def overwrite(self, source: "Cache") -> None:
        """Takes over all that `source` holds, in one transaction. Others may have the file open."""
        with self._lock, self._writing:
            try:
                source._open().backup(self._open())
            except sqlite3.Error as error:
                raise self._explained(error) from error

    def discard(self) -> None:
        """Deletes the file. Every later use of this object raises Damaged."""
        with self._lock, self._opening:
            if self.discarded:
                return
            self.discarded = True
            log.warning("The index %s is damaged and will be rebuilt.", self._path)
            # Another process may have met the damage first, and made a new file already.
            replaced = file_id(self._path) != self._inode
            self.close()
            if not replaced:
                # Windows refuses while another process has the file open. The last one succeeds.
                with suppress(PermissionError):
                    self._path.unlink(missing_ok=True)

    def close(self) -> None:
        with self._lock:
            if self._db:
                self._db.close()
            self._db = None

    @contextmanager
    def _begin(self, statement: str) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                with self._open() as db:
                    db.execute(statement)
                    yield db
            except sqlite3.Error as error:
                raise self._explained(error) from error

    def _open(self) -> sqlite3.Connection:
        if self._db:
            return self._db
        if self.discarded:
            raise Damaged(self._path, "it was damaged and is being rebuilt")
        with self._opening:
            if not self._path.exists():
                # A new file must not meet the log of a deleted one.
                for suffix in ("-wal", "-shm"):
                    Path(f"{self._path}{suffix}").unlink(missing_ok=True)
            db = sqlite3.connect(
                self._path, timeout=120, isolation_level=None, check_same_thread=False
            )
            self._inode = file_id(self._path)
            try:
                db.executescript(
                    "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; "
                    f"PRAGMA cache_size=-{self._kilobytes}; {SMALL_LOG}"
                )
                if not db.execute("SELECT 1 FROM sqlite_master").fetchall():
                    db.executescript(f"BEGIN; {self._schema}; COMMIT")
            except BaseException:
                db.close()
                raise
        self._db = db
        self._remove_unused()
        return db

    def _remove_unused(self) -> None:
        """Names are KIND-FORMAT, and then what tells apart the files of one format, such as the
        choice of hidden notes. Those of other formats go at once, the others when long unused."""
        kind, own_format, *_ = self._path.stem.split("-")
        with suppress(FileNotFoundError):  # Another process has just discarded it.
            os.utime(self._path)
        for other in self._path.parent.glob(f"{kind}-*.db"):
            files = [Path(f"{other}{suffix}") for suffix in ("", "-wal", "-shm")]
            # Another process may be removing it too, or have it open on Windows.
            with suppress(FileNotFoundError, PermissionError):
                used = max(file.stat().st_mtime for file in files if file == other or file.exists())
                if other.stem.split("-")[1] != own_format or time.time() - used > UNUSED_SECONDS:
                    for file in (*files, *map(other.with_suffix, (".lock", ".write-lock"))):
                        file.unlink(missing_ok=True)

    def _explained(self, error: sqlite3.Error) -> VaultError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_FULL:
            return disk_full(self._path)
        if code in _CORRUPT:
            return Damaged(self._path, error)
        if code not in _UNAVAILABLE:
            return Suspect(self._path, error)
        return VaultError(
            "cache_unavailable",
            f"Cannot use the index {self._path}: {error}. If the disk is not full, stop the "
            "servers and delete that file; it is rebuilt.",
        )
