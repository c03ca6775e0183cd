"""What a filter can ask of a note: its properties and its tasks."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from journal.text import UNPRINTABLE, composed, folded, one_line
from projector.markdown.document import Document, split_at_breaks
from projector.markdown.links import links_in

_TASK = re.compile(r"[ \t>]*+(?:(?:[-*+]|[0-9]{1,9}[.)])[ \t]++)++\[(.)\](?:[ \t](.*))?")
_DAY = re.compile(r"(?:\[\[)?([0-9]{4})[-./] ?([0-9]{1,2})[-./] ?([0-9]{1,2})(?![0-9])")
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,18}(?:\.[0-9]*)?|\.[0-9]+)")


class Task(NamedTuple):
    at: int
    """Its place in the text. A line may hold several tasks, parted by lone CRs."""
    line: int
    done: bool
    text: str


def tasks_of(document: Document) -> Iterator[Task]:
    """Any mark but a space counts as done, as in Obsidian."""
    text, line, counted = document.text, 1, 0
    for at, end in document.paragraphs:
        for piece in split_at_breaks(text[at:end]) if text.find("]", at, end) >= 0 else ():
            if found := _TASK.fullmatch(piece.rstrip("\r\n")):
                line, counted = line + text.count("\n", counted, at), at
                yield Task(at, line, found[1] != " ", one_line(composed(found[2] or "")))
            at += len(piece)


def properties_of(document: Document) -> set[tuple[str, str]]:
    """Folded names and values: each item of a list, and "" for a property with no plain value."""
    found = set()
    for item in document.frontmatter.properties if document.frontmatter else ():
        # A filter, too, has spaces for what cannot be printed.
        values = [UNPRINTABLE.sub(" ", value).strip() for value in item.values]
        # A link also answers to the bare name of its target.
        links = links_in(document.text[item.key_end : item.end])
        values += [link.target for link in links if link.target]
        found |= {(folded(item.key.strip()), folded(value)) for value in values or [""]}
    return found


def as_day(value: str, alone: bool = False) -> str | None:
    """The ISO date that `value` starts with; if `alone`, only if no time or word follows it."""
    if not (found := _DAY.match(value)) or (alone and value[found.end() :].strip(".] ")):
        return None
    try:
        return date(*map(int, found.groups())).isoformat()
    except ValueError:
        return None


def as_number(value: str) -> float | None:
    """A whole number stays exact."""
    if not _NUMBER.fullmatch(value):
        return None
    return float(value) if "." in value else int(value)
