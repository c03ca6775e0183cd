"""The search and link index. It holds the notes of exactly one commit at a time.

Moving it to another commit reindexes only the notes whose blobs differ. Since it never holds
other versions, its ranking is that of an index built fresh.
"""

import json
import sqlite3
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from filelock import FileLock, Timeout

from journal.errors import VaultError
from journal.paths import is_note
from journal.text import folded
from projector.cache import Cache
from projector.git.store import Store
from projector.git.trees import blob_of, compare
from projector.notes.facts import Facts, facts_of
from projector.notes.links import Link
from projector.notes.resolve import name_of
from projector.notes.terms import Query, indexed, indexed_names
from projector.snapshot import UNREADABLE, Snapshot, note_text

# `state` holds the indexed tree, and has no row while a build is unfinished. `terms` keeps no
# text, so deleting from it needs the same terms again: the file's name pins what they depend on.
_FILE = f"search-1-unicode{unicodedata.unidata_version}.db"
_SCHEMA = """
CREATE TABLE state (tree TEXT);
CREATE TABLE notes (
    id INTEGER PRIMARY KEY, path TEXT UNIQUE, key TEXT, blob TEXT, readable INTEGER);
CREATE INDEX unreadable ON notes (path) WHERE NOT readable;
CREATE TABLE facts (note INTEGER PRIMARY KEY, json TEXT);
CREATE TABLE labels (kind TEXT, label TEXT, note INTEGER, PRIMARY KEY (kind, label, note))
    WITHOUT ROWID;
CREATE VIRTUAL TABLE terms USING fts5 (
    names, title, folder, tags, body,
    content = '', tokenize = 'porter unicode61 remove_diacritics 2')
"""
_RANK = "bm25(terms, 10, 6, 2, 4, 1)"
# The most for one transaction, and so the most that a read waits for.
BATCH = 500
BATCH_CHARACTERS = 1_500_000
_WAIT_SECONDS = 3

_Changes = Iterator[tuple[str, str | None]]
"""Paths and their new blobs."""
_Batch = list[tuple[str, str | None, str | None]]
"""The same with the blobs' texts."""


class Index:
    def __init__(self, folder: Path, store: Store) -> None:
        self.store = store
        self._cache = Cache(folder / _FILE, _SCHEMA)
        # Held from moving the index until the last query, so that one reply sees one commit.
        self._lock = FileLock(folder / "search.lock", poll_interval=0.002)
        self.facts: Callable[[str], Facts] = lru_cache(1024)(self._parse)
        """By blob ID, whether or not the note is indexed."""

    @contextmanager
    def at(self, snapshot: Snapshot) -> Iterator[bool]:
        """Holds the index at `snapshot` and gives True, or gives False if that needs `build`."""
        # Mostly it is there already, and then a read transaction holds it, with no file lock.
        with self._cache.transaction("DEFERRED"):
            if self._tree() == snapshot.tree:
                yield True
                return
        if not self._acquire():
            yield False
            return
        try:
            batch, last = self._batch(self._changes(snapshot))
            if last and self._tree() != snapshot.tree:
                self._apply(batch, snapshot.tree)
            yield last
        finally:
            self._lock.release()

    def build(self, snapshot: Snapshot, proceed: Callable[[], bool] = lambda: True) -> None:
        """Moves the index any distance. If interrupted, the next build carries on."""
        with self._lock:
            changes = self._changes(snapshot)
            while proceed() and self._tree() != snapshot.tree:
                batch, last = self._batch(changes)
                self._apply(batch, snapshot.tree if last else None)

    def size(self) -> int:
        return int(self._cache.rows("SELECT count(*) FROM notes")[0][0])

    def labelled(self, kind: str, label: str) -> list[str]:
        """The notes that have this "name" or "alias", or a "link" to this name."""
        query = "SELECT path FROM labels JOIN notes ON id = note WHERE kind = ? AND label = ?"
        return sorted(path for (path,) in self._cache.rows(query, [kind, label]))

    def linking(self, name: str) -> list[tuple[str, Facts]]:
        rows = self._cache.rows(
            "SELECT path, json FROM labels JOIN notes ON id = labels.note JOIN facts "
            "ON id = facts.note WHERE kind = 'link' AND label = ?",
            [name],
        )
        return [(path, _decode(facts)) for path, facts in rows]

    def facts_at(self, path: str) -> Facts:
        query = "SELECT json FROM notes JOIN facts ON id = note WHERE path = ?"
        return _decode(self._cache.rows(query, [path])[0][0])

    def is_readable(self, snapshot: Snapshot, path: str) -> bool:
        found = snapshot.note(path)
        return found is not None and self._text(found[1]) is not None

    def unreadable(self) -> list[str]:
        return [path for (path,) in self._cache.rows("SELECT path FROM notes WHERE NOT readable")]

    def search(
        self, query: Query | None, folder: str, tag: str, limit: int
    ) -> list[tuple[str, str]]:
        """Paths and blobs, best first. Hits in a name or alias lead, then hits in a title.

        With no query, all that the filters keep.
        """
        conditions, parameters = "", []
        if folder:
            conditions += " AND key > ? AND key < ?"
            parameters += [f"{folded(folder)}/", f"{folded(folder)}0"]
        if tag:
            conditions += " AND +id IN (SELECT note FROM labels WHERE kind = 'tag' AND label = ?)"
            parameters.append(tag)
        if query is None:
            listing = f"SELECT path, blob FROM notes WHERE 1{conditions} ORDER BY path LIMIT ?"
            return self._cache.rows(listing, [*parameters, limit])
        statement = (
            "SELECT path, blob FROM terms CROSS JOIN notes ON id = terms.rowid "
            f"WHERE terms MATCH ?{conditions} ORDER BY {_RANK}, path LIMIT ?"
        )
        found: dict[str, str] = {}
        tiers = [
            f"names : {query.match_name}",
            f"names : ({query.match_all})",
            f"{{names title}} : ({query.match_all})",
        ]
        # Each tier is within the last, and mostly that is empty.
        if not self._cache.rows("SELECT 1 FROM terms WHERE terms MATCH ? LIMIT 1", tiers[-1:]):
            tiers = []
        # With the whole query added, the body counts towards the order within a tier.
        for match in (*(f"{tier} AND ({query.match})" for tier in tiers), query.match):
            if len(found) < limit:
                found |= self._cache.rows(statement, [match, *parameters, limit])
        return list(found.items())[:limit]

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

    def _batch(self, changes: _Changes) -> tuple[_Batch, bool]:
        """The next changes, and whether they are known to be the last."""
        batch, size = [], 0
        for path, blob in changes:
            text = self._text(blob) if blob else None
            batch.append((path, blob, text))
            size += len(text or "")
            if len(batch) >= BATCH or size > BATCH_CHARACTERS:
                return batch, False
        return batch, True

    def _tree(self) -> str | None:
        return next((tree for (tree,) in self._cache.rows("SELECT tree FROM state")), None)

    def _changes(self, snapshot: Snapshot) -> _Changes:
        if tree := self._tree():
            for path, before, after in compare(self.store.tree, tree, snapshot.tree):
                if is_note(path) and blob_of(before) != blob_of(after):
                    yield path, blob_of(after)
        else:
            held = dict(self._cache.rows("SELECT path, blob FROM notes"))
            yield from ((p, blob) for p, blob in snapshot.walk() if held.pop(p, None) != blob)
            yield from ((path, None) for path in held)

    def _apply(self, batch: _Batch, tree: str | None) -> None:
        # Parsed before the transaction, so that other threads can use the connection meanwhile.
        added = [_Entry(path, blob, text) for path, blob, text in batch if blob]
        with self._cache.transaction() as db:
            for path, _, _ in batch:
                held = self._cache.rows("SELECT id, blob FROM notes WHERE path = ?", [path])
                for note, blob in held:
                    _Entry(path, blob, self._text(blob), self.facts_at(path)).remove(db, note)
            for entry in added:
                entry.add(db)
            db.execute("DELETE FROM state")
            if tree:
                db.execute("INSERT INTO state VALUES (?)", [tree])

    def _text(self, blob: str) -> str | None:
        try:
            return note_text("", self.store.get(blob).data)
        except VaultError as error:
            if error.code not in UNREADABLE:
                raise
            return None

    def _parse(self, blob: str) -> Facts:
        return facts_of(self._text(blob) or "")


