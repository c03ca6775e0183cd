"""Rewrites the links that moving notes would break or redirect, each in its own form."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import quote

from journal.errors import VaultError
from journal.text import folded, quoted
from projector.notes.document import parse
from projector.notes.html_links import html_links, spelled_in_html
from projector.notes.links import Link, find_links, in_single_quotes
from projector.notes.resolve import Lookup, resolve


@dataclass(frozen=True)
class Move:
    places: Mapping[str, str]
    """The new path of each note that moves, by its old one."""
    before: Lookup
    after: Lookup
    exists: Callable[[str], bool]
    """Says whether a file that is not a note exists."""

    def of(self, path: str) -> str:
        return self.places.get(path, path)


def relink(text: str, source: str, move: Move) -> str:
    """`source` is the note's path before the move."""
    document = parse(text)
    parts, at, in_html = [], 0, set(html_links(document))
    for link in sorted([*find_links(document), *in_html], key=lambda link: link.start):
        if link.target and link.start >= at and (target := _new_target(link, source, move)):
            written = _spelled(target, link, text)
            if link in in_html:
                written = spelled_in_html(target, text[link.start : link.end])
            elif in_single_quotes(document, link):
                written = written.replace("'", "''")
            parts += [text[at : link.start], written]
            at = link.end
    return "".join([*parts, text[at:]])


def _new_target(link: Link, source: str, move: Move) -> str | None:
    """Returns None if the link needs no change."""
    meant = resolve(source, link.target, link.wiki, move.before)
    if not meant:
        return _attachment(link, source, move)
    wanted, new_source = move.of(meant[0]), move.of(source)
    now = resolve(new_source, link.target, link.wiki, move.after)
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(source), link.target))
    relative = link.target.startswith(("./", "../")) or (
        not link.wiki and folded(meant[0]) in (folded(beside), folded(f"{beside}.md"))
    )
    # Obsidian would find a stale relative link by its name, but GitHub would not.
    stale = relative and _relative(wanted, new_source) != _relative(meant[0], source)
    if now[:1] == [wanted] and len(now) <= len(meant) and not stale:
        return None
    for form in _forms(link, wanted, new_source, relative):
        target = form if link.target.lower().endswith(".md") else form.removesuffix(".md")
        if link.wiki and re.search(r"#|\[\[|\]\]|^\s|\s$", target):
            continue
        if resolve(new_source, target, link.wiki, move.after)[:2] == [wanted]:
            return target
    raise VaultError(
        "unlinkable_path",
        f"{quoted(source)} links to the note, and a link cannot spell {quoted(wanted)}. "
        "Choose a name without # or double brackets.",
    )


def _forms(link: Link, wanted: str, source: str, relative: bool) -> Iterator[str]:
    if link.target.startswith("/"):
        yield f"/{wanted}"
    elif relative:
        path = _relative(wanted, source)
        dotted = link.wiki or link.target.startswith("./")
        yield f"./{path}" if dotted and not path.startswith("../") else path
    elif "/" not in link.target:
        yield posixpath.basename(wanted)
    yield wanted
    yield f"/{wanted}"


def _attachment(link: Link, source: str, move: Move) -> str | None:
    """The moved note's relative link to an image or the like, from its new folder."""
    if source not in move.places or link.target.startswith("/"):
        return None
    if link.wiki and not link.target.startswith(("./", "../")):
        return None
    file = posixpath.normpath(posixpath.join(posixpath.dirname(source), link.target))
    if not move.exists(file) or _relative(file, move.of(source)) == _relative(file, source):
        return None
    return next(_forms(link, file, move.of(source), relative=True))


def _relative(path: str, source: str) -> str:
    return posixpath.relpath(f"/{path}", posixpath.dirname(f"/{source}"))


def _spelled(target: str, link: Link, text: str) -> str:
    if link.wiki:
        return target
    if re.search(r"%[89A-Fa-f][0-9A-Fa-f]", text[link.start : link.end]):
        return quote(target)
    unsafe = r"[%#]" if text.endswith("<", 0, link.start) else r"[%#()\s]"
    return re.sub(unsafe, lambda found: quote(found[0]), target)
