"""Merges two versions of a note: its properties by key, and its body by lines.

Lines alone would not do for properties. Two sides that add one key on different lines do not
overlap, and the result would have the key twice.
"""

import re
from collections import Counter
from typing import NamedTuple

import yaml

from journal.text import composed
from projector.diff.merge import Merged, Overlap, bare_lines, merge
from projector.markdown.edits import line_ending
from projector.markdown.frontmatter import find_frontmatter, frontmatter_end, repeated_keys

_BOM = "\ufeff"
_COMMENT = re.compile(r"\s(#.*)")

_Name = str | tuple[str, int]
"""A property's key, or a line between properties and how often that line came before."""


class _Entry(NamedTuple):
    line: int
    lines: tuple[str, ...]
    value: object
    """Equal for two ways to write one value."""


_ABSENT = _Entry(1, (), "absent")


def merge_note(base: str, ours: str, theirs: str, theirs_win: bool = False) -> Merged:
    """As `merge` with `join_at_end`. A key to which the sides gave different values overlaps."""
    fronts, bodies = zip(*map(_split, (base, ours, theirs)), strict=True)
    ending = line_ending(ours or theirs)
    front = _merged_front(fronts[0], fronts[1], fronts[2], theirs_win)
    start = front.text if front.text is not None else fronts[1]
    if start and not fronts[1]:
        start = "".join(line + ending for line in bare_lines(start))
    elif start and any(bodies) and not start.endswith("\n"):
        start += ending
    # With the same properties in all three, only the bodies are compared.
    old, own, other = (start + body for body in bodies)
    merged = merge(old, _BOM * ours.startswith(_BOM) + own, other, True, theirs_win)
    if front.text is not None and not merged.overlaps:
        return merged
    shift = fronts[1].count("\n") - start.count("\n")
    in_body = (overlap._replace(line=overlap.line + shift) for overlap in merged.overlaps)
    return Merged(None, (*front.overlaps, *in_body), front.too_large or merged.too_large)


def _split(text: str) -> tuple[str, str]:
    text = text.removeprefix(_BOM)
    return text[: (end := frontmatter_end(text))], text[end:]


def _merged_front(base: str, ours: str, theirs: str, theirs_win: bool) -> Merged:
    old, own, other = (tuple(bare_lines(front)) for front in (base, ours, theirs))
    if other in (old, own):
        return Merged(ours)
    if own == old:
        return merge(base, ours, theirs)
    sides = [entries for front in (base, ours, theirs) if (entries := _entries(front)) is not None]
    if len(sides) == 3:
        wanted, overlaps = _by_key(sides[0], sides[1], sides[2], theirs_win)
        if overlaps and not theirs_win:
            return Merged(None, overlaps)
        if not wanted and not (ours and theirs):
            return Merged("")
        lines = ["---", *(line for entry in wanted.values() for line in entry.lines), "---"]
        text = "".join(line + line_ending(ours) for line in lines)
        # An entry can mean something else among other neighbours, as by their indentation.
        if _values(_entries(text) or {}) == _values(wanted):
            return Merged(text)
    else:
        merged = merge(base, ours, theirs, theirs_win=theirs_win)
        if merged.text is None or _faults(merged.text) <= _faults(ours) | _faults(theirs):
            return merged
    return merge(ours, ours, theirs) if theirs_win else Merged(None, (Overlap(1, old, own, other),))


def _by_key(
    base: dict[_Name, _Entry],
    ours: dict[_Name, _Entry],
    theirs: dict[_Name, _Entry],
    theirs_win: bool,
) -> tuple[dict[_Name, _Entry], tuple[Overlap, ...]]:
    """In our order. What only they have comes after the entry that it follows there."""
    after: dict[_Name | None, list[_Name]] = {}
    last = None
    for name in theirs:
        if name in ours:
            last = name
        else:
            after.setdefault(last, []).append(name)
    order = [*after.get(None, ()), *(n for name in ours for n in (name, *after.get(name, ())))]
    wanted, overlaps = {}, []
    for name in order:
        old, own, other = (side.get(name, _ABSENT) for side in (base, ours, theirs))
        if (entry := _chosen(old, own, other)) is None:
            overlaps.append(Overlap(own.line, old.lines, own.lines, other.lines))
            entry = other if theirs_win else own
        if entry.lines:
            wanted[name] = entry
    return wanted, tuple(overlaps)


def _chosen(base: _Entry, ours: _Entry, theirs: _Entry) -> _Entry | None:
    """A side that only respelled the value gives way, unless a new comment would go with it."""
    if theirs.lines in (base.lines, ours.lines):
        return ours
    if ours.lines == base.lines:
        return theirs
    for kept, dropped in ((ours, theirs), (theirs, ours)):
        is_spare = _comments(dropped) <= _comments(base) | _comments(kept)
        if is_spare and dropped.value in (base.value, kept.value):
            return kept
    return None


def _comments(entry: _Entry) -> set[str]:
    return {comment for line in entry.lines for comment in _COMMENT.findall(line)}


def _entries(front: str) -> dict[_Name, _Entry] | None:
    """None unless it is valid, and each key stands once, at the start of a line."""
    if not (found := find_frontmatter(front)):
        return {}
    if _faults(front) or found.opening_brace is not None or re.search("\r(?!\n)", front):
        return None
    lines, spans, line, at = bare_lines(front), {}, 0, 0
    for each in found.properties:
        first = line + front.count("\n", at, each.start)
        line, at = first + front.count("\n", each.start, each.end), each.end
        spans[first] = composed(each.key), line + 1
    entries: dict[_Name, _Entry] = {}
    seen, number = Counter[str](), 1
    while number < len(lines) - 1:
        key, end = spans.get(number, (None, number + 1))
        own = tuple(lines[number:end])
        seen[own[0]] += 1
        name = (own[0], seen[own[0]]) if key is None else key
        entries[name] = _Entry(number + 1, own, _value(own))
        number = end
    return entries


def _value(lines: tuple[str, ...]) -> object:
    """YAML's events, with the type that each scalar is read as. No alias is expanded."""
    resolve = yaml.resolver.Resolver().resolve
    try:
        return [
            (composed(e.value), e.tag or resolve(yaml.ScalarNode, e.value, e.implicit))  # type: ignore[no-untyped-call]
            if isinstance(e, yaml.ScalarEvent)
            else (type(e), getattr(e, "anchor", None))
            for e in yaml.parse("\n".join(lines) + "\n", yaml.BaseLoader)
        ]
    except yaml.YAMLError:
        return lines


def _values(entries: dict[_Name, _Entry]) -> dict[str, object]:
    return {name: entry.value for name, entry in entries.items() if isinstance(name, str)}


def _faults(front: str) -> set[str | None]:
    """The keys that stand twice, and None if it cannot be read at all."""
    found = find_frontmatter(front)
    if not found or found.fault:
        return {None} if front else set()
    return {key for key, _ in repeated_keys(front, found)}
