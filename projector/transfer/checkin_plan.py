"""The changes that bring a folder's edits into the head, keeping all that came since."""

import os
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from journal.errors import VaultError, explained
from journal.paths import is_note, place_fault
from journal.request import Attach, Change, Create, Delete, Frozen, Replace, Request
from journal.text import folded, one_line
from projector.checks.findings import Revision
from projector.corrections.proposal import Obstacle, Proposal
from projector.diff.merge import respelled
from projector.diff.unified import unified_diff
from projector.git.objects import make_blob
from projector.launch import Launch
from projector.markdown.merging import merge_note
from projector.mirror.snapshot import note_text, rough_text
from projector.mirror.view import View
from projector.plumbing.wording import counted
from projector.transfer.changed_files import ChangedFile
from projector.transfer.exporting import LeftOut
from projector.transfer.folder import Folder, same_lines
from projector.transfer.ledger import Origin, Sending
from projector.transfer.matching import Past
from projector.transfer.scan import IN_MOTION
from projector.transfer.survey import check_attachment_size, checked, limit_for
from projector.write.plan import LOCAL_FAULTS

DELETED_THERE = "the vault had it, and has deleted it"
_MARKERS = re.compile(r"^(?:<{7}|>{7})(?: .*)?\r?$", re.M)
_TOO_LARGE = (
    "Both sides changed it, too much to tell which lines overlap, so --mine cannot merge it. "
    "Keep your version under another name, discard this one, and bring your changes over by hand."
)
_UNRELATED = "The vault has another file of that name, and the two have no version in common."

Action = Literal["create", "edit", "merge", "rename", "delete"]


class CheckedNote(Frozen):
    path: str
    """In the vault. A folder's ends in a slash."""
    action: Action
    old_path: str | None = None
    diff: str
    """From the head to the result. An attachment has none."""


@dataclass(frozen=True)
class Choices:
    mine: Collection[str]
    """The paths whose version in the folder wins where both sides changed the same."""
    may_rename: bool
    may_delete: Callable[[str], bool]
    discarded: Collection[str] = ()
    foresees: bool = True
    """Whether a preview has the warnings that saving would give."""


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

    origins: dict[str, Origin] = field(default_factory=dict)
    note: CheckedNote | None = None
    """None if there is nothing to save."""
    changes: list[Change] = field(default_factory=list)
    size: int = 0
    revision: Revision | None = None


class _Held(Exception):
    def __init__(self, *obstacles: Obstacle) -> None:
        self.obstacles = obstacles


def noting_origins(folder: Folder, origins: dict[str, Origin], request: Request) -> None:
    """After a crash, the next run asks what became of this request."""
    folder.ledger.update(sending=Sending(request_id=request.request_id, origins=origins))
    folder.save()


