"""An index of commits and the paths that they change, so that no lookup walks history.

Ancestry: commits are laid on chains, each one an ancestor of the next on its chain. A commit
stores how far it reaches along every chain, which answers "is A an ancestor of B" at once. A
linear history is one chain; concurrent branches and force-pushes add a few.
"""

import json
import re
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from journal.paths import is_content, is_note
from journal.request import COMMIT_ID
from journal.text import folded, one_line
from projector.git.objects import COMMIT, FOLDER, Commit
from projector.git.store import Store
from projector.git.trees import blob_at, blob_of, compare, lookup
from projector.git.walk import new_commits
from projector.mirror.cache import Cache, Damaged, Suspect, names_object
from projector.mirror.receipts import RECEIPT_PATH, RECEIPTS, Receipt, read_landing, write_key

# `touches` has notes, attachments and receipts. A commit that names no conversation has a `sitter`:
# its client or author, and its machine. One sitter's commits form a conversation until a long gap.
_NOTE = "path GLOB '*.md'"
_SCHEMA = f"""
CREATE TABLE commits (
    n INTEGER PRIMARY KEY, id TEXT UNIQUE, depth INTEGER, time INTEGER,
    chain INTEGER, position INTEGER, reach TEXT, who TEXT, client TEXT, machine TEXT,
    conversation TEXT, sitter TEXT, notes INTEGER, UNIQUE (chain, position));
CREATE INDEX sittings ON commits (sitter, n) WHERE sitter IS NOT NULL;
CREATE INDEX commits_by_age ON commits (depth, time, id);
CREATE TABLE touches (
    path TEXT, n INTEGER, before TEXT, after TEXT, PRIMARY KEY (path, n)) WITHOUT ROWID;
CREATE INDEX notes_by_commit ON touches (n) WHERE {_NOTE};
CREATE TABLE undos (write TEXT, n INTEGER, receipt TEXT, PRIMARY KEY (write, n)) WITHOUT ROWID
"""
_STAMP = "chain, position, n, id, time, who, client, machine, conversation"
_BATCH = 200
_CACHED_KILOBYTES = 1500
_GAP_SECONDS = 1800
_VERSION = re.compile(r" v?[0-9][\w.+-]*$")

_T = TypeVar("_T")


class Touch(NamedTuple):
    """A commit in which a path differs from every parent."""

    commit: str
    path: str
    before: str | None
    after: str | None

    def is_hidden(self, store: Store) -> bool:
        return store.hides(self.path, self.before) or store.hides(self.path, self.after)


class Stamp(NamedTuple):
    """When a commit was made, and by which client or, without a receipt, which author."""

    n: int
    """Grows from parent to child."""
    commit: str
    time: int
    who: str
    client: str | None
    """Without its version. None if the commit has no receipt."""
    machine: str | None
    conversation: str

    def is_by(self, name: str) -> bool:
        return is_by(name, self.who, self.machine, self.conversation)


def is_by(name: str, who: str, machine: str | None, conversation: str | None) -> bool:
    """Whether the folded `name` is part of who or where, or names the conversation."""
    named = name in folded(who) or name in folded(machine or "")
    return named or names_conversation(name, conversation)


def names_conversation(name: str, conversation: str | None) -> bool:
    """A start of under six digits could be a word, such as "face"."""
    return name == conversation or (len(name) >= 6 and (conversation or "").startswith(name))


def client_name(client: str) -> str:
    """A client is one client, whatever its version."""
    return _VERSION.sub("", client.strip())


