"""What every operation works with: one journal, one mirror, and the launch's settings."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from journal.permissions import Permissions
from journal.state import State
from journal.store import Journal
from projector.mirror.mirror import Mirror
from projector.mirror.revisions import Wait
from projector.mirror.view import View, view_of
from projector.plumbing.clock import Budget
from projector.plumbing.turns import turn

if TYPE_CHECKING:
    from projector.index.indexer import Indexer


@dataclass(frozen=True, eq=False)
class Launch:
    journal: Journal
    mirror: Mirror
    granted: Permissions
    """By the settings. `permissions` is what holds."""
    timeout: float
    """The seconds that one call may spend on a silent remote."""
    strict: bool = True
    """Whether credentials are refused."""
    own_tokens: Callable[[], Collection[str]] = tuple
    reply_limit: int | None = None
    """A server has one: its replies come in pages, and it builds the index in the background."""
    machine: str | None = None
    """The name that its writes' receipts give."""
    _indexers: dict[None, "Indexer"] = field(default_factory=dict, init=False)

    @property
    def name(self) -> str:
        return self.mirror.remote.name

    @property
    def permissions(self) -> Permissions:
        return self.mirror.limits().narrow(self.granted)

    @property
    def indexer(self) -> "Indexer":
        """Made on first use, so that a status or a write never loads the code that searches."""
        if not self._indexers:
            from projector.index.indexer import Indexer

            # Of two threads that race, both get the one that `close_index` will find.
            self._indexers.setdefault(None, Indexer(self.mirror, self.reply_limit is not None))
        return self._indexers[None]

    def close_index(self) -> None:
        for indexer in self._indexers.values():
            indexer.close()

    def budget(self) -> Budget:
        return Budget(self.mirror.clock, self.timeout)

    def turn(self) -> AbstractContextManager[bool]:
        """Writers of one home send in the order in which they came. Gives whether it waited."""
        return turn(self.mirror.folder / "turns", self.mirror.patience)

    def view(
        self, commit: str | None = None, *, fresh: bool = False, wait: Wait | None = None
    ) -> View:
        """The vault at the commit that is named, else at the remote's head.

        If the remote is unreachable, or takes longer than `wait` allows, the last known head
        stands in for it, unless `fresh` is given.
        """
        return view_of(self.mirror, commit, fresh, wait)

    def shows(self, state: State) -> bool:
        """False for another launch's request that concerns a note which this one hides."""
        mirror = self.mirror
        mirror.head()  # What is hidden follows from the head.
        if not (store := mirror.store).hide:
            return True
        base = state.base if state.base and mirror.knows(state.base) else None
        versions = [(path, base and mirror.blob(base, path)) for path in state.paths]
        versions += [(file.path, file.after) for file in state.files]
        return not any(store.hides(*version) for version in versions)
