"""Saves a folder's notes as ordinary journaled writes, in batches."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from journal.errors import VaultError
from journal.permissions import Permissions
from journal.request import MAX_CHANGES, MAX_REQUEST_BYTES, Frozen, Request, parse_request
from journal.text import counted
from projector.mirror import Mirror
from projector.outcome import Outcome
from projector.recovery.exporting import LeftOut
from projector.recovery.progress import Progress, silent
from projector.recovery.survey import read_note, survey
from projector.snapshot import Snapshot
from projector.views.pin import pin

_MAX_CONFLICTS = 5


class Import(Frozen):
    vault: str
    head: str
    notes: tuple[str, ...]
    """What goes in."""
    imported: int
    """How many of them were saved and read back."""
    present: int
    """Notes that the vault already has, byte for byte."""
    left_out: tuple[LeftOut, ...]
    stopped_by: Outcome | None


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
) -> Import:
    """Only ever creates notes, so running it again takes up where it stopped."""
    if not folder.is_dir():
        raise VaultError("file_error", f"{folder} is not a folder. Name the vault's root folder.")
    if apply:
        permissions.check_paths([])
    head = pin(mirror, timeout, None).commit
    found = survey(folder, mirror, head, exclude, replace(permissions, read_only=False), progress)
    imported, stopped_by = 0, None
    for batch in _batches(found.new) if apply else ():
        progress("Importing", imported, len(found.new))
        for _ in range(_MAX_CONFLICTS):
            outcome = write(_request(head, batch))
            head = outcome.head or head
            if outcome.status != "conflict":
                break
        if outcome.status != "committed" or outcome.commit is None:
            stopped_by = outcome
            break
        _read_back(Snapshot(mirror.store, outcome.commit), batch)
        imported += len(batch)
        progress("Importing", imported, len(found.new))
    return Import(
        vault=mirror.remote.name,
        head=head,
        notes=tuple(found.new),
        imported=imported,
        present=found.present,
        left_out=tuple(found.left_out),
        stopped_by=stopped_by,
    )


def _batches(files: dict[str, Path]) -> Iterator[dict[str, str]]:
    batch: dict[str, str] = {}
    size = 0
    for path, file in files.items():
        text = read_note(path, file)
        length = len(text.encode())
        if len(batch) == MAX_CHANGES or size + length > MAX_REQUEST_BYTES:
            yield batch
            batch, size = {}, 0
        batch[path], size = text, size + length
    if batch:
        yield batch


def _request(base: str, batch: dict[str, str]) -> Request:
    request = parse_request(
        {
            "request_id": "import",
            "base_commit": base,
            "reason": f"Import {counted(len(batch), 'note')}",
            "changes": [{"op": "create", "path": p, "content": text} for p, text in batch.items()],
        }
    )
    # The same batch on the same base gets the same ID, so a rerun after a crash is a resend.
    return request.model_copy(update={"request_id": f"import-{request.digest[:24]}"})


def _read_back(snapshot: Snapshot, batch: dict[str, str]) -> None:
    for path, text in batch.items():
        found = snapshot.note(path)
        if not found or snapshot.store.get(found[1]).data != text.encode():
            raise VaultError("altered", f"{path} did not come back as sent. Run `journal verify`.")