class History:
    """A damaged file is rebuilt from the mirror by the first query that meets the damage."""

    def __init__(self, folder: Path, store: Store) -> None:
        self.path = folder / "history-6.db"
        self._cache = Cache(self.path, _SCHEMA, _CACHED_KILOBYTES)
        self._store = store
        self._rebuilding = threading.Lock()
        self._last_added: str | None = None
        self._postponed: str | None = None

    def has(self, commit: str) -> bool:
        return self._healing(lambda cache: _has(cache, commit))

    def add(self, head: str) -> None:
        """Indexes what is new. Parents go first, so an indexed commit's history is indexed."""
        self._healing(lambda cache: self._add(cache, head))
        self._last_added = head

    def add_later(self, head: str) -> None:
        """Leaves `add` to the first query, since a list of the notes makes none."""
        self._last_added = self._postponed = head

    def repair(self, scratch: Path) -> bool:
        """Compares it with a new index of the same commits, and rebuilds it if they differ."""
        cache = self._cache
        with closing(Cache(scratch / self.path.name, _SCHEMA)) as fresh:
            commits = self._sound_commits(cache)
            if commits is not None:
                self._index(fresh, commits)
                # Other processes may add commits meanwhile.
                contents = [
                    f"SELECT * FROM {table} WHERE n <= {len(commits)} ORDER BY 1, 2"
                    for table in ("commits", "touches", "undos")
                ]
                expected = fresh.digest(contents)
                with suppress(Damaged, Suspect):
                    if cache.is_intact() and cache.digest(contents) == expected:
                        return False
        self._rebuild(cache)
        return True

    def reaches(self, head: str, commit: str) -> bool:
        """Whether `commit` is `head` or one of its ancestors."""
        reach = self._reach(head)
        places = self._rows("SELECT chain, position FROM commits WHERE id = ?", [commit])
        return any(position <= reach.get(chain, 0) for chain, position in places)

    def touches(self, head: str, path: str) -> list[Touch]:
        """What happened to a note, attachment or receipt in `head`'s history, oldest first."""
        return self._touches(head, "path = ?", path)

    def undos_of(self, head: str, write: str) -> list[Touch]:
        """Where each undo of the write with this `write_key` brought its receipt, oldest first."""
        return self._touches(
            head, "(path, n) IN (SELECT receipt, n FROM undos WHERE write = ?)", write
        )

    def undo_commits(self, head: str) -> list[str]:
        """Oldest first."""
        query = (
            "SELECT chain, position, id FROM commits WHERE n IN (SELECT n FROM undos) ORDER BY n"
        )
        reach = self._reach(head) if (rows := self._rows(query)) else {}
        return [commit for chain, position, commit in rows if position <= reach.get(chain, 0)]

    def undos_at(self, head: str, path: str) -> list[tuple[str, str]]:
        """The undos that changed `path`: each one's commit, and the `write_key` that it undid."""
        query = (
            "SELECT id, write FROM undos CROSS JOIN touches USING (n) JOIN commits USING (n) "
            "WHERE path = ?"
        )
        return [row for row in self._rows(query, [path]) if self.reaches(head, row[0])]

    def commit_of(self, head: str, write: str) -> str | None:
        """Where the write with this `write_key` was made."""
        start = f"{RECEIPTS}/{write[:2]}/{write[2:]}"
        for touch in self._touches(head, "path > ? AND path < ?", start, f"{start}g"):
            return touch.commit
        return next((commit for commit in self.commits(head) if write_key(commit) == write), None)

    def arrivals(self, head: str) -> list[Touch]:
        """The notes that were added as a move adds one: beside a removal, or with its bytes."""
        removals = f"FROM touches WHERE after IS NULL AND {_NOTE}"
        moved = f"n IN (SELECT n {removals}) OR after IN (SELECT before {removals})"
        return self._touches(head, f"before IS NULL AND {_NOTE} AND ({moved})")

    def removals(self, head: str) -> list[Touch]:
        return self._touches(head, f"after IS NULL AND {_NOTE}")

    def touches_under(self, head: str, folder: str) -> list[Touch]:
        return self._touches(head, "path > ? AND path < ?", f"{folder}/", f"{folder}0")

    def last_change(self, head: str, path: str) -> Stamp | None:
        reach = self._reach(head)
        query = (
            f"SELECT {_STAMP} FROM touches JOIN commits USING (n) WHERE path = ? ORDER BY n DESC"
        )
        # Nearly always the newest commit of the path is on the branch.
        for limit in (" LIMIT 1", ""):
            for chain, position, *stamp in self._rows(query + limit, [path]):
                if position <= reach.get(chain, 0):
                    return Stamp(*stamp)
        return None

    def stamp(self, commit: str) -> Stamp:
        return Stamp(*self._rows(f"SELECT {_STAMP} FROM commits WHERE id = ?", [commit])[0][2:])

    def stamps(self, head: str, start: float = 0, end: float = float("inf")) -> list[Stamp]:
        """Of the commits from `start` until before `end` that `head` reaches, parents first."""
        reach = self._reach(head)
        query = f"SELECT {_STAMP} FROM commits WHERE time >= ? AND time < ? ORDER BY n"
        rows = self._rows(query, [start, end])
        return [
            Stamp(*stamp) for chain, position, *stamp in rows if position <= reach.get(chain, 0)
        ]

    def newest_stamps(self, head: str) -> Iterator[Stamp]:
        """Of all commits that `head` reaches, children first."""
        reach, before = self._reach(head), float("inf")
        query = f"SELECT {_STAMP} FROM commits WHERE n < ? ORDER BY n DESC LIMIT 100"
        while rows := self._rows(query, [before]):
            yield from (Stamp(*rest) for chain, at, *rest in rows if at <= reach.get(chain, 0))
            before = rows[-1][2]

    def changed_alone(self, head: str, notes: int, limit: int) -> list[str]:
        """The notes of the last `limit` commits that each changed at most so many."""
        rows = self._rows(
            f"SELECT DISTINCT path FROM touches INDEXED BY notes_by_commit WHERE {_NOTE} AND n IN "
            "(SELECT n FROM commits WHERE notes <= ? AND n <= (SELECT n FROM commits WHERE id = ?) "
            "ORDER BY n DESC LIMIT ?)",
            [notes, head, limit],
        )
        return [path for (path,) in rows]

    def smallest_commits(self, head: str, paths: Sequence[str]) -> dict[str, int]:
        """For each note, the fewest notes that one of its last few commits changed."""
        return dict(
            self._rows(
                "SELECT value, (SELECT min(notes) FROM (SELECT notes FROM touches JOIN commits "
                "USING (n) WHERE path = value AND n <= (SELECT n FROM commits WHERE id = ?) "
                "ORDER BY n DESC LIMIT 4)) FROM json_each(?)",
                [head, json.dumps(paths, ensure_ascii=False)],
            )
        )

    def notes_touched(self, commit: str) -> list[tuple[str | None, str | None]]:
        """The blobs on either side of each note that the commit changes."""
        return self._rows(
            f"SELECT before, after FROM touches INDEXED BY notes_by_commit WHERE {_NOTE} "
            "AND n = (SELECT n FROM commits WHERE id = ?)",
            [commit],
        )

    def changed_in(self, stamps: Sequence[Stamp]) -> dict[str, int]:
        """The notes that these commits change, each with the `n` of the last one that does."""
        return dict(
            self._rows(
                f"SELECT path, n FROM touches INDEXED BY notes_by_commit WHERE {_NOTE} "
                "AND n IN (SELECT value FROM json_each(?)) ORDER BY n",
                [json.dumps([stamp.n for stamp in stamps])],
            )
        )

    def commits(self, head: str) -> Iterator[str]:
        """All that `head` reaches, newest first, in an order that every machine agrees on."""
        reach = self._reach(head)
        after = (*self._rows("SELECT depth + 1 FROM commits WHERE id = ?", [head])[0], 0, "")
        while rows := self._rows(
            "SELECT depth, time, id, chain, position FROM commits WHERE (depth, time, id) < "
            "(?, ?, ?) ORDER BY depth DESC, time DESC, id DESC LIMIT 500",
            after,
        ):
            yield from (row[2] for row in rows if row[4] <= reach.get(row[3], 0))
            after = rows[-1][:3]

    def age(self, commit: str) -> tuple[int, int, str]:
        """Sorts commits oldest first, as `commits` does newest first."""
        [row] = self._rows("SELECT depth, time, id FROM commits WHERE id = ?", [commit])
        return row[0], row[1], row[2]

    def paths(self) -> list[str]:
        """Every path that any indexed commit touches."""
        return [path for (path,) in self._rows("SELECT DISTINCT path FROM touches")]

    def starting_with(self, prefix: str) -> list[str]:
        """Searches every commit that was ever fetched, including those no longer on the branch."""
        query = "SELECT id FROM commits WHERE id >= ? AND id < ?"
        return [commit for (commit,) in self._rows(query, [prefix, f"{prefix}g"])]

    def close(self) -> None:
        self._cache.close()

    def _sound_commits(self, cache: Cache) -> list[str] | None:
        """The indexed commits. None unless the mirror has each, and its parents come before it."""
        try:
            rows = cache.rows("SELECT id FROM commits ORDER BY n")
        except (Damaged, Suspect):
            return None
        met: dict[str, None] = {}
        for (commit,) in rows:
            if not names_object(self._store, commit, COMMIT):
                return None
            if not all(parent in met for parent in self._store.commit(commit).parents):
                return None
            met[commit] = None
        return list(met)

    def _touches(self, head: str, condition: str, *parameters: str) -> list[Touch]:
        reach = self._reach(head)
        rows = self._rows(
            "SELECT chain, position, id, path, before, after FROM touches JOIN commits USING (n) "
            f"WHERE {condition} ORDER BY depth, time, id, path",
            parameters,
        )
        return [Touch(*rest) for chain, position, *rest in rows if position <= reach.get(chain, 0)]

    def _reach(self, commit: str) -> dict[int, int]:
        return self._healing(lambda cache: self._reach_in(cache, commit))

    def _reach_in(self, cache: Cache, commit: str) -> dict[int, int]:
        reach = cache.rows("SELECT reach FROM commits WHERE id = ?", [commit])[0][0]
        try:
            return dict(json.loads(reach))
        except (ValueError, TypeError) as error:
            raise Damaged(self.path, error) from error

    def _rows(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        return self._healing(lambda cache: cache.rows(query, parameters))

    def _healing(self, work: Callable[[Cache], _T]) -> _T:
        cache = self._cache
        try:
            if head := self._postponed:
                self._add(cache, head)
                self._postponed = None
            return work(cache)
        except Damaged:
            self._rebuild(cache)
        return work(self._cache)

    def _rebuild(self, damaged: Cache) -> None:
        """Other threads wait here, so none of them queries a half-built index."""
        with self._rebuilding:
            if self._cache is not damaged:
                return
            damaged.discard()
            cache = Cache(self.path, _SCHEMA, _CACHED_KILOBYTES)
            refs = (ref for ref in self._store.repository.glob("refs/**/*") if ref.is_file())
            heads = [ref.read_text("ascii", "replace").strip() for ref in refs]
            # A fetch indexes its head before it moves the ref.
            for head in (*heads, self._last_added):
                if head and COMMIT_ID.fullmatch(head):
                    self._add(cache, head)
            self._cache = cache

    def _add(self, cache: Cache, head: str) -> None:
        self._index(cache, new_commits(self._store, head, partial(_has, cache)))

    def _index(self, cache: Cache, commits: list[str]) -> None:
        for start in range(0, len(commits), _BATCH):
            with cache.transaction() as db:
                for commit in commits[start : start + _BATCH]:
                    if not _has(cache, commit):
                        self._insert(cache, db, self._store.commit(commit))

    def _insert(self, cache: Cache, db: sqlite3.Connection, commit: Commit) -> None:
        def value(query: str, *parameters: object) -> int:
            return int(db.execute(query, parameters).fetchone()[0] or 0)

        reach: dict[int, int] = {}
        depth = 0
        for parent in commit.parents:
            depth = max(depth, value("SELECT depth + 1 FROM commits WHERE id = ?", parent))
            for chain, position in self._reach_in(cache, parent).items():
                reach[chain] = max(position, reach.get(chain, 0))
        for chain, position in reach.items():
            if position == value("SELECT max(position) FROM commits WHERE chain = ?", chain):
                break
        else:
            chain = value("SELECT max(chain) + 1 FROM commits")
        touches = list(touches_of(self._store, commit, attachments=True))
        receipt = self._receipt(db, touches, reach)
        who = one_line((receipt and receipt.client) or commit.author, 80)
        client = client_name(one_line(receipt.client, 80)) if receipt else None
        machine = (one_line(receipt.machine or "", 60) or None) if receipt else None
        conversation = one_line(receipt.conversation or "", 40) if receipt else None
        sitter = None if conversation else json.dumps([client, None if client else who, machine])
        time = int(commit.time.timestamp())
        conversation = conversation or _sitting(db, sitter, time, reach) or commit.id[:8]
        reach[chain] = reach.get(chain, 0) + 1
        n = db.execute(
            "INSERT INTO commits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                commit.id,
                depth,
                time,
                chain,
                reach[chain],
                json.dumps(list(reach.items())),
                who,
                client,
                machine,
                conversation,
                sitter,
                sum(is_note(touch.path) for touch in touches),
            ],
        ).lastrowid
        db.executemany(
            "INSERT INTO touches VALUES (?, ?, ?, ?)",
            ((t.path, n, t.before, t.after) for t in touches),
        )
        if receipt:
            undos = ((key, n, receipt.path) for key in set(receipt.undone_keys))
            db.executemany("INSERT INTO undos VALUES (?, ?, ?)", undos)

    def _receipt(
        self, db: sqlite3.Connection, touches: list[Touch], reach: dict[int, int]
    ) -> Receipt | None:
        """The commit's receipt, which counts only in the commit that first brings it."""
        added = [t for t in touches if t.after and t.path.startswith(".journal/")]
        if len(added) != 1:
            return None
        [(commit, path, _, blob)] = added
        query = "SELECT chain, position FROM touches JOIN commits USING (n) WHERE path = ?"
        if any(position <= reach.get(chain, 0) for chain, position in db.execute(query, [path])):
            return None
        return read_landing(commit, path, self._store.get(blob or "").data).receipt