class Planner:
    def __init__(self, launch: Launch, folder: Folder, view: View, choices: Choices) -> None:
        self._folder, self._ledger, self._scan = folder, folder.ledger, folder.scan
        self._choices, self._past = choices, Past(folder, view)
        self._permissions = replace(launch.permissions, read_only=False)

    def wait_for(self, files: list[ChangedFile]) -> None:
        wanted = [f for f in files if {f.path, f.old_path}.isdisjoint(self._choices.discarded)]
        # Deletions go first, to free their names.
        self.waiting = sorted(wanted, key=lambda file: (not file.deleted, not file.old_path))

    def propose(self, proposal: Proposal) -> None:
        """Takes on the first of the waiting files, as many as fit."""
        self._proposal, self._batch = proposal, Batch()
        self._followed: set[str] | None = None
        for file in self.waiting:
            if not proposal.has_room(2, 0) or not self._take_on(file):
                break
            self._batch.files += 1
        paths = [note.path for note in self._batch.notes]
        kind = "note" if all(map(is_note, paths)) else "file"
        proposal.reason = f"Check in {paths[0] if len(paths) == 1 else counted(len(paths), kind)}"
        proposal.before_sending = partial(noting_origins, self._folder, self._batch.origins)

    def take_batch(self) -> Batch:
        """The last proposal's files are no longer waiting."""
        del self.waiting[: self._batch.files]
        return self._batch

    def _take_on(self, file: ChangedFile) -> bool:
        """False if it must wait for the next proposal."""
        try:
            if fault := place_fault(file.path):
                raise VaultError("invalid_path", fault)
            self._permissions.check_paths([file.path])
            part = self._part(file)
            if not self._proposal.has_room(len(part.changes), part.size):
                return False
            if part.note and not self._is_allowed(file):
                origin = f" from {one_line(file.old_path)}" if file.old_path else ""
                why = f"it was {file.kind}{origin}, which needs --allow-restructure"
                self._batch.left_out.append(LeftOut.of(file.path, why))
                self._batch.needs_restructure.append(file.path)
            else:
                self._add(part)
        except _Held as held:
            self._proposal.obstacles += held.obstacles
        except (VaultError, OSError) as error:
            if explained(error).code in LOCAL_FAULTS:
                raise
            self._batch.refused.append(LeftOut.of(file.path, explained(error).message))
        return True

    def _is_allowed(self, file: ChangedFile) -> bool:
        if file.deleted:
            return self._choices.may_delete(file.path)
        return self._choices.may_rename or not file.old_path

    def _part(self, file: ChangedFile) -> _Part:
        origin, forced, workspace = (
            file.origin,
            file.path in self._choices.mine,
            self._proposal.workspace,
        )
        place = self._ledger.place(origin, self._proposal.head) if origin.blob else file.path
        self._permissions.check_paths([place])
        if self._is_back(file):
            return _Part()
        there = workspace.find(place)
        if file.deleted:
            return self._deletion(file, there, forced)
        if file.old_path and place not in (origin.path, file.path) and not forced:
            raise _held(file, f"The vault has moved this note too, to {place}.")
        if file.old_path and not there and (there := workspace.find(file.path)):
            # Unless the vault made the same rename, this is another file.
            there = there if workspace.blob(there) == origin.blob or forced else None
        if not there and origin.unmatched and not forced and self._past.version_in(file.path):
            self._batch.left_out.append(LeftOut.of(file.path, DELETED_THERE, failed=False))
            return _Part()
        if not there and (origin.blob or origin.unmatched) and not forced:
            raise _held(file, "The vault has deleted it, and it was changed here.")
        target = file.path if file.old_path and there != file.path else there or file.path
        if file.path.endswith(".md"):
            return self._note(file, there, target, forced)
        return self._attachment(file, there, target, forced)

    def _is_back(self, file: ChangedFile) -> bool:
        """Some editors save by taking the file away for a moment."""
        path = file.path if file.deleted else file.old_path
        if not path or (file.old_path and folded(path) == folded(file.path)):
            return False
        if is_back := os.path.isfile(self._scan.file(path, file.origin.path)):  # noqa: PTH113
            for each in {path, file.path}:
                self._scan.give_up(each, IN_MOTION)
        return is_back

    def _note(self, file: ChangedFile, there: str | None, target: str, forced: bool) -> _Part:
        if (content := self._scan.read(file.path, limit_for(file.path))) is None:
            return _Part()
        text = note_text(file.path, content)
        old = note_text(file.origin.path, self._ledger.content(file.origin))
        if not forced and len(_MARKERS.findall(text)) > len(_MARKERS.findall(old)):
            raise _held(file, "It has conflict markers (<<<<<<< or >>>>>>>). Remove them.")
        now = self._proposal.workspace.text(there) if there else None
        result = text if now is None else self._merged(file, old, now, text, forced)
        origins = self._origins(
            file, target, make_blob(content).id, None if result == text else text
        )
        if (target, result) == (there, now):
            return _Part(origins)
        is_own = same_lines(result.encode(), content)
        kind = Replace if there == target else Create
        part = _saving(
            origins, there, kind(path=target, content=result), "edit" if is_own else "merge"
        )
        assert part.note
        diff = unified_diff(there, now or "", target, result)
        part.note, part.size = part.note.model_copy(update={"diff": diff}), len(result.encode())
        part.revision = Revision(there, now or "", target, result)
        return part

    def _attachment(self, file: ChangedFile, there: str | None, target: str, forced: bool) -> _Part:
        workspace, old = self._proposal.workspace, file.origin.blob
        now = there and workspace.blob(there)
        if there == target and now and now == self._scan.blob(file.path):
            return _Part(self._origins(file, target, now))
        check_attachment_size(self._scan.size(file.path))
        if (content := self._scan.read(file.path, limit_for(file.path))) is None:
            return _Part()
        blob = make_blob(checked(file.path, content)).id
        if there and blob == old:
            content = checked(there, workspace.content(there))
        elif now and now not in (old, blob) and not forced:
            raise _held(file, "Both sides changed it." if old else _UNRELATED)
        origins = self._origins(file, target, blob)
        if there == target and now == make_blob(content).id:
            return _Part(origins)
        part = _saving(origins, there, Attach.of(target, content), "edit")
        part.size = len(content)
        return part

    def _origins(
        self, file: ChangedFile, target: str, blob: str, text: str | None = None
    ) -> dict[str, Origin]:
        head = self._proposal.head
        origins = {file.path: Origin(commit=head, path=target, blob=blob, text=text)}
        if file.old_path:
            origins[file.old_path] = Origin(commit=head, path=file.old_path, blob=None)
        return origins

    def _deletion(self, file: ChangedFile, there: str | None, forced: bool) -> _Part:
        origins = {file.path: Origin(commit=self._proposal.head, path=file.path, blob=None)}
        if there is None or self._has_other_file(there):
            return _Part(origins)
        now, old = self._proposal.workspace.content(there), self._ledger.content(file.origin)
        is_same = old == now or (is_note(there) and same_lines(old, now))
        if not (is_same and there == file.origin.path) and not forced:
            raise _held(file, "It was deleted here, and the vault has changed or moved it since.")
        revision = Revision(there, rough_text(now), None, "") if is_note(there) else None
        diff = unified_diff(there, revision.old, None, "") if revision else ""
        note = CheckedNote(path=there, action="delete", diff=diff)
        return _Part(origins, note, [Delete(path=there)], revision=revision)

    def _has_other_file(self, note: str) -> bool:
        """After a move in the vault, a refresh leaves an edited note under both of its names."""
        ledger, head = self._ledger, self._proposal.head

        def places(origins: dict[str, Origin]) -> set[str]:
            kept = (o for path, o in origins.items() if o.blob and path in self._scan.files)
            return {ledger.place(origin, head) for origin in kept}

        if self._followed is None:
            self._followed = places(ledger.entries.origins)
        return note in self._followed | places({note: ledger.origin(note)})

    def _merged(self, file: ChangedFile, old: str, now: str, text: str, forced: bool) -> str:
        if same_lines(now.encode(), text.encode()):
            return now
        if not file.origin.blob:
            if not forced:
                raise _held(file, _UNRELATED)
            return text
        merged = merge_note(old, now, respelled(text, old), theirs_win=forced)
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
        if note := part.note:
            self._proposal.check(*part.changes)
            if note.old_path and folded(note.old_path) != folded(note.path):
                # One by one is far quicker, and once the new name is free, neither can fail.
                self._proposal.workspace.vacant(note.path)
                for change in part.changes:
                    self._proposal.add(change)
            else:
                self._proposal.add(*part.changes)
            self._batch.notes.append(note)
            self._batch.revisions += [part.revision] if part.revision else []
        self._batch.origins |= part.origins


def _saving(
    origins: dict[str, Origin], there: str | None, change: Change, in_place: Action
) -> _Part:
    if there in (None, change.path):
        note = CheckedNote(path=change.path, action=in_place if there else "create", diff="")
        return _Part(origins, note, [change])
    # Op move would rewrite links in notes that the owner did not touch.
    assert there
    note = CheckedNote(path=change.path, action="rename", old_path=there, diff="")
    return _Part(origins, note, [Delete(path=there), change])


def _held(file: ChangedFile, why: str) -> _Held:
    return _Held(Obstacle(path=file.path, why=why))
