"""The one way to keep a list within a size. `clip` does the same for one text."""

from collections.abc import Callable, Iterable
from typing import TypeVar

_T = TypeVar("_T")


def within(
    items: Iterable[_T], room: int, size: Callable[[_T], int], at_least: int = 0
) -> list[_T]:
    """The first items whose sizes add up to `room` at most. It makes one more, and no others."""
    kept: list[_T] = []
    for item in items:
        if (room := room - size(item)) < 0 and len(kept) >= at_least:
            break
        kept.append(item)
    return kept
