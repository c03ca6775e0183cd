"""The changes that bring an export's edits into the head, keeping all that came since."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from journal.errors import VaultError, explained
from journal.paths import is_note
from journal.request import MAX_NOTE_BYTES, Change, Create, Delete, Frozen, Replace, Request
from journal.text import composed, one_line
from projector.checks.findings import Revision
from projector.corrections.proposal import Obstacle, Proposal
from projector.diff.merge import merge, respelled
from projector.diff.unified import unified_diff
from projector.git.objects import make_blob
from projector.git.trees import blob_of
from projector.launch import Launch
from projector.mirror.snapshot import note_text, rough_text
from projector.plumbing.wording import counted
from projector.transfer.changed_files import ChangedFile, same_lines
from projector.transfer.exporting import LeftOut
from projector.transfer.ledger import Ledger, Origin, Sending, blob_of_file
from projector.transfer.survey import ATTACHMENT, is_litter, read_note
from projector.write.plan import LOCAL_FAULTS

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
class Batch:
    """What became of the changed files that one proposal took on."""

    files: int = 0
    origins: dict[str, Origin] = field(default_factory=dict)
    """What the ledger is to hold once the proposal is saved."""
    notes: list[CheckedNote] = field(default_factory=list)
    revisions: list[Revision] = field(default_factory=list)
    refused: list[LeftOut] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    needs_restructure: list[str] = field(default_factory=list)


@dataclass
class _Part:
    """One changed file's part of a proposal."""

    origins: dict[str, Origin]
    note: CheckedNote | None = None
    """None if the vault already reads that way."""
    changes: list[Change] = field(default_factory=list)
    revision: Revision | None = None


class _Held(Exception):
    def __init__(self, *obstacles: Obstacle) -> None:
        self.obstacles = obstacles


