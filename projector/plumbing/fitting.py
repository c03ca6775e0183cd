"""Keeps a text or a list within a size."""

import json
from collections.abc import Callable, Iterable
from typing import TypeVar

_T = TypeVar("_T")


def size_of(text: str) -> int:
    """The size in bytes as JSON, with the line ending. An escaped character can take six bytes."""
    return len(json.dumps(text, ensure_ascii=False).encode())


def clip(text: str, size: int) -> str:
    """The start of `text` that fits in `size` bytes, ending at a line end where one is near."""
    part = text[:size]
    while (actual := size_of(part)) > size:
        part = part[: len(part) * size // actual]
    end = part.rfind("\n") + 1
    return part[:end] if len(part) < len(text) and end > len(part) // 2 else part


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