def _sitting(
    db: sqlite3.Connection, sitter: str | None, time: int, reach: dict[int, int]
) -> str | None:
    """The conversation of the sitter's last commit in this history, unless that is long ago."""
    query = (
        "SELECT chain, position, time, conversation FROM commits WHERE sitter = ? ORDER BY n DESC"
    )
    for chain, position, then, conversation in db.execute(query, [sitter]):
        if position <= reach.get(chain, 0):
            return conversation if abs(time - then) <= _GAP_SECONDS else None
    return None


def _has(cache: Cache, commit: str) -> bool:
    return bool(cache.rows("SELECT 1 FROM commits WHERE id = ?", [commit]))


def touches_of(
    store: Store, commit: Commit, folder: str = "", attachments: bool = False
) -> Iterator[Touch]:
    """The notes and receipts that `commit` itself changes. A clean merge changes none."""
    wanted = is_content if attachments else is_note
    trees = [store.commit(parent).tree for parent in commit.parents]
    sides = [trees[0] if trees else None, commit.tree]
    if folder:
        nodes = (lookup(store.tree, tree, folder) if tree else None for tree in sides)
        sides = [node[1] if node and node[0] == FOLDER else None for node in nodes]
    for inner, old, new in compare(store.tree, sides[0], sides[1]):
        path, before, after = f"{folder}/{inner}" if folder else inner, blob_of(old), blob_of(new)
        if (
            before != after
            and (wanted(path) or RECEIPT_PATH.fullmatch(path))
            and all(blob_at(store.tree, tree, path) != after for tree in trees[1:])
        ):
            yield Touch(commit.id, path, before, after)


def hides_part_of(store: Store, commit: Commit) -> bool:
    touches = touches_of(store, commit, attachments=True) if store.hide else ()
    return any(touch.is_hidden(store) for touch in touches if is_content(touch.path))
