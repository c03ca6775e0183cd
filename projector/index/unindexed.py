"""The notes that differ from the index. A graph reads these itself."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from journal.paths import is_note
from projector.git.store import Store
from projector.markdown.resolve import name_of
from projector.mirror.snapshot import Snapshot


@dataclass(frozen=True)
class Unindexed:
    blobs: Mapping[str, str | None]
    """By path. None stands for a note that is gone."""
    names: Mapping[str, list[str]]
    """The paths in `blobs`, by `name_of`."""

    def changed(self, changes: Iterable[tuple[str, str | None]]) -> "Unindexed":
        blobs, names = dict(self.blobs), dict(self.names)
        for path, blob in changes:
            if path not in blobs:
                names[name_of(path)] = [*names.get(name_of(path), ()), path]
            blobs[path] = blob
        return Unindexed(blobs, names)


_NONE = Unindexed({}, {})
# The last answer for each store, with its two trees. The next one starts from it, so that a run
# of writes does not walk the vault each time while the index is missing or far behind.
_last: WeakKeyDictionary[Store, tuple[str | None, str, Unindexed]] = WeakKeyDictionary()


def unindexed(snapshot: Snapshot, indexed: str | None) -> Unindexed:
    """Covers each note that differs from the tree `indexed`. Without a tree, that is every note."""
    if indexed == snapshot.tree:
        return _NONE
    store, last = snapshot.store, _last.get(snapshot.store)
    if last and last[0] == indexed:
        _, tree, found = last
    elif indexed:
        tree, found = indexed, _NONE
    else:
        tree, found = snapshot.tree, Unindexed(snapshot.notes, snapshot.names)
    if tree != snapshot.tree:
        changes = store.changes(tree, snapshot.tree)
        found = found.changed((path, blob) for path, _, blob in changes if is_note(path))
    _last[store] = indexed, snapshot.tree, found
    return found
