"""Merges two versions of a note by lines.

No kept library does this under a licence that suits MIT: merge3 is GPL, and three-merge works on
characters. Git's rule would not do either, since it takes changes to neighbouring lines for an
overlap, and notes mostly grow by one line after another.
"""

from typing import NamedTuple

from journal.text import composed
from projector.notes.diff import line_edits, lines_of

_BOM = "\ufeff"


class Overlap(NamedTuple):
    """Lines of the base that both sides changed, and differently."""

    line: int
    """Where they stand in `ours`."""
    base: tuple[str, ...]
    ours: tuple[str, ...]
    theirs: tuple[str, ...]


class Merged(NamedTuple):
    text: str | None
    """None if there are overlaps."""
    overlaps: tuple[Overlap, ...] = ()


class _Edit(NamedTuple):
    start: int
    end: int
    is_theirs: bool
    first: int
    last: int
    """`start` to `end` of the base became `first` to `last` of that side."""


def bare_lines(text: str) -> list[str]:
    """Equal for texts that differ only in line endings, the last included, or in a BOM."""
    return [line.rstrip("\r\n") for line in lines_of(text.removeprefix(_BOM))]


def respelled(text: str, model: str) -> str:
    """`text`, in which a line that `model` has in another Unicode normalisation is `model`'s."""
    own = set(bare_lines(model))
    spellings = {composed(line): line for line in own}

    def spelled(line: str) -> str:
        bare = line.rstrip("\r\n")
        return line if bare in own else spellings.get(composed(bare), bare) + line[len(bare) :]

    return "".join(map(spelled, lines_of(text.removeprefix(_BOM))))


def merge(
    base: str, ours: str, theirs: str, join_at_end: bool = False, theirs_win: bool = False
) -> Merged:
    """Brings the change from `base` to `theirs` into `ours`, whose other bytes stay.

    With `join_at_end`, different lines that both sides added at the end are all kept, theirs first.
    With `theirs_win`, their lines replace ours wherever the two would overlap.
    """
    old, own, other = bare_lines(base), bare_lines(ours), bare_lines(theirs)
    edits = sorted(
        _Edit(start, end, side is other, first, last)
        for side in (own, other)
        for start, end, first, last in line_edits(old, side)
    )
    lines, ending = lines_of(ours.removeprefix(_BOM)), _ending(ours or theirs)
    result: list[str] = []
    overlaps: list[Overlap] = []
    copied, shifts = 0, {False: 0, True: 0}
    for group in _touching(edits):
        start, end = group[0].start, max(edit.end for edit in group)
        first, their_first = start + shifts[False], start + shifts[True]
        for edit in group:
            shifts[edit.is_theirs] += (edit.last - edit.first) - (edit.end - edit.start)
        last = end + shifts[False]
        mine, yours = own[first:last], other[their_first : end + shifts[True]]
        sides = {edit.is_theirs for edit in group}
        if True not in sides or mine == yours:
            continue
        if False in sides:
            apart = not set(filter(str.strip, mine)) & set(yours)
            if join_at_end and start == len(old) and apart:
                last = first
            elif not theirs_win:
                overlaps.append(
                    Overlap(first + 1, tuple(old[start:end]), tuple(mine), tuple(yours))
                )
                continue
        result += [*lines[copied:first], *(line + ending for line in yours)]
        copied = last
    if overlaps:
        return Merged(None, tuple(overlaps))
    result += lines[copied:]
    text = "".join(line if line.endswith("\n") else line + ending for line in result)
    # The last line ends as it does in `ours`, unless only the other side changed that.
    last_side = theirs if base.endswith("\n") == ours.endswith("\n") else ours
    if last_side and not last_side.endswith("\n") and result and result[-1].strip("\r\n"):
        text = text.rstrip("\r\n")
    return Merged(_BOM * ours.startswith(_BOM) + text)


def _touching(edits: list[_Edit]) -> list[list[_Edit]]:
    """Groups the edits that share a line of the base, or that insert at one place."""
    groups: list[list[_Edit]] = []
    end = 0
    for edit in edits:
        same_place = groups and groups[-1][-1][:2] == edit[:2]
        if groups and (edit.start < end or same_place):
            groups[-1].append(edit)
        else:
            groups.append([edit])
        end = max(end, edit.end)
    return groups


def _ending(text: str) -> str:
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
