"""The journal: appends events durably and reads them back."""

import json
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from journal.database import corrupt, explain, open_database, too_new, writing_alone
from journal.errors import file_error
from journal.events import Entry, Event, FileChange, Untold, read_event
from journal.folder import file_id
from journal.state import State, advance, fold

if TYPE_CHECKING:
    from sqlalchemy import Connection, Engine, Row


def utc_now() -> datetime:
    return datetime.now(UTC)


class Journal:
    """One remote's journal, seen from one branch. Safe across threads and processes.

    `branches` gives two spellings of the branch: the one that this launch records, and one more
    that it reads. The default branch is spelled both "" and by its name, because a request may
    be journaled before the first fetch has learned that name.
    """

    def __init__(
        self,
        path: Path,
        branches: Callable[[], tuple[str, str]] = lambda: ("", ""),
        now: Callable[[], datetime] = utc_now,
    ) -> None:
        self.path = path
        self.now = now
        self.branches = branches
        self._engine: Engine | None = None
        self._inode: int | None = None
        self._opening = threading.Lock()

    @contextmanager
    def reading(self) -> Iterator["Transaction"]:
        with self.connected() as connection, self._begin(connection, "BEGIN") as transaction:
            yield transaction

    @contextmanager
    def deciding(self) -> Iterator["Transaction"]:
        """The only writer until the block ends, when its events become durable together.

        Never hold it across the network.
        """
        with (
            self.connected() as connection,
            writing_alone(self.path),
            self._begin(connection, "BEGIN IMMEDIATE") as transaction,
        ):
            yield transaction

    def state(self, request_id: str, digest: str | None = None) -> State:
        return fold(request_id, self.entries(request_id), digest)

    def entries(self, request_id: str) -> list[Entry]:
        if not self.path.exists():
            return []
        with self.reading() as transaction:
            return transaction.entries(request_id)

    def last_mark(self) -> tuple[int, str | None]:
        """The last event's `seq` and `stamp`, without loading SQLAlchemy: every read asks this."""
        query = "SELECT seq, request_id || ' ' || time FROM events ORDER BY seq DESC LIMIT 1"
        address = f"{self.path.absolute().as_uri()}?mode=ro"
        try:
            with closing(sqlite3.connect(address, uri=True)) as db:
                return db.execute(query).fetchone() or (0, None)
        except sqlite3.Error:
            # Opening it in the ordinary way waits for a lock, migrates, or names the fault.
            with self.reading() as transaction:
                return (seq := transaction.last_seq()), transaction.stamp(seq)

    def beside(self, path: Path) -> "Journal":
        """The journal in another file, seen from the same branch."""
        return Journal(path, self.branches, self.now)

    def has_landed(self) -> bool:
        """Whether any request ever reached the remote."""
        if not self.path.exists():
            return False
        with self.reading() as transaction:
            return transaction.has_landed()

    def close(self) -> None:
        if self._engine:
            self._engine.dispose()
            self._engine = None

    @contextmanager
    def connected(self) -> Iterator["Connection"]:
        """A connection outside any transaction. Its failures are raised as VaultError."""
        from sqlalchemy.exc import DBAPIError

        try:
            with self._open().connect() as connection:
                yield connection
        except DBAPIError as error:
            raise explain(self.path, error) from error
        except OSError as error:
            raise file_error(error) from error

    @contextmanager
    def _begin(self, connection: "Connection", statement: str) -> Iterator["Transaction"]:
        connection.exec_driver_sql(statement)
        try:
            yield Transaction(self, connection, self.branches())
            connection.exec_driver_sql("COMMIT")
        finally:
            connection.rollback()

    def _open(self) -> "Engine":
        with self._opening:
            # Events appended to a file that was deleted or replaced under us would be lost.
            if self._inode is None or file_id(self.path) != self._inode:
                self.close()
            if self._engine is None:
                self._engine = open_database(self.path)
                self._inode = file_id(self.path)
            return self._engine


