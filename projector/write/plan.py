"""Applies a request's changes to its base, in memory."""

from dataclasses import dataclass

from journal.errors import VaultError
from journal.events import FileChange
from journal.request import (
    DATE,
    Append,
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
    Section,
)
from journal.text import quoted
from projector.git.trees import blob_of
from projector.markdown import edits
from projector.markdown.properties import change_items, set_properties
from projector.markdown.suggest import suggestion
from projector.mirror.mirror import Mirror
from projector.mirror.revisions import at_date
from projector.mirror.snapshot import Snapshot, check_not_pointer
from projector.plumbing.wording import named
from projector.write.move import Mover
from projector.write.workspace import Workspace

# Whole notes are sent, in base64, and GitHub fails near 40 MB.
MAX_COMMIT_BYTES = 24 << 20
# Faults of this machine, which say nothing of whether the changes apply.
LOCAL_FAULTS = ("repository_damaged", "cache_unavailable", "disk_full")


@dataclass(frozen=True)
class Plan:
    files: tuple[FileChange, ...]
    contents: dict[str, bytes]
    """By blob ID."""


def make_plan(mirror: Mirror, request: Request) -> Plan:
    """Raises VaultError if the changes cannot apply. The mirror must know the base."""
    workspace = Workspace(Snapshot(mirror.store, request.base_commit))
    editor = Editor(mirror, workspace, request)
    for change in request.changes:
        editor.apply(change)
    plan = Plan(*workspace.result())
    if not plan.files:
        raise VaultError("no_change", "At base_commit the notes already read that way.")
    if sum(map(len, plan.contents.values())) > MAX_COMMIT_BYTES:
        step = _smaller_step(request, plan)
        raise VaultError("too_large", f"The changed files would total over 24 MiB. {step}")
    return plan


def _smaller_step(request: Request, plan: Plan) -> str:
    if len(request.changes) > 1:
        return "Split the request."
    # Only a move changes that much at once. A link that already names the new path is left alone.
    edited = [(len(plan.contents[f.after]), f.path) for f in plan.files if f.before and f.after]
    excess, largest = sum(map(len, plan.contents.values())) - MAX_COMMIT_BYTES, []
    for size, path in sorted(edited, reverse=True):
        if excess > 0:
            largest.append(path)
            excess -= size
    if excess > 0 or request.moves[0].of_folder:
        return "Move the folder's subfolders or notes in several requests."
    more = f" and the {len(largest) - 10:,} next largest" if len(largest) > 10 else ""
    return (
        "Most are notes whose links the move rewrites. First, in other requests, use op edit to "
        f"point the links at the new path in {', '.join(map(named, largest[:10]))}{more}. "
        "Then send the move under a new request_id."
    )


class Editor:
    """Applies one request's changes to a workspace, one at a time."""

    def __init__(self, mirror: Mirror, workspace: Workspace, request: Request) -> None:
        self._mirror = mirror
        self._workspace = workspace
        self._mover = Mover(workspace, request)

    def apply(self, change: Change) -> None:
        workspace = self._workspace
        match change:
            case Create():
                workspace.put(workspace.vacant(change.path), change.content.encode())
            case Replace():
                path = workspace.existing(change.path)
                check_not_pointer(path, workspace.content(path))
                workspace.put(path, change.content.encode())
            case Restore():
                path = workspace.find(change.path) or workspace.vacant(change.path)
                workspace.put(path, _as_it_was(self._mirror, workspace.base.commit, change))
            case Attach():
                path = workspace.find(change.path) or workspace.vacant(change.path)
                workspace.put(path, change.decoded)
            case Delete():
                workspace.remove(workspace.existing(change.path))
            case Move():
                self._mover.move(change)
            case _:
                path, text = self._to_edit(change)
                workspace.put(path, _edited(path, text, change).encode())

    def _to_edit(self, change: Edit | Append | Section | Properties) -> tuple[str, str]:
        workspace = self._workspace
        if isinstance(change, Append | Section) and not workspace.find(change.path):
            if change.create:
                return workspace.vacant(change.path), ""
            raise VaultError(
                "note_not_found",
                f"There is no note {quoted(change.path)}."
                f"{suggestion(change.path, workspace.paths())} "
                'Check the path, or add "create": true to make it.',
            )
        path = workspace.existing(change.path)
        return path, workspace.text(path)


def _edited(path: str, text: str, change: Edit | Append | Section | Properties) -> str:
    try:
        if isinstance(change, Append | Section) and change.create and change.heading:
            text = edits.with_heading(text, change.heading)
        match change:
            case Edit():
                return edits.replace_passage(text, change.old, change.content)
            case Append():
                return edits.append(text, change.content, change.heading or None)
            case Section():
                return edits.replace_section(text, change.heading, change.content)
            case Properties():
                text = set_properties(text, change.properties or {})
                return change_items(text, change.add or {}, change.remove or {})
    except VaultError as error:
        can_create = error.code == "heading_not_found" and not getattr(change, "create", None)
        advice = ' Add "create": true to make it.' if can_create else ""
        raise VaultError(error.code, f"In {quoted(path)}: {error.message}{advice}") from None


def _as_it_was(mirror: Mirror, base: str, change: Restore) -> bytes:
    # The mirror also keeps what was force-pushed away, perhaps to be rid of a secret.
    named = mirror.history.starting_with(change.commit.lower())
    commits = [commit for commit in named if mirror.history.reaches(base, commit)]
    if DATE.fullmatch(change.commit):
        commits = [at_date(mirror, base, change.commit)]
    if len(commits) != 1:
        raise VaultError(
            "commit_not_found",
            f"{change.commit} names no single commit of the branch. Take one from the history.",
        )
    then = Snapshot(mirror.store, commits[0])
    if (found := then.locate(change.path)) and (blob := blob_of(found[1])):
        return mirror.store.get(blob).data
    raise VaultError(
        "note_not_found",
        f"Commit {change.commit} has no note {quoted(change.path)}."
        f"{suggestion(change.path, then.notes)} For a deleted note, name an earlier commit.",
    )
