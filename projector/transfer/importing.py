"""Saves a folder's notes as ordinary journaled writes, in batches."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from journal.errors import VaultError
from journal.permissions import Permissions
from journal.request import MAX_CHANGES, MAX_REQUEST_BYTES, Frozen, Request
from journal.text import counted
from projector.mirror.mirror import Mirror
from projector.mirror.snapshot import Snapshot
from projector.plumbing.progress import Progress, silent
from projector.status.outcome import NoteWarning, Outcome
from projector.transfer.batches import MAX_CONFLICTS, batch_request
from projector.transfer.exporting import LeftOut
from projector.transfer.ledger import is_export
from projector.transfer.survey import read_note, screen_notes, sort_files, survey
from projector.views.pin import pin
from projector.write.screen import Screen

_EXPORT_HINT = (
    "This folder is an export, and an import never replaces a note. To save what you changed in "
    "it, run `journal checkin` on it."
)


class Import(Frozen):
    vault: str
    head: str
    notes: tuple[str, ...]
    """The notes to import."""
    imported: int
    """How many of them were saved and read back."""
    present: int
    """Notes that the vault already has, byte for byte."""
    left_out: tuple[LeftOut, ...]
    stopped_by: Outcome | None
    secrets: tuple[NoteWarning, ...] = ()
    """The notes that hold a credential, whether or not they are left out for it."""
    hint: str | None = None


def import_folder(
    folder: Path,
    mirror: Mirror,
    write: Callable[[Request], Outcome],
    permissions: Permissions,
    timeout: float,
    *,
    exclude: list[str],
    apply: bool = False,
    progress: Progress = silent,
    screen: Screen | None = None,
) -> Import:
    """Only ever creates notes, so running it again takes up where it stopped."""
    if not folder.is_dir():
        raise VaultError("file_error", f"{folder} is not a folder. Name the vault's root folder.")
    if apply:
        permissions.check_paths([])
    head = pin(mirror, timeout, None).commit
    permissions = replace(permissions, read_only=False)
    found = survey(folder, mirror, head, exclude, permissions, progress)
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
    return Import(
        vault=mirror.remote.name,
        head=head,
        notes=(*saved, *waiting),
        imported=len(saved),
        present=found.present,
        left_out=tuple(found.left_out),
        stopped_by=stopped_by,
        secrets=tuple(found.secrets),
        hint=_EXPORT_HINT if is_export(folder) else None,
    )


def _next_batch(files: dict[str, Path]) -> dict[str, str]:
    batch: dict[str, str] = {}
    size = 0
    for path, file in islice(files.items(), MAX_CHANGES):
        text = read_note(path, file)
        size += len(text.encode())
        if size > MAX_REQUEST_BYTES:
            break
        batch[path] = text
    return batch


def _request(base: str, batch: dict[str, str]) -> Request:
    changes = [{"op": "create", "path": path, "content": text} for path, text in batch.items()]
    return batch_request("import", base, f"Import {counted(len(batch), 'note')}", changes)


def _read_back(snapshot: Snapshot, batch: dict[str, str]) -> None:
    for path, text in batch.items():
        found = snapshot.note(path)
        if not found or snapshot.store.get(found[1]).data != text.encode():
            raise VaultError("altered", f"{path} did not come back as sent. Run `journal verify`.")
