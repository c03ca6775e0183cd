"""The search and link index. It holds the notes of exactly one commit at a time.

Moving it to another commit reindexes only the notes whose blobs differ. Since it never holds
other versions, its ranking is that of an index built fresh.
"""

import hashlib
import json
import unicodedata
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import Timeout

from journal.paths import is_note
from journal.text import quoted
from projector.git.objects import BLOB, TREE
from projector.git.store import Store
from projector.index.parsers import Batch, Parsers, rows_of
from projector.index.rows import FORMAT, NoteRows, add_all, decoded
from projector.index.stems import TOKENIZER
from projector.markdown.facts import Facts
from projector.markdown.plugin_data import without_drawing
from projector.mirror.cache import Cache, Damaged, Suspect, lock_at, names_object
from projector.mirror.snapshot import Snapshot, misnamed_changes, readable_text

# `state` holds the indexed tree and its misnamed notes, and has no row while a build is unfinished.
# `terms` keeps no text, so deleting a row needs the same terms again. They depend on the Unicode
# version, which is therefore in the file's name.
_FILE = f"search-{FORMAT}-unicode{unicodedata.unidata_version}.db"
_SCHEMA = f"""
CREATE TABLE state (tree TEXT, misnamed TEXT);
CREATE TABLE notes (
    id INTEGER PRIMARY KEY, path TEXT UNIQUE, key TEXT, blob TEXT, readable INTEGER);
CREATE INDEX notes_by_key ON notes (key);
CREATE INDEX unreadable ON notes (path) WHERE NOT readable;
CREATE TABLE facts (note INTEGER PRIMARY KEY, json TEXT);
CREATE TABLE labels (kind TEXT, label TEXT, note INTEGER, PRIMARY KEY (kind, label, note))
    WITHOUT ROWID;
CREATE TABLE properties (
    note INTEGER, key TEXT, value TEXT, task INTEGER, day TEXT, number,
    PRIMARY KEY (note, key, value, task)) WITHOUT ROWID;
CREATE INDEX properties_by_key ON properties (key, value, day, number);
CREATE TABLE tasks (
    note INTEGER, at INTEGER, line INTEGER, mark TEXT, text TEXT, key TEXT,
    PRIMARY KEY (note, at)) WITHOUT ROWID;
CREATE VIRTUAL TABLE terms USING fts5 (
    names, title, folder, tags, body, parts,
    content = '', tokenize = '{TOKENIZER}');
CREATE VIRTUAL TABLE words USING fts5vocab (terms, col)
"""
# One transaction indexes at most this much, which bounds how long a read waits for it.
BATCH = 500
BATCH_CHARACTERS = 1_500_000
_WAIT_SECONDS = 3

# Queries for the index's whole content, independent of the order in which notes were added.
_CONTENTS = (
    "SELECT * FROM state",
    "SELECT path, key, blob, readable, json FROM notes LEFT JOIN facts ON id = note ORDER BY path",
    "SELECT kind, label, path FROM labels LEFT JOIN notes ON id = note ORDER BY 1, 2, 3",
    "SELECT path, p.key, value, task, day, number FROM properties p LEFT JOIN notes ON id = note "
    "ORDER BY 1, 2, 3, 4",
    "SELECT path, at, line, mark, text, t.key FROM tasks t LEFT JOIN notes ON id = note "
    "ORDER BY 1, 2",
    "SELECT * FROM words",
)

_Changes = Iterator[tuple[str, str | None]]
"""Paths and their new blobs."""
_State = tuple[str, list[str]]
"""A tree and its misnamed notes."""


