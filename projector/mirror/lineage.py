"""Follows one note through its moves."""

from collections.abc import Container

from journal.paths import is_note
from projector.mirror.mirror import Mirror
from projector.mirror.renames import attachments_of, changed_notes


def present_path(mirror: Mirror, head: str, commit: str, path: str) -> str:
    """Where the note that `commit` has at `path` is at `head`, or was when it was deleted."""
    return paths_since(mirror, head, commit, path)[-1]


def paths_since(
    mirror: Mirror, head: str, commit: str, path: str, undone: Container[str] = ()
) -> list[str]:
    """`path`, and each that the note was moved to between `commit` and `head`.

    It ends before a move by one of the commits that are taken as `undone`.
    """
    history, paths = mirror.history, [path]
    while True:
        later = (t for t in history.touches(head, path) if t.after is None)
        left = next((t for t in later if not history.reaches(commit, t.commit)), None)
        if (
            left is None
            or left.commit in undone
            or not (went := moved_to(mirror, left.commit, path))
        ):
            return paths
        commit, path = left.commit, went
        paths.append(path)


def moved_to(mirror: Mirror, commit: str, path: str) -> str | None:
    """Where the commit that removed the note or attachment put it."""
    if not is_note(path):
        moved = attachments_of(mirror.store, mirror.store.commit(commit))
        return next((change.path for change in moved if change.old_path == path), None)
    for parent in mirror.store.commit(commit).parents:
        if mirror.blob(parent, path):
            changes = changed_notes(mirror.store, parent, commit)
            return next((change.path for change in changes if change.old_path == path), None)
    return None


def moved_from(mirror: Mirror, parent: str, commit: str, path: str) -> str | None:
    """The note's path in `parent`, if the note was there."""
    if mirror.blob(parent, path):
        return path
    changes = changed_notes(mirror.store, parent, commit)
    return next((change.old_path for change in changes if change.path == path), None)
