"""Unified diffs, in time near linear in the size of the notes."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

CONTEXT = 3
# difflib can take cubic time, so longer stretches are first split at lines that occur once.
_MATCHED_LINES = 200

LineEdit = tuple[int, int, int, int]
"""The start and end of some old lines, and of the new lines that stand in their place."""


class Comparison(NamedTuple):
    """The lines from a little before two texts' first difference to a little after their last."""

    skipped: int
    """How many equal lines come before these."""
    old: list[str]
    new: list[str]
    edits: list[LineEdit]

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
    return Comparison(
        old.count("\n", 0, start), old_lines, new_lines, line_edits(old_lines, new_lines)
    )


def unified_diff(old_path: str | None, old: str, new_path: str | None, new: str) -> str:
    """A path is None on the side where the note does not exist."""
    header = [
        f"--- {'a/' + old_path if old_path else '/dev/null'}\n",
        f"+++ {'b/' + new_path if new_path else '/dev/null'}\n",
    ]
    return "".join([*header, *_hunks(comparison(old, new))])


def lines_of(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def line_edits(old: list[str], new: list[str]) -> list[LineEdit]:
    shorter = min(len(old), len(new))
    head = next((i for i in range(shorter) if old[i] != new[i]), shorter)
    tail = next((i for i in range(shorter - head) if old[-1 - i] != new[-1 - i]), shorter - head)
    edits = _edits(old[head : len(old) - tail], new[head : len(new) - tail])
    return [(i1 + head, i2 + head, j1 + head, j2 + head) for i1, i2, j1, j2 in edits]


def _hunks(compared: Comparison) -> Iterator[str]:
    skipped, old, new, _ = compared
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


def _edits(old: list[str], new: list[str]) -> list[LineEdit]:
    edits = []
    i = j = 0
    for next_i, next_j in [*_anchors(old, new), (len(old), len(new))]:
        left, right = old[i:next_i], new[j:next_j]
        if left != right and len(left) + len(right) > _MATCHED_LINES:
            edits.append((i, next_i, j, next_j))
        elif left != right:
            for tag, i1, i2, j1, j2 in SequenceMatcher(None, left, right).get_opcodes():
                if tag != "equal":
                    edits.append((i + i1, i + i2, j + j1, j + j2))
        i, j = next_i + 1, next_j + 1
    return edits


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The most lines that occur once on each side and in the same order (patience diff)."""
    in_old, in_new = Counter(old), Counter(new)
    once = {line for line, count in in_new.items() if count == 1 == in_old[line]}
    if not once:
        return []
    places = {line: j for j, line in enumerate(new) if line in once}
    ends: list[int] = []
    before: dict[int, int] = {}
    old_place: dict[int, int] = {}
    for i, line in enumerate(old):
        if (j := places.get(line)) is not None:
            length = bisect(ends, j)
            before[j], old_place[j] = ends[length - 1] if length else -1, i
            ends[length : length + 1] = [j]
    anchors = []
    j = ends[-1] if ends else -1
    while j >= 0:
        anchors.append((old_place[j], j))
        j = before[j]
    return anchors[::-1]


def _span(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _marked(mark: str, lines: list[str]) -> Iterator[str]:
    if lines:  # Only a text's last line can lack its ending.
        yield mark + mark.join(lines)
        yield "" if lines[-1].endswith("\n") else "\n\\ No newline at end of file\n"
