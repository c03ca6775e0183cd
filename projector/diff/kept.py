"""The runs of lines that two versions of a text share, at a cost that follows their differences."""

import re
from collections.abc import Iterable, Iterator

from journal.delta import shared_start
from projector.diff.alignment import aligned

Run = tuple[int, int, int]
"""Where it starts in one text and in the other, and how many lines it has."""

_WHOLE_BYTES = 16_000
"""Texts of up to this size are aligned in one piece."""
_ANCHOR_BYTES = 512


def bare_text(text: str) -> bytes:
    """The lines of `bare_lines`, each ending in a line feed."""
    data = text.removeprefix("\ufeff").encode()
    data += b"\n" * (data[-1:] not in (b"", b"\n"))
    return re.sub(rb"(?<!\r)\r+\n", b"\n", data) if b"\r" in data else data


def kept_runs(old: bytes, new: bytes) -> tuple[list[Run], bool]:
    """Of two results of `bare_text`, in order; and whether all of them were found."""
    if max(len(old), len(new)) > _WHOLE_BYTES:
        runs, exact, is_cut_well = _kept_in(_pieces(old, new))
        if is_cut_well:
            return runs, exact
    return _kept_in([(0, old, new)])[:2]


def _kept_in(pieces: Iterable[tuple[int, bytes, bytes]]) -> tuple[list[Run], bool, bool]:
    """Also tells whether no line with text leaves one piece and comes into another.

    If one does, a cut may have joined a passage with a copy of it, or with where it was moved to.
    """
    runs, exact, is_cut_well = [], True, True
    removed, added = set[str](), set[str]()
    old_line = new_line = 0
    for equal, left, right in pieces:
        before, after = (side.decode().split("\n")[:-1] for side in (left, right))
        edits, found = aligned(before, after)
        exact &= found
        gone = {line for start, end, _, _ in edits for line in before[start:end] if line}
        come = {line for _, _, first, last in edits for line in after[first:last] if line}
        is_cut_well &= gone.isdisjoint(added) and come.isdisjoint(removed)
        removed |= gone
        added |= come
        runs.append((old_line, new_line, equal))
        old_line, new_line, i, j = old_line + equal, new_line + equal, 0, 0
        for start, end, _, last in [*edits, (len(before), 0, 0, 0)]:
            runs.append((old_line + i, new_line + j, start - i))
            i, j = end, last
        old_line, new_line = old_line + len(before), new_line + len(after)
    return [run for run in runs if run[2]], exact, is_cut_well


def _pieces(old: bytes, new: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """A number of equal lines, and then the part of each text that must be aligned."""
    a = b = 0
    while a < len(old) or b < len(new):
        equal = max(old.rfind(b"\n", a, a + shared_start(old, new, a, b)) + 1 - a, 0)
        count, a, b = old.count(b"\n", a, a + equal), a + equal, b + equal
        old_end, new_end = _anchor(old, new, a, b)
        yield count, old[a:old_end], new[b:new_end]
        a, b = old_end, new_end


def _anchor(old: bytes, new: bytes, a: int, b: int) -> tuple[int, int]:
    """The start of a later passage that each text has just once near here, else their ends."""
    reach = _ANCHOR_BYTES
    while (start := new.find(b"\n", b + reach)) >= 0:
        if (end := new.find(b"\n", start + _ANCHOR_BYTES)) < 0:
            break
        passage, width = new[start : end + 1], 4 * (end - b)
        if (found := _only(old, passage, a, width)) >= 0 and _only(new, passage, b, width) >= 0:
            return found + 1, start + 1
        reach *= 4
    return len(old), len(new)


def _only(text: bytes, passage: bytes, start: int, width: int) -> int:
    found = text.find(passage, start, start + width)
    return found if found == text.rfind(passage, start, start + width) else -1
