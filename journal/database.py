"""Opens a journal's SQLite file: durability settings, migrations, and readable failures."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import BaseFileLock, FileLock, Timeout

from journal.errors import VaultError, disk_full
from journal.folder import make_folder

if TYPE_CHECKING:
    from sqlalchemy import Connection, Engine
    from sqlalchemy.exc import DBAPIError

# Oldest first. Listed here so that opening a current journal never imports Alembic.
REVISIONS = ("0001", "0002")

BUSY_SECONDS = 30
# SQLite's default lets each file's log grow to 4 MB, which is more than years of writes take.
SMALL_LOG = "PRAGMA wal_autocheckpoint=400"

# Alembic keeps the connection that it migrates in module globals.
_MIGRATING = threading.Lock()


def open_database(path: Path) -> "Engine":
    """An engine in autocommit mode on a journal at the newest revision."""
    # Imported here, because reading notes seldom opens the journal.
    from sqlalchemy import URL, create_engine, event

    make_folder(path.parent)
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        isolation_level="AUTOCOMMIT",
        connect_args={"timeout": BUSY_SECONDS},
        hide_parameters=True,
        max_overflow=-1,
    )
    event.listen(engine, "connect", _make_durable)
    try:
        # SQLite does not wait for a busy file when it switches to WAL, so openers take turns.
        with writing_alone(path), engine.connect() as connection:
            revision = _revision(connection)
            if revision is not None and revision not in REVISIONS:
                raise too_new(path)
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            if not connection.exec_driver_sql("SELECT 1 FROM sqlite_master").all():
                _create(connection)
            elif revision != REVISIONS[-1]:
                _migrate(connection)
    except BaseException:
        engine.dispose()
        raise
    return engine


@contextmanager
def writing_alone(path: Path) -> Iterator[None]:
    """Keeps a checkpoint from racing another connection's commit.

    In SQLite before 3.51.3 that race can lose committed pages (the WAL-reset bug). SQLite's own
    write lock does not prevent it: a checkpoint runs at the end of COMMIT, after that lock is
    released. So this one is held until COMMIT returns. The only other checkpoint, at closing, runs
    when no other connection is open.
    """
    lock = _lock_of(path)
    try:
        lock.acquire(BUSY_SECONDS)
    except Timeout:
        raise unavailable(path, "another process keeps it locked") from None
    try:
        yield
    finally:
        lock.release()


@lru_cache(8)
def _lock_of(path: Path) -> BaseFileLock:
    """Each thread holds it apart from the others."""
    return FileLock(path.with_suffix(".lock"), poll_interval=0.001)


def too_new(path: Path) -> VaultError:
    return VaultError(
        "journal_too_new",
        f"The journal {path} was written by a newer vault-journal and was left untouched. "
        "Upgrade vault-journal.",
    )


def corrupt(path: Path, cause: object) -> VaultError:
    return VaultError(
        "journal_corrupt",
        f"The journal {path} is corrupt ({cause}). Run `journal rebuild`, which keeps "
        "what is readable and takes the rest from history.",
    )


def explain(path: Path, error: "DBAPIError") -> VaultError:
    code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_FULL:
        return disk_full(path)
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
        return corrupt(path, error.orig)
    return unavailable(path, error.orig)


def unavailable(path: Path, cause: object) -> VaultError:
    return VaultError(
        "journal_unavailable",
        f"Cannot use the journal {path}: {cause}. Check that the disk is not full, that "
        "the file is writable, and that no other program holds it.",
    )


def _make_durable(db: sqlite3.Connection, _: object) -> None:
    db.execute("PRAGMA synchronous=FULL")
    db.execute(SMALL_LOG)
    db.execute("PRAGMA fullfsync=ON")  # On macOS a plain fsync stops at the drive's cache.


def _revision(connection: "Connection") -> str | None:
    run = connection.exec_driver_sql
    if not run("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").all():
        return None
    return run("SELECT version_num FROM alembic_version").scalar()


def _create(connection: "Connection") -> None:
    """As the migrations would leave it. Loading Alembic would cost a server 12 MB for good."""
    from journal.tables import TRIGGERS, metadata

    run = connection.exec_driver_sql
    run("BEGIN IMMEDIATE")
    run(
        "CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL, "
        "CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num))"
    )
    run("INSERT INTO alembic_version VALUES (?)", (REVISIONS[-1],))
    metadata.create_all(connection, checkfirst=False)
    for trigger in TRIGGERS:
        run(trigger)
    connection.commit()


def _migrate(connection: "Connection") -> None:
    from importlib.resources import files

    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(files("journal.migrations")).replace("%", "%%"))
    # One transaction: a crash leaves the old revision whole.
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    with _MIGRATING:
        command.upgrade(config, "head")
    connection.commit()
