"""Shares the bytes of the review page among its diffs. What a short one leaves goes to the long."""

from collections.abc import Sequence
from typing import TypeVar

from projector.plumbing.fitting import within
from projector.views.review_changes import (
    Changes,
    ReviewedNote,
    lines_size,
    lines_within,
    title_size,
)

_C = TypeVar("_C", bound=Changes)


def shared(diffs: Sequence[_C], room: int, most: int) -> list[_C]:
    """The diffs, cut to fit `room` together and `most` each."""
    sizes = list(map(size_of, diffs))
    each = min(_fair_share(sizes, room), most)
    return [d if size <= each else _fitted(d, each) for d, size in zip(diffs, sizes, strict=True)]


def size_of(diff: Changes) -> int:
    titles = sum(map(title_size, (*diff.notes, *diff.files)))
    return titles + sum(lines_size(note.lines) for note in diff.notes)


def _fair_share(sizes: Sequence[int], room: int) -> int:
    """The largest size to which all can be cut, so that they fit together."""
    for done, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - done)):
            return max(share, 0)
        room -= size
    return max(sizes, default=0)


def _fitted(diff: _C, room: int) -> _C:
    """Names come before lines, and changed lines before their context."""
    files = within(diff.files, room // 3 if diff.notes else room, title_size, at_least=1)
    room -= sum(map(title_size, files))
    notes = within(diff.notes, room * 2 // 3, title_size, at_least=1)
    room -= sum(map(title_size, notes))
    each = _fair_share([lines_size(note.lines) for note in notes], room)
    notes = [_with_lines_within(note, each) for note in notes]
    return diff.model_copy(update={"notes": tuple(notes), "files": tuple(files)})


def _with_lines_within(note: ReviewedNote, room: int) -> ReviewedNote:
    if lines_size(note.lines) <= room:
        return note
    lines, cut = lines_within((line for line in note.lines if line.kind != "same"), room)
    return note.model_copy(update={"lines": lines, "cut": cut or note.cut})
