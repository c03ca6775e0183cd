"""Builds a run of commits locally, to be pushed once."""

from dataclasses import replace

from projector.git.objects import Object
from projector.git.store import Store
from projector.git.trees import cached_trees
from projector.remotes.remote import Draft

_HELD_BYTES = 8 << 20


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
        self._tree = cached_trees(lambda tree: (self._held.get(tree) or store.get(tree)).data)

    def commit(self, draft: Draft) -> str:
        """Commits `draft` on the stack's head, whatever its own base."""
        objects = replace(draft, base=self.head).build(self._tree, self._root)
        self._root, self.head = objects[-2].id, objects[-1].id
        self._held |= {item.id: item for item in objects}
        self.made += (item.id for item in objects)
        self._size += sum(len(item.data) for item in objects)
        if self._size > _HELD_BYTES:
            self._flush()
        return self.head

    def finish(self) -> str | None:
        """Stores the last objects, and gives the head."""
        self._flush()
        return self.head

    def _flush(self) -> None:
        self._store.add(self._held.values())
        self._held, self._size = {}, 0
