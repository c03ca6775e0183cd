"""The five reads. Each pins one commit, then hands it to its view."""

import logging
import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from functools import lru_cache
from typing import TypeVar

from journal.errors import VaultError
from journal.request import INVALID_TEXT
from projector.index.graph import Graph
from projector.index.index import Index
from projector.mirror.cache import suggests_damage
from projector.mirror.mirror import Mirror
from projector.mirror.snapshot import Snapshot
from projector.plumbing.clock import Budget
from projector.views import diff, history, listing, read, search
from projector.views.pin import Pin, find_commit, pin
from projector.views.reply import PAGE_BYTES

log = logging.getLogger(__name__)

_T = TypeVar("_T")


class Reader:
    """`paged` suits a server: replies are cut to size, and no call outlasts the timeout waiting
    for the index. Without it every reply is whole."""

    def __init__(self, mirror: Mirror, timeout: float, paged: bool = True) -> None:
        self._mirror = mirror
        self._timeout = timeout
        self._paged = paged
        self._page = PAGE_BYTES if paged else 1 << 60
        self._lock = threading.Lock()
        self._opened: Index | None = None
        self._build: Future[None] | None = None
        self._closing = False
        self._snapshot = lru_cache(2)(Snapshot)

    def list(
        self, folder: str | None = None, commit: str | None = None, cursor: str | None = None
    ) -> listing.Listing:
        at, snapshot = self._pin(commit, cursor, "list", folder_of(folder))
        return listing.listing(at, snapshot, self._index().facts, folder_of(folder), self._page)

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
                        return search.search(
                            at, snapshot, index, self._mirror.history, wanted, self._page
                        )
                self._await_build(index, snapshot, budget)

        return self._with_index(answer)

    def read(
        self, paths: Sequence[str], commit: str | None = None, cursor: str | None = None
    ) -> read.Reading:
        if isinstance(paths, str) or not paths:
            raise VaultError("invalid_request", "paths must be a list of at least one path.")
        at, snapshot = self._pin(commit, cursor, "read", *paths)

        def answer(index: Index) -> read.Reading:
            if not self._paged:
                index.build(snapshot)
            with index.at(snapshot) as ready:
                reading = read.read(at, Graph(snapshot, index, ready), paths, self._page)
            if not ready:
                self._start_build(index, snapshot)
            return reading

        try:
            return self._with_index(answer)
        except (VaultError, OSError) as error:
            # Only backlinks and aliases need the index, so the notes are given without those.
            log.warning("Reading without the search index: %s", error)
            return read.read(at, Graph(snapshot, self._index(), False), paths, self._page)

    def history(
        self,
        path: str | None = None,
        commit: str | None = None,
        cursor: str | None = None,
        limit: int = history.ROWS,
    ) -> history.Commits:
        at, snapshot = self._pin(commit, cursor, "history", _path(path))
        return history.history(at, snapshot, self._mirror, _path(path), limit, self._page)

    def diff(
        self,
        commit: str | None,
        since: str | None = None,
        path: str | None = None,
        cursor: str | None = None,
    ) -> diff.Diff:
        at, snapshot = self._pin(commit, cursor, "diff", since or "", _path(path))
        since = find_commit(self._mirror, self._patience, since) if since else None
        return diff.diff(at, snapshot, since, _path(path), self._page)

    def close(self) -> None:
        self._closing = True
        wait([self._build] if self._build else [])
        self._closing = False
        if self._opened:
            self._opened.close()
        self._opened = None

    @property
    def _patience(self) -> float:
        return Budget(self._mirror.clock, self._timeout).patience

    def _pin(
        self, commit: str | None, cursor: str | None = None, *call: str
    ) -> tuple[Pin, Snapshot]:
        if any(re.search(r"[\ud800-\udfff]", argument) for argument in call):
            raise VaultError("invalid_text", INVALID_TEXT)
        at = pin(self._mirror, self._patience, commit, cursor, call)
        return at, self._snapshot(self._mirror.store, at.commit)

    def _with_index(self, answer: Callable[[Index], _T]) -> _T:
        """An index that turns out to be damaged is discarded, and a new one gives the answer."""
        index = self._index()
        try:
            return answer(index)
        except Exception as error:
            if not suggests_damage(error):
                raise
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


def _path(path: str | None) -> str:
    """Keeps a closing slash, which tells a folder from a note of the same name."""
    path = (path or "").replace("\\", "/").removeprefix("./").lstrip("/")
    return "" if path == "." else path


def folder_of(path: str | None) -> str:
    return _path(path).rstrip("/")
