"""Rewrites the links and names that moving notes would break or redirect, each in its own form."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from urllib.parse import quote

from journal.errors import VaultError
from journal.text import quoted
from projector.markdown.document import parse
from projector.markdown.html_links import html_links, written_in_html
from projector.markdown.links import ENTITY, Link, find_links, in_single_quotes, link_key
from projector.markdown.resolve import Lookup, resolve, resolve_link
from projector.markdown.succession import reads_as_name, renamed_in, succession_of


@dataclass(frozen=True)
class Move:
    places: Mapping[str, str]
    """The new path of each file that moves, by its old one."""
    before: Lookup
    after: Lookup
    exists: Callable[[str], bool]
    """Says whether a file that is not a note existed before the move."""
    aliased: Lookup
    """Gives paths from before the move."""

    def of(self, path: str) -> str:
        return self.places.get(path, path)

    @cached_property
    def by_ending(self) -> dict[str, str]:
        """The old paths of the attachments that move, by each folded ending that has a folder."""
        parts = {old: link_key(f"/{old}").split("/") for old in self.places if old[-3:] != ".md"}
        return {"/".join(p[n:]): old for old, p in parts.items() for n in range(len(p) - 1)}

    def meant(self, source: str, link: Link) -> list[str]:
        """Where the link leads before the move. Aliases count only in `supersedes` and
        `superseded_by`, since no move may change which note is superseded."""
        return resolve_link(source, link, self.before, self.aliased if link.role else _none)

    def found(self, source: str, link: Link) -> list[str]:
        """Where the link would lead after the move, if it were left as it is."""

        def aliased(alias: str) -> list[str]:
            return list(map(self.of, self.aliased(alias)))

        return resolve_link(source, link, self.after, aliased if link.role else _none)


def _none(_: str) -> list[str]:
    return []


def relink(text: str, source: str, move: Move) -> str:
    """`source` is the note's path before the move."""
    document = parse(text)
    links, in_html = find_links(document), set(html_links(document))
    succession = succession_of(document, links)
    parts, at, targets = [], 0, {}
    # Where a link stands, and its anchor, have no bearing on its new target.
    new_target = cache(partial(_new_target, source=source, move=move))
    # A link in `supersedes` is in two of these lists. The entry that has its scalar comes first.
    for link in sorted([*succession, *links, *in_html], key=lambda link: link.start):
        unplaced = link._replace(anchor="", start=0, end=0, at=0)
        if link.target and link.start >= at and (target := new_target(unplaced)):
            start, end, written = link.start, link.end, _written(target, link, text)
            if link in in_html:
                written = written_in_html(target, text[start:end])
            elif scalar := succession.get(link):
                start, end, written = renamed_in(text, link, scalar, written)
            elif in_single_quotes(document, link):
                written = written.replace("'", "''")
            parts += [text[at:start], written]
            at, targets[link] = end, target
    rewritten = "".join([*parts, text[at:]])
    if targets and succession:
        _check_succession(rewritten, source, [targets.get(k, k.target) for k in succession])
    return rewritten


def _check_succession(text: str, source: str, targets: list[str]) -> None:
    """Refuses a new name, such as `@x`, that makes an unquoted link invalid YAML."""
    document = parse(text)
    if [link.target for link in succession_of(document, find_links(document))] != targets:
        raise VaultError(
            "unlinkable_path",
            f"The new name would spoil the frontmatter of {quoted(source)}. Put the links there "
            "in quotation marks first, or choose another name.",
        )


def _new_target(link: Link, source: str, move: Move) -> str | None:
    """Returns None if the link needs no change."""
    meant = move.meant(source, link)
    if not meant:
        if (file := _attachment(link, source, move)) and not _can_spell(link, file):
            raise _unlinkable(source, file)
        return file
    wanted, new_source = move.of(meant[0]), move.of(source)
    now = move.found(new_source, link)
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(source), link.target))
    relative = link.target.startswith(("./", "../")) or (
        not link.wiki and link_key(meant[0]) in (link_key(beside), link_key(f"{beside}.md"))
    )
    # Obsidian would find a stale relative link by its name, but GitHub would not.
    stale = relative and _relative(wanted, new_source) != _relative(meant[0], source)
    if now[:1] == [wanted] and len(now) <= len(meant) and not stale:
        return None
    for form in _forms(link, wanted, new_source, relative):
        short = form if link.target.lower().endswith(".md") else form.removesuffix(".md")
        for target in filter(reads_as_name, [short, form]) if link.plain else [short]:
            if not _can_spell(link, target):
                continue
            # The new target must lead to the note by the ordinary rules, even in `supersedes`.
            if resolve(new_source, target, link.wiki, move.after)[:2] == [wanted]:
                return target
    raise _unlinkable(source, wanted)


def _can_spell(link: Link, target: str) -> bool:
    """Obsidian does not follow a wikilink with ^, %% or a bracket either. A link that had those
    before gets no worse, so its note may still move."""
    if not link.wiki or link.plain:
        return True
    added = any(mark in target and mark not in link.target for mark in ("^", "[", "]", "%%"))
    return not added and not re.search(r"#|\[\[|\]\]|^\s|\s$", target)


def _unlinkable(source: str, wanted: str) -> VaultError:
    return VaultError(
        "unlinkable_path",
        f"{quoted(source)} links to what moves, and Obsidian cannot follow a link to "
        f"{quoted(wanted)}. Choose a name without #, ^, %% or square brackets.",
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
    """A link to an image or the like. One by its name alone finds it wherever it is."""
    new_source, target = move.of(source), link.target
    if not target.startswith("/") and (not link.wiki or target.startswith(("./", "../"))):
        file = posixpath.normpath(posixpath.join(posixpath.dirname(source), target))
        if (moved := move.by_ending.get(link_key(f"/{file}"))) or move.exists(file):
            wanted = move.of(moved or file)
            if _relative(wanted, new_source) == _relative(moved or file, source):
                return None
            return next(_forms(link, wanted, new_source, relative=True))
    whole = move.by_ending.get(link_key(f"/{target.lstrip('/')}")) if "/" in target else None
    moved = whole or (None if move.exists(target) else move.by_ending.get(link_key(target)))
    if not moved or link_key(f"/{move.of(moved)}").endswith(link_key(f"/{target}")):
        return None
    return "/" * target.startswith("/") + move.of(moved)


def _relative(path: str, source: str) -> str:
    return posixpath.relpath(f"/{path}", posixpath.dirname(f"/{source}"))


def _written(target: str, link: Link, text: str) -> str:
    if link.wiki:
        return target
    if re.search(r"%[89A-Fa-f][0-9A-Fa-f]", text[link.start : link.end]):
        return quote(target)
    unsafe = r"[%#]" if text.endswith("<", 0, link.start) else r"[%#()\s]"
    written = re.sub(unsafe, lambda found: quote(found[0]), target)
    has_entity = ENTITY.search(text, link.start, link.end) or ENTITY.search(written)
    return written.replace("&", "&amp;") if has_entity else written
