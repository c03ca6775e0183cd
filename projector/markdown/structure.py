"""What a filter can ask of a note: its properties and its tasks."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from journal.text import UNPRINTABLE, composed, folded, one_line
from projector.markdown.document import Document, split_at_breaks
from projector.markdown.links import links_in

_TASK = re.compile(r"[ \t>]*+(?:(?:[-*+]|[0-9]{1,9}[.)])[ \t]++)++\[(.)\](?:[ \t](.*))?")
_ITEM = re.compile(r"[ \t>]*+(?:[-*+]|[0-9]{1,9}[.)])(?:\s|$)")
_DAY = re.compile(r"(?:\[\[)?([0-9]{4})[-./] ?([0-9]{1,2})[-./] ?([0-9]{1,2})(?![0-9])")
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,18}(?:\.[0-9]*)?|\.[0-9]+)")
_NULL = re.compile(r"[\s:]*+(?:~|null|Null|NULL)?")

NO_VALUE = "\n"
"""Stands for the value of a property that has none, not even "" or []. No real value is this."""


class Task(NamedTuple):
    at: int
    """Its place in the text. A line may hold several tasks, parted by lone CRs."""
    line: int
    mark: str
    """Any but a space counts as done, as in Obsidian."""
    text: str


def tasks_of(document: Document) -> Iterator[Task]:
    text, line, counted = document.text, 1, 0
    for at, first, others in _task_lines(document) if "]" in text else ():
        line, counted = line + text.count("\n", counted, at), at
        yield Task(at, line, first[1], one_line(composed(" ".join([first[2] or "", *others]))))


def _task_lines(document: Document) -> list[tuple[int, re.Match[str], list[str]]]:
    """Each task's place, first line and other lines. The items under it are not its lines."""
    text, done = document.text, 0
    tasks: list[tuple[int, re.Match[str], list[str]]] = []
    is_open = False
    for at, end in document.paragraphs:
        if is_open:  # A further paragraph of the task is indented.
            after_margin = at + _indent(text, tasks[-1][0])
            deeper = after_margin < at + _indent(text, at) and text[after_margin] != ">"
            is_open = deeper and not text[done:at].strip("> \t\r\n")
        for piece in split_at_breaks(text[at:end]) if is_open or "]" in text[at:end] else ():
            if found := _TASK.fullmatch(piece.rstrip("\r\n")):
                tasks.append((at, found, []))
            is_open = bool(found) or (is_open and not _ITEM.match(piece))
            if is_open and not found:
                tasks[-1][2].append(piece.lstrip("> \t"))
            at += len(piece)
        done = end
    return tasks


def _indent(text: str, line_start: int) -> int:
    margin = text[line_start : line_start + 200]
    return len(margin) - len(margin.lstrip("> \t"))


def properties_of(document: Document) -> set[tuple[str, str]]:
    """Folded names and values: each item of a list, and "" for a property with no plain value."""
    found = set()
    for item in document.frontmatter.properties if document.frontmatter else ():
        # A filter, too, has spaces for what cannot be printed.
        values = [UNPRINTABLE.sub(" ", value).strip() for value in item.values]
        # A link also answers to the bare name of its target.
        written = document.text[item.key_end : item.end]
        values += [link.target for link in links_in(written) if link.target]
        values = ["", NO_VALUE] if _NULL.fullmatch(written) else values or [""]
        found |= {(folded(item.key.strip()), folded(value)) for value in values}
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
