"""The notes that differ between two commits, with moves recognised."""

import re
from collections.abc import Callable
from typing import NamedTuple

from journal.paths import is_content, is_note
from journal.request import Request
from journal.text import composed, folded
from projector.git.objects import Commit, make_blob
from projector.git.store import Store
from projector.git.trees import blob_at
from projector.markdown.resolve import resolve
from projector.mirror.history import touches_of
from projector.mirror.snapshot import Snapshot

# Comparing contents costs every removed note times every added one.
_MAX_COMPARED = 2500
_FOLDERS = re.compile(rb"(\]\(<?|\[\[|src=.)(?:[^\[\]()/\n]{0,255}+/)++")
_EMPTY = make_blob(b"").id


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
    changes = (Changed(*each) for each in store.changes(old_tree, store.commit(new).tree))
    return with_moves(store, [change for change in changes if is_note(change.path)])


def changes_of(store: Store, commit: Commit) -> list[Changed]:
    """The notes that the commit itself changes. A clean merge changes none."""
    changes = []
    for touch in touches_of(store, commit):
        trees = (store.commit(parent).tree for parent in commit.parents[1:])
        earlier = filter(None, (blob_at(store.tree, tree, touch.path) for tree in trees))
        changes.append(Changed(touch.path, touch.before or next(earlier, None), touch.after))
    return with_moves(store, [change for change in changes if is_note(change.path)])


def changes_at(store: Store, commit: Commit, path: str) -> list[Changed]:
    """Those of a note or a folder. Only a possible move needs a look at the whole commit."""
    trees = [commit.tree, *(store.commit(parent).tree for parent in commit.parents)]
    after, *earlier = (blob_at(store.tree, tree, path) for tree in trees)
    shown = all(store.shows(path, blob) for blob in (after, *earlier))
    if after and shown and len(earlier) < 2 and {None, after}.isdisjoint(earlier):
        return [Changed(path, next(iter(earlier), None), after)]
    return [change for change in changes_of(store, commit) if concerns(change, path)]


def with_moves(store: Store, changes: list[Changed]) -> list[Changed]:
    shown = [
        c
        for c in changes
        if not store.hides(c.path, c.after) and not store.hides(c.old_path or c.path, c.before)
    ]
    return paired(shown, lambda blob: store.get(blob).data)


def paired(changes: list[Changed], content: Callable[[str], bytes]) -> list[Changed]:
    """Pairs a deleted note with an added one that has the same text, or half of its body."""
    deleted = {c.path: c.before for c in changes if c.before and not c.after}
    added = {c.path: c.after for c in changes if c.after and not c.before}
    by_blob: dict[str, list[str]] = {}
    for path, blob in sorted(deleted.items(), reverse=True):
        if blob != _EMPTY:
            by_blob.setdefault(blob, []).append(path)
    origins = {
        path: by_blob[blob].pop() for path, blob in sorted(added.items()) if by_blob.get(blob)
    }

    gone, come = deleted.keys() - set(origins.values()), added.keys() - origins.keys()
    if 0 < len(gone) * len(come) <= _MAX_COMPARED:
        blobs = deleted | added
        lines = {p: _body_lines(content(blobs[p])) for p in gone | come}
        shares = [(_likeness(lines[old], lines[new]), old, new) for old in gone for new in come]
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


def with_sent_moves(changes: list[Changed], request: Request | None) -> list[Changed]:
    """Pairs what the request moved. With its links rewritten, a note may not be recognised."""
    spelled = {composed(change.path): change for change in changes}
    result: dict[str, Changed] = {change.path: change for change in changes}
    for move in request.moves if request else ():
        for path, to in [(path, to) for path in spelled if (to := move.destination(path))]:
            old, new = spelled.get(path), spelled.get(to)
            if old and new and not old.after and not new.before:
                del spelled[path], spelled[to], result[old.path]
                result[new.path] = Changed(new.path, old.before, new.after, old.path)
    return list(result.values())


def attachments_of(store: Store, commit: Commit) -> list[Changed]:
    """The attachments that the commit itself changes. Only an unchanged one counts as moved."""
    touches = touches_of(store, commit, attachments=True)
    own = (t for t in touches if is_content(t.path) and not is_note(t.path))
    changes = [Changed(t.path, t.before, t.after) for t in own if not t.is_hidden(store)]
    return paired(changes, lambda blob: b"")


def full_path(snapshot: Snapshot, path: str) -> str:
    """The path of the one note that a link's target names; anything else as it is."""
    target = path.removeprefix("[[").removesuffix("]]")
    if not target or target.endswith("/") or snapshot.locate(target):
        return target
    found = resolve("", target, True, lambda name: snapshot.names.get(name, ()))
    return found[0] if len(found) == 1 and not target.endswith(".md") else target


def names(path: str, note: str) -> bool:
    """Whether `path` is the note or a folder above it, in any letter case."""
    path, note = folded(path), folded(note)
    return not path or note in (path, f"{path}.md") or note.startswith(f"{path.rstrip('/')}/")


def concerns(change: Changed, path: str) -> bool:
    return any(names(path, note) for note in (change.path, change.old_path) if note)


def _body_lines(content: bytes) -> set[bytes]:
    """Without the frontmatter, which notes from one template share, and without the folders in
    addresses, which a move rewrites."""
    body = re.sub(rb"(?s)\A(?:\xef\xbb\xbf)?---\r?\n.*?\n---", b"", content)
    return {line.rstrip(b"\r") for line in _FOLDERS.sub(rb"\1", body).split(b"\n")}


def _likeness(old: set[bytes], new: set[bytes]) -> float:
    return sum(map(len, old & new)) / max(sum(map(len, old)), sum(map(len, new)), 1)
