"""Saves a folder's notes and attachments as ordinary journaled writes, in batches."""

from collections.abc import Callable
from dataclasses import replace
from itertools import filterfalse, islice
from pathlib import Path

from journal.errors import VaultError
from journal.paths import is_note
from journal.permissions import Permissions
from journal.request import MAX_CHANGES, MAX_REQUEST_BYTES, Attach, Create, Frozen, Request
from journal.text import counted
from projector.git.trees import blob_of
from projector.mirror.mirror import Mirror
from projector.mirror.snapshot import Snapshot
from projector.plumbing.progress import Progress, silent
from projector.status.outcome import NoteWarning, Outcome
from projector.transfer.batches import MAX_CONFLICTS, batch_request
from projector.transfer.exporting import LeftOut
from projector.transfer.ledger import is_export
from projector.transfer.survey import (
    ATTACHMENT,
    read_file,
    screen_notes,
    sort_files,
    survey,
)
from projector.views.pin import pin
from projector.write.screen import Screen

_EXPORT_HINT = (
    "This folder is an export, and an import never replaces a note. To save what you changed in "
    "it, run `journal checkin` on it."
)
_ATTACHMENTS_HINT = "Add --attachments to bring images and other files of up to 8 MiB too."


class Import(Frozen):
    vault: str
    head: str
    notes: tuple[str, ...]
    """The notes to import."""
    imported: int
    """How many of them were saved and read back."""
    present: int
    """Files that the vault already has, byte for byte."""
    left_out: tuple[LeftOut, ...]
    stopped_by: Outcome | None
    secrets: tuple[NoteWarning, ...] = ()
    """The notes that hold a credential, whether or not they are left out for it."""
    hint: str | None = None
    attachments: tuple[str, ...] = ()
    attached: int = 0
    """Like `notes` and `imported`."""


def import_folder(
    folder: Path,
    mirror: Mirror,
    write: Callable[[Request], Outcome],
    permissions: Permissions,
    timeout: float,
    *,
    exclude: list[str],
    attachments: bool = False,
    apply: bool = False,
    progress: Progress = silent,
    screen: Screen | None = None,
) -> Import:
    """Only ever creates files, so running it again takes up where it stopped."""
    if not folder.is_dir():
        raise VaultError("file_error", f"{folder} is not a folder. Name the vault's root folder.")
    if apply:
        permissions.check_paths([])
    head = pin(mirror, timeout, None).commit
    permissions = replace(permissions, read_only=False)
    found = survey(folder, mirror, head, exclude, permissions, progress, attachments)
    screen_notes(found, screen or Screen())
    waiting, saved = found.new, list[str]()
    conflicts, stopped_by = 0, None
    while apply and waiting and stopped_by is None:
        progress("Importing", len(saved), len(saved) + len(waiting))
        batch = _next_batch(waiting)
        outcome = write(_request(head, batch))
        if outcome.status == "committed" and outcome.commit:
            _read_back(Snapshot(mirror.store, outcome.commit), batch)
            head, conflicts = outcome.commit, 0
            saved.extend(batch)
            for path in batch:
                del waiting[path]
        elif outcome.status == "conflict" and conflicts < MAX_CONFLICTS:
            conflicts += 1
        else:
            stopped_by = outcome
        if stopped_by is None and outcome.head and outcome.head != head:
            # Someone else wrote, and may have made or deleted a note that is still waiting.
            head = outcome.head
            files = [(path, file, None) for path, file in waiting.items()]
            again = sort_files(files, mirror, head, permissions, silent)
            waiting = again.new
            found.present += again.present
            found.left_out += again.left_out
    if saved and not waiting:
        progress("Importing", len(saved), len(saved))
    hint = _ATTACHMENTS_HINT if any(item.why == ATTACHMENT for item in found.left_out) else None
    return Import(
        vault=mirror.remote.name,
        head=head,
        notes=tuple(filter(is_note, (*saved, *waiting))),
        imported=sum(map(is_note, saved)),
        attachments=tuple(filterfalse(is_note, (*saved, *waiting))),
        attached=len(saved) - sum(map(is_note, saved)),
        present=found.present,
        left_out=tuple(found.left_out),
        stopped_by=stopped_by,
        secrets=tuple(found.secrets),
        hint=_EXPORT_HINT if is_export(folder) else hint,
    )


def _next_batch(files: dict[str, Path]) -> dict[str, bytes]:
    """Notes or attachments, never both: the first release can read a request of notes alone."""
    batch: dict[str, bytes] = {}
    size, of_notes = 0, is_note(next(iter(files)))
    for path, file in islice(files.items(), MAX_CHANGES):
        content = read_file(path, file)
        size += len(content)
        if size > MAX_REQUEST_BYTES or is_note(path) != of_notes:
            break
        batch[path] = content
    return batch


def _request(base: str, batch: dict[str, bytes]) -> Request:
    changes = [
        dict(Create(path=path, content=data.decode()) if is_note(path) else Attach.of(path, data))
        for path, data in batch.items()
    ]
    what = counted(len(batch), "note" if all(map(is_note, batch)) else "attachment")
    return batch_request("import", base, f"Import {what}", changes)


def _read_back(snapshot: Snapshot, batch: dict[str, bytes]) -> None:
    for path, content in batch.items():
        found = snapshot.locate(path)
        blob = found and blob_of(found[1])
        if not blob or snapshot.store.get(blob).data != content:
            raise VaultError("altered", f"{path} did not come back as sent. Run `journal verify`.")
