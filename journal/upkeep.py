"""Work on a journal as a whole: checking it, copying it, and replacing a corrupt one."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import func, insert, select

from journal import tables
from journal.database import corrupt, unavailable, writing_alone
from journal.errors import VaultError
from journal.events import Adopted, Attempted, Entry, Requested
from journal.folder import make_folder
from journal.state import by_request
from journal.store import Journal, Transaction


def check_integrity(journal: Journal) -> int:
    """Returns the number of requests. Raises `journal_corrupt` for the first fault."""
    with journal.reading() as transaction:
        run = transaction.connection.exec_driver_sql

        def faults() -> Iterator[str]:
            yield from (row for row in run("PRAGMA integrity_check(1)").scalars() if row != "ok")
            if run("SELECT count(*) FROM sqlite_master WHERE type = 'trigger'").scalar() != len(
                tables.TRIGGERS
            ):
                yield "its append-only triggers were removed"
            count = transaction.connection.scalar(select(func.count()).select_from(tables.events))
            if count != transaction.last_seq():
                yield "events were deleted"
            blobs = set()
            for blob in transaction.stored.ids():
                blobs.add(blob)
                if transaction.stored.get(blob) is None:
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
        spellings = _spellings(reading, writing)
        for table in tables.metadata.sorted_tables:
            add = insert(table)
            # One at a time, since a row can hold 8 MiB of attachments.
            for row in map(dict, reading.connection.execute(select(table)).mappings()):
                if table is tables.events:
                    row["branch"] = spellings.get(row["branch"], row["branch"])
                writing.connection.execute(add, row)


def _spellings(reading: Transaction, writing: Transaction) -> dict[str, str]:
    """What each branch name of the source becomes.

    Two spellings stay two, since only they tell apart two requests that share an ID.
    """
    old, new = sorted(set(reading.branches)), sorted(set(writing.branches))
    if len(old) > len(new) and any(state.contested for state in reading.states()):
        raise VaultError(
            "invalid_request",
            "The backup has two requests under one ID, which only the default branch can keep "
            "apart. Restore it without --branch.",
        )
    # Another branch's events must not become this branch's. No branch is called HEAD.
    others = {name: f"HEAD:{name}" if name else "HEAD" for name in ("", *new)}
    return others | dict(zip(old, new if len(old) == len(new) else [new[-1]] * 2, strict=False))


def was_filled_from(journal: Journal, source: Journal) -> bool:
    with source.reading() as theirs, journal.reading() as ours:
        last = theirs.last_seq()
        return ours.stamp(last) == theirs.stamp(last)


def not_empty(journal: Journal) -> VaultError:
    return VaultError(
        "not_empty",
        f"The journal {journal.path} already has events. Restore with a new --home, or use "
        "`journal replay`, which brings the notes back from this one.",
    )


def renew(journal: Journal, rename: Callable[[Path, Path], None]) -> tuple[Path, int]:
    """Replaces a corrupt journal by its readable requests. Gives its kept copy and their number.

    The new journal is made whole before it takes the old one's place in one step. So wherever this
    is interrupted, no readable request is missing, and running it again finishes the work.
    """
    journal.close()
    kept = journal.path.with_suffix(f".corrupt-{journal.now():%Y%m%d-%H%M%S-%f}")
    folder = journal.path.with_suffix(".rebuilding")
    with writing_alone(journal.path):
        shutil.rmtree(folder, ignore_errors=True)
        make_folder(folder)
        try:
            # Opening a file can change it, so the salvage reads a second copy.
            for copy in (kept, folder / "old.db"):
                for suffix in ("", "-wal"):
                    with suppress(FileNotFoundError):
                        shutil.copyfile(f"{journal.path}{suffix}", f"{copy}{suffix}")
            with (
                closing(journal.beside(folder / "old.db")) as old,
                closing(journal.beside(folder / "new.db")) as new,
            ):
                salvaged = salvage(new, old)
            _overwrite(journal.path, new.path, rename)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    return kept, salvaged


def _overwrite(path: Path, new: Path, rename: Callable[[Path, Path], None]) -> None:
    """Copies `new` over `path` in one transaction, so other processes can keep the file open."""
    try:
        with closing(sqlite3.connect(new)) as source, closing(sqlite3.connect(path)) as target:
            source.backup(target)
        return
    except sqlite3.Error as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise unavailable(path, error) from error
    # SQLite cannot open the file at all, so it answers nobody until it is replaced.
    try:
        for suffix in ("-shm", "-wal"):  # The new journal must never meet the old one's log.
            Path(f"{path}{suffix}").unlink(missing_ok=True)
        rename(new, path)
    except PermissionError:
        raise VaultError(
            "journal_unavailable", f"{path} is in use. Close the clients and try again."
        ) from None


def salvage(journal: Journal, damaged: Journal) -> int:
    """Copies each request that can be read whole, of any branch, and returns their number.

    Events keep their order and their spelling of the branch, which ties each to its request.
    """
    request_ids: dict[str, None] = {}
    branches: set[str] = set()
    # The table and its index each list the requests, and either may be the damaged part.
    with suppress(VaultError), damaged.reading() as reading:
        branches.update(reading.branches)
        column = tables.events.c
        query = select(column.request_id, column.branch).suffix_with("NOT INDEXED")
        for request_id, branch in reading.connection.execute(query):
            request_ids[request_id] = None
            branches.add(branch)
    with suppress(VaultError), damaged.reading() as reading:
        request_ids |= dict.fromkeys(reading.request_ids())

    copied = 0
    with journal.deciding() as writing:
        for request_id in request_ids:
            whole = _whole_requests(damaged, request_id, branches)
            copied += len(whole)
            contents = {blob: data for _, named in whole for blob, data in named.items()}
            places: dict[int, int] = {}
            for entry in sorted((e for own, _ in whole for e in own), key=lambda e: e.seq):
                event = entry.event
                if attempt := getattr(event, "attempt", None):
                    event = event.model_copy(update={"attempt": places.get(attempt, 0)})
                new = writing.append(request_id, event, contents, entry.time, entry.branch)
                places[entry.seq], contents = new.seq, {}
    return copied


def _whole_requests(
    journal: Journal, request_id: str, branches: set[str]
) -> list[tuple[list[Entry], dict[str, bytes]]]:
    """The events and contents of each undamaged request under the ID."""
    whole = []
    with suppress(VaultError), journal.reading() as reading:
        views = (Transaction(journal, reading.connection, (name, name)) for name in branches)
        entries = [entry for view in views for entry in view.entries(request_id)]
        for digest, own in by_request(sorted(entries, key=lambda entry: entry.seq)).items():
            events = [entry.event for entry in own]
            if digest and all(
                e.request.digest == digest for e in events if isinstance(e, Requested)
            ):
                files = (f for e in events if isinstance(e, Attempted | Adopted) for f in e.files)
                with suppress(VaultError):
                    whole.append((own, reading.contents(files)))
    return whole
