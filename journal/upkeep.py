"""Work on a journal as a whole: checking it, copying it, and setting a corrupt one aside."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from journal.database import corrupt
from journal.errors import VaultError
from journal.state import fold
from journal.store import Journal, blob_id

_TRIGGERS = 6


def check_integrity(journal: Journal) -> int:
    """Returns the number of requests. Raises `journal_corrupt` for the first fault."""
    with journal.reading() as transaction:
        run = transaction.connection.exec_driver_sql

        def faults() -> Iterator[str]:
            yield from (row for row in run("PRAGMA integrity_check(1)").scalars() if row != "ok")
            if (
                run("SELECT count(*) FROM sqlite_master WHERE type = 'trigger'").scalar()
                != _TRIGGERS
            ):
                yield "its append-only triggers were removed"
            if run("SELECT count(*) != coalesce(max(seq), 0) FROM events").scalar():
                yield "events were deleted"
            blobs = set()
            for blob, content in run("SELECT id, CAST(content AS BLOB) FROM blobs"):
                blobs.add(blob)
                if blob_id(content) != blob:
                    yield f"the content {blob} was changed"
            for request_id in transaction.request_ids():
                state = transaction.state(request_id)
                if state.request and state.request.digest != state.digest:
                    yield f"the request {request_id} was changed"
                if any(file.after and file.after not in blobs for file in state.files):
                    yield f"content of the request {request_id} is missing"

        if fault := next(faults(), None):
            raise corrupt(journal.path, fault)
        return len(transaction.request_ids())


def snapshot(journal: Journal, copy: Path) -> None:
    """Copies one consistent state, while other processes go on writing."""
    with journal.reading() as transaction, closing(sqlite3.connect(copy)) as target:
        transaction.last_seq()  # Starts the read that the copy is taken from.
        source = transaction.connection.connection.driver_connection
        assert source is not None
        try:
            source.backup(target)
            target.execute("PRAGMA journal_mode=DELETE")
        except sqlite3.Error as error:
            raise VaultError(
                "file_error", f"Cannot copy the journal: {error}. Check the free disk space."
            ) from error


def fill(journal: Journal, source: Journal) -> None:
    """Copies all of `source` into an empty journal, in one transaction.

    Events keep their `seq`, by which they name attempts. Those of `source`'s branch become this
    journal's branch's, whatever it is called here.
    """
    with source.reading() as reading, journal.deciding() as writing:
        if writing.last_seq():
            raise not_empty(journal)
        read, write = reading.connection.exec_driver_sql, writing.connection.exec_driver_sql
        for rows in read("SELECT id, content FROM blobs").partitions(20):
            write("INSERT INTO blobs (id, content) VALUES (?, ?)", list(map(tuple, rows)))
        columns = "seq, request_id, type, version, time, payload"
        for rows in read(f"SELECT branch, {columns} FROM events ORDER BY seq").partitions(20):
            renamed = [
                (writing.branches[0] if branch in reading.branches else branch or "HEAD", *rest)
                for branch, *rest in rows
            ]
            write(f"INSERT INTO events (branch, {columns}) VALUES (?, ?, ?, ?, ?, ?, ?)", renamed)


def not_empty(journal: Journal) -> VaultError:
    return VaultError(
        "not_empty",
        f"The journal {journal.path} already has events. Restore with a new --home, or use "
        "`journal replay`, which brings the notes back from this one.",
    )


def set_aside(journal: Journal) -> Path:
    """Renames the journal and its log, so that a new one starts. Nothing is deleted."""
    journal.close()
    kept = journal.path.with_suffix(f".corrupt-{journal.now():%Y%m%d-%H%M%S-%f}")
    try:
        # The log goes first: a new journal must never meet the old one's.
        for suffix in ("-shm", "-wal", ""):
            if (part := Path(f"{journal.path}{suffix}")).exists():
                part.rename(f"{kept}{suffix}")
    except PermissionError:
        raise VaultError(
            "journal_unavailable", f"{journal.path} is in use. Close the clients and try again."
        ) from None
    return kept


def salvage(journal: Journal, damaged: Path) -> int:
    """Copies each request that can be read whole from a journal that was set aside."""
    copied = 0
    with closing(journal.beside(damaged)) as old:
        request_ids: list[str] = []
        with suppress(VaultError), old.reading() as reading:
            request_ids = reading.request_ids()
        for request_id in request_ids:
            try:
                with old.reading() as reading:
                    entries = reading.entries(request_id)
                    state = fold(request_id, entries)
                    contents = {f.after: reading.content(f.after) for f in state.files if f.after}
            except VaultError:
                continue
            if state.digest is None or (state.request and state.request.digest != state.digest):
                continue
            with journal.deciding() as writing:
                places: dict[int, int] = {}
                for entry in entries:
                    event = entry.event
                    if attempt := getattr(event, "attempt", None):
                        event = event.model_copy(update={"attempt": places.get(attempt, 0)})
                    places[entry.seq] = writing.append(request_id, event, contents, entry.time).seq
            copied += 1
    return copied
