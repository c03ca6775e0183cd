"""How long work reports that it is moving."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import TypeVar

Progress = Callable[[str, int, int], None]
"""Takes what is being done, how many are done, and of how many."""

_Item = TypeVar("_Item")


QUICK_SECONDS = 1


def silent(label: str, done: int, total: int) -> None:
    """For callers that show nothing."""


downloads: ContextVar[Progress] = ContextVar("downloads", default=silent)
"""Hears of the packs that this call receives. Any operation may be the one that fetches first."""


def unless_quick(progress: Progress) -> Progress:
    """Says nothing for the first second of one job, so the fetch after each write is not shown."""
    began: float | None = None

    def later(label: str, done: int, total: int) -> None:
        nonlocal began
        began = began or time.monotonic()
        if time.monotonic() - began >= QUICK_SECONDS:
            progress(label, done, total)

    return later


def tracked(progress: Progress, label: str, items: Sequence[_Item]) -> Iterator[_Item]:
    for done, item in enumerate(items):
        progress(label, done, len(items))
        yield item
    progress(label, len(items), len(items))


def batches(
    progress: Progress, label: str, items: Sequence[_Item], size: int = 250
) -> Iterator[Sequence[_Item]]:
    for start in range(0, len(items), size):
        progress(label, start, len(items))
        yield items[start : start + size]
    progress(label, len(items), len(items))
