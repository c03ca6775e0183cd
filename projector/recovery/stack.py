"""Builds a run of commits locally, to be pushed once."""

from dataclasses import replace
from functools import lru_cache

from journal.text import folded
from projector.git.objects import EMPTY_TREE, FOLDER, Object, Tree, is_file
from projector.git.store import Store
from projector.git.trees import blob_at
from projector.remotes.remote import Draft

_HELD_BYTES = 16 << 20


class Stack:
    """New objects go to the store a pack at a time, so memory does not grow with the run."""

    def __init__(self, store: Store, head: str | None) -> None:
        self.head = head
        self.made: list[str] = []
        """The IDs of the new objects."""
        self._store = store
        self._root = store.commit(head).tree if head else None
        self._held: dict[str, Object] = {}
        self._size = 0
        self._tree = lru_cache(1280)(self._read_tree)

    def blob(self, path: str) -> str | None:
        return blob_at(self._tree, self._root, path) if self._root else None

    def obstacle(self, path: str, removed: set[str]) -> str | None:
        """What stands where a new note would go, or differs from its path by letter case alone."""
        entries = self._tree(self._root) if self._root else EMPTY_TREE
        prefix = ""
        *folders, name = path.split("/")
        for part in (*folders, name):
            if part not in entries:
                names, wanted = "\0".join(entries), folded(part)
                if wanted not in folded(names):
                    return None
                twins = (prefix + other for other in entries if folded(other) == wanted)
                return next((twin for twin in twins if twin not in removed), None)
            if prefix + part == path:
                return None if is_file(entries[part]) else path
            if entries[part][0] != FOLDER:
                return None if prefix + part in removed else prefix + part
            entries, prefix = self._tree(entries[part][1]), f"{prefix}{part}/"
        return None

    def commit(self, draft: Draft) -> str:
        """Commits `draft` on the stack's head, whatever its own base."""
        objects = replace(draft, base=self.head).build(self._tree, self._root)
        self._root, self.head = objects[-2].id, objects[-1].id
        self._held |= {item.id: item for item in objects}
        self.made += (item.id for item in objects)
        self._size += sum(len(item.data) for item in objects)
        if self._size > _HELD_BYTES:
            self.flush()
        return self.head

    def flush(self) -> None:
        self._store.add(self._held.values())
        self._held, self._size = {}, 0

    def forget(self) -> None:
        """Frees the trees that were kept for the next commit."""
        self._tree.cache_clear()

    def _read_tree(self, tree: str) -> Tree:
        return Tree((self._held.get(tree) or self._store.get(tree)).data)
