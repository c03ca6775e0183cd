"""The values that a change replaces with others. It depends on the texts alone."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from projector.checks.findings import Revision
from projector.diff.pairing import line_by_line
from projector.language.terms import normalised
from projector.language.values import Value, values_in

# An edit of more lines than this is a rewrite, and is not looked at.
_LINES = 40
_LINE_CHARACTERS, _VALUES = 2_000, 300
# More names than this in one line are a rewording.
_NAMES = 3
# These properties describe the note, not its subject.
ABOUT_NOTE = re.compile(
    r"(status|tags?|type|aliases|title|date|created|updated|modified|reviewed|stale_after"
    r"|last[_ -]?(mod|upd|rev|edit)\w*|supersede\w+|cssclass\w*|상태|날짜|수정일|작성일)\s*:",
    re.I,
)
# How people keep the old value beside the new.
_FORMER = re.compile(r"~~.*?~~|\((?:was|formerly|previously|from|기존|이전|변경 전)\b[^)]*\)", re.I)
# How a note that supersedes another names what it leaves behind.
_LEFT = re.compile(
    r"\b(?:from|instead of|rather than|replac\w+|leav\w+|drop\w*|was|formerly)\s+\S+"
    r"|(?<!\S)\S+?(?:에서|\s*대신|\s*(?:->|→))",
    re.I,
)


class Replaced(NamedTuple):
    old: Value
    new: tuple[Value, ...]
    line: str
    """As it was."""
    is_guess: bool = False
    """A note's successor merely lacks it, as it may lack any word."""


def replaced_in(revision: Revision) -> Iterator[Replaced]:
    for start, end, first, last in revision.edits:
        old, new = revision.old_lines[start:end], revision.new_lines[first:last]
        if old and new and len(old) <= _LINES and len(new) <= _LINES:
            for i, j, k, n in line_by_line(old, new):
                yield from _replaced(old[i:j], new[k:n])


def replaced_by_successor(old: str, new: str) -> Iterator[Replaced]:
    """The values of a superseded note that its replacement has others in place of."""
    kept = stated([_LEFT.sub(" ", k[:_LINE_CHARACTERS]) for k in new.splitlines()[: 5 * _LINES]])
    had = [(line, value) for line in old.splitlines()[: 5 * _LINES] for value in stated([line])]
    old_keys, new_keys = {value[:2] for _, value in had}, {value[:2] for value in kept}
    left = {value[:2] for value in stated(new.splitlines()[: 5 * _LINES])}
    come = [value for value in kept if value[:2] not in old_keys][:50]
    for line, value in had[:_VALUES]:
        if value.distinctive and value[:2] not in new_keys:
            others = tuple(each for each in come if _is_alike(each, value))
            if others and not any(map(value.is_same, come)):
                yield Replaced(value, others, line, is_guess=value[:2] not in left)


def stated(lines: Sequence[str]) -> list[Value]:
    told = (line for line in lines if not ABOUT_NOTE.match(line.lstrip("\ufeff")))
    return [v for line in told for v in values_in(_FORMER.sub(" ", line[:_LINE_CHARACTERS]))]


def _replaced(old: Sequence[str], new: Sequence[str]) -> Iterator[Replaced]:
    before, after = stated(old), stated(new)
    if len(before) + len(after) > _VALUES:
        return
    come = [value for value in after if not any(map(value.is_same, before))]
    # A name that was only joined, split or written in another case is still there.
    letters = re.sub(r"[\W_]", "", normalised(_FORMER.sub(" ", "".join(new))))
    gone = [
        value
        for value in before
        if not any(map(value.is_same, after))
        and not (_is_name(value) and re.sub(r"[\W_]", "", value.key) in letters)
    ]
    reworded = sum(map(_is_name, gone)) > _NAMES
    for value in gone:
        others = tuple(each for each in come if _is_alike(each, value))
        is_variant = any(_is_variant(value, other) for other in others)
        if others and not (value.kind == "noun" and (reworded or is_variant)):
            line = next(line for line in old if value in stated([line]))
            yield Replaced(value, others, line)


def _is_variant(one: Value, other: Value) -> bool:
    """Two spellings of a long word, such as 디렉토리 and 디렉터리."""
    differing = sum(a != b for a, b in zip(one.key, other.key, strict=False))
    return len(one.key) == len(other.key) > 3 and differing == 1


def _is_name(value: Value) -> bool:
    return value.kind in ("name", "noun")


def _is_alike(one: Value, other: Value) -> bool:
    return one.kind == other.kind or (_is_name(one) and _is_name(other))
