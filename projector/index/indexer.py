"""The index's life cycle: opening it, bringing it to a commit, and replacing a damaged one."""

import threading
from collections.abc import Callable
from concurrent import futures
from contextlib import nullcontext
from typing import TypeVar

from journal.errors import VaultError
from projector.index.graph import Graph, IndexedGraph
from projector.index.index import Index
from projector.mirror.cache import Damaged
from projector.mirror.mirror import Mirror
from projector.mirror.snapshot import Snapshot
from projector.plumbing.clock import Budget

_T = TypeVar("_T")
# Without the index, a read searches the frontmatter of this many notes at most.
MAX_UNINDEXED = 20_000


class Indexer:
    """Calls `answer` with the graph of a commit, and holds the index there until it returns.

    A server builds in the `background`, and a call waits `wait` seconds for that. Otherwise a call
    builds the index itself, however long that takes.
    """

    def __init__(self, mirror: Mirror, background: bool) -> None:
        self._mirror = mirror
        self._background = background
        self._lock = threading.Lock()
        self._opened: Index | None = None
        self._build: futures.Future[None] | None = None
        self._closing = False

    def with_index(
        self, snapshot: Snapshot, answer: Callable[[IndexedGraph], _T], wait: float
    ) -> _T:
        """For an answer that needs the index. Raises `index_building` if it is not ready."""
        budget = Budget(self._mirror.clock, wait)

        def indexed(index: Index) -> _T:
            while True:
                with index.at(snapshot) as ready:
                    if ready:
                        return answer(IndexedGraph(snapshot, index))
                self._await_build(index, snapshot, max(budget.left, 0))

        return self._replacing_damaged(indexed)

    def with_graph(
        self, snapshot: Snapshot, answer: Callable[[Graph], _T], wait: float = 0, build: bool = True
    ) -> _T:
        """For an answer that is worth giving without the index. Unless `build`, none is started."""
        unindexed = Graph(snapshot, limit=MAX_UNINDEXED)

        def if_built(index: Index) -> _T:
            with index.at(snapshot) if index.is_built() else nullcontext(False) as ready:
                return answer(IndexedGraph(snapshot, index) if ready else unindexed)

        try:
            if build:
                return self.with_index(snapshot, answer, wait)
            return self._replacing_damaged(if_built)
        except (VaultError, OSError) as error:
            # An error that has nothing to do with the index is raised again by the second answer.
            if not isinstance(error, VaultError) or error.code != "index_building":
                unindexed.index_fault = f"Answered without the index. {error}"
        return answer(unindexed)

    def close(self) -> None:
        """Stops a build and releases the file. The next call opens it again."""
        self._closing = True
        futures.wait([self._build] if self._build else [])
        self._closing = False
        if self._opened:
            self._opened.close()
        self._opened = None

    def _replacing_damaged(self, use: Callable[[Index], _T]) -> _T:
        index = self._index()
        try:
            return use(index)
        except Damaged:
            index.discard()
        return use(self._index())

    def _index(self) -> Index:
        with self._lock:
            # The mirror opens a new store when `cache/` has been deleted.
            index = self._opened
            if index is None or index.discarded or index.store is not self._mirror.store:
                index = self._opened = Index(self._mirror.folder, self._mirror.store)
                self._build = None
            return index

    def _await_build(self, index: Index, snapshot: Snapshot, wait: float) -> None:
        """A build that failed in the background raises its error in the next call to come here."""
        if not self._background:
            index.build(snapshot)
            return
        with self._lock:
            build = self._build = self._build or self._start_build(index, snapshot)
        if not futures.wait([build], wait).done:
            raise VaultError(
                "index_building",
                f"The search index has {index.size():,} of {len(snapshot.notes):,} notes and is "
                "still being built. Search again shortly; the other tools work meanwhile.",
            )
        with self._lock:
            if self._build is build:
                self._build = None
        build.result()

    def _start_build(self, index: Index, snapshot: Snapshot) -> futures.Future[None]:
        """In a daemon thread: an executor's would keep the server from exiting."""
        build = futures.Future[None]()

        def run() -> None:
            try:
                index.build(snapshot, lambda: not self._closing and index is self._opened)
                build.set_result(None)
            except BaseException as error:  # `_await_build` raises it.
                build.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        return build