class Transaction:
    def __init__(
        self, journal: Journal, connection: "Connection", branches: tuple[str, str]
    ) -> None:
        # These load SQLAlchemy, which reading notes must not wait for.
        from journal import queries
        from journal.contents import Contents

        self._journal = journal
        self.connection = connection
        self.branches = branches
        self.stored = Contents(connection)
        self._sql = queries
        self._run = connection.execute
        self._scope = {"branch": branches[0], "alias": branches[1]}

    def state(self, request_id: str, digest: str | None = None) -> State:
        """The state of the request with `digest`; by default, of the one that keeps the ID."""
        return fold(request_id, self.entries(request_id), digest)

    def entries(self, request_id: str) -> list[Entry]:
        rows = self._run(self._sql.OF_REQUEST, {**self._scope, "id": request_id}).all()
        return list(map(self._entry, rows))

    def latest(self, limit: int) -> list[Entry]:
        """The last `limit` events, oldest first."""
        rows = self._run(self._sql.LATEST, {**self._scope, "limit": limit}).all()
        return list(map(self._entry, reversed(rows)))

    def latest_ids(self, limit: int) -> list[str]:
        """The request ID of each of the last `limit` events, latest first."""
        return list(self._run(self._sql.LATEST_IDS, {**self._scope, "limit": limit}).scalars())

    def last_seq(self) -> int:
        return int(self._run(self._sql.LAST_SEQ).scalar_one())

    def request_ids(self) -> list[str]:
        return list(self._run(self._sql.REQUEST_IDS, self._scope).scalars())

    def concluded(self) -> list[str]:
        """The IDs that have ended as a conflict, or with changes that cannot apply."""
        return list(self._run(self._sql.CONCLUDED, self._scope).scalars())

    def ending_in(self, kind: type[Event]) -> list[str]:
        """The IDs whose last event is of this kind."""
        return list(self._run(self._sql.ENDING_IN, {**self._scope, "type": kind.type}).scalars())

    def branches_of(self, request_id: str) -> list[str]:
        """Every branch, not only this one, that has events under the ID."""
        return list(self._run(self._sql.BRANCHES_OF, {"id": request_id}).scalars())

    def stamp(self, seq: int) -> str | None:
        """Identifies the event at `seq`. A rebuilt or restored journal may have another there."""
        stamp: str | None = self._run(self._sql.STAMP, {"seq": seq}).scalar()
        return stamp

    def states(self, after: int = 0, also: Sequence[str] = ()) -> Iterator[State]:
        """The states of requests with an event later than `after`, and of those in `also`."""
        rows = self._run(
            self._sql.CHANGED, {**self._scope, "after": after, "also": json.dumps(also)}
        )
        for request_id, own in groupby(rows, lambda row: row.request_id):
            yield fold(request_id, map(self._entry, own))

    def has_default_events(self, after: int) -> bool:
        """Whether a launch without `--branch` has appended anything later than `after`."""
        return self._run(self._sql.ANY_OF_DEFAULT, {"after": after}).first() is not None

    def has_landed(self) -> bool:
        return self._run(self._sql.ANY_LANDED, self._scope).first() is not None

    def answer_times(self, limit: int) -> list[datetime]:
        """When the last attempts that reached the remote ended, latest first."""
        return list(
            map(
                datetime.fromisoformat,
                self._run(self._sql.ANSWER_TIMES, {"limit": limit}).scalars(),
            )
        )

    def contents(self, files: Iterable[FileChange]) -> dict[str, bytes]:
        """What `files` hold after their write, by blob ID."""
        return {file.after: self.content(file.after) for file in files if file.after}

    def content(self, blob: str) -> bytes:
        if (content := self.stored.get(blob)) is None:
            raise corrupt(self._journal.path, f"the content {blob} is missing or changed")
        return content

    def record(
        self, state: State, event: Event, contents: Mapping[str, bytes] | None = None
    ) -> State:
        """Appends an event that serves exactly this journaled request, and gives its new state."""
        # `Untold` goes into the same transaction, so that no crash can end a request in silence.
        for each in (event, Untold()) if state.is_ended_by(event) else (event,):
            state = advance(
                state, self.append(state.request_id, each, contents, branch=state.branch)
            )
        return state

    def append(
        self,
        request_id: str,
        event: Event,
        contents: Mapping[str, bytes] | None = None,
        time: datetime | None = None,
        branch: str | None = None,
    ) -> Entry:
        """Appends `event`, and keeps the `contents` that it names by their blob IDs."""
        earlier = {file.after: file.before for file in getattr(event, "files", ())}
        for blob, content in (contents or {}).items():
            self.stored.keep(blob, content, earlier.get(blob))
        time = time or self._journal.now()
        branch = self.branches[0] if branch is None else branch
        row = {
            "branch": branch,
            "request_id": request_id,
            "type": event.type,
            "version": event.version,
            "time": time.isoformat(),
            "payload": event.model_dump_json(),
        }
        seq = self._run(self._sql.APPEND, row).lastrowid
        return Entry(seq, request_id, time, event, branch, event.version)

    def _entry(self, row: "Row[*tuple[Any, ...]]") -> Entry:
        seq, branch, request_id, kind, version, written, payload = row
        try:
            event = read_event(kind, version, payload)
            if event is None:
                raise too_new(self._journal.path)
            time = datetime.fromisoformat(written)
        except (ValueError, TypeError):
            raise corrupt(self._journal.path, f"event {seq} is unreadable") from None
        # A version above the one that we write is only another number for the same payload.
        return Entry(seq, request_id, time, event, branch, min(version, event.version))
