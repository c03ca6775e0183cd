"""Names a section by its heading."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from journal.errors import VaultError
from journal.text import folded, one_line, quoted
from projector.markdown.document import Document, Heading, parse

_SHOWN = 15
_PUNCTUATION = re.compile(r"[\W_]+")

# An edit parses its result to check it, and the next edit of the request starts from that text.
parse_to_edit = lru_cache(1)(parse)


@dataclass
class Section:
    heading: Heading
    parents: tuple[str, ...]
    end: int
    """Where the section ends, after all of its subsections."""


def sections(document: Document) -> list[Section]:
    found: list[Section] = []
    enclosing: list[Section] = []
    for heading in document.headings:
        if not heading.nested:
            while enclosing and enclosing[-1].heading.level >= heading.level:
                enclosing.pop().end = heading.start
            parents = (*enclosing[-1].parents, enclosing[-1].heading.title) if enclosing else ()
            found.append(Section(heading, parents, len(document.text)))
            enclosing.append(found[-1])
    return found


def find_section(document: Document, name: str, *, loose: bool = True) -> Section:
    """`name` is `Title`, `## Title`, `Parent#Title`, or `Title[2]` for the second of several.

    `loose` ignores punctuation, as a link's anchor does. An edit must not: `C++` is not `C#`.
    """
    everything = sections(document)
    name = " ".join(name.split())
    matches = _matching(everything, name, loose)
    if (nth := re.fullmatch(r"(.*)\[([1-9][0-9]{0,5})\]", name)) and not _exact(matches, name):
        namesakes = _matching(everything, nth[1].strip(), loose)
        matches = namesakes[int(nth[2]) - 1 : int(nth[2])] or matches
    if len(matches) == 1:
        return matches[0]
    names = _distinct_names(everything)
    shown = [
        f"{quoted(names[s.heading.start], 100)} (line {s.heading.line})"
        for s in matches or everything
    ]
    listing = ", ".join(shown[:_SHOWN]) + (", ..." if len(shown) > _SHOWN else "")
    if matches:
        raise VaultError("ambiguous_heading", f"{quoted(name)} fits several. Name one: {listing}.")
    raise VaultError(
        "heading_not_found",
        f"There is no heading {quoted(name)}. The note has: {listing or 'none'}.",
    )


def section_to_edit(text: str, name: str) -> Section:
    """The section that an op names."""
    return find_section(parse_to_edit(text), name, loose=False)


def slug(title: str) -> str:
    """Equal for a heading and a link's anchor to it, written as in Obsidian or as on GitHub."""
    return _PUNCTUATION.sub("", folded(title))


def _exact(matches: Sequence[Section], name: str) -> bool:
    return any(name.endswith(section.heading.title) for section in matches)


def _matching(everything: Sequence[Section], name: str, loose: bool) -> list[Section]:
    marks = len(name) - len(name.lstrip("#"))
    title = name[marks:].strip()
    *parents, last = (part.strip() for part in title.split("#"))
    keys: Sequence[Callable[[str], str]] = (str, folded, slug) if loose else (str, folded)
    for key in keys:
        wanted, wanted_last, wanted_parents = key(title), key(last), list(map(key, parents))
        whole = key(name)
        if title and not wanted:
            break
        matches = [s for s in everything if key(s.heading.title) in (wanted, whole)] or [
            s
            for s in everything
            if parents
            and key(s.heading.title) == wanted_last
            and _in_order(wanted_parents, list(map(key, s.parents)))
        ]
        if matches:
            return [s for s in matches if s.heading.level == marks] or matches
    return []


def _in_order(wanted: list[str], titles: list[str]) -> bool:
    remaining = iter(titles)
    return all(title in remaining for title in wanted)


def _distinct_names(everything: Sequence[Section]) -> dict[int, str]:
    total = Counter(section.heading.title for section in everything)
    seen: Counter[str] = Counter()
    names = {}
    for section in everything:
        title = section.heading.title
        seen[title] += 1
        number = f"[{seen[title]}]" if total[title] > 1 else ""
        names[section.heading.start] = one_line(title) + number
    return names
