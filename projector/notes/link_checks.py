"""Links that lead nowhere, and links that a change to other notes has spoiled."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from journal.text import counted, folded, named, one_line
from projector.notes.checks import Finding, Revision
from projector.notes.facts import Facts
from projector.notes.frontmatter import find_frontmatter
from projector.notes.links import Link
from projector.notes.near import likely_name
from projector.notes.resolve import by_name, is_attachment, name_of, resolve_link


class Notes(Protocol):
    """The notes of one commit."""

    def paths(self) -> Iterable[str]: ...
    def named(self, name: str) -> Sequence[str]: ...
    def aliased(self, alias: str) -> Sequence[str]: ...
    def facts(self, path: str) -> Facts | None:
        """None if the note is unreadable."""


class LinkedNotes(Notes, Protocol):
    def linking(self, name: str) -> Sequence[str]: ...


class Revised:
    """The notes of a commit as they would be after changes that are not saved yet."""

    def __init__(self, base: LinkedNotes, revisions: Sequence[Revision]) -> None:
        self._base = base
        self._new = {r.new_path: r for r in revisions if r.new_path}
        self._names = by_name(self._new)
        self._changed = {r.old_path for r in revisions} | self._new.keys()

    def paths(self) -> Iterable[str]:
        return self._with(self._base.paths(), self._new)

    def named(self, name: str) -> Sequence[str]:
        return self._with(self._base.named(name), self._names.get(name, ()))

    def aliased(self, alias: str) -> Sequence[str]:
        new = (p for p, r in self._new.items() if alias in map(folded, r.new_facts.aliases))
        return self._with(self._base.aliased(alias), new)

    def linking(self, name: str) -> Sequence[str]:
        return self._with(self._base.linking(name), self._new)

    def facts(self, path: str) -> Facts | None:
        return self._new[path].new_facts if path in self._new else self._base.facts(path)

    def _with(self, old: Iterable[str], new: Iterable[str]) -> list[str]:
        return [*(path for path in old if path not in self._changed), *new]


def ambiguous_links(path: str, links: Iterable[Link], notes: Notes) -> Iterator[Finding]:
    for link in {_key(link): link for link in links}.values():
        if len(targets := _targets(path, link, notes)) > 1:
            names = " or ".join(map(named, targets[:3]))
            yield Finding("ambiguous_link", path, f"{_shown(link)} may mean {names}. Add a folder.")


def broken_links(path: str, links: Iterable[Link], notes: Notes) -> Iterator[Finding]:
    for link in {_key(link): link for link in links}.values():
        targets = _targets(path, link, notes)
        if not targets and not is_attachment(link.target, link.wiki):
            hint = _nearest(link.target, notes.paths())
            yield Finding("broken_link", path, f"{_shown(link)} leads to no note.{hint}")
        elif targets and not _has_anchor(targets[0], link, notes):
            titles = [title for _, title in (notes.facts(targets[0]) or Facts()).headings]
            hint = _nearest(link.anchor, titles)
            message = f"{_shown(link)} leads to no heading or block of {named(targets[0])}.{hint}"
            yield Finding("broken_link", path, message)


def _nearest(wanted: str, names: Iterable[str]) -> str:
    return f" Nearest: {named(near)}." if (near := likely_name(wanted, names)) else ""


def added_links(revision: Revision) -> list[Link]:
    if not any("[" in line for line in revision.added):
        return []
    links = revision.new_facts.links
    had = set(map(_key, revision.old_facts.links)) if links else ()
    return [link for link in links if _key(link) not in had]


def links_broken(
    revisions: Sequence[Revision], before: Notes, after: LinkedNotes
) -> Iterator[Finding]:
    """One finding for each changed note whose change spoils links that worked."""
    origins = {r.new_path: r.old_path for r in revisions if r.new_path}
    for revision in revisions:
        spoiled: dict[tuple[str, str], str] = {}
        for source, link in _links_at_risk(revision, after):
            origin = origins.get(source, source)
            if origin is None:
                continue
            if source in origins and _key(link) not in map(_key, _links(origin, before)):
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
    """The changed note, if it is the second to bear the bare name that the link goes by."""
    name = name_of(link.target)
    bare = link.wiki and "/" not in link.target
    second = bare and len(before.named(name)) == 1 < len(after.named(name))
    arrived = name_of(revision.new_path or "") == name != name_of(revision.old_path or "")
    return revision.new_path if second and arrived else None


def _links_at_risk(revision: Revision, after: LinkedNotes) -> Iterator[tuple[str, Link]]:
    old, new = _aliases(revision.old), _aliases(revision.new)
    names = old ^ new
    if revision.old_path != revision.new_path:
        if revision.old_path:
            names.add(name_of(revision.old_path))
        if revision.new_path and len(after.named(name_of(revision.new_path))) > 1:
            names.add(name_of(revision.new_path))
    if (
        revision.new_path
        and revision.may_lose_anchors
        and set(revision.old_facts.anchors) - set(revision.new_facts.anchors)
    ):
        names |= {name_of(revision.new_path), *old}
        yield from ((revision.path, k) for k in revision.new_facts.links if not k.target)
    for name in sorted(names):
        for source in after.linking(name):
            yield from ((source, k) for k in _links(source, after) if name_of(k.target) == name)


def _aliases(text: str) -> set[str]:
    frontmatter = find_frontmatter(text) if "alias" in text[:64_000].lower() else None
    return set(map(name_of, frontmatter.values("aliases", "alias"))) if frontmatter else set()


def _links(path: str, notes: Notes) -> tuple[Link, ...]:
    return (notes.facts(path) or Facts()).references


def _targets(source: str, link: Link, notes: Notes) -> list[str]:
    aliased = (lambda _: ()) if is_attachment(link.target, link.wiki) else notes.aliased
    return resolve_link(source, link, notes.named, aliased)


def _has_anchor(path: str, link: Link, notes: Notes) -> bool:
    facts = notes.facts(path) if link.anchor else None
    return facts is None or facts.has_anchor(link.anchor)


def _key(link: Link) -> tuple[str, str, bool, bool]:
    return folded(link.target), folded(link.anchor), link.wiki, bool(link.role)


def _shown(link: Link) -> str:
    written = one_line(f"{link.target}#{link.anchor}" if link.anchor else link.target, 100)
    if link.plain:
        return f"{link.role}: {written}"
    return f"[[{written}]]" if link.wiki else f"({written})"
