"""Links that lead nowhere, and links that a change to other notes has spoiled."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Protocol

from journal.text import folded, one_line
from projector.checks.findings import Revision
from projector.markdown.facts import Facts
from projector.markdown.frontmatter import find_frontmatter
from projector.markdown.links import Link
from projector.markdown.resolve import is_attachment, name_of, resolve_link
from projector.markdown.suggest import LikelyNames
from projector.plumbing.wording import counted, named
from projector.status.finding import Finding


class Notes(Protocol):
    """What the checks ask of the link graph."""

    def named(self, name: str) -> Sequence[str]: ...
    def aliased(self, alias: str) -> Sequence[str]: ...
    def facts(self, path: str) -> Facts: ...
    def is_readable(self, path: str) -> bool: ...
    def links_naming(self, name: str) -> Iterable[tuple[str, Link]]: ...


def ambiguous_links(path: str, links: Iterable[Link], notes: Notes) -> Iterator[Finding]:
    for link in {_key(link): link for link in links}.values():
        if len(targets := _targets(path, link, notes)) > 1:
            names = " or ".join(map(named, targets[:3]))
            yield Finding("ambiguous_link", path, f"{_shown(link)} may mean {names}. Add a folder.")


def broken_links(
    path: str, links: Iterable[Link], notes: Notes, names: Callable[[], LikelyNames]
) -> Iterator[Finding]:
    """`names` gives those of `notes`. It is called only if a link is broken."""
    headings = cache(lambda note: LikelyNames(title for _, title in notes.facts(note).headings))
    for link in {_key(link): link for link in links}.values():
        targets = _targets(path, link, notes)
        if not targets and not is_attachment(link.target, link.wiki):
            hint = _nearest(link.target, names())
            yield Finding("broken_link", path, f"{_shown(link)} leads to no note.{hint}")
        elif targets and not _has_anchor(targets[0], link, notes):
            hint = _nearest(link.anchor, headings(targets[0]))
            message = f"{_shown(link)} leads to no heading or block of {named(targets[0])}.{hint}"
            yield Finding("broken_link", path, message)


def _nearest(wanted: str, names: LikelyNames) -> str:
    return f" Nearest: {named(near)}." if (near := names.meant_by(wanted)) else ""


def alias_links(path: str, links: Iterable[Link], notes: Notes) -> Iterator[Finding]:
    """We follow a bare alias, but Obsidian does not."""
    for link in {_key(link): link for link in links if link.wiki}.values():
        if not resolve_link(path, link, notes.named) and (found := _targets(path, link, notes)):
            is_unique = len(notes.named(name_of(found[0]))) == 1
            name = (found[0].rpartition("/")[2] if is_unique else found[0]).removesuffix(".md")
            right = one_line(f"{name}{'#' * bool(link.anchor)}{link.anchor}|{link.target}", 400)
            message = f"Obsidian does not follow the alias {_shown(link)}. Write [[{right}]]."
            yield Finding("alias_link", path, message)


def added_links(revision: Revision, before: Notes, after: Notes) -> list[Link]:
    if not revision.new_path or not any("[" in line for line in revision.added):
        return []
    links, old = after.facts(revision.new_path).links, revision.old_path
    had = set(map(_key, before.facts(old).links)) if links and old else ()
    return [link for link in links if _key(link) not in had]


def links_broken(revisions: Sequence[Revision], before: Notes, after: Notes) -> Iterator[Finding]:
    """One finding for each changed note whose change spoils links that worked."""
    origins = {r.new_path: r.old_path for r in revisions if r.new_path}
    had = cache(lambda origin: set(map(_key, before.facts(origin).references)))
    for revision in revisions:
        spoiled: dict[tuple[str, str], str] = {}
        distinct = {(s, _key(k)): (s, k) for s, k in _links_at_risk(revision, before, after)}
        for source, link in distinct.values():
            origin = origins.get(source, source)
            if origin is None:
                continue
            if source in origins and _key(link) not in had(origin):
                continue
            was, now = _targets(origin, link, before), _targets(source, link, after)
            involved = revision.old_path in was or revision.new_path in now
            rival = None if involved else _new_namesake(revision, link, before, after)
            if rival and now and now[0] != source:
                spoiled[source, _shown(link)] = (
                    f"is ambiguous: it still leads to {named(now[0])}, but {named(rival)} "
                    "has that name too"
                )
            if not was or not involved or not _has_anchor(was[0], link, before):
                continue
            if not now:
                spoiled[source, _shown(link)] = "leads to no note"
            elif len(now) > len(was) == 1:
                spoiled[source, _shown(link)] = "is ambiguous"
            elif origins.get(now[0], now[0]) != was[0]:
                spoiled[source, _shown(link)] = f"leads to {named(now[0])} instead"
            elif not _has_anchor(now[0], link, after):
                spoiled[source, _shown(link)] = "leads to no heading or block"
        if spoiled:
            some = "; ".join(f"in {named(s)}, {k} {spoiled[s, k]}" for s, k in sorted(spoiled)[:3])
            some += f"; and {len(spoiled) - 3:,} more" if len(spoiled) > 3 else ""
            sources = {source for source, _ in spoiled}
            message = f"This spoils links in {counted(len(sources), 'note')}: {some}."
            yield Finding("links_broken", revision.path, message)


def _new_namesake(revision: Revision, link: Link, before: Notes, after: Notes) -> str | None:
    """The changed note's path, if the link is a bare name that one note had and two now have."""
    name = name_of(link.target)
    bare = link.wiki and "/" not in link.target
    second = bare and len(before.named(name)) == 1 < len(after.named(name))
    arrived = name_of(revision.new_path or "") == name != name_of(revision.old_path or "")
    return revision.new_path if second and arrived else None


def _links_at_risk(revision: Revision, before: Notes, after: Notes) -> Iterator[tuple[str, Link]]:
    old, new = _aliases(revision.old), _aliases(revision.new)
    names = old ^ new
    if revision.old_path != revision.new_path:
        if revision.old_path:
            names.add(name_of(revision.old_path))
        if revision.new_path and len(after.named(name_of(revision.new_path))) > 1:
            names.add(name_of(revision.new_path))
    if revision.old_path and revision.new_path and revision.may_lose_anchors:
        facts = after.facts(revision.new_path)
        if set(before.facts(revision.old_path).anchors) - set(facts.anchors):
            names |= {name_of(revision.new_path), *old}
            yield from ((revision.path, link) for link in facts.links if not link.target)
    for name in sorted(names):
        yield from after.links_naming(name)


def _aliases(text: str) -> set[str]:
    frontmatter = find_frontmatter(text) if "alias" in text[:64_000].lower() else None
    return set(map(name_of, frontmatter.values("aliases", "alias"))) if frontmatter else set()


def _targets(source: str, link: Link, notes: Notes) -> list[str]:
    aliased = (lambda _: ()) if is_attachment(link.target, link.wiki) else notes.aliased
    return resolve_link(source, link, notes.named, aliased)


def _has_anchor(path: str, link: Link, notes: Notes) -> bool:
    """An unreadable note may have any anchor."""
    return (
        not link.anchor or notes.facts(path).has_anchor(link.anchor) or not notes.is_readable(path)
    )


def _key(link: Link) -> tuple[str, str, bool, bool]:
    return folded(link.target), folded(link.anchor), link.wiki, bool(link.role)


def _shown(link: Link) -> str:
    written = one_line(f"{link.target}#{link.anchor}" if link.anchor else link.target, 100)
    if link.plain:
        return f"{link.role}: {written}"
    return f"[[{written}]]" if link.wiki else f"({written})"
