"""Takes an earlier change out from under a later one, even if both made the same edit."""

from collections import Counter

from projector.diff.alignment import aligned
from projector.diff.merge import bare_lines, merge

Versions = tuple[str, str]
"""A note's text before and after one change."""


def without_earlier(later: Versions, earlier: Versions) -> Versions:
    """`later` as if `earlier` had not been made, or as it is if that cannot be told."""
    old, new = earlier
    before, after = (merge(new, text, old, join_at_end=True).text for text in later)
    if before is not None and after is not None and _net((before, after)) == _net(later):
        return before, after
    # A merge takes two equal edits at one place for one.
    return (_net(earlier) == _net(later) and _twin(later)) or later


def _net(versions: Versions) -> tuple[Counter[str], Counter[str]]:
    """The lines that it removes, and those that it adds."""
    before, after = (Counter(bare_lines(text)) for text in versions)
    return before - after, after - before


def _twin(versions: Versions) -> Versions | None:
    """The same edits one step earlier. None unless what each adds stands just above it already."""
    before, after = map(bare_lines, versions)
    lines: list[str] = []
    copied = 0
    for start, end, first, last in aligned(before, after).edits:
        above = start - (last - first)
        if above < copied or before[above:start] != after[first:last]:
            return None
        lines += [*before[copied:above], *before[start:end]]
        copied = start
    ending = "\r\n" if "\r\n" in versions[0] else "\n"
    text = "".join(line + ending for line in [*lines, *before[copied:]])
    return (text if versions[0].endswith("\n") else text.removesuffix(ending)), versions[0]
