"""What changed in the notes between two commits."""

from functools import partial

from journal.text import quoted
from projector.launch import Launch
from projector.markdown.suggest import suggestion
from projector.mirror.diffs import assemble_diff
from projector.mirror.narrowing import narrowing
from projector.mirror.renames import changed_notes, concerns, full_path
from projector.mirror.snapshot import (
    Snapshot,
    attachment_remark,
    misnamed_changes,
    misnamed_remark,
)
from projector.plumbing.wording import counted
from projector.views.listing import under
from projector.views.pin import Pin, path_of, pin
from projector.views.reply import Reply, framed


class Diff(Reply):
    since: str | None
    """None for the first commit."""
    changed: int
    diff: str

    def body(self) -> list[str]:
        summary = f"{counted(self.changed, 'note')} changed since {self.since or 'the empty vault'}"
        return [summary, framed(self.diff)] if self.diff else [summary]


def diff(
    launch: Launch, commit: str | None, since: str | None, path: str | None, cursor: str | None
) -> Diff:
    """`since` is a commit or a time, and defaults to the commit's first parent."""
    mirror, at = launch.mirror, pin(launch, commit, cursor, "diff", since or "", path_of(path))
    if since and since.strip():
        older = narrowing(mirror, since, None).last_before(mirror, at.commit)
    else:
        older = next(iter(mirror.store.commit(at.commit).parents), None)
    return at.fitted(partial(_page, at, older, path_of(path)))


def _page(at: Pin, since: str | None, path: str, page: int) -> Diff:
    """`since` is None for the empty vault."""
    snapshot, store = at.view.snapshot, at.view.snapshot.store
    path = full_path(snapshot, path)
    changes = [c for c in changed_notes(store, since, at.commit) if concerns(c, path)]
    old_tree = store.commit(since).tree if since else None
    left_out = misnamed_remark(misnamed_changes(store, old_tree, snapshot.tree), path)
    if path and not changes and not left_out and not _exists(snapshot, path):
        note = f"Neither commit has {quoted(path)}.{suggestion(path, snapshot.notes)}"
        note = attachment_remark(snapshot, path) or note
        return Diff(**at.opening, result="not_found", since=since, changed=0, diff="", note=note)

    first = at.place.item
    text, whole, offset = assemble_diff(store.content, changes[first:], page, at.place.offset)
    if whole and offset:  # A note's diff is split only if it does not fit on a page of its own.
        text, offset = text[:-offset], 0
    cursor = at.place.to(first + whole, offset) if first + whole < len(changes) else None
    return Diff(
        **at.opening,
        result="cut" if cursor else "complete",
        cursor=cursor,
        note=left_out,
        since=since,
        changed=len(changes),
        diff=text,
    )


def _exists(snapshot: Snapshot, path: str) -> bool:
    return bool(
        snapshot.note(path) or snapshot.note(f"{path}.md") or under(snapshot, path.rstrip("/"))
    )
