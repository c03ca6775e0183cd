"""An index of commits and the paths that they change, so that no lookup walks history.

Ancestry: commits are laid on chains, each one an ancestor of the next on its chain. A commit
stores how far it reaches along every chain, which answers "is A an ancestor of B" at once. A
linear history is one chain; concurrent branches and force-pushes add a few.
"""

import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from journal.paths import is_note
from projector.git.objects import Commit
from projector.git.store import Store
from projector.git.trees import blob_at, blob_of, compare
from projector.git.walk import new_commits
from projector.mirror.cache import Cache
from projector.mirror.receipts import RECEIPT_PATH

_SCHEMA = """
CREATE TABLE commits (
    n INTEGER PRIMARY KEY, id TEXT UNIQUE, depth INTEGER, time INTEGER,
    chain INTEGER, position INTEGER, reach TEXT, UNIQUE (chain, position));
CREATE INDEX commits_by_age ON commits (depth, time, id);
CREATE TABLE touches (
    path TEXT, n INTEGER, before TEXT, after TEXT, PRIMARY KEY (path, n)) WITHOUT ROWID
"""
_BATCH = 200


class Touch(NamedTuple):
    """A commit in which a path differs from every parent."""

    commit: str
    path: str
    before: str | None
    after: str | None


class History:
    def __init__(self, folder: Path, store: Store) -> None:
        self._cache = Cache(folder / "history-1.db", _SCHEMA)
        self._store = store

    def has(self, commit: str) -> bool:
        return bool(self._cache.rows("SELECT 1 FROM commits WHERE id = ?", [commit]))

    def add(self, head: str) -> None:
        """Indexes what is new. Parents go first, so an indexed commit's history is indexed."""
        commits = new_commits(self._store, head, self.has)
        for start in range(0, len(commits), _BATCH):
            with self._cache.transaction() as db:
                for commit in commits[start : start + _BATCH]:
                    if not self.has(commit):
                        self._insert(db, self._store.commit(commit))

    def reaches(self, head: str, commit: str) -> bool:
        """Whether `commit` is `head` or one of its ancestors."""
        reach = self._reach(head)
        places = self._cache.rows("SELECT chain, position FROM commits WHERE id = ?", [commit])
        return any(position <= reach.get(chain, 0) for chain, position in places)

    def touches(self, head: str, path: str) -> list[Touch]:
        """What happened to `path` in all history that `head` reaches, oldest first."""
        return self._touches(head, "path = ?", path)

    def touches_under(self, head: str, folder: str) -> list[Touch]:
        return self._touches(head, "path > ? AND path < ?", f"{folder}/", f"{folder}0")

    def commits(self, head: str) -> Iterator[str]:
        """All that `head` reaches, newest first, in an order that every machine agrees on."""
        reach = self._reach(head)
        after = (*self._cache.rows("SELECT depth + 1 FROM commits WHERE id = ?", [head])[0], 0, "")
        while rows := self._cache.rows(
            "SELECT depth, time, id, chain, position FROM commits WHERE (depth, time, id) < "
            "(?, ?, ?) ORDER BY depth DESC, time DESC, id DESC LIMIT 500",
            after,
        ):
            yield from (row[2] for row in rows if row[4] <= reach.get(row[3], 0))
            after = rows[-1][:3]

    def age(self, commit: str) -> tuple[int, int, str]:
        """Sorts commits oldest first, as `commits` does newest first."""
        [row] = self._cache.rows("SELECT depth, time, id FROM commits WHERE id = ?", [commit])
        return row[0], row[1], row[2]

    def paths(self) -> list[str]:
        """Every path that any indexed commit touches."""
        return [path for (path,) in self._cache.rows("SELECT DISTINCT path FROM touches")]

    def starting_with(self, prefix: str) -> list[str]:
        """Among all commits that were ever fetched, those that the branch has dropped too."""
        query = "SELECT id FROM commits WHERE id >= ? AND id < ?"
        return [commit for (commit,) in self._cache.rows(query, [prefix, f"{prefix}g"])]

    def close(self) -> None:
        self._cache.close()

    def _touches(self, head: str, condition: str, *parameters: str) -> list[Touch]:
        reach = self._reach(head)
        rows = self._cache.rows(
            "SELECT chain, position, id, path, before, after FROM touches JOIN commits USING (n) "
            f"WHERE {condition} ORDER BY depth, time, id, path",
            parameters,
        )
        return [Touch(*rest) for chain, position, *rest in rows if position <= reach.get(chain, 0)]

    def _reach(self, commit: str) -> dict[int, int]:
        rows = self._cache.rows("SELECT reach FROM commits WHERE id = ?", [commit])
        return dict(json.loads(rows[0][0]))

    def _insert(self, db: sqlite3.Connection, commit: Commit) -> None:
        def value(query: str, *parameters: object) -> int:
            return int(db.execute(query, parameters).fetchone()[0] or 0)

        reach: dict[int, int] = {}
        depth = 0
        for parent in commit.parents:
            depth = max(depth, value("SELECT depth + 1 FROM commits WHERE id = ?", parent))
            for chain, position in self._reach(parent).items():
                reach[chain] = max(position, reach.get(chain, 0))
        for chain, position in reach.items():
            if position == value("SELECT max(position) FROM commits WHERE chain = ?", chain):
                break
        else:
            chain = value("SELECT max(chain) + 1 FROM commits")
        reach[chain] = reach.get(chain, 0) + 1
        n = db.execute(
            "INSERT INTO commits VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            [
                commit.id,
                depth,
                int(commit.time.timestamp()),
                chain,
                reach[chain],
                json.dumps(list(reach.items())),
            ],
        ).lastrowid
        db.executemany(
            "INSERT INTO touches VALUES (?, ?, ?, ?)",
            ((t.path, n, t.before, t.after) for t in touches_of(self._store, commit)),
        )


def touches_of(store: Store, commit: Commit) -> Iterator[Touch]:
    """The notes and receipts that `commit` itself changes. A clean merge changes none."""
    trees = [store.commit(parent).tree for parent in commit.parents]
    for path, old, new in compare(store.tree, trees[0] if trees else None, commit.tree):
        before, after = blob_of(old), blob_of(new)
        if (
            before != after
            and (is_note(path) or RECEIPT_PATH.fullmatch(path))
            and all(blob_at(store.tree, tree, path) != after for tree in trees[1:])
        ):
            yield Touch(commit.id, path, before, after)
