"""The fields that Dataview and Tasks read from a note's prose. To a filter they are properties."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product

from journal.text import folded, one_line
from projector.markdown.dialect import MARGIN
from projector.markdown.document import Document
from projector.markdown.links import links_in, without_code
from projector.markdown.structure import Task

NO_TASK = -1

_LETTER = r"\w\u2600-\u27bf\ufe0f\U0001f000-\U0001faff"  # Dataview also takes emoji.
_KEY = rf"[*_]{{0,2}}+([{_LETTER}][{_LETTER} /-]{{0,99}}+)[*_]{{0,2}}+::"
# Without a space after it, `::` may belong to a program's name, as in std::vector.
_ON_A_LINE = re.compile(
    rf"^{MARGIN.pattern}(?:\[.\] )?{_KEY}(?=\s|$|\[\[|[\w-]++\s*+$)(.{{0,1000}})", re.M
)
_IN_BRACKETS = re.compile(rf"\[{_KEY}((?:\[\[[^\[\]\n]*+\]\]|[^\[\]\n]){{0,1000}}+)\]")
_IN_PARENTHESES = re.compile(rf"\({_KEY}((?:\([^()\n]*+\)|[^()\n]){{0,1000}}+)\)")
_LIST_ITEM = r'"([^"]*+)"|(-?[0-9.]++)'
_LIST = re.compile(rf"(?:(?:{_LIST_ITEM})(?:, |$))++")

_DATES = {
    "📅": ["due"],
    "📆": ["due"],
    "🗓": ["due"],
    "⏳": ["scheduled"],
    "⌛": ["scheduled"],
    "🛫": ["start"],
    "\N{HEAVY PLUS SIGN}": ["created"],
    "✅": ["completion", "done"],
    "❌": ["cancelled"],
}
_DATED = re.compile(rf"([{''.join(_DATES)}])\ufe0f? ?([0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}})")


def inline_fields(document: Document, tasks: Iterable[Task]) -> set[tuple[str, str, int]]:
    """Folded names and values, each with the place of the task that has it, or `NO_TASK`."""
    text = document.text
    if "::" not in text and not any(sign in text for sign in _DATES):
        return set()
    others = Counter(field for start, end in document.prose for field in _fields(text[start:end]))
    found: set[tuple[str, str, int]] = set()
    for task in tasks:
        others.subtract(own := list(_fields(task.text)))
        own += [(key, day) for sign, day in _DATED.findall(task.text) for key in _DATES[sign]]
        found |= {(*field, task.at) for field in own}
    return found | {(*field, NO_TASK) for field in +others}


def _fields(prose: str) -> Iterator[tuple[str, str]]:
    if "::" not in prose:
        return
    prose = without_code(prose).replace("\r", "\n")
    for form in (_ON_A_LINE, _IN_BRACKETS, _IN_PARENTHESES):
        for written_key, written in form.findall(prose):
            key, value = folded(written_key.strip("_ ")), one_line(written)
            values = [value, *(link.target for link in links_in(value) if link.target)]
            if _LIST.fullmatch(value):
                values += map("".join, re.findall(_LIST_ITEM, value))
            # Dataview also knows "Next step" as next-step.
            yield from product({key, key.replace(" ", "-")}, map(folded, values))
