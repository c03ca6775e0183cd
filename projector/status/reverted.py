"""Whether a write's changes were undone. The notes decide, not the receipt's presence."""

from collections import Counter

from journal.events import FileChange
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import Receipt
from projector.mirror.renames import changed_notes


def is_reverted(mirror: Mirror, head: str, receipt: Receipt) -> bool:
    """True if each of its notes is as it was before, or a revert took the change out of it."""
    return bool(receipt.files) and all(_undone(mirror, head, receipt, f) for f in receipt.files)


def _undone(mirror: Mirror, head: str, receipt: Receipt, file: FileChange) -> bool:
    now = mirror.blob(head, file.path)
    if now == file.after:
        return False
    if now == file.before:
        return now is not None or not _moved_away(mirror, head, receipt, file.path)
    # The note has other changes too. `git revert` keeps those, and deletes the receipt.
    last = mirror.history.touches(head, receipt.path)[-1]
    return last.after is None and _takes_back(mirror, last.commit, file)


def _moved_away(mirror: Mirror, head: str, receipt: Receipt, path: str) -> bool:
    """Whether a note that the write made lives on under a name that the write did not touch."""
    own = {file.path for file in receipt.files}
    return any(
        change.old_path == path and change.path not in own
        for touch in mirror.history.touches(head, path)[-1:]
        for parent in mirror.store.commit(touch.commit).parents[:1]
        for change in changed_notes(mirror.store, parent, touch.commit)
    )


def _takes_back(mirror: Mirror, commit: str, file: FileChange) -> bool:
    """Whether `commit` removes just the lines that the write added, and adds those it removed."""
    old = mirror.blob(mirror.store.commit(commit).parents[0], file.path)
    new = mirror.blob(commit, file.path)
    if old == new:
        return False

    def lines(*blobs: str | None) -> Counter[bytes]:
        texts = (mirror.store.get(blob).data for blob in blobs if blob)
        return Counter(line for text in texts for line in text.splitlines())

    return lines(file.before, old) == lines(file.after, new)
