"""Merges two versions of a note by lines.

No kept library does this under a licence that suits MIT: merge3 is GPL, and three-merge works on
characters. Git's rule would not do either, since it takes changes to neighbouring lines for an
overlap, and notes mostly grow by one line after another.
"""

from collections.abc import Iterator
from typing import NamedTuple

from journal.text import composed
from projector.diff.alignment import aligned
from projector.diff.pairing import line_by_line
from projector.diff.unified import lines_of

_BOM = "\ufeff"
_MOST_PAIRS = 250_000
"""Of lines, compared to narrow down the overlaps of one merge."""


class Overlap(NamedTuple):
    """Lines of the base that both sides changed, and differently."""

    line: int
    """Where they stand in `ours`."""
    base: tuple[str, ...]
    ours: tuple[str, ...]
    theirs: tuple[str, ...]


class Merged(NamedTuple):
    text: str | None
    """None if there are overlaps, or if the changes are too large."""
    overlaps: tuple[Overlap, ...] = ()
    too_large: bool = False
    """The bound on comparing was reached, so it is not known which lines overlap."""


class _Edit(NamedTuple):
    start: int
    end: int
    is_theirs: bool
    first: int
    last: int
    """`start` to `end` of the base became `first` to `last` of that side."""


class _Region(NamedTuple):
    """Edits that touch each other, and the lines that they span in each version."""

    edits: list[_Edit]
    start: int
    first: int
    their_first: int
    """Where it starts in the base, in `ours` and in `theirs`."""
    base: list[str]
    ours: list[str]
    theirs: list[str]

    @property
    def is_contested(self) -> bool:
        return self.base != self.ours != self.theirs != self.base

    @property
    def overlap(self) -> Overlap:
        return Overlap(self.first + 1, tuple(self.base), tuple(self.ours), tuple(self.theirs))


class _Versions(NamedTuple):
    base: list[str]
    ours: list[str]
    theirs: list[str]

    def side(self, edit: _Edit) -> list[str]:
        return (self.theirs if edit.is_theirs else self.ours)[edit.first : edit.last]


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
    With `theirs_win`, their lines replace just those of ours that overlap them.
    """
    versions = _Versions(bare_lines(base), bare_lines(ours), bare_lines(theirs))
    if (edits := _edits(versions)) is None:
        return Merged(None, too_large=True)

    def joins(region: _Region) -> bool:
        at_end = join_at_end and region.start == len(versions.base)
        return at_end and not _share_a_line(region.ours, region.theirs)

    taken: list[_Region] = []
    overlaps: list[Overlap] = []
    regions = list(_regions(versions, edits))
    contested = sum(len(region.edits) for region in regions if region.is_contested)
    for region in regions:
        if not region.is_contested or joins(region):
            taken += [region] * (region.base != region.theirs != region.ours)
            continue
        if (parts := _parts(versions, region, _MOST_PAIRS // contested)) is None:
            return Merged(None, too_large=True)
        # An addition that they have too, if at another place nearby, must not stand twice.
        their_lines = set(region.theirs)
        lost = {
            number: part
            for number, part in enumerate(parts)
            if (part.is_contested and not joins(part))
            or (not part.base and not part.theirs and _only(part.ours, their_lines))
        }
        overlaps += [part.overlap for part in lost.values() or [region]]
        taken += [p for n, p in enumerate(parts) if n in lost or p.base != p.theirs != p.ours]
    if overlaps and not theirs_win:
        return Merged(None, tuple(overlaps))
    lines, ending = lines_of(ours.removeprefix(_BOM)), _ending(ours or theirs)
    result: list[str] = []
    copied = 0
    for region in taken:
        result += [*lines[copied : region.first], *(line + ending for line in region.theirs)]
        copied = region.first + (0 if region.theirs and joins(region) else len(region.ours))
    result += lines[copied:]
    text = "".join(line if line.endswith("\n") else line + ending for line in result)
    # The last line ends as it does in `ours`, unless only the other side changed that.
    last_side = theirs if base.endswith("\n") == ours.endswith("\n") else ours
    if last_side and not last_side.endswith("\n") and result and result[-1].strip("\r\n"):
        text = text.rstrip("\r\n")
    return Merged(_BOM * ours.startswith(_BOM) + text)


def _edits(versions: _Versions) -> list[_Edit] | None:
    """Those of both sides. None if both have some, and one side's could not be told apart."""
    if versions.ours == versions.theirs:
        return []
    own, other = aligned(versions.base, versions.ours), aligned(versions.base, versions.theirs)
    if own.edits and other.edits and not (own.exact and other.exact):
        return None
    return [
        _Edit(start, end, side is other, first, last)
        for side in (own, other)
        for start, end, first, last in side.edits
    ]


def _parts(versions: _Versions, region: _Region, most_pairs: int) -> list[_Region] | None:
    """An edit of several lines may overlap in only one of them. None if that cannot be told."""
    pieces = []
    for edit in region.edits:
        start, end, is_theirs, first, last = edit
        if (end - start) * (last - first) <= most_pairs:
            pieces += [
                _Edit(start + i1, start + i2, is_theirs, first + j1, first + j2)
                for i1, i2, j1, j2 in line_by_line(versions.base[start:end], versions.side(edit))
            ]
        elif is_theirs:  # It changes each of these lines, so whatever of ours is there overlaps.
            pieces.append(edit)
        else:
            return None
    shifts = region.first - region.start, region.their_first - region.start
    return list(_regions(versions, pieces, shifts))


def _regions(
    versions: _Versions, edits: list[_Edit], before: tuple[int, int] = (0, 0)
) -> Iterator[_Region]:
    """`before` is how many lines `ours` and `theirs` have gained before the first edit."""
    shifts = list(before)
    for group in _touching(versions, sorted(edits)):
        start, end = group[0].start, max(edit.end for edit in group)
        first, their_first = start + shifts[False], start + shifts[True]
        for edit in group:
            shifts[edit.is_theirs] += _growth(edit)
        ours = versions.ours[first : end + shifts[False]]
        theirs = versions.theirs[their_first : end + shifts[True]]
        yield _Region(group, start, first, their_first, versions.base[start:end], ours, theirs)


def _touching(versions: _Versions, edits: list[_Edit]) -> list[list[_Edit]]:
    """Groups the edits that share a line of the base, or that insert at one place."""

    def insert_together(one: _Edit, other: _Edit) -> bool:
        if one.is_theirs == other.is_theirs or one.end != other.start:
            return False
        # An edit that grows may hold the very line that its neighbour adds.
        grow = _growth(one) > 0 and _growth(other) > 0
        return one[:2] == other[:2] or (grow and _share_a_line(*map(versions.side, (one, other))))

    groups: list[list[_Edit]] = []
    furthest = None
    for edit in edits:
        if furthest and (edit.start < furthest.end or insert_together(furthest, edit)):
            groups[-1].append(edit)
        else:
            groups.append([edit])
        if not furthest or edit.end >= furthest.end:
            furthest = edit
    return groups


def _growth(edit: _Edit) -> int:
    return (edit.last - edit.first) - (edit.end - edit.start)


def _only(lines: list[str], among: set[str]) -> bool:
    written = {line for line in lines if line.strip()}
    return bool(written) and written <= among


def _share_a_line(one: list[str], other: list[str]) -> bool:
    return not set(filter(str.strip, one)).isdisjoint(other)


def _ending(text: str) -> str:
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
