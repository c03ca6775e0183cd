"""The five reads. Each pins one commit, then hands it to its view."""

from collections.abc import Callable, Sequence
from typing import TypeVar, TypeVarTuple

from journal.errors import VaultError
from projector.index.graph import Graph
from projector.index.indexer import Indexer
from projector.index.search import Search
from projector.launch import Launch
from projector.mirror.narrowing import narrowing
from projector.mirror.snapshot import Snapshot
from projector.views import blame, diff, glance, history, lint, listing, read, search
from projector.views.pin import Pin, folder_of, pin
from projector.views.pin import path_of as _path
from projector.views.reply import Reply, fitting

_Reply = TypeVar("_Reply", bound=Reply)
_Arguments = TypeVarTuple("_Arguments")
_GLANCE_SECONDS = 5


class Reader:
    """A `limit` suits a server: replies are cut to it, and no call outlasts the timeout waiting
    for the index. Without it every reply is whole."""

    def __init__(self, launch: Launch, limit: int | None) -> None:
        self._launch = launch
        self._mirror = mirror = launch.mirror
        self._timeout = launch.timeout
        self._limit = limit
        self._indexer = Indexer(mirror, background=limit is not None)

    def list(
        self,
        folder: str | None = None,
        commit: str | None = None,
        cursor: str | None = None,
    ) -> listing.Listing:
        within = folder_of(folder)
        at, snapshot = self._pin(commit, cursor, "list", within)
        # A list needs no index, and a first one must not wait for it.
        return self._indexer.with_graph(
            snapshot, lambda graph: self._fit(listing.listing, at, graph, within), build=False
        )

    def glance(
        self, folder: str | None, depth: int, standing_notes: Sequence[str], commit: str | None
    ) -> listing.Listing:
        if depth < 1:
            raise VaultError("invalid_request", "depth is 1 or more. Leave it out for every note.")
        within = folder_of(folder)
        at, snapshot = self._pin(commit, None, "list", within)

        def answer(graph: Graph) -> listing.Listing:
            history = self._mirror.history
            return glance.glance(at, graph, history, within, depth, standing_notes)

        return self._indexer.with_graph(snapshot, answer, min(self._timeout, _GLANCE_SECONDS))

    def search(
        self,
        wanted: Search,
        call: object,
        commit: str | None = None,
        cursor: str | None = None,
    ) -> search.Hits:
        """`call` is what must stay the same from one page to the next."""
        at, snapshot = self._pin(commit, cursor, "search", ascii(call))
        return self._indexer.with_index(
            snapshot,
            lambda graph: self._fit(search.search, at, graph, self._mirror.history, wanted),
            self._timeout,
        )

    def read(
        self,
        paths: Sequence[str],
        commit: str | None = None,
        cursor: str | None = None,
        outline: bool = False,
        follow: int = 0,
    ) -> read.Reading:
        if isinstance(paths, str) or not paths:
            raise VaultError("invalid_request", "paths must be a list of at least one path.")
        if not 0 <= follow <= 3:
            raise VaultError("invalid_request", "follow is 1, 2 or 3: how many links to go.")
        at, snapshot = self._pin(commit, cursor, "outline" if outline else "read", *paths)
        wanted = read.Read(paths, outline, follow)
        return self._indexer.with_graph(
            snapshot, lambda graph: self._fit(read.read, at, graph, wanted)
        )

    def history(
        self,
        path: str | None = None,
        commit: str | None = None,
        cursor: str | None = None,
        limit: int = history.ROWS,
        since: str | None = None,
        by: str | None = None,
    ) -> history.Commits:
        narrowed = [since or "", by or ""] if since or by else []
        at, snapshot = self._pin(commit, cursor, "history", _path(path), *narrowed)
        wanted = narrowing(self._mirror, since, by)
        return self._fit(history.history, at, snapshot, self._mirror, _path(path), wanted, limit)

    def diff(
        self,
        commit: str | None,
        since: str | None = None,
        path: str | None = None,
        cursor: str | None = None,
    ) -> diff.Diff:
        """`since` is a commit or a time, and defaults to the commit's first parent."""
        mirror = self._mirror
        at, snapshot = self._pin(commit, cursor, "diff", since or "", _path(path))
        if since and since.strip():
            older = narrowing(mirror, since, None).last_before(mirror, at.commit)
        else:
            older = next(iter(mirror.store.commit(at.commit).parents), None)
        return self._fit(diff.diff, at, snapshot, older, _path(path))

    def blame(self, path: str, commit: str | None = None) -> blame.Blame:
        at, snapshot = self._pin(commit, None, "blame", path)
        return blame.blame(at, snapshot, self._mirror, _path(path))

    def lint(self, folder: str | None = None, commit: str | None = None) -> lint.Lint:
        at, snapshot = self._pin(commit, None, "lint", folder_of(folder))
        return lint.lint(at, snapshot, self._indexer, folder_of(folder))

    def close(self) -> None:
        self._indexer.close()

    def _fit(self, view: Callable[[*_Arguments, int], _Reply], *arguments: *_Arguments) -> _Reply:
        return fitting(lambda page: view(*arguments, page), self._limit)

    def _pin(
        self, commit: str | None, cursor: str | None = None, *call: str
    ) -> tuple[Pin, Snapshot]:
        at = pin(self._launch, commit, cursor, *call)
        return at, at.view.snapshot
