"""The links between one commit's notes: what the index holds, plus the notes that differ from it.

A graph never builds or moves the index, so it never waits for one. Without an index every note
differs, and the answers are the same.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from journal.text import composed, folded, one_line
from projector.git.objects import make_blob
from projector.git.trees import blob_at
from projector.index.index import Index
from projector.index.unindexed import Unindexed, unindexed
from projector.language.terms import normalised, phrase
from projector.markdown.facts import Facts, facts_of
from projector.markdown.frontmatter import frontmatter_end
from projector.markdown.links import Link, searchable
from projector.markdown.plugin_data import without_drawing
from projector.markdown.resolve import name_of, resolve, resolve_link
from projector.mirror.snapshot import Snapshot, rough_text, text_if_readable
from projector.plumbing.sized_cache import OVERHEAD, SizedCache

_MAX_CHARACTERS = 8_000_000
# Looking for more names than this in a note costs more than parsing it.
_MAX_NAMES = 100

# All are keyed by content, so no entry goes stale: by a blob's ID, or by facts as stored.
_facts: SizedCache[str, Facts] = SizedCache(1_500_000)
_searchable: SizedCache[tuple[str, str], str] = SizedCache(2 * _MAX_CHARACTERS)
# The first few texts of each lookup. While the index keeps up they are all that is read, and soon
# outdated. In the large cache they would pile up for as long as a server runs.
_FEW_CHARACTERS = 100_000
_first_searchable: SizedCache[tuple[str, str], str] = SizedCache(5 * _FEW_CHARACTERS)


class Replacement(NamedTuple):
    path: str
    """The link as written, if no note has that name."""
    exists: bool = True


class Graph:
    """For one call, in one thread."""

    def __init__(
        self,
        snapshot: Snapshot,
        index: Index | None = None,
        limit: int | None = None,
        unsaved: Mapping[str, bytes | None] | None = None,
    ) -> None:
        """`index` may be at any commit. If over `limit` notes differ from it, they are not
        searched, though each can still be found by its name.

        `unsaved` lays changes over the commit: contents by path, and None for a removed note.
        """
        self.snapshot = snapshot
        self.complete = True
        """False once an answer may have lacked notes, because of the `limit`."""
        self.index_fault: str | None = None
        """Why a read had to do without the index, unless that is only being built."""
        self._index = index
        self._limit = limit
        blobs = {
            p: None if data is None else make_blob(data) for p, data in (unsaved or {}).items()
        }
        self._unsaved = {path: blob.id if blob else None for path, blob in blobs.items()}
        self._unsaved_contents = {blob.id: blob.data for blob in blobs.values() if blob}
        # What was looked up already.
        self._differing: dict[str | None, Unindexed] = {}
        self._texts: dict[tuple[str | None, str], dict[str, str]] = {}
        self._labelled: dict[tuple[str, str], list[str]] = {}
        self._stored: dict[str, str] = {}

    def paths(self) -> list[str]:
        saved = (path for path in self.snapshot.notes if path not in self._unsaved)
        return [*saved, *(path for path, blob in self._unsaved.items() if blob)]

    def named(self, name: str) -> Sequence[str]:
        return self._having("name", name)

    def aliased(self, alias: str) -> Sequence[str]:
        alias = folded(alias)
        having = self._having("alias", alias)
        return [path for path in having if alias in map(folded, self.facts(path).aliases)]

    def resolve(self, source: str, target: str, wiki: bool = True) -> list[str]:
        return resolve(source, target, wiki, self.named, self.aliased)

    def targets(self, source: str, link: Link) -> list[str]:
        return resolve_link(source, link, self.named, self.aliased)

    def facts(self, path: str) -> Facts:
        """An unreadable note has none."""
        stored = self._stored_facts(path)
        key = stored or self._blob(path) or ""
        if (facts := _facts.get(key)) is None:
            if stored and self._index:
                facts, size = self._index.decoded(stored), len(stored)
            else:
                text = text_if_readable(self._content(key)) or ""
                facts, size = facts_of(text), len(text)
            _facts.put(key, facts, size)
        return facts

    def is_readable(self, path: str) -> bool:
        return text_if_readable(self._content(self._blob(path))) is not None

    def links_naming(self, name: str) -> Iterator[tuple[str, Link]]:
        """Each link or plain name that ends in this `name_of`, with its note, wherever it leads."""
        for source in self._having("link", name):
            links = self.facts(source).references
            yield from ((source, link) for link in links if name_of(link.target) == name)

    def backlinks(self, path: str) -> list[str]:
        naming = (found for name in self._names(path) for found in self.links_naming(name))
        distinct = {(s, k.target, k.wiki, k.role): (s, k) for s, k in naming if not k.plain}
        return sorted({s for s, k in distinct.values() if self._leads(s, k, path)} - {path})

    def mentioning(self, names: Collection[str]) -> list[str]:
        """The notes that may link to one of `names`, even in HTML or though they are unreadable.

        The index has no such links, so this reads every note.
        """
        if len(names) > _MAX_NAMES:
            return self.paths()
        texts = (
            (path, self._searchable(blob, "link")) for path, blob in self._unindexed_notes(None)
        )
        return [path for path, text in texts if any(name in text for name in names)]

    def text(self, path: str) -> str:
        """As it is indexed. Empty if the note is unreadable."""
        return without_drawing(text_if_readable(self._content(self._blob(path))) or "")

    def containing(self, phrases: Sequence[str], near: Sequence[str], limit: int) -> list[str]:
        """Up to `limit` notes that may have one of the phrases. Those with more of them, and of the
        words `near`, come first. All are normalised, and a space stands for any separator."""
        wanted = " OR ".join(map(phrase, phrases))
        ranked = " OR ".join([wanted, *map(phrase, near[:20])])
        match = f"body : (({wanted}) AND ({ranked}))" if near else f"body : ({wanted})"
        tree, indexed = self._index.matching(match, limit) if self._index else (None, [])
        differing, pieces = self._differing_from(tree).blobs, [each.split() for each in phrases]
        scores = {}
        for path, text in self._texts_for(tree, "text").items():
            if count := sum(all(piece in text for piece in each) for each in pieces):
                exact = sum(each in text for each in phrases)
                scores[path] = count + 2 * exact + sum(word in text for word in near)
        read = sorted(scores, key=lambda path: -scores[path])[:limit]
        return [*read, *(path for path in indexed if path not in differing)]

    def replacements(self, path: str) -> list[Replacement]:
        """The notes that hold in place of a superseded one: the ends of all chains from it.

        In a cycle, the end is the last note before the chain comes round.
        """
        ends: list[Replacement] = []
        met, pending, last = {path}, [path], None
        while pending:
            note = pending.pop(0)
            found, broken = self._successors(note)
            if note == path:
                ends += [Replacement(target, exists=False) for target in broken if not found]
            elif not found:
                ends.append(Replacement(note))
            last = note
            pending += [successor for successor in found if successor not in met]
            met.update(found)
        return ends or ([Replacement(last)] if last and last != path else [])

    def _successors(self, path: str) -> tuple[list[str], list[str]]:
        """The notes that directly supersede it, and its `superseded_by` links that are broken."""
        named = {k: self.targets(path, k)[:1] for k in self.facts(path).in_role("superseded_by")}
        found = [note for notes in named.values() for note in notes]
        for name in self._names(path):
            for source in self._having("supersedes", name):
                if any(
                    self._leads(source, k, path) for k in self.facts(source).in_role("supersedes")
                ):
                    found.append(source)
        broken = (one_line(composed(link.target), 300) for link in named if not named[link])
        return sorted(set(found) - {path}), list(dict.fromkeys(broken))

    def _names(self, path: str) -> set[str]:
        return {name_of(path), *map(name_of, self.facts(path).aliases)}

    def _leads(self, source: str, link: Link, path: str) -> bool:
        return self.targets(source, link)[:1] == [path]

    def _having(self, kind: str, label: str) -> list[str]:
        """The notes with one of the index's labels. Unless it is a name, an unindexed note counts
        if its text holds the label, so the caller must check the facts."""
        if (kind, label) not in self._labelled:
            tree, indexed = self._index.labelled(kind, label) if self._index else (None, {})
            differing = self._differing_from(tree)
            kept = {path: facts for path, facts in indexed.items() if path not in differing.blobs}
            self._stored.update((path, facts) for path, facts in kept.items() if facts)
            if kind == "name":
                read = [path for path in differing.names.get(label, ()) if differing.blobs[path]]
            else:
                read = [path for path, text in self._texts_for(tree, kind).items() if label in text]
            self._labelled[kind, label] = sorted([*kept, *read])
        return self._labelled[kind, label]

    def _texts_for(self, tree: str | None, kind: str) -> dict[str, str]:
        """The searchable texts of the unindexed notes that may have a label of this kind."""
        if (tree, kind) not in self._texts:
            texts = self._read(self._unindexed_notes(tree), kind)
            self.complete &= texts is not None
            self._texts[tree, kind] = texts or {}
        return self._texts[tree, kind]

    def _read(self, notes: list[tuple[str, str]], kind: str) -> dict[str, str] | None:
        """None if that is over the limit. Aliases and `supersedes` stand in the frontmatter."""
        if self._limit is not None and len(notes) > self._limit:
            return None
        texts, size, read = {}, 0, 0
        part = kind if kind in ("link", "text") else "frontmatter"
        for path, blob in notes:
            text = self._searchable(blob, part, first=read < _FEW_CHARACTERS)
            read += len(text) + OVERHEAD
            if kind in ("link", "text") or kind in text:
                texts[path], size = text, size + len(text)
                if self._limit is not None and size > _MAX_CHARACTERS:
                    return None
        return texts

    def _searchable(self, blob: str, part: str, first: bool = False) -> str:
        """`part` is "text", "link" or "frontmatter"."""
        cache = _first_searchable if first else _searchable
        if (found := cache.get((blob, part))) is None:
            text = rough_text(self._content(blob))
            text = text[: frontmatter_end(text)] if part == "frontmatter" else text
            found = normalised(text) if part == "text" else searchable(text)
            cache.put((blob, part), found, len(found))
        return found

    def _unindexed_notes(self, tree: str | None) -> list[tuple[str, str]]:
        return [(path, blob) for path, blob in self._differing_from(tree).blobs.items() if blob]

    def _differing_from(self, tree: str | None) -> Unindexed:
        """By tree, since another process may move the index between two lookups."""
        if tree not in self._differing:
            found = unindexed(self.snapshot, tree)
            self._differing[tree] = found.changed(self._unsaved.items()) if self._unsaved else found
        return self._differing[tree]

    def _stored_facts(self, path: str) -> str | None:
        return self._stored.get(path)

    def _blob(self, path: str) -> str | None:
        if path in self._unsaved:
            return self._unsaved[path]
        return blob_at(self.snapshot.store.tree, self.snapshot.tree, path)

    def _content(self, blob: str | None) -> bytes:
        if blob in self._unsaved_contents:
            return self._unsaved_contents[blob]
        return self.snapshot.store.get(blob).data if blob else b""


class IndexedGraph(Graph):
    """The graph of the commit that the index is held at. Use it only within `Index.at`."""

    def __init__(self, snapshot: Snapshot, index: Index) -> None:
        super().__init__(snapshot, index)
        self.index = index

    def replacements(self, path: str) -> list[Replacement]:
        return super().replacements(path) if path in self._maybe_superseded else []

    @cached_property
    def _maybe_superseded(self) -> set[str]:
        return self.index.maybe_superseded()

    def _stored_facts(self, path: str) -> str:
        if path not in self._stored:
            self._stored[path] = self.index.stored_facts(path)
        return self._stored[path]