class Index:
    def __init__(self, folder: Path, store: Store) -> None:
        self.store = store
        # Each choice of hidden notes has its own index, so that not even a rank depends on them.
        choice = hashlib.sha256(
            ascii([store.hide, sorted(store.hidden_versions)]).encode()
        ).hexdigest()[:16]
        self.path = folder / (_FILE.replace(".db", f"-{choice}.db") if store.hide else _FILE)
        self._cache = Cache(self.path, _SCHEMA)
        self.rows = self._cache.rows
        """The other modules of this room use it only within `at`."""
        # Held from moving the index until the last query, so that one reply sees one commit.
        self._lock = lock_at(folder / "search.lock")

    @contextmanager
    def at(self, snapshot: Snapshot) -> Iterator[bool]:
        """Holds the index at `snapshot` and gives True, or gives False if that needs `build`."""
        # Usually the index is at that commit already. A read transaction then keeps it there,
        # without the file lock.
        with self._cache.reading():
            if self._tree() == snapshot.tree:
                yield True
                return
        if not self._acquire():
            yield False
            return
        try:
            batch, last = self._batch(self._changes(snapshot))
            if last and self._tree() != snapshot.tree:
                self._apply(batch, rows_of(batch), self._state(snapshot, self._indexed()))
            yield last
        finally:
            self._lock.release()

    def build(self, snapshot: Snapshot, proceed: Callable[[], bool] = lambda: True) -> None:
        """Moves the index any distance. If interrupted, the next build carries on."""
        with self._lock:
            if self._tree() == snapshot.tree:
                return
            changes, before, last = self._changes(snapshot), self._indexed(), False
            parsing: deque[tuple[Batch, Future[list[NoteRows]]]] = deque()
            with closing(Parsers()) as parsers:
                while (parsing or not last) and proceed():
                    # Several batches are in memory at once, so each is small.
                    while not last and len(parsing) < 2 * parsers.count:
                        batch, last = self._batch(changes, share=0.2)
                        parsing.append((batch, parsers.parse(batch)))
                    batch, parsed = parsing.popleft()
                    state = self._state(snapshot, before) if last and not parsing else None
                    self._apply(batch, parsed.result(), state)

    def is_built(self) -> bool:
        """Whether the file exists, and no build is unfinished."""
        return self.path.exists() and self._tree() is not None

    def size(self) -> int:
        return int(self.rows("SELECT count(*) FROM notes")[0][0])

    def ids(self, query: str, parameters: Sequence[object]) -> set[int]:
        """The one column of `query`. As JSON it is fetched several times as fast as in rows."""
        whole = f"WITH found (id) AS ({query}) SELECT json_group_array(id) FROM found"
        return set(json.loads(self.rows(whole, parameters)[0][0]))

    def labelled(self, kind: str, label: str) -> tuple[str | None, dict[str, str | None]]:
        """The indexed tree, and its notes that have this "name" or "alias", or a "link" or
        "supersedes" with this name. Except for a name, each comes with its stored facts.

        One statement sees one tree, so this needs no `at`. During a build there is no tree.
        """
        rows = self.rows(
            "SELECT tree, path, json FROM state LEFT JOIN labels ON kind = ? AND label = ? "
            "LEFT JOIN notes ON id = labels.note "
            "LEFT JOIN facts ON kind != 'name' AND id = facts.note",
            [kind, label],
        )
        return rows[0][0] if rows else None, {path: facts for _, path, facts in rows if path}

    def matching(self, match: str, limit: int) -> tuple[str | None, list[str]]:
        """The indexed tree, and its best notes for an FTS5 expression. Like `labelled`."""
        rows = self.rows(
            "SELECT tree, path FROM state LEFT JOIN (SELECT rowid AS note, rank FROM terms "
            "WHERE terms MATCH ? ORDER BY rank LIMIT ?) LEFT JOIN notes ON id = note ORDER BY rank",
            [match, limit],
        )
        return rows[0][0] if rows else None, [path for _, path in rows if path]

    def maybe_superseded(self) -> set[str]:
        """The notes with `superseded_by`, and those whose name or alias some note supersedes."""
        rows = self.rows(
            "SELECT path FROM labels JOIN notes ON id = note WHERE kind = 'superseded_by' UNION "
            "SELECT path FROM labels JOIN notes ON id = note WHERE kind IN ('name', 'alias') "
            "AND label IN (SELECT label FROM labels WHERE kind = 'supersedes')"
        )
        return {path for (path,) in rows}

    def text_at(self, path: str) -> str:
        """As it was indexed. Empty if the note is unreadable."""
        rows = self.rows("SELECT blob FROM notes WHERE path = ? AND readable", [path])
        return without_drawing(self.store.get(rows[0][0]).data.decode()) if rows else ""

    def stored_facts(self, path: str) -> str:
        query = "SELECT json FROM notes JOIN facts ON id = note WHERE path = ?"
        if not (rows := self.rows(query, [path])):
            raise Suspect(self.path, f"it lacks {quoted(path)}")
        return str(rows[0][0])

    def decoded(self, stored: str) -> Facts:
        try:
            return decoded(stored)
        except (ValueError, TypeError) as error:
            raise Suspect(self.path, error) from error

    def unreadable(self) -> list[str]:
        return [path for (path,) in self.rows("SELECT path FROM notes WHERE NOT readable")]

    def misnamed(self) -> list[str]:
        state = self._indexed()
        return state[1] if state else []

    @property
    def discarded(self) -> bool:
        return self._cache.discarded

    def discard(self) -> None:
        """Deletes the file. This object is then of no more use, and a new one starts empty."""
        self._cache.discard()

    def repair(self, snapshot: Snapshot, scratch: Path) -> bool:
        """Compares it with a new index of `snapshot`, and replaces it if they differ."""
        with closing(Index(scratch, self.store)) as fresh:
            fresh.build(snapshot)
            expected = fresh._cache.digest(_CONTENTS)
            with self._lock, suppress(Damaged):
                # The same code has just worked on a new file, so a failure here means damage.
                with suppress(Suspect):
                    if self._cache.is_intact() and self._can_move():
                        self.build(snapshot)
                        if self._cache.digest(_CONTENTS) == expected:
                            return False
                # In place, since a running server would go on using a file that was deleted.
                self._cache.overwrite(fresh._cache)
                return True
        self.discard()
        return True

    def close(self) -> None:
        self._cache.close()

    def _acquire(self) -> bool:
        """Waits for other queries, but not for a build."""
        for _ in range(_WAIT_SECONDS * 100):
            with suppress(Timeout):
                self._lock.acquire(timeout=0.01)
                return True
            if self._tree() is None and self.size():
                break
        return False

    def _batch(self, changes: _Changes, share: float = 1) -> tuple[Batch, bool]:
        """The next changes, and whether they are known to be the last."""
        batch, size = [], 0
        for path, blob in changes:
            text = self._text(blob) if blob else None
            batch.append((path, blob, text))
            size += len(text or "")
            if len(batch) >= BATCH * share or size > BATCH_CHARACTERS * share:
                return batch, False
        return batch, True

    def _tree(self) -> str | None:
        return next((tree for (tree,) in self.rows("SELECT tree FROM state")), None)

    def _indexed(self) -> _State | None:
        rows = self.rows("SELECT tree, misnamed FROM state")
        try:
            return (rows[0][0], [*map(str, json.loads(rows[0][1]))]) if rows else None
        except (ValueError, TypeError) as error:
            raise Suspect(self.path, error) from error

    def _can_move(self) -> bool:
        """Whether the stored values that `build` goes by name objects that the mirror has."""
        trees = self.rows("SELECT tree FROM state")
        notes = self.rows("SELECT path, blob FROM notes")
        return all(names_object(self.store, tree, TREE) for (tree,) in trees) and all(
            isinstance(path, str) and names_object(self.store, blob, BLOB) for path, blob in notes
        )

    def _state(self, snapshot: Snapshot, before: _State | None) -> _State:
        """The index state for `snapshot`. Starting from `before` avoids walking every folder."""
        if before is None:
            return snapshot.tree, sorted(snapshot.misnamed)
        present = dict.fromkeys(before[1], True)
        present |= misnamed_changes(self.store, before[0], snapshot.tree)
        return snapshot.tree, sorted(path for path in present if present[path])

    def _changes(self, snapshot: Snapshot) -> _Changes:
        if tree := self._tree():
            changes = self.store.changes(tree, snapshot.tree)
            yield from ((path, blob) for path, _, blob in changes if is_note(path))
        else:
            held = dict(self.rows("SELECT path, blob FROM notes"))
            yield from ((p, blob) for p, blob in snapshot.walk() if held.pop(p, None) != blob)
            yield from ((path, None) for path in held)

    def _apply(self, batch: Batch, added: list[NoteRows], state: _State | None) -> None:
        """`added` is parsed beforehand, so that other threads can use the connection meanwhile."""
        paths = [path for path, _, _ in batch]
        query = "SELECT id, path, blob FROM notes WHERE path IN (SELECT value FROM json_each(?))"
        with self._cache.transaction() as db:
            for note, path, blob in self.rows(query, [json.dumps(paths, ensure_ascii=False)]):
                NoteRows(path, blob, self._text(blob)).remove(db, note)
            add_all(db, added)
            db.execute("DELETE FROM state")
            if state:
                db.execute("INSERT INTO state VALUES (?, ?)", [state[0], json.dumps(state[1])])

    def _text(self, blob: str) -> str | None:
        return readable_text(self.store, blob)
