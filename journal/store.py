"""The journal: appends events durably and reads them back."""

import hashlib
import json
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, Row, bindparam, text
from sqlalchemy.exc import DBAPIError

from journal.database import corrupt, explain, open_database, too_new
from journal.errors import file_error
from journal.events import EVENT_TYPES, Entry, Event
from journal.state import State, fold

_ON_BRANCH = "branch IN (:branch, :alias)"
_ENTRIES = f"SELECT seq, request_id, type, version, time, payload FROM events WHERE {_ON_BRANCH}"
_OF_REQUEST = text(f"{_ENTRIES} AND request_id = :id ORDER BY seq")
_LATEST = text(f"{_ENTRIES} ORDER BY seq DESC LIMIT :limit")
_LAST_SEQ = text("SELECT coalesce(max(seq), 0) FROM events")
_REQUEST_IDS = text(
    f"SELECT request_id FROM events WHERE {_ON_BRANCH} GROUP BY request_id ORDER BY min(seq)"
)
# SQLite takes `type` and `payload` from the row that has the maximum.
_UNSETTLED = text(
    f"""SELECT request_id FROM events WHERE {_ON_BRANCH} AND request_id IN (
        SELECT request_id FROM events WHERE seq > :after
        UNION ALL SELECT value FROM json_each(:open)
    ) GROUP BY request_id
    HAVING NOT (max(seq) AND (type = 'concluded' AND count(*) FILTER (WHERE type IN :landed) = 0
        OR type = 'observed' AND coalesce(json_extract(payload, '$.code'), 'reverted') = 'reverted'
    )) ORDER BY seq"""
).bindparams(bindparam("landed", ["acknowledged", "observed"], expanding=True))
_ANY_LANDED = text(
    f"SELECT 1 FROM events WHERE {_ON_BRANCH} AND type IN ('acknowledged', 'observed') LIMIT 1"
)
_APPEND = text(
    "INSERT INTO events (branch, request_id, type, version, time, payload) "
    "VALUES (:branch, :id, :type, :version, :time, :payload)"
)
_KEEP = text(
    "INSERT INTO blobs (id, content) SELECT :id, :content "
    "WHERE NOT EXISTS (SELECT 1 FROM blobs WHERE id = :id)"
)
_CONTENT = text("SELECT content FROM blobs WHERE id = :id")


def blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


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
        self.sifted: dict[tuple[str, str], tuple[Entry, str]] = {}
        """By branch: the last event that `possibly_unsettled` saw, and its answer as JSON."""

    @contextmanager
    def reading(self) -> Iterator["Transaction"]:
        with self._begin("BEGIN") as transaction:
            yield transaction

    @contextmanager
    def deciding(self) -> Iterator["Transaction"]:
        """The only writer until the block ends, when its events become durable together.

        Never hold it across the network.
        """
        with self._begin("BEGIN IMMEDIATE") as transaction:
            yield transaction

    def state(self, request_id: str) -> State:
        return fold(self.entries(request_id))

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
    def _begin(self, statement: str) -> Iterator["Transaction"]:
        try:
            with self._open().connect() as connection:
                connection.exec_driver_sql(statement)
                try:
                    yield Transaction(self, connection, self._branches())
                    connection.exec_driver_sql("COMMIT")
                finally:
                    connection.rollback()
        except DBAPIError as error:
            raise explain(self.path, error) from error
        except OSError as error:
            raise file_error(error) from error

    def _open(self) -> Engine:
        with self._opening:
            # Events appended to a file that was deleted or replaced under us would be lost.
            if not self.path.exists() or self.path.stat().st_ino != self._inode:
                self.close()
            if self._engine is None:
                self._engine = open_database(self.path)
                self._inode = self.path.stat().st_ino
            return self._engine


class Transaction:
    def __init__(self, journal: Journal, connection: Connection, branches: tuple[str, str]) -> None:
        self._journal = journal
        self.connection = connection
        self.branches = branches
        self._run = connection.execute
        self._scope = {"branch": branches[0], "alias": branches[1]}

    def state(self, request_id: str) -> State:
        return fold(self.entries(request_id))

    def entries(self, request_id: str) -> list[Entry]:
        return self._decode(self._run(_OF_REQUEST, {**self._scope, "id": request_id}).all())

    def latest(self, limit: int) -> list[Entry]:
        """The last `limit` events, oldest first."""
        return self._decode(self._run(_LATEST, {**self._scope, "limit": limit}).all()[::-1])

    def last_seq(self) -> int:
        return int(self._run(_LAST_SEQ).scalar_one())

    def request_ids(self) -> list[str]:
        return list(self._run(_REQUEST_IDS, self._scope).scalars())

    def possibly_unsettled(self) -> list[str]:
        """Requests whose last event is neither a verdict nor a sighting of their commit."""
        last, found = self._journal.sifted.get(self.branches, (None, "[]"))
        # Only later events can change the last answer, unless the file was restored or rolled back.
        after = last.seq if last and last in self.entries(last.request_id) else 0
        ids = list(self._run(_UNSETTLED, {**self._scope, "after": after, "open": found}).scalars())
        for last in self.latest(1):
            self._journal.sifted[self.branches] = last, json.dumps(ids)
        return ids

    def has_landed(self) -> bool:
        return self._run(_ANY_LANDED, self._scope).first() is not None

    def content(self, blob: str) -> bytes:
        content: bytes | None = self._run(_CONTENT, {"id": blob}).scalar()
        if not isinstance(content, bytes) or blob_id(content) != blob:
            raise corrupt(self._journal.path, f"the content {blob} is missing or changed")
        return content

    def append(
        self,
        request_id: str,
        event: Event,
        contents: Mapping[str, bytes] | None = None,
        time: datetime | None = None,
    ) -> Entry:
        """Appends `event`, and keeps the `contents` that it names by their blob IDs."""
        if contents:
            self._run(_KEEP, [{"id": blob, "content": data} for blob, data in contents.items()])
        time = time or self._journal.now()
        row = {
            "branch": self._scope["branch"],
            "id": request_id,
            "type": event.type,
            "version": event.version,
            "time": time.isoformat(),
            "payload": event.model_dump_json(),
        }
        return Entry(self._run(_APPEND, row).lastrowid, request_id, time, event)

    def _decode(self, rows: Sequence[Row[Any]]) -> list[Entry]:
        entries = []
        for row in rows:
            kind = EVENT_TYPES.get((row.type, row.version))
            if kind is None:
                raise too_new(self._journal.path)
            try:
                event, time = (
                    kind.model_validate_json(row.payload),
                    datetime.fromisoformat(row.time),
                )
            except (ValueError, TypeError):
                raise corrupt(self._journal.path, f"event {row.seq} is unreadable") from None
            entries.append(Entry(row.seq, row.request_id, time, event))
        return entries
