"""Whether a write's changes were undone: by an undo's receipt, else by what the notes hold."""

from collections import Counter
from io import BytesIO

from journal.events import FileChange
from projector.mirror.authors import authorship
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import Receipt, write_key
from projector.mirror.renames import changed_notes
from projector.mirror.snapshot import readable_text
from projector.notes.merge import bare_lines, merge


def is_reverted(mirror: Mirror, head: str, receipt: Receipt) -> bool:
    """True if an undo or a revert took the change out, or each of its notes is as it was before."""
    if standing_undo(mirror, head, receipt.request_id):
        return True
    return bool(receipt.files) and all(_undone(mirror, head, receipt, f) for f in receipt.files)


def standing_undo(mirror: Mirror, head: str, write: str) -> str | None:
    """The commit in which `journal undo` took the write back, unless that was taken back in turn.

    Another write that makes the same change again does not take the undo back.
    """
    undos = mirror.history.undos_of(head, write_key(write))
    if not undos or not (receipt := mirror.receipt(undos[-1])):
        return None
    if mirror.blob(head, receipt.path):
        taken_back = standing_undo(mirror, head, receipt.request_id) is not None
    else:  # `git revert` deletes the receipt along with the change.
        taken_back = is_reverted(mirror, head, receipt)
    return None if taken_back else undos[-1].commit


def without_undone(
    mirror: Mirror, head: str, commit: str, path: str, before: str, after: str
) -> tuple[str, str]:
    """A note's text on either side of `commit`, less the earlier writes that were undone since.

    Of two writes that add the same line, this tells which one's line is still there.
    """
    history = mirror.history
    keys = {key for undo, key in history.undos_at(head, path) if not history.reaches(commit, undo)}
    undone = filter(None, (history.commit_of(commit, key) for key in keys))
    for earlier in sorted(set(undone) - {commit}, key=history.age, reverse=True):
        parents = mirror.store.commit(earlier).parents
        old = _text(mirror, mirror.blob(parents[0], path)) if parents else None
        new = _text(mirror, mirror.blob(earlier, path))
        if old is None or new is None:
            continue
        if standing_undo(mirror, head, authorship(mirror, earlier).write):
            one, other = (merge(new, text, old, join_at_end=True).text for text in (before, after))
            if one is not None and other is not None:
                before, after = one, other
    return before, after


def _undone(mirror: Mirror, head: str, receipt: Receipt, file: FileChange) -> bool:
    now = mirror.blob(head, file.path)
    if now == file.after:
        return False
    if now == file.before:
        if now is None:
            return not _moved_away(mirror, head, receipt, file)
        return not _stands_in_for_another(mirror, head, receipt, file)
    # The note has other changes too. `git revert` keeps those, and deletes the receipt.
    last = mirror.history.touches(head, receipt.path)[-1]
    return last.after is None and _takes_back(mirror, last.commit, file, now)


def _stands_in_for_another(mirror: Mirror, head: str, receipt: Receipt, file: FileChange) -> bool:
    """Whether the note reads as before only because an earlier, equal change was undone."""
    before, after = _text(mirror, file.before), _text(mirror, file.after)
    if before is None or after is None or bare_lines(before) == bare_lines(after):
        return False
    commit = mirror.history.touches(head, receipt.path)[0].commit
    left = without_undone(mirror, head, commit, file.path, before, after)[1]
    return bare_lines(left) == bare_lines(before)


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


def _text(mirror: Mirror, blob: str | None) -> str | None:
    return readable_text(mirror.store, blob) if blob else None


def _lines(mirror: Mirror, blob: str | None) -> Counter[bytes]:
    content = mirror.store.get(blob).data if blob else b""
    return Counter(line.rstrip(b"\r\n") for line in BytesIO(content))
