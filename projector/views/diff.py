"""What changed in the notes between two commits."""

from journal.text import clip, counted, quoted, size_of
from projector.mirror.renames import changed_notes, concerns, full_path
from projector.mirror.snapshot import (
    Snapshot,
    attachment_remark,
    blob_diff,
    misnamed_changes,
    misnamed_remark,
)
from projector.notes.near import suggestion
from projector.views.listing import under
from projector.views.pin import Pin
from projector.views.reply import Reply, framed


class Diff(Reply):
    since: str | None
    """None for the first commit."""
    changed: int
    diff: str

    def body(self) -> list[str]:
        summary = f"{counted(self.changed, 'note')} changed since {self.since or 'the empty vault'}"
        return [summary, framed(self.diff)] if self.diff else [summary]


def diff(pin: Pin, snapshot: Snapshot, since: str | None, path: str, page: int) -> Diff:
    """`since` is None for the empty vault."""
    store = snapshot.store
    path = full_path(snapshot, path)
    changes = [c for c in changed_notes(store, since, pin.commit) if concerns(c, path)]
    old_tree = store.commit(since).tree if since else None
    left_out = misnamed_remark(misnamed_changes(store, old_tree, snapshot.tree), path)
    if path and not changes and not left_out and not _exists(snapshot, path):
        note = f"Neither commit has {quoted(path)}.{suggestion(path, snapshot.notes)}"
        note = attachment_remark(snapshot, path) or note
        return Diff(**pin.heading, result="not_found", since=since, changed=0, diff="", note=note)

    parts: list[str] = []
    cursor, start = None, pin.place.offset
    for index, change in list(enumerate(changes))[pin.place.item :]:
        old_path = change.old_path or change.path
        text = blob_diff(store, old_path, change.before, change.path, change.after)[start:]
        if size_of(text) > page:
            part = "" if parts else clip(text, page)
            parts.append(part)
            cursor = pin.place.to(index, start + len(part))
            break
        parts.append(text)
        page, start = page - size_of(text), 0
    return Diff(
        **pin.heading,
        result="cut" if cursor else "complete",
        cursor=cursor,
        note=left_out,
        since=since,
        changed=len(changes),
        diff="".join(parts),
    )


def _exists(snapshot: Snapshot, path: str) -> bool:
    return bool(
        snapshot.note(path) or snapshot.note(f"{path}.md") or under(snapshot, path.rstrip("/"))
    )
