"""The five reads. Each pins one commit, then hands it to its view."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent import futures
from concurrent.futures import Future
from contextlib import nullcontext, suppress
from typing import TypeVar, TypeVarTuple

from journal.errors import VaultError
from projector.index.graph import Graph
from projector.index.index import Index
from projector.launch import Launch
from projector.mirror.cache import Damaged
from projector.mirror.narrowing import narrowing
from projector.mirror.snapshot import Snapshot
from projector.plumbing.clock import Budget
from projector.views import blame, diff, glance, history, lint, listing, read, search
from projector.views.pin import Pin, folder_of, pin
from projector.views.pin import path_of as _path
from projector.views.reply import Reply, fitting

log = logging.getLogger(__name__)

_T = TypeVar("_T")
_Reply = TypeVar("_Reply", bound=Reply)
_Arguments = TypeVarTuple("_Arguments")
_GLANCE_SECONDS = 5


class Reader:
    """A `limit` suits a server: replies are cut to it, and no call outlasts the timeout waiting
    for the index. Without it every reply is whole."""

    def __init__(self, launch: Launch, limit: int | None) -> None:
        self._launch = launch
        self._mirror = launch.mirror
        self._timeout = launch.timeout
        self._limit = limit
        self._paged = limit is not None
        self._lock = threading.Lock()
        self._opened: Index | None = None
        self._build: Future[None] | None = None
        self._closing = False

    def list(
        self,
        folder: str | None = None,
        commit: str | None = None,
        cursor: str | None = None,
    ) -> listing.Listing:
        within = folder_of(folder)
        at, snapshot = self._pin(commit, cursor, "list", within)
        # A list needs no index, and a first one must not wait for it.
        graph = Graph(snapshot, self._index(), False)
        with suppress(VaultError, OSError):
            return self._with_index(lambda index: self._listed(at, snapshot, index, within))
        return self._fit(listing.listing, at, graph, within)

    def _listed(self, at: Pin, snapshot: Snapshot, index: Index, folder: str) -> listing.Listing:
        with index.at(snapshot) if index.is_built() else nullcontext(False) as ready:
            return self._fit(listing.listing, at, Graph(snapshot, index, ready), folder)

    def glance(
        self, folder: str | None, depth: int, standing_notes: Sequence[str], commit: str | None
    ) -> listing.Listing:
        if depth < 1:
            raise VaultError("invalid_request", "depth is 1 or more. Leave it out for every note.")
        within = folder_of(folder)
        at, snapshot = self._pin(commit, None, "list", within)

        def answer(graph: Graph, index: Index) -> listing.Listing:
            history = self._mirror.history
            return glance.glance(at, graph, index, history, within, depth, standing_notes)

        return self._with_graph(snapshot, answer, min(self._timeout, _GLANCE_SECONDS))

    def search(
        self,
        wanted: search.Search,
        call: object,
        commit: str | None = None,
        cursor: str | None = None,
    ) -> search.Hits:
        """`call` is what must stay the same from one page to the next."""
        at, snapshot = self._pin(commit, cursor, "search", ascii(call))
        budget = Budget(self._mirror.clock, self._timeout)

        def answer(index: Index) -> search.Hits:
            while True:
                with index.at(snapshot) as ready:
                    if ready:
                        return self._fit(
                            search.search, at, snapshot, index, self._mirror.history, wanted
                        )
                self._await_build(index, snapshot, budget)

        return self._with_index(answer)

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
        return self._with_graph(
            snapshot, lambda graph, _: self._fit(read.read, at, graph, self._mirror, wanted)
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
        return lint.lint(at, snapshot, folder_of(folder))

    def close(self) -> None:
        self._closing = True
        futures.wait([self._build] if self._build else [])
        self._closing = False
        if self._opened:
            self._opened.close()
        self._opened = None

    def _fit(self, view: Callable[[*_Arguments, int], _Reply], *arguments: *_Arguments) -> _Reply:
        return fitting(lambda page: view(*arguments, page), self._limit)

    def _pin(
        self, commit: str | None, cursor: str | None = None, *call: str
    ) -> tuple[Pin, Snapshot]:
        at = pin(self._launch, commit, cursor, *call)
        return at, at.view.snapshot

    def _with_graph(
        self, snapshot: Snapshot, answer: Callable[[Graph, Index], _T], wait: float = 0
    ) -> _T:
        """For an answer that is worth giving without the index, after `wait` seconds for it."""

        def indexed(index: Index) -> _T:
            if not self._paged:
                index.build(snapshot)
            with index.at(snapshot) as ready:
                if ready:
                    return answer(Graph(snapshot, index, True), index)
            built = futures.wait([self._start_build(index, snapshot)], wait).done
            with index.at(snapshot) if built else nullcontext(False) as ready:
                return answer(Graph(snapshot, index, ready), index)

        try:
            return self._with_index(indexed)
        except (VaultError, OSError) as error:
            log.warning("Answering without the search index: %s", error)
            return answer(Graph(snapshot, self._index(), False), self._index())

    def _with_index(self, answer: Callable[[Index], _T]) -> _T:
        """An index that turns out to be damaged is discarded, and a new one gives the answer."""
        index = self._index()
        try:
            return answer(index)
        except Damaged:
            index.discard()
        return answer(self._index())

    def _index(self) -> Index:
        with self._lock:
            # The mirror opens a new store when `cache/` has been deleted.
            index = self._opened
            if index is None or index.discarded or index.store is not self._mirror.store:
                index = self._opened = Index(self._mirror.folder, self._mirror.store)
            return index

    def _start_build(self, index: Index, snapshot: Snapshot) -> Future[None]:
        def run(build: Future[None]) -> None:
            try:
                index.build(snapshot, lambda: not self._closing)
                build.set_result(None)
            except Exception as error:
                build.set_exception(error)

        with self._lock:
            if self._build is None or self._build.done():
                self._build = Future()
                threading.Thread(target=run, args=[self._build], daemon=True).start()
            return self._build

    def _await_build(self, index: Index, snapshot: Snapshot, budget: Budget) -> None:
        if not self._paged:
            index.build(snapshot)
            return
        try:
            self._start_build(index, snapshot).result(max(budget.left, 0))
        except TimeoutError:
            raise VaultError(
                "index_building",
                f"The search index has {index.size():,} of {len(snapshot.notes):,} notes and is "
                "still being built. Search again shortly; the other tools work meanwhile.",
            ) from None