class _Entry:
    """One note's rows. An unreadable note can still be found by its path."""

    def __init__(self, path: str, blob: str, text: str | None, known: Facts | None = None) -> None:
        self.row = (path, folded(path), blob, text is not None)
        self.facts = facts = known or facts_of(text or "")
        folder, _, name = path.removesuffix(".md").rpartition("/")
        names = dict.fromkeys([name, *facts.aliases])
        title = "" if facts.title in names else facts.title
        others = [title, folder, " ".join(facts.tags), text or ""]
        self.terms = [indexed_names(names), *map(indexed, others)]
        nested = (tag.split("/") for tag in facts.tags)
        self.labels = {
            ("name", name_of(path)),
            *(("alias", folded(alias)) for alias in facts.aliases),
            *(("link", name_of(link.target)) for link in facts.links if link.target),
            *(("tag", "/".join(t[:n])) for t in nested for n in range(1, min(len(t), 20) + 1)),
        }

    def add(self, db: sqlite3.Connection) -> None:
        note = db.execute("INSERT INTO notes VALUES (NULL, ?, ?, ?, ?)", self.row).lastrowid
        db.execute("INSERT INTO facts VALUES (?, ?)", [note, json.dumps(self.facts)])
        db.executemany("INSERT INTO labels VALUES (?, ?, ?)", [(*k, note) for k in self.labels])
        db.execute(
            "INSERT INTO terms (rowid, names, title, folder, tags, body) VALUES (?, ?, ?, ?, ?, ?)",
            [note, *self.terms],
        )

    def remove(self, db: sqlite3.Connection, note: int) -> None:
        db.execute("DELETE FROM notes WHERE id = ?", [note])
        db.execute("DELETE FROM facts WHERE note = ?", [note])
        db.executemany(
            "DELETE FROM labels WHERE kind = ? AND label = ? AND note = ?",
            [(*key, note) for key in self.labels],
        )
        db.execute(
            "INSERT INTO terms (terms, rowid, names, title, folder, tags, body) "
            "VALUES ('delete', ?, ?, ?, ?, ?, ?)",
            [note, *self.terms],
        )


@lru_cache(1024)
def _decode(stored: str) -> Facts:
    title, description, aliases, tags, headings, anchors, links = json.loads(stored)
    return Facts(
        title,
        description,
        tuple(aliases),
        tuple(tags),
        tuple(map(tuple, headings)),
        tuple(anchors),
        tuple(Link(*link) for link in links),
    )
