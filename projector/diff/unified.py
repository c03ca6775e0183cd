"""Comparisons of two texts by lines, and unified diffs."""

import re
from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

from projector.diff.alignment import LineEdit, aligned, slid

CONTEXT = 3


class Comparison(NamedTuple):
    """The lines from a little before two texts' first difference to a little after their last."""

    skipped: int
    """How many equal lines come before these."""
    old: list[str]
    new: list[str]
    edits: list[LineEdit]
    exact: bool
    """If not, `added` and `removed` are upper bounds."""

    @property
    def added(self) -> int:
        return sum(last - first for *_, first, last in self.edits)

    @property
    def removed(self) -> int:
        return sum(end - start for start, end, *_ in self.edits)

    def hunks(self) -> list[list[LineEdit]]:
        """Groups the edits whose lines of context would meet."""
        groups: list[list[LineEdit]] = []
        for edit in self.edits:
            if not groups or edit[0] - groups[-1][-1][1] > 2 * CONTEXT:
                groups.append([])
            groups[-1].append(edit)
        return groups


def comparison(old: str, new: str) -> Comparison:
    """A small change to a long note splits only a few of its lines."""
    shorter = min(len(old), len(new))
    head = bisect(range(1, shorter + 1), False, key=lambda n: not old.startswith(new[:n]))
    tail = bisect(range(1, shorter - head + 1), False, key=lambda n: not old.endswith(new[-n:]))
    start, end = head, len(old) - tail
    for _ in range(CONTEXT + 1):
        start = max(old.rfind("\n", 0, start), 0)
        end = old.find("\n", end) + 1 or len(old)
    start += start > 0
    old_lines, new_lines = (
        lines_of(old[start:end]),
        lines_of(new[start : end + len(new) - len(old)]),
    )
    edits, exact = aligned(old_lines, new_lines)
    if exact and end < len(old) and edits and edits[-1][1] > len(old_lines) - CONTEXT:
        # The last edit has slid into its context, and may slide further.
        rest = lines_of(old[end:])
        old_lines, new_lines = old_lines + rest, new_lines + rest
        edits = slid(old_lines, new_lines, edits)
    return Comparison(old.count("\n", 0, start), old_lines, new_lines, edits, exact)


def unified_diff(old_path: str | None, old: str, new_path: str | None, new: str) -> str:
    """A path is None on the side where the note does not exist."""
    header = [
        f"--- {'a/' + old_path if old_path else '/dev/null'}\n",
        f"+++ {'b/' + new_path if new_path else '/dev/null'}\n",
    ]
    return "".join([*header, *_hunks(comparison(old, new))])


def lines_of(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _hunks(compared: Comparison) -> Iterator[str]:
    skipped, old, new, *_ = compared
    for group in compared.hunks():
        lead, trail = min(CONTEXT, group[0][0]), min(CONTEXT, len(old) - group[-1][1])
        at, end = group[0][0] - lead, group[-1][1] + trail
        first, last = skipped + group[0][2] - lead, skipped + group[-1][3] + trail
        yield f"@@ -{_span(skipped + at, skipped + end)} +{_span(first, last)} @@\n"
        for i1, i2, j1, j2 in group:
            yield from _marked(" ", old[at:i1])
            yield from _marked("-", old[i1:i2])
            yield from _marked("+", new[j1:j2])
            at = i2
        yield from _marked(" ", old[at:end])


def _span(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _marked(mark: str, lines: list[str]) -> Iterator[str]:
    if lines:  # Only a text's last line can lack its ending.
        yield mark + mark.join(lines)
        yield "" if lines[-1].endswith("\n") else "\n\\ No newline at end of file\n"
