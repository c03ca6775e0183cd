"""Removes text from a journal: the one exception to its being append-only.

Events are rewritten in place, since an answer names its attempt by `seq`.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import bindparam, select, update

from journal.database import unavailable, writing_alone
from journal.events import Adopted, Attempted, Event, Purged, Requested
from journal.state import State, by_request
from journal.store import Journal, Transaction
from journal.tables import events

_REWRITE = update(events).where(events.c.seq == bindparam("at"))


@contextmanager
def erasing(journal: Journal) -> Iterator[Transaction]:
    """A transaction that may rewrite events. Contents that no event names then are deleted."""
    with journal.deciding() as transaction:
        run = transaction.connection.exec_driver_sql
        triggers = run("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'").all()
        for name, _ in triggers:
            run(f'DROP TRIGGER "{name}"')
        yield transaction
        with_files = events.c.type.in_([Attempted.type, Adopted.type])
        payloads = transaction.connection.execute(select(events.c.payload).where(with_files))
        named = {file["after"] for text in payloads.scalars() for file in json.loads(text)["files"]}
        transaction.stored.keep_only(named - {None})
        for _, statement in triggers:
            run(statement)


def forget(transaction: Transaction, state: State) -> None:
    """Keeps only enough of the request to recognise a resend, and to say how it ended."""
    assert state.digest and state.base
    purged = Purged(
        digest=state.digest, base_commit=state.base, client=state.client, commit=state.first_commit
    )
    _rewrite(transaction, state, purged, keep_files=False)


def forget_plan(transaction: Transaction, state: State) -> None:
    """Keeps the request as it was sent, but not the whole notes that were made from it."""
    _rewrite(transaction, state, None, keep_files=False)


def forget_request(transaction: Transaction, state: State) -> None:
    """Keeps of a saved write what its receipt and its commit hold, which is enough to replay it."""
    assert state.digest and state.base and state.time and state.first_commit
    adopted = Adopted(
        digest=state.digest,
        base_commit=state.base,
        reason=state.reason,
        client=state.client,
        requested_at=state.time,
        files=state.files,
        commit=state.first_commit,
        base_depth=state.base_depth,
    )
    _rewrite(transaction, state, adopted, keep_files=True)


def scrub(journal: Journal) -> None:
    """Leaves nothing of what was erased in the file's free pages, its log or its kept copies."""
    with journal.connected() as connection, writing_alone(journal.path):
        connection.exec_driver_sql("VACUUM")
        if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]:
            raise unavailable(journal.path, "another process keeps reading it")
    for path in journal.path.parent.iterdir():
        if path.name.startswith(f"{journal.path.stem}.corrupt-"):
            path.unlink()
    shutil.rmtree(journal.path.with_suffix(".rebuilding"), ignore_errors=True)


def _rewrite(transaction: Transaction, state: State, first: Event | None, keep_files: bool) -> None:
    for entry in by_request(transaction.entries(state.request_id))[state.digest]:
        event = entry.event
        if first and isinstance(event, Requested | Adopted):
            event = first
        elif isinstance(event, Attempted) and not keep_files:
            event = event.model_copy(update={"files": ()})
        elif hasattr(event, "detail"):  # It may quote a note.
            event = event.model_copy(update={"detail": ""})
        transaction.connection.execute(
            _REWRITE,
            {
                "at": entry.seq,
                "type": event.type,
                "version": event.version,
                "payload": event.model_dump_json(),
            },
        )
