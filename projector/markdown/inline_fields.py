"""The fields that Dataview and Tasks read from a note's prose. To a filter they are properties."""

import re
from collections.abc import Iterator

from journal.text import folded, one_line
from projector.markdown.dialect import MARGIN
from projector.markdown.document import Document
from projector.markdown.links import links_in, without_code
from projector.markdown.structure import tasks_of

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


def inline_fields(document: Document) -> set[tuple[str, str]]:
    """Folded names and values."""
    found: set[tuple[str, str]] = set()
    for written_key, written in _fields(document) if "::" in document.text else ():
        key, value = folded(written_key.strip("_ ")), one_line(written)
        values = [value, *(link.target for link in links_in(value) if link.target)]
        values += map("".join, re.findall(_LIST_ITEM, value)) if _LIST.fullmatch(value) else ()
        # Dataview also knows "Next step" as next-step.
        found |= {(name, folded(each)) for name in (key, key.replace(" ", "-")) for each in values}
    for task in tasks_of(document) if any(sign in document.text for sign in _DATES) else ():
        found |= {(key, day) for sign, day in _DATED.findall(task.text) for key in _DATES[sign]}
    return found


def _fields(document: Document) -> Iterator[tuple[str, str]]:
    for start, end in document.prose:
        if "::" in (prose := document.text[start:end]):
            prose = without_code(prose).replace("\r", "\n")
            for form in (_ON_A_LINE, _IN_BRACKETS, _IN_PARENTHESES):
                yield from form.findall(prose)
