"""The notes that differ between two commits, with moves recognised."""

from typing import NamedTuple

from journal.paths import is_note
from journal.text import folded
from projector.git.store import Store
from projector.git.trees import blob_of, compare

# Comparing contents costs every removed note times every added one.
_MAX_COMPARED = 2500


class Changed(NamedTuple):
    path: str
    before: str | None
    after: str | None
    old_path: str | None = None

    @property
    def kind(self) -> str:
        if self.old_path:
            return "moved"
        return "modified" if self.before and self.after else "added" if self.after else "deleted"


def changed_notes(store: Store, old: str | None, new: str) -> list[Changed]:
    old_tree = store.commit(old).tree if old else None
    differences = compare(store.tree, old_tree, store.commit(new).tree)
    changes = (
        Changed(path, blob_of(before), blob_of(after)) for path, before, after in differences
    )
    return with_moves(store, [c for c in changes if c.before != c.after and is_note(c.path)])


def with_moves(store: Store, changes: list[Changed]) -> list[Changed]:
    """Pairs a deleted note with an added one that has the same text, or half of its lines."""
    deleted = {c.path: c.before for c in changes if c.before and not c.after}
    added = {c.path: c.after for c in changes if c.after and not c.before}
    by_blob: dict[str, list[str]] = {}
    for path, blob in sorted(deleted.items(), reverse=True):
        by_blob.setdefault(blob, []).append(path)
    origins = {
        path: by_blob[blob].pop() for path, blob in sorted(added.items()) if by_blob.get(blob)
    }

    gone, come = deleted.keys() - set(origins.values()), added.keys() - origins.keys()
    if 0 < len(gone) * len(come) <= _MAX_COMPARED:
        blobs = deleted | added
        lines = {p: set(store.get(blobs[p]).data.splitlines()) - {b""} for p in gone | come}
        shares = [
            (len(lines[old] & lines[new]) / max(len(lines[old]), len(lines[new]), 1), old, new)
            for old in gone
            for new in come
        ]
        for share, old, new in sorted(shares, reverse=True):
            if share >= 0.5 and old in gone and new not in origins:
                origins[new] = old
                gone.remove(old)

    moved = set(origins.values())
    return sorted(
        Changed(c.path, deleted[origins[c.path]], c.after, origins[c.path])
        if c.path in origins
        else c
        for c in changes
        if c.path not in moved
    )


def concerns(change: Changed, path: str) -> bool:
    """Whether `path` is the note, under its old name or its new one, or a folder above it."""
    wanted = folded(path)
    names = [folded(name) for name in (change.path, change.old_path) if name]
    return not path or any(
        n in (wanted, f"{wanted}.md") or n.startswith(f"{wanted}/") for n in names
    )
