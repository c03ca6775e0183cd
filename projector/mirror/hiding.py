"""Follows hidden notes back through their moves, so that their earlier versions are hidden too."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from journal.permissions import matches
from projector.git.store import Store
from projector.git.trees import blob_at
from projector.mirror.history import History
from projector.mirror.renames import changes_of


class EarlierVersions:
    def __init__(self, store: Store, history: History) -> None:
        """`store` must hide nothing."""
        self._store = store
        self._history = history
        self._moves = lru_cache(4096)(self._moves_in)

    def of_hidden(self, head: str, globs: Sequence[str]) -> set[tuple[str, str]]:
        """Paths and blobs. Another note that later took such a path is not among them."""

        def hidden(path: str) -> bool:
            return any(matches(path, glob) for glob in globs)

        found: set[tuple[str, str]] = set()
        suspects: set[str] = set()
        copies: set[str | None] = set()
        for commit, path, _, blob in self._history.arrivals(head):
            if hidden(path) and hidden(self._last_place(head, commit, path)):
                if origin := self._moves(commit).get(path):
                    found.update(self._before(head, commit, origin))
                else:
                    suspects.add(commit)
                    copies.add(blob)
        # A move may take two commits: one copies the note, and one deletes it.
        for commit, path, blob, _ in self._history.removals(head) if copies else ():
            if blob in copies and path not in self._moves(commit).values():
                found.update(self._before(head, commit, path))
        # A note that was rewritten as it moved looks like one deleted and another added.
        for commit in suspects:
            for change in changes_of(self._store, self._store.commit(commit)):
                found.update(() if change.after else self._before(head, commit, change.path))
        tree = self._store.commit(head).tree
        return {
            (p, b) for p, b in found if not hidden(p) and blob_at(self._store.tree, tree, p) != b
        }

    def _before(self, head: str, commit: str, path: str | None) -> Iterator[tuple[str, str]]:
        """The versions of the note that `commit` took away from `path`, back to its first."""
        reaches = self._history.reaches
        while path:
            # An edit that was made beside the move, and merged later.
            for other, _, before, after in self._history.touches(head, path):
                if before and after and not (reaches(commit, other) or reaches(other, commit)):
                    yield path, after
            touches = self._history.touches(self._store.commit(commit).parents[0], path)
            for touch in reversed(touches):
                if touch.after:
                    yield path, touch.after
                if not touch.before:
                    break
            if not touches:
                return
            commit, path = touch.commit, self._moves(touch.commit).get(path)

    def _last_place(self, head: str, commit: str, path: str) -> str:
        """A note that was moved out again is no longer hidden."""
        for touch in self._history.touches(head, path):
            if not touch.after and not self._history.reaches(commit, touch.commit):
                went = (new for new, old in self._moves(touch.commit).items() if old == path)
                return next((self._last_place(head, touch.commit, new) for new in went), path)
        return path

    def _moves_in(self, commit: str) -> dict[str, str]:
        """Old paths by new ones."""
        changes = changes_of(self._store, self._store.commit(commit))
        return {change.path: change.old_path for change in changes if change.old_path}
