"""Carried changes reach the notes that their author meant, and erase nothing that is newer."""

from contextlib import suppress

from journal.errors import VaultError
from journal.request import (
    Attach,
    Change,
    Create,
    Delete,
    Edit,
    Move,
    Properties,
    Replace,
    Request,
    Restore,
)
from journal.text import composed, quoted
from projector.checks.one_note import invalid_frontmatter
from projector.mirror.lineage import present_path
from projector.mirror.mirror import Mirror
from projector.mirror.renames import changes_of
from projector.mirror.snapshot import Snapshot, rough_text
from projector.write.erasing import ERASING, erased_part, erased_text
from projector.write.plan import LOCAL_FAULTS, Editor
from projector.write.workspace import Workspace


def apply_carried(mirror: Mirror, now: Workspace, request: Request, since: str) -> Request:
    """Applies the changes to `now`, and side by side to the commit `since` that they were made for.

    Returns the request with the paths that its notes have now. Raises `would_overwrite` if a change
    erases something else here than it does there.
    """
    then = Workspace(Snapshot(mirror.store, since)) if mirror.knows(since) else None
    editor, old_editor = Editor(mirror, now, request), then and Editor(mirror, then, request)
    applied = []
    for change in request.changes:
        applied.append(_followed(mirror, now, then, change) if then else change)
        erased, meant = _erased(now, applied[-1]), _erased(then, change) if then else ""
        was_spoiled = _is_spoiled(now, applied[-1])
        editor.apply(applied[-1])
        if erased != meant:
            raise VaultError(
                "would_overwrite",
                f"{erased_part(change)} has changed since these changes were made, and they would "
                "erase that. Read it, and send changes that keep it.",
            )
        with suppress(VaultError):  # What did not apply then has erased nothing.
            if old_editor:
                old_editor.apply(change)
        if _is_spoiled(now, applied[-1]) and not (was_spoiled or _is_spoiled(then, change)):
            raise VaultError(
                "would_overwrite",
                f"The properties of {quoted(change.path)} have changed since these changes were "
                "made, and the two would clash. Read it, and send changes that fit.",
            )
    return request.model_copy(update={"changes": tuple(applied)})


def _followed(mirror: Mirror, now: Workspace, then: Workspace, change: Change) -> Change:
    """`change`, for the place to which others have moved its note."""
    if isinstance(change, Create | Attach) or (isinstance(change, Move) and change.of_folder):
        return change
    known = then.base.note(change.path)
    if not known and now.find(change.path):
        return change
    path = known[0] if known else composed(change.path)
    place = present_path(mirror, now.base.commit, then.base.commit, path)
    if getattr(change, "create", None) and known and not now.find(place):
        left = mirror.history.touches(now.base.commit, place)[-1:]
        changes = [c for t in left for c in changes_of(mirror.store, mirror.store.commit(t.commit))]
        # A note that was rewritten as it moved looks like one deleted and another added.
        if added := [other.path for other in changes if other.kind == "added"]:
            raise VaultError(
                "would_overwrite",
                f"{quoted(change.path)} is gone since these changes were made, and may now be "
                f"{quoted(added[0])}. Send changes for the note that you mean.",
            )
    if place == path or not now.find(place):
        return change
    if isinstance(change, Move | Restore):
        raise VaultError(
            "would_overwrite",
            f"{quoted(change.path)} has moved to {quoted(place)} since these changes were made. "
            "Send changes for that path.",
        )
    return change.model_copy(update={"path": place})


def _is_spoiled(workspace: Workspace | None, change: Change) -> bool:
    """Whether an edit's note has invalid frontmatter, or a key twice. Only an edit can do that
    without erasing anything."""
    path = workspace.find(change.path) if workspace and isinstance(change, Edit) else None
    text = rough_text(workspace.content(path)) if workspace and path else ""
    return any(invalid_frontmatter(change.path, text))


def _erased(workspace: Workspace, change: Change) -> bytes | str:
    """Empty if it erases nothing."""
    try:
        if isinstance(change, Replace | Restore | Delete | Attach):
            return workspace.content(workspace.existing(change.path)) or ""
        if isinstance(change, Properties):  # Like an edit, `remove` names what it takes out.
            change = change.model_copy(update={"remove": None})
        if isinstance(change, ERASING):
            return erased_text(workspace.text(workspace.existing(change.path)), change)
    except VaultError as error:
        if error.code in LOCAL_FAULTS:
            raise
    return ""
