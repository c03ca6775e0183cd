"""The changes that bring an export's edits into the head, keeping all that came since."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, Literal

from journal.errors import VaultError, explained
from journal.paths import is_note
from journal.permissions import Permissions
from journal.request import MAX_CHANGES, MAX_REQUEST_BYTES, Frozen, Request, parse_request
from journal.text import composed, one_line
from projector.git.objects import make_blob
from projector.git.trees import blob_of
from projector.mirror.mirror import Mirror
from projector.mirror.snapshot import Snapshot, note_text
from projector.notes.checks import Revision
from projector.notes.diff import unified_diff
from projector.notes.merge import merge, respelled
from projector.transfer.changed_files import ChangedFile, same_lines
from projector.transfer.exporting import LeftOut
from projector.transfer.ledger import Ledger, Origin, blob_of_file
from projector.transfer.survey import ATTACHMENT, is_litter, read_note
from projector.write.plan import LOCAL_FAULTS, Editor
from projector.write.reversal import Obstacle
from projector.write.workspace import Workspace

_MARKERS = re.compile(r"^(?:<{7}|>{7})(?: .*)?\r?$", re.M)
_TOO_LARGE = (
    "Both sides changed it, too much to tell which lines overlap, so --mine cannot settle it. "
    "Keep your version under another name, discard this one, and bring your changes over by hand."
)

Action = Literal["create", "edit", "merge", "rename", "delete"]


class CheckedNote(Frozen):
    path: str
    """In the vault."""
    action: Action
    old_path: str | None = None
    diff: str
    """From the head to the result."""


@dataclass
class Step:
    """One changed file's part of a request."""

    source: ChangedFile
    origins: dict[str, Origin]
    note: CheckedNote | None = None
    """None if the vault already reads that way."""
    changes: list[dict[str, Any]] = field(default_factory=list)
    revision: Revision | None = None


class _Held(Exception):
    def __init__(self, *obstacles: Obstacle) -> None:
        self.obstacles = obstacles


