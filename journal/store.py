"""The journal: appends events durably and reads them back."""

import json
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from journal.contents import Contents
from journal.database import corrupt, explain, open_database, too_new, writing_alone
from journal.errors import file_error
from journal.events import WITH_DELTAS, Entry, Event, FileChange, Untold, read_event
from journal.held import file_id
from journal.state import State, advance, fold

if TYPE_CHECKING:
    from sqlalchemy import Connection, Engine, Row

_ON_BRANCH = "branch IN (:branch, :alias)"
_ENTRIES = (
    f"SELECT seq, branch, request_id, type, version, time, payload FROM events WHERE {_ON_BRANCH}"
)
_OF_REQUEST = f"{_ENTRIES} AND request_id = :id ORDER BY seq"
_LATEST = f"{_ENTRIES} ORDER BY seq DESC LIMIT :limit"
_CHANGED = f"""{_ENTRIES} AND request_id IN (
        SELECT request_id FROM events WHERE seq > :after
        UNION ALL SELECT value FROM json_each(:also)
    ) ORDER BY request_id, seq"""
_LAST_SEQ = "SELECT coalesce(max(seq), 0) FROM events"
_STAMP = "SELECT request_id || ' ' || time FROM events WHERE seq = :seq"
_REQUEST_IDS = (
    f"SELECT request_id FROM events WHERE {_ON_BRANCH} GROUP BY request_id ORDER BY min(seq)"
)
_ANY_OF_DEFAULT = "SELECT 1 FROM events WHERE seq > :after AND branch = '' LIMIT 1"
_ANY_LANDED = (
    f"SELECT 1 FROM events WHERE {_ON_BRANCH} AND type IN ('acknowledged', 'observed') LIMIT 1"
)
_BRANCHES_OF = "SELECT DISTINCT branch FROM events WHERE request_id = :id"
_ENDING_IN = f"""SELECT request_id FROM (
        SELECT request_id, type, max(seq) FROM events WHERE {_ON_BRANCH} GROUP BY request_id
    ) WHERE type = :type"""
_ANSWER_TIMES = (
    "SELECT time FROM events WHERE type IN ('acknowledged', 'refused', 'unanswered') "
    "ORDER BY seq DESC LIMIT :limit"
)
_APPEND = (
    "INSERT INTO events (branch, request_id, type, version, time, payload) "
    "VALUES (:branch, :id, :type, :version, :time, :payload)"
)


def utc_now() -> datetime:
    return datetime.now(UTC)


class Journal:
    """One remote's journal, seen from one branch. Safe across threads and processes.

    `branches` gives the name under which this launch records and another name of the same
    branch: a request is journaled before the first fetch can say what the default branch is.
    """

    def __init__(
        self,
        path: Path,
        branches: Callable[[], tuple[str, str]] = lambda: ("", ""),
        now: Callable[[], datetime] = utc_now,
    ) -> None:
        self.path = path
        self.now = now
        self._branches = branches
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

    def beside(self, path: Path) -> "Journal":
        """Another file, seen from the same branch."""
        return Journal(path, self._branches, self.now)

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
        """Outside any transaction."""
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
            yield Transaction(self, connection, self._branches())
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
        self._journal = journal
        self.connection = connection
        self.branches = branches
        self.stored = Contents(connection)
        self._run = connection.exec_driver_sql
        self._scope = {"branch": branches[0], "alias": branches[1]}

    def state(self, request_id: str, digest: str | None = None) -> State:
        """Of the request with `digest`; by default, of the one that keeps the ID."""
        return fold(request_id, self.entries(request_id), digest)

    def entries(self, request_id: str) -> list[Entry]:
        rows = self._run(_OF_REQUEST, {**self._scope, "id": request_id}).all()
        return list(map(self._entry, rows))

    def latest(self, limit: int) -> list[Entry]:
        """The last `limit` events, oldest first."""
        rows = self._run(_LATEST, {**self._scope, "limit": limit}).all()
        return list(map(self._entry, reversed(rows)))

    def last_seq(self) -> int:
        return int(self._run(_LAST_SEQ).scalar_one())

    def request_ids(self) -> list[str]:
        return list(self._run(_REQUEST_IDS, self._scope).scalars())

    def ending_in(self, kind: type[Event]) -> list[str]:
        """The IDs whose last event is of this kind."""
        return list(self._run(_ENDING_IN, {**self._scope, "type": kind.type}).scalars())

    def branches_of(self, request_id: str) -> list[str]:
        """Of all branches, those that have events under the ID."""
        return list(self._run(_BRANCHES_OF, {"id": request_id}).scalars())

    def stamp(self, seq: int) -> str | None:
        """Tells the event at `seq` from the one that a rebuilt or restored journal has there."""
        stamp: str | None = self._run(_STAMP, {"seq": seq}).scalar()
        return stamp

    def states(self, after: int = 0, also: Sequence[str] = ()) -> Iterator[State]:
        """Of the requests with an event later than `after`, and of those that `also` names."""
        rows = self._run(_CHANGED, {**self._scope, "after": after, "also": json.dumps(also)})
        for request_id, own in groupby(rows, lambda row: row.request_id):
            yield fold(request_id, map(self._entry, own))

    def has_default_events(self, after: int) -> bool:
        """Whether a launch without `--branch` has appended anything later than `after`."""
        return self._run(_ANY_OF_DEFAULT, {"after": after}).first() is not None

    def has_landed(self) -> bool:
        return self._run(_ANY_LANDED, self._scope).first() is not None

    def answer_times(self, limit: int) -> list[datetime]:
        """When the last attempts that reached the remote ended, latest first."""
        return list(
            map(datetime.fromisoformat, self._run(_ANSWER_TIMES, {"limit": limit}).scalars())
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
        # In the same transaction, so that no crash can end a request in silence.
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
        whole = [self.stored.keep(b, data, earlier.get(b)) for b, data in (contents or {}).items()]
        time = time or self._journal.now()
        branch = self.branches[0] if branch is None else branch
        row = {
            "branch": branch,
            "id": request_id,
            "type": event.type,
            "version": event.stored_version if all(whole) or not earlier else WITH_DELTAS,
            "time": time.isoformat(),
            "payload": event.model_dump_json(),
        }
        return Entry(self._run(_APPEND, row).lastrowid, request_id, time, event, branch)

    def _entry(self, row: "Row[*tuple[Any, ...]]") -> Entry:
        seq, branch, request_id, kind, version, written, payload = row
        try:
            event = read_event(kind, version, payload)
            if event is None:
                raise too_new(self._journal.path)
            time = datetime.fromisoformat(written)
        except (ValueError, TypeError):
            raise corrupt(self._journal.path, f"event {seq} is unreadable") from None
        return Entry(seq, request_id, time, event, branch)
