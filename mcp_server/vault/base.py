"""What every operation of a vault works with."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Self

from mcp_server.settings import Settings
from projector.plumbing.clock import Budget

if TYPE_CHECKING:
    from journal.store import Journal
    from projector.mirror.mirror import Mirror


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
        from projector.views.reader import Reader
        from projector.write.screen import Screen
        from projector.write.writer import Writer

        self.settings = settings
        self.journal = journal
        self.mirror = mirror
        self.name = mirror.remote.name
        self._reader = Reader(mirror, settings.timeout, settings.reply_limit if paged else None)
        self._screen = Screen(settings.strict, own_tokens)
        self._writer = Writer(journal, mirror, settings.permissions, settings.timeout, self._screen)

    @property
    def patience(self) -> float:
        """Seconds of silence after which one exchange with the remote is given up."""
        return Budget(self.mirror.clock, self.settings.timeout).patience

    def head(self) -> str:
        """The commit to base a write on: the remote's head, or the last known one if offline."""
        from projector.views.pin import pin

        return pin(self.mirror, self.patience, None).commit

    def close(self) -> None:
        self._reader.close()
        self.journal.close()
        self.mirror.close()
        self.mirror.remote.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
