"""The unified diff of several notes, whole or as far as it fits."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from journal.errors import VaultError
from projector.diff.unified import unified_diff
from projector.mirror.renames import Changed
from projector.mirror.snapshot import UNREADABLE, note_text
from projector.plumbing.fitting import clip, size_of


class Assembled(NamedTuple):
    text: str
    whole: int
    """How many of the changes it shows in full."""
    offset: int
    """How many characters of the next one's diff have been shown."""


def assemble_diff(
    content: Callable[[str], bytes],
    changes: Sequence[Changed],
    room: int | None = None,
    offset: int = 0,
    renames: bool = False,
) -> Assembled:
    """`content` gives a blob. `room` is in bytes of JSON; `offset` goes on from an earlier cut.

    With `renames`, a move is announced in Git's words.
    """
    parts: list[str] = []
    for whole, change in enumerate(changes):
        text = _diff(content, change, renames)[offset:]
        if room is not None and (room := room - size_of(text)) < 0:
            part = clip(text, max(room + size_of(text), 2))
            return Assembled("".join([*parts, part]), whole, offset + len(part))
        parts.append(text)
        offset = 0
    return Assembled("".join(parts), len(changes), 0)


def _diff(content: Callable[[str], bytes], change: Changed, renames: bool) -> str:
    path, before, after, old_path = change
    announced = ""
    if renames and old_path:
        announced = f"diff --git a/{old_path} b/{path}\nrename from {old_path}\nrename to {path}\n"
        if before == after:
            return announced
    old_path = old_path or path
    try:
        old, new = _text(content, old_path, before), _text(content, path, after)
    except VaultError as error:
        if error.code not in UNREADABLE:
            raise
        unread = f"--- a/{old_path}\n+++ b/{path}\n\\ Changed, but not shown: {error.message}\n"
        return announced + unread
    return announced + unified_diff(old_path if before else None, old, path if after else None, new)


def _text(content: Callable[[str], bytes], path: str, blob: str | None) -> str:
    if not blob:
        return ""
    data = content(blob)
    return note_text(path, data) if path.endswith(".md") else f"({len(data):,} bytes)\n"
