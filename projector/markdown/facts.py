"""What listing, search and links need to know of a note. It depends on the text alone."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from journal.text import composed, folded, one_line
from projector.markdown.document import Document, Span, outer_starts, parse
from projector.markdown.links import Link, find_links, without_code, without_targets
from projector.markdown.sections import slug
from projector.markdown.structure import as_day
from projector.markdown.succession import succession_of
from projector.markdown.tags import inline_tags

RETIRED = frozenset({"deprecated", "superseded", "archived"})
"""The values of `status` by which a note says that it no longer holds."""

TITLE_CHARACTERS = 100
DESCRIPTION_CHARACTERS = 140

_BLOCK_ID = re.compile(
    r"(?:(?<!\S)|(?<=\]\])|(?<=(?<![^\r\n])>))\^([A-Za-z0-9-]{1,100})[ \t]*(?![^\r\n])"
)
_SOURCE = re.compile(
    r"""(?:(?<![\w-])["']?resource["']?[ \t]*:|^[ \t]*-(?![^\r\n]*:))[ \t]*"""
    r"""(?:"([^"\r\n]*)"|'([^'\r\n]*)'|([^,}\r\n]*))""",
    re.M,
)
_CONFLICT_MARKER = re.compile(r"(?<![^\r\n\ufeff])(<{7}|={7}|>{7})(?!\S)")
_NO_PATH = re.compile(r"://|\[|^.{300}")
_DECORATION = re.compile(
    r"<[^<>]*>|\[!\w+\]|[\[\]`]|\*\*|^[ \t]*(?:>|[-*+] (?:\[.\] )?|[0-9]+\. )+", re.M
)


class Facts(NamedTuple):
    title: str = ""
    description: str = ""
    aliases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    headings: tuple[tuple[int, str], ...] = ()
    """The line and title of each heading that starts a section."""
    anchors: tuple[str, ...] = ()
    """Every heading's slug, and every block ID with its ^, sorted."""
    links: tuple[Link, ...] = ()
    status: str = ""
    date: str = ""
    succession: tuple[Link, ...] = ()
    """What `supersedes` and `superseded_by` name."""
    stale_after: str = ""
    """The first day on which it no longer holds, in ISO form."""
    sources: tuple[str, ...] = ()
    """The entries of `sources` that may be notes' paths or names. A link there is in `links`."""
    conflict_line: int = 0
    """Where Git's conflict markers start, if it has any."""

    @property
    def is_retired(self) -> bool:
        return not RETIRED.isdisjoint(folded(self.status).split(", "))

    @property
    def references(self) -> tuple[Link, ...]:
        """All that names a note: the links, and the plain names in `succession`."""
        return (*self.links, *(link for link in self.succession if link.plain))

    def in_role(self, role: str) -> list[Link]:
        return [link for link in self.succession if link.role == role]

    def has_anchor(self, anchor: str) -> bool:
        if anchor.startswith("^"):
            return self._has(anchor.lower())
        # GitHub numbers repeated headings: a, a-1, a-2.
        whole = self._has(slug(anchor)) or self._has(slug(re.sub(r"-[0-9]+$", "", anchor)))
        return whole or all(self._has(slug(part)) for part in anchor.split("#"))

    def _has(self, anchor: str) -> bool:
        after = bisect(self.anchors, anchor)
        return after > 0 and self.anchors[after - 1] == anchor


def facts_of(text: str) -> Facts:
    return facts_in(parse(text))


def facts_in(document: Document) -> Facts:
    text = document.text

    def values(*keys: str) -> list[str]:
        return document.frontmatter.values(*keys) if document.frontmatter else []

    prose = [text[start:end] for start, end in document.paragraphs]
    titles = {t: one_line(t, 300) for t in dict.fromkeys(h.title for h in document.headings)}
    titled = [*prose, *titles]
    marked = composed("\n".join(without_code(p) for p in titled if "#" in p or "^" in p))
    listed = (tag for value in values("tags", "tag") for tag in re.split(r"[,\s]+", value))
    blocks = (f"^{block.lower()}" for block in _BLOCK_ID.findall(marked))
    links = find_links(document)
    return Facts(
        title=_first(
            [*values("title"), *_plain(h.title for h in document.headings[:3])], TITLE_CHARACTERS
        ),
        description=_first(
            values("description", "summary") or _plain(prose[:10]), DESCRIPTION_CHARACTERS
        ),
        aliases=_unique(one_line(alias) for alias in values("aliases", "alias")),
        tags=_unique(tag_key(tag) for tag in (*listed, *inline_tags(marked))),
        headings=tuple((h.line, titles[h.title]) for h in document.headings if not h.nested),
        anchors=_unique(sorted([*map(slug, titles), *blocks])),
        links=tuple(link for link in links if link.at >= 0),
        status=_first([", ".join(values("status"))], 40),
        date=_first(values("date"), 40),
        succession=tuple(succession_of(document, links)),
        stale_after=next(filter(None, map(as_day, values("stale_after"))), ""),
        sources=_unique(one_line(s) for s in _sources(document) if not _NO_PATH.search(s))[:100],
        conflict_line=conflict_line(document),
    )


def conflict_line(document: Document) -> int:
    """The first marker's line, or 0. A code block that holds all three markers is an example."""
    text, code, opened, parted = document.text, document.code, None, False
    for found in _CONFLICT_MARKER.finditer(text) if "<<<<<<<" in text else ():
        if found[1][0] == "<":
            opened, parted = found.start(), False
        elif found[1][0] == "=":
            parted = True
        elif opened is not None and parted:
            block = bisect(code, opened, key=lambda span: span[0])
            if not block or code[block - 1][1] < found.end():
                return text.count("\n", 0, opened) + 1
            opened = None
    return 0


def _sources(document: Document) -> Iterator[str]:
    """Plain entries, and the `resource` of each that is a mapping, as in Open Knowledge Format."""
    for item in document.frontmatter.properties if document.frontmatter else ():
        if item.key.lower() == "sources":
            written = document.text[item.key_end : item.end]
            found = ("".join(each).strip() for each in _SOURCE.findall(written))
            yield from item.values or found


def tag_key(tag: str) -> str:
    return one_line(folded(tag)).strip("#/ ")


def block_span(document: Document, block: str) -> Span | None:
    """The block marked `^block`, with its marker."""
    previous = None
    for start, end in document.prose:
        for found in _BLOCK_ID.finditer(without_code(document.text[start:end])):
            if found[1].lower() == block.lower():
                return _marked(document, (start, end), start + found.start(), previous)
        previous = start
    return None


def _marked(document: Document, paragraph: Span, marker: int, previous: int | None) -> Span:
    """A marker on its own line marks the whole list, quote, table or code that it follows."""
    text, (start, end) = document.text, paragraph
    line = max(start, *(text.rfind(ending, start, marker) + 1 for ending in "\r\n"))
    margin = text[line:marker]
    if margin.strip("> \t"):
        return paragraph
    outer = [at for at in outer_starts(document) if at <= marker]
    if outer[-1:] == [line]:
        outer.pop()
    elif margin[:1] in (" ", "\t"):  # It is part of a list's item.
        return previous if line == start and previous is not None else start, end
    first = outer[-1] if outer else start
    # Maths with a blank line in it is one paragraph, though two blocks to CommonMark.
    return next((a for a, b in document.paragraphs if a <= first < b), first), end


def _plain(texts: Iterable[str]) -> Iterator[str]:
    return (_DECORATION.sub("", without_targets(text[:600])) for text in texts)


def _first(texts: Iterable[str], limit: int) -> str:
    return next(filter(None, (one_line(composed(text[:1000]), limit) for text in texts)), "")


def _unique(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, dict.fromkeys(items)))
