"""What every operation of a vault works with."""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import TYPE_CHECKING, Self

from mcp_server.settings import Settings
from projector.plumbing.clock import Budget

if TYPE_CHECKING:
    from journal.store import Journal
    from projector.mirror.mirror import Mirror
    from projector.views.reader import Reader
    from projector.write.screen import Screen
    from projector.write.writer import Writer


class Base:
    def __init__(
        self,
        settings: Settings,
        journal: "Journal",
        mirror: "Mirror",
        paged: bool = True,
        own_tokens: Callable[[], Collection[str]] = tuple,
    ) -> None:
        """With `paged`, replies are cut to `reply_limit`."""
        self.settings = settings
        self.journal = journal
        self.mirror = mirror
        self.name = mirror.remote.name
        self._limit = settings.reply_limit if paged else None
        self._own_tokens = own_tokens
        self._readers: dict[None, Reader] = {}

    # These are made on first use: a command that only reads never loads the code that writes.
    @property
    def _reader(self) -> "Reader":
        if not self._readers:
            from projector.views.reader import Reader

            # Of two threads that race, both get the one that `close` will find.
            self._readers.setdefault(None, Reader(self.mirror, self.settings.timeout, self._limit))
        return self._readers[None]

    @cached_property
    def _screen(self) -> "Screen":
        from projector.write.screen import Screen

        return Screen(self.settings.strict, self._own_tokens)

    @cached_property
    def _writer(self) -> "Writer":
        from projector.write.writer import Writer

        permissions, timeout = self.settings.permissions, self.settings.timeout
        return Writer(self.journal, self.mirror, permissions, timeout, self._screen)

    @property
    def patience(self) -> float:
        """Seconds of silence after which one exchange with the remote is given up."""
        return Budget(self.mirror.clock, self.settings.timeout).patience

    def head(self) -> str:
        """The commit to base a write on: the remote's head, or the last known one if offline."""
        from projector.views.pin import pin

        return pin(self.mirror, self.patience, None).commit

    def close(self) -> None:
        for reader in self._readers.values():
            reader.close()
        self.journal.close()
        self.mirror.close()
        self.mirror.remote.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
