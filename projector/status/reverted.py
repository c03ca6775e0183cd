"""Whether a write's changes were undone: by an undo's receipt, else by what the notes hold."""

from collections import Counter
from io import BytesIO

from journal.errors import VaultError
from journal.events import FileChange
from journal.state import State
from projector.diff.merge import bare_lines, merge
from projector.diff.twins import without_earlier
from projector.mirror.authors import authorship
from projector.mirror.lineage import paths_since, present_path
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import Receipt, undone_keys, write_key
from projector.mirror.renames import changed_notes, changes_of
from projector.mirror.snapshot import readable_text


def is_reverted(mirror: Mirror, head: str, receipt: Receipt) -> bool:
    """True if an undo or a revert took the change out, or each of its notes is as it was before."""
    if undo_in_force(mirror, head, receipt.request_id):
        return True
    return bool(receipt.files) and all(_undone(mirror, head, receipt, f) for f in receipt.files)


def undo_in_force(mirror: Mirror, head: str, write: str) -> str | None:
    """The commit in which `journal undo` took the write back, unless that was taken back in turn.

    Another write that makes the same change again does not take the undo back.
    """
    return _undo_of(mirror, head, write_key(write))


def check_not_undone(mirror: Mirror, head: str, undo: State) -> None:
    """Before an undo is carried. A second one would take back another write's equal lines."""
    for key in undone_keys(undo.undoes, undo.origin):
        if commit := _undo_of(mirror, head, key):
            said = f"A write that it takes back was already undone, in commit {commit[:10]}."
            raise VaultError("no_change", said)


def _undo_of(mirror: Mirror, head: str, key: str) -> str | None:
    undos = mirror.read_landings(mirror.history.undos_of(head, key)[-1:])
    if not undos or not (receipt := undos[-1].own_receipt):
        return None
    if mirror.blob(head, receipt.path):
        taken_back = undo_in_force(mirror, head, receipt.request_id) is not None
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
    names = set(paths_since(mirror, head, commit, path))
    undos = (row for name in names for row in history.undos_at(head, name))
    keys = {key for undo, key in undos if not history.reaches(commit, undo)}
    undone = set(filter(None, (history.commit_of(head, key) for key in keys))) - {commit}
    for earlier in sorted(undone, key=history.age, reverse=True):
        if history.reaches(commit, earlier) and undo_in_force(
            mirror, head, authorship(mirror, earlier).write
        ):
            for change in changes_of(mirror.store, mirror.store.commit(earlier)):
                if change.before and present_path(mirror, commit, earlier, change.path) == path:
                    old, new = _text(mirror, change.before), _text(mirror, change.after)
                    if old is not None and new is not None:
                        before, after = without_earlier((before, after), (old, new))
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
    old, new = without_undone(mirror, head, commit, file.path, before, after)
    return old != before and merge(new, before, old, join_at_end=True).text != before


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