@dataclass
class Planner:
    mirror: Mirror
    ledger: Ledger
    head: str
    permissions: Permissions
    screen: Callable[[Request], VaultError | None]
    mine: Collection[str]
    """The paths whose version in the export wins where both sides changed the same."""
    steps: list[Step] = field(default_factory=list)
    held: list[Obstacle] = field(default_factory=list)
    refused: list[LeftOut] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    needs_restructure: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._workspace = Workspace(Snapshot(self.mirror.store, self.head))
        self._deleted: set[str] = set()

    def plan(self, files: list[ChangedFile], one_request: bool) -> list[ChangedFile]:
        """Returns the files that did not fit into the one request."""
        changes = size = 0
        self._deleted = {file.path for file in files if file.file is None}
        # Deletions go first, to free their names.
        files = sorted(files, key=lambda file: (file.file is not None, not file.old_path))
        for number, file in enumerate(files):
            # A file gives at most two changes and one note's text.
            if one_request and (changes > MAX_CHANGES - 2 or size > MAX_REQUEST_BYTES - (1 << 20)):
                return files[number:]
            if step := self._tried(file):
                self.steps.append(step)
                changes += len(step.changes)
                size += sum(len(change.get("content", "").encode()) for change in step.changes)
        return []

    def _tried(self, file: ChangedFile) -> Step | None:
        shown = one_line(file.path)
        try:
            if not file.path.endswith(".md"):
                failed = not (is_litter(file.path) or self._head_has(file))
                self.left_out.append(LeftOut(path=shown, why=_why_left(file), failed=failed))
            elif file.fault or not is_note(file.path):
                self.refused.append(LeftOut(path=shown, why=file.fault or "it is not a note"))
            elif file.kind in ("renamed", "deleted") and not self.permissions.allow_restructure:
                origin = f" from {one_line(file.old_path)}" if file.old_path else ""
                why = f"it was {file.kind}{origin}, which needs --allow-restructure"
                self.left_out.append(LeftOut(path=shown, why=why))
                self.needs_restructure.append(shown)
            else:
                self.permissions.check_paths([file.path])
                return self._applied(self._step(file))
        except _Held as held:
            self.held += held.obstacles
        except (VaultError, OSError) as error:
            if explained(error).code in LOCAL_FAULTS:
                raise
            self.refused.append(LeftOut(path=shown, why=explained(error).message))
        return None

    def _head_has(self, file: ChangedFile) -> bool:
        """Whether an attachment's change has reached the vault in another way."""
        if file.fault not in (None, ATTACHMENT):
            return False
        found = Snapshot(self.mirror.store, self.head).locate(file.path)
        return (found and blob_of(found[1])) == (file.file and blob_of_file(file.file))

    def _step(self, file: ChangedFile) -> Step:
        origin, forced = file.origin, file.path in self.mine
        place = file.path
        if origin.blob:
            place = self.ledger.place(origin, self.head)
        self.permissions.check_paths([place])
        there = self._workspace.find(place)
        if file.file is None:
            return self._deletion(file, there, forced)
        text, old = read_note(file.path, file.file), self._text(origin)
        if not forced and len(_MARKERS.findall(text)) > len(_MARKERS.findall(old)):
            raise _held(file, "It has conflict markers (<<<<<<< or >>>>>>>). Remove them.")
        if file.old_path and place not in (origin.path, file.path) and not forced:
            raise _held(file, f"The vault has moved this note too, to {place}.")
        target = file.path if file.old_path and there != file.path else there or file.path
        now = self._workspace.text(there) if there else None
        if now is None and origin.blob and not forced:
            raise _held(file, "The vault has deleted this note since.")
        result = text if now is None else self._merged(file, old, now, text, forced)

        blob = make_blob(text.encode()).id
        origins = {file.path: Origin(commit=self.head, path=target, blob=blob, text=text)}
        if file.old_path:
            origins[file.old_path] = Origin(commit=self.head, path=file.old_path, blob=None)
        if (target, result) == (there, now):
            return Step(file, origins)
        changes: list[dict[str, Any]] = [{"op": "create", "path": target, "content": result}]
        action: Action = "create"
        if there == target:
            changes[0]["op"] = "replace"
            action = "edit" if same_lines(result.encode(), text.encode()) else "merge"
        elif there:
            # Op move would rewrite links in notes that the owner did not touch.
            action, changes = "rename", [{"op": "delete", "path": there}, *changes]
        diff = unified_diff(there, now or "", target, result)
        moved = there if action == "rename" else None
        note = CheckedNote(path=target, action=action, old_path=moved, diff=diff)
        return Step(file, origins, note, changes, Revision(there, now or "", target, result))

    def _deletion(self, file: ChangedFile, there: str | None, forced: bool) -> Step:
        origins = {file.path: Origin(commit=self.head, path=file.path, blob=None)}
        if there is None or self._has_other_file(there):
            return Step(file, origins)
        now = self._workspace.content(there)
        same = there == file.origin.path and same_lines(self.ledger.content(file.origin), now)
        if not same and not forced:
            raise _held(file, "It was deleted here, and the vault has changed or moved it since.")
        revision = Revision(there, now.decode(errors="replace"), None, "")
        diff = unified_diff(there, revision.old, None, "")
        note = CheckedNote(path=there, action="delete", diff=diff)
        return Step(file, origins, note, [{"op": "delete", "path": there}], revision)

    def _has_other_file(self, note: str) -> bool:
        """After a move in the vault, a refresh leaves an edited note under both of its names."""
        origins = {note: self.ledger.origin(note)} | self.ledger.entries.origins
        return any(
            origin.blob
            and composed(path) not in self._deleted
            and self.ledger.place(origin, self.head) == note
            for path, origin in origins.items()
        )

    def _merged(self, file: ChangedFile, old: str, now: str, text: str, forced: bool) -> str:
        if same_lines(now.encode(), text.encode()):
            return now
        if not file.origin.blob:
            if not forced:
                raise _held(file, "It is new here, and the vault has another note of that name.")
            return text
        merged = merge(old, now, respelled(text, old), join_at_end=True, theirs_win=forced)
        if merged.too_large:
            raise _held(file, _TOO_LARGE)
        if merged.text is None:
            why = "Both sides changed the same lines."
            raise _Held(
                *(
                    Obstacle(
                        path=file.path, why=why, line=line, before=base, written=copy, now=vault
                    )
                    for line, base, vault, copy in merged.overlaps
                )
            )
        return merged.text

    def _applied(self, step: Step) -> Step:
        if step.changes:
            draft = {"request_id": "checkin", "base_commit": self.head, "reason": "Check in"}
            request = parse_request({**draft, "changes": step.changes})
            if refusal := self.screen(request):
                raise refusal
            # Only a rename can fail halfway, and copying the workspace for each edit is slow.
            workspace = self._workspace.copy() if len(step.changes) > 1 else self._workspace
            for change in request.changes:
                Editor(self.mirror, workspace, request).apply(change)
            self._workspace = workspace
        return step

    def _text(self, origin: Origin) -> str:
        return note_text(origin.path, self.ledger.content(origin))


def _held(file: ChangedFile, why: str) -> _Held:
    return _Held(Obstacle(path=file.path, why=why))


def _why_left(file: ChangedFile) -> str:
    if file.fault not in (None, ATTACHMENT):
        return str(file.fault)
    if file.kind == "new":
        return "it is an attachment: `journal import --attachments` on this folder brings it"
    return f"it is an attachment, and was {file.kind}: make that change with Git"
