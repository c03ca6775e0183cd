"""Looks up names, aliases and links at any commit, without building or moving the index.

The index answers for the notes that it holds unchanged, and the others are read.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from journal.paths import is_note
from journal.text import folded
from projector.git.store import Store
from projector.git.trees import blob_at
from projector.index.index import Index
from projector.mirror.snapshot import Snapshot, readable_text
from projector.notes.facts import Facts, facts_of
from projector.notes.resolve import name_of

# With more than this outside the index, aliases and links to a note are not looked up.
MAX_UNINDEXED = 2000
_MAX_UNINDEXED_CHARACTERS = 8_000_000


class Catalog:
    """What lookups keep from one write to the next. For one thread at a time."""

    def __init__(self, folder: Path, store: Store) -> None:
        self.store = store
        self.folder = folder
        self.facts = lru_cache(256)(self._facts)
        self._searchable: dict[str, str] = {}
        self._characters = 0
        self._tree: str | None = None
        self._names: defaultdict[str, list[str]] = defaultdict(list)

    def names(self, snapshot: Snapshot) -> dict[str, list[str]]:
        """Paths by name, valid until the next call. Only the first call walks the vault."""
        if self._tree is None:
            self._names = defaultdict(list)
            for path, _ in snapshot.walk():
                self._names[name_of(path)].append(path)
        elif self._tree != snapshot.tree:
            tree, self._tree = self._tree, None
            for path, before, after in self.store.changes(tree, snapshot.tree):
                if is_note(path) and not before:
                    self._names[name_of(path)].append(path)
                elif is_note(path) and not after:
                    self._names[name_of(path)].remove(path)
        self._tree = snapshot.tree
        return self._names

    def searchable(self, blob: str) -> str:
        """The note, folded, in each spelling that a link may have."""
        if blob not in self._searchable:
            if self._characters > 2 * _MAX_UNINDEXED_CHARACTERS:
                self._searchable, self._characters = {}, 0
            text = self.store.get(blob).data.decode(errors="replace")
            forms = {text, unquote(text).replace("\\", ""), text.replace("''", "'")}
            self._searchable[blob] = folded("\n".join(forms))
            self._characters += len(self._searchable[blob])
        return self._searchable[blob]

    def _facts(self, blob: str) -> Facts | None:
        text = readable_text(self.store, blob)
        return None if text is None else facts_of(text)


class Lookup:
    """The `Notes` of one commit."""

    def __init__(self, catalog: Catalog, snapshot: Snapshot) -> None:
        self._catalog = catalog
        self._snapshot = snapshot
        self._unindexed: dict[str | None, dict[str, str] | None] = {}
        self._found: dict[tuple[str, str], list[str]] = {}
        self.complete = True
        """False once an answer may have lacked notes, because too many are not indexed."""

    def paths(self) -> Iterable[str]:
        return [path for paths in self._catalog.names(self._snapshot).values() for path in paths]

    def named(self, name: str) -> Sequence[str]:
        return tuple(self._catalog.names(self._snapshot).get(name, ()))

    def aliased(self, alias: str) -> Sequence[str]:
        candidates = ((path, self.facts(path)) for path in self._candidates("alias", alias))
        return [path for path, facts in candidates if facts and alias in map(folded, facts.aliases)]

    def linking(self, name: str) -> Sequence[str]:
        """May include notes that only mention the name."""
        return self._candidates("link", name)

    def facts(self, path: str) -> Facts | None:
        blob = blob_at(self._catalog.store.tree, self._snapshot.tree, path)
        return self._catalog.facts(blob) if blob else None

    def _candidates(self, kind: str, label: str) -> list[str]:
        if (kind, label) not in self._found:
            tree, indexed = None, list[str]()
            with closing(Index(self._catalog.folder, self._catalog.store)) as index:
                if index.path.exists():
                    tree, indexed = index.last_labelled(kind, label)
            if tree not in self._unindexed:
                self._unindexed[tree] = self._read_beyond(tree)
            texts = self._unindexed[tree]
            self.complete &= texts is not None
            marks = ["alias"] if kind == "alias" else ["[", "supersede"]
            naming = ((path, text) for path, text in (texts or {}).items() if label in text)
            read = (path for path, text in naming if any(mark in text for mark in marks))
            self._found[kind, label] = sorted({*indexed, *read})
        return self._found[kind, label]

    def _read_beyond(self, tree: str | None) -> dict[str, str] | None:
        """The notes that differ from those of `tree`. None if they are too many."""
        blobs = {}
        for path, _, blob in self._catalog.store.changes(tree, self._snapshot.tree):
            if blob and is_note(path):
                blobs[path] = blob
                if len(blobs) > MAX_UNINDEXED:
                    return None
        texts, size = {}, 0
        for path, blob in blobs.items():
            texts[path] = self._catalog.searchable(blob)
            if (size := size + len(texts[path])) > _MAX_UNINDEXED_CHARACTERS:
                return None
        return texts