class Planner:
    def __init__(
        self, launch: Launch, ledger: Ledger, mine: set[str], files: list[ChangedFile]
    ) -> None:
        self.ledger = ledger
        self.mine = mine
        """The paths whose version in the export wins where both sides changed the same."""
        # Deletions go first, to free their names.
        self.waiting = sorted(files, key=lambda file: (file.file is not None, not file.old_path))
        self.permissions = replace(launch.permissions, read_only=False)
        self._deleted = {file.path for file in files if file.file is None}

    def propose(self, proposal: Proposal) -> None:
        """Takes on the first of the waiting files, as many as fit."""
        self._proposal, self._batch = proposal, Batch()
        for file in self.waiting:
            # A file gives at most two changes and one note's text.
            if not proposal.has_room(2, MAX_NOTE_BYTES):
                break
            self._take_on(file)
            self._batch.files += 1
        notes = self._batch.notes
        what = notes[0].path if len(notes) == 1 else counted(len(notes), "note")
        proposal.reason, proposal.before_sending = f"Check in {what}", self._note_sending

    def take_batch(self) -> Batch:
        """The last proposal's files are no longer waiting."""
        del self.waiting[: self._batch.files]
        return self._batch

    def _note_sending(self, request: Request) -> None:
        """After a crash, the next run asks what became of this request."""
        sending = Sending(request_id=request.request_id, origins=self._batch.origins)
        self.ledger.update(sending=sending)
        self.ledger.save()

    def _take_on(self, file: ChangedFile) -> None:
        shown = one_line(file.path)
        try:
            if not file.path.endswith(".md"):
                failed = not (is_litter(file.path) or self._head_has(file))
                self._batch.left_out.append(LeftOut(path=shown, why=_why_left(file), failed=failed))
            elif file.fault or not is_note(file.path):
                self._batch.refused.append(
                    LeftOut(path=shown, why=file.fault or "it is not a note")
                )
            elif file.kind in ("renamed", "deleted") and not self.permissions.allow_restructure:
                origin = f" from {one_line(file.old_path)}" if file.old_path else ""
                why = f"it was {file.kind}{origin}, which needs --allow-restructure"
                self._batch.left_out.append(LeftOut(path=shown, why=why))
                self._batch.needs_restructure.append(shown)
            else:
                self.permissions.check_paths([file.path])
                self._add(self._part(file))
        except _Held as held:
            self._proposal.obstacles += held.obstacles
        except (VaultError, OSError) as error:
            if explained(error).code in LOCAL_FAULTS:
                raise
            self._batch.refused.append(LeftOut(path=shown, why=explained(error).message))

    def _head_has(self, file: ChangedFile) -> bool:
        """Whether an attachment's change has reached the vault in another way."""
        if file.fault not in (None, ATTACHMENT):
            return False
        found = self._proposal.workspace.base.locate(file.path)
        return (found and blob_of(found[1])) == (file.file and blob_of_file(file.file))

    def _part(self, file: ChangedFile) -> _Part:
        origin, forced = file.origin, file.path in self.mine
        place = file.path
        if origin.blob:
            place = self.ledger.place(origin, self._proposal.head)
        self.permissions.check_paths([place])
        there = self._proposal.workspace.find(place)
        if file.file is None:
            return self._deletion(file, there, forced)
        text, old = read_note(file.path, file.file), self._text(origin)
        if not forced and len(_MARKERS.findall(text)) > len(_MARKERS.findall(old)):
            raise _held(file, "It has conflict markers (<<<<<<< or >>>>>>>). Remove them.")
        if file.old_path and place not in (origin.path, file.path) and not forced:
            raise _held(file, f"The vault has moved this note too, to {place}.")
        target = file.path if file.old_path and there != file.path else there or file.path
        now = self._proposal.workspace.text(there) if there else None
        if now is None and origin.blob and not forced:
            raise _held(file, "The vault has deleted this note since.")
        result = text if now is None else self._merged(file, old, now, text, forced)

        blob = make_blob(text.encode()).id
        origins = {file.path: Origin(commit=self._proposal.head, path=target, blob=blob, text=text)}
        if file.old_path:
            origins[file.old_path] = Origin(
                commit=self._proposal.head, path=file.old_path, blob=None
            )
        if (target, result) == (there, now):
            return _Part(origins)
        changes: list[Change] = [Create(path=target, content=result)]
        action: Action = "create"
        if there == target:
            changes = [Replace(path=target, content=result)]
            action = "edit" if same_lines(result.encode(), text.encode()) else "merge"
        elif there:
            # Op move would rewrite links in notes that the owner did not touch.
            action, changes = "rename", [Delete(path=there), *changes]
        diff = unified_diff(there, now or "", target, result)
        moved = there if action == "rename" else None
        note = CheckedNote(path=target, action=action, old_path=moved, diff=diff)
        return _Part(origins, note, changes, Revision(there, now or "", target, result))

    def _deletion(self, file: ChangedFile, there: str | None, forced: bool) -> _Part:
        origins = {file.path: Origin(commit=self._proposal.head, path=file.path, blob=None)}
        if there is None or self._has_other_file(there):
            return _Part(origins)
        now = self._proposal.workspace.content(there)
        same = there == file.origin.path and same_lines(self.ledger.content(file.origin), now)
        if not same and not forced:
            raise _held(file, "It was deleted here, and the vault has changed or moved it since.")
        revision = Revision(there, rough_text(now), None, "")
        diff = unified_diff(there, revision.old, None, "")
        note = CheckedNote(path=there, action="delete", diff=diff)
        return _Part(origins, note, [Delete(path=there)], revision)

    def _has_other_file(self, note: str) -> bool:
        """After a move in the vault, a refresh leaves an edited note under both of its names."""
        origins = {note: self.ledger.origin(note)} | self.ledger.entries.origins
        return any(
            origin.blob
            and composed(path) not in self._deleted
            and self.ledger.place(origin, self._proposal.head) == note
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

    def _add(self, part: _Part) -> None:
        if part.note and part.revision:
            self._proposal.check(*part.changes)
            self._proposal.add(*part.changes)
            self._batch.notes.append(part.note)
            self._batch.revisions.append(part.revision)
        self._batch.origins |= part.origins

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
