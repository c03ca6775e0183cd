"""Whether a write's changes were undone. The notes decide, not the receipt's presence."""

from collections import Counter

from journal.events import FileChange
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import Receipt
from projector.mirror.renames import changed_notes
from projector.status.undos import undos_of


def is_reverted(mirror: Mirror, head: str, receipt: Receipt) -> bool:
    """True if each of its notes is as it was before, or a revert or an undo took the change out."""
    if all(mirror.blob(head, file.path) == file.after for file in receipt.files):
        return False
    if all(_undone(mirror, head, receipt, file) for file in receipt.files):
        return True
    return standing_undo(mirror, head, receipt.request_id) is not None


def standing_undo(mirror: Mirror, head: str, write: str) -> str | None:
    """The commit in which `journal undo` took the write back, unless that was reverted in turn."""
    for touch, receipt in undos_of(mirror, head, write)[-1:]:
        if not is_reverted(mirror, head, receipt):
            return touch.commit
    return None


def _undone(mirror: Mirror, head: str, receipt: Receipt, file: FileChange) -> bool:
    now = mirror.blob(head, file.path)
    if now == file.after:
        return False
    if now == file.before:
        return now is not None or not _moved_away(mirror, head, receipt, file)
    # The note has other changes too. `git revert` keeps those, and deletes the receipt.
    last = mirror.history.touches(head, receipt.path)[-1]
    return last.after is None and _takes_back(mirror, last.commit, file, now)


def _moved_away(mirror: Mirror, head: str, receipt: Receipt, file: FileChange) -> bool:
    """Whether a note that the write made lives on under a name that the write did not touch."""
    own, written = {file.path for file in receipt.files}, _lines(mirror, file.after)
    return any(
        change.old_path == file.path
        or (written and not change.before and written <= _lines(mirror, change.after))
        for touch in mirror.history.touches(head, file.path)[-1:]
        for parent in mirror.store.commit(touch.commit).parents[:1]
        for change in changed_notes(mirror.store, parent, touch.commit)
        if change.path not in own
    )


def _takes_back(mirror: Mirror, commit: str, file: FileChange, now: str | None) -> bool:
    """Whether `commit` swaps just the write's lines back, and nobody has made the change again."""
    old = mirror.blob(mirror.store.commit(commit).parents[0], file.path)
    new = mirror.blob(commit, file.path)
    if old == new:
        return False
    before, after, then, since, current = (
        _lines(mirror, blob) for blob in (file.before, file.after, old, new, now)
    )
    added, removed = after - before, before - after
    redone = (added or removed) and added <= current - since and removed <= since - current
    return before + then == after + since and not redone


def _lines(mirror: Mirror, blob: str | None) -> Counter[bytes]:
    return Counter(mirror.store.get(blob).data.splitlines() if blob else ())
