"""The links between one commit's notes."""

from collections.abc import Sequence
from functools import cache, cached_property, lru_cache

from journal.request import Frozen
from journal.text import composed, folded, one_line
from projector.index.index import Index
from projector.mirror.snapshot import Snapshot
from projector.notes.facts import Facts
from projector.notes.links import Link
from projector.notes.resolve import is_attachment, name_of, resolve, resolve_link


class Resolved(Frozen):
    written: str
    embed: bool
    path: str | None
    """None if the link is broken."""
    anchor: str
    problem: str | None = None
    """broken, ambiguous, missing heading, missing block or unreadable."""
    others: tuple[str, ...] = ()
    """What else an ambiguous link may mean."""

    @property
    def text(self) -> str:
        parts = ["embed:" if self.embed else "link:", self.written]
        if self.path:
            parts += ["->", _anchored(self.path, self.anchor)]
        if self.problem:
            parts.append(f"({', or '.join([self.problem, *self.others])})")
        return " ".join(parts)


def _anchored(target: str, anchor: str) -> str:
    return f"{target}#{anchor}" if anchor else target


class Graph:
    """Until the index is `ready`, links resolve by path alone and there are no backlinks."""

    def __init__(self, snapshot: Snapshot, index: Index, ready: bool) -> None:
        self.snapshot = snapshot
        self.ready = ready
        self.index = index
        self._labelled = cache(index.labelled)
        self._facts_at = lru_cache(64)(index.facts_at)

    def resolve(self, source: str, target: str, wiki: bool = True) -> list[str]:
        return resolve(source, target, wiki, self._named, self._aliased)

    def targets(self, source: str, link: Link) -> list[str]:
        return resolve_link(source, link, self._named, self._aliased)

    def facts(self, path: str) -> Facts:
        if self.ready:
            return self._facts_at(path)
        return self.index.facts(self.snapshot.notes[path])

    def links(self, source: str, span: tuple[int, int] | None) -> list[Resolved]:
        """Each distinct link once, in order; those within `span`, if one is given."""
        found: dict[tuple[str, str, bool, bool], Resolved] = {}
        for link in self.facts(source).links:
            key = link.target, link.anchor, link.embed, bool(link.role)
            wanted = key not in found and (not span or span[0] <= link.at < span[1])
            if wanted and (resolved := self._resolved(source, link)):
                found[key] = resolved
        return list(dict.fromkeys(found.values()))

    def backlinks(self, path: str) -> list[str] | None:
        if not self.ready:
            return None
        sources = set()
        for name in {name_of(path), *map(name_of, self.facts(path).aliases)}:
            for source, facts in self.index.linking(name):
                naming = (link for link in facts.links if name_of(link.target) == name)
                links = {(k.target, k.wiki, k.role): k for k in naming}.values()
                if any(self.targets(source, link)[:1] == [path] for link in links):
                    sources.add(source)
        return sorted(sources - {path})

    def successors(self, path: str) -> tuple[list[str], list[str]]:
        """The notes that directly supersede it, and its `superseded_by` links that are broken."""
        facts = self.facts(path)
        named = {link: self.targets(path, link)[:1] for link in facts.in_role("superseded_by")}
        found = [note for notes in named.values() for note in notes]
        for name in {name_of(path), *map(name_of, facts.aliases)}:
            for source in self._superseding(name):
                links = self.facts(source).in_role("supersedes")
                if any(self.targets(source, link)[:1] == [path] for link in links):
                    found.append(source)
        broken = (one_line(composed(link.target), 300) for link in named if not named[link])
        return sorted(set(found) - {path}), list(dict.fromkeys(broken))

    def may_be_superseded(self, paths: Sequence[str]) -> set[str]:
        """A quick first sieve for `successors`."""
        if not self.ready:
            return set(paths)
        names, own = self.index.succession()
        named = {path for name in names for path in self._aliased(name)}
        return {path for path in paths if path in own or path in named or name_of(path) in names}

    @property
    def knows_succession(self) -> bool:
        return self.ready or self.index.superseding(self.snapshot) is not None

    def _superseding(self, name: str) -> Sequence[str]:
        return self._labelled("supersedes", name) if self.ready else self._scanned.get(name, ())

    @cached_property
    def _scanned(self) -> dict[str, list[str]]:
        sources: dict[str, list[str]] = {}
        for source in self.index.superseding(self.snapshot) or ():
            for link in self.facts(source).in_role("supersedes"):
                sources.setdefault(name_of(link.target), []).append(source)
        return sources

    def _resolved(self, source: str, link: Link) -> Resolved | None:
        paths = self.targets(source, link)
        problem = None
        if not paths:
            if is_attachment(link.target, link.wiki):
                return None
            problem = "broken" if self.ready or not link.wiki else "broken, unless an alias"
        elif len(paths) > 1:
            problem = "ambiguous"
        elif link.anchor and not self.facts(paths[0]).has_anchor(link.anchor):
            problem = "missing block" if link.anchor.startswith("^") else "missing heading"
            problem = problem if self.index.is_readable(self.snapshot, paths[0]) else "unreadable"
        anchor = one_line(link.anchor, 200)
        return Resolved(
            written=_anchored(one_line(link.target, 300), anchor),
            embed=link.embed,
            path=paths[0] if paths else None,
            anchor=anchor,
            problem=problem,
            others=tuple(paths[1:4]),
        )

    def _named(self, name: str) -> Sequence[str]:
        return self._labelled("name", name) if self.ready else self.snapshot.names.get(name, ())

    def _aliased(self, alias: str) -> Sequence[str]:
        return self._labelled("alias", folded(alias)) if self.ready else ()
