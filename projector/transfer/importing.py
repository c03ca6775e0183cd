"""Saves a folder's notes and attachments as ordinary journaled writes, in batches."""

from dataclasses import replace
from itertools import filterfalse
from pathlib import Path

from journal.errors import VaultError
from journal.paths import is_note, place_fault
from journal.request import Attach, Change, Create, Frozen
from journal.text import composed, quoted
from projector.corrections.proposal import Proposal, Submitter
from projector.git.trees import blob_of
from projector.launch import Launch
from projector.mirror.snapshot import Snapshot
from projector.plumbing.progress import silent
from projector.plumbing.wording import counted
from projector.status.finding import Finding
from projector.status.outcome import Outcome
from projector.status.waiting import waiting as waiting_requests
from projector.transfer.exporting import LeftOut
from projector.transfer.ledger import is_export
from projector.transfer.survey import (
    ATTACHMENT,
    read_file,
    screen_notes,
    sort_files,
    survey,
)
from projector.write.writer import Writer

_COMMAND = "import"
_EXPORT_HINT = (
    "This folder is a copy of the vault, and an import never replaces a note. To save what you "
    "changed in it, run `journal sync` on it."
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
    secrets: tuple[Finding, ...] = ()
    """The notes that hold a credential, whether or not they are left out for it."""
    hint: str | None = None
    attachments: tuple[str, ...] = ()
    attached: int = 0
    """Like `notes` and `imported`."""


def import_folder(
    submitter: Submitter, folder: Path, exclude: list[str], attachments: bool, into: str
) -> Import:
    """Only ever creates files, so running it again takes up where it stopped."""
    if not folder.is_dir():
        raise VaultError("file_error", f"{folder} is not a folder. Name the vault's root folder.")
    if into := composed(into).replace("\\", "/").removeprefix("./").rstrip("/"):
        if fault := place_fault(into):
            raise VaultError("invalid_path", f"--into {quoted(into)} cannot be written: {fault}.")
        into += "/"
    launch, progress = submitter.launch, submitter.progress
    mirror, permissions = launch.mirror, replace(launch.permissions, read_only=False)
    submitter.start_at(head := launch.view().commit)
    found = survey(folder, mirror, head, exclude, permissions, progress, attachments, into)
    screen_notes(found, launch)
    waiting, saved, stopped_by = found.new, list[str](), None
    batch: dict[str, bytes] = {}

    def propose(proposal: Proposal) -> None:
        nonlocal head, waiting, batch
        if proposal.head != head:
            # Someone else wrote, and may have made or deleted a file that is still waiting.
            head, files = proposal.head, [(path, file, None) for path, file in waiting.items()]
            again = sort_files(files, mirror, head, permissions, silent)
            waiting = again.new
            found.present += again.present
            found.left_out += again.left_out
        batch = _fill(proposal, waiting)

    while submitter.apply and waiting and not stopped_by:
        progress("Importing", len(saved), len(saved) + len(waiting))
        outcome = submitter.submit(_COMMAND, propose).outcome
        if outcome and outcome.status == "committed" and outcome.commit:
            _read_back(mirror.snapshot(head := outcome.commit), batch)
            saved.extend(batch)
            for path in batch:
                del waiting[path]
        else:
            stopped_by = outcome
    if submitter.apply and not stopped_by:
        _close_stopped_runs(launch, mirror.snapshot(head))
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


def _fill(proposal: Proposal, files: dict[str, Path]) -> dict[str, bytes]:
    """Adds the first files, as many as fit, and gives their contents."""
    batch: dict[str, bytes] = {}
    for path, file in files.items():
        if not proposal.has_room(1, len(content := read_file(path, file))):
            break
        batch[path] = content
        proposal.add(
            Create(path=path, content=content.decode())
            if is_note(path)
            else Attach.of(path, content)
        )
    notes = sum(map(is_note, batch))
    counts = {"note": notes, "attachment": len(batch) - notes}
    proposal.reason = f"Import {' and '.join(counted(n, what) for what, n in counts.items() if n)}"
    return batch


def _read_back(snapshot: Snapshot, batch: dict[str, bytes]) -> None:
    for path, content in batch.items():
        if not _holds(snapshot, path, content):
            raise VaultError("altered", f"{path} did not come back as sent. Run `journal verify`.")


def _close_stopped_runs(launch: Launch, snapshot: Snapshot) -> None:
    """Takes failed imports whose files are all there now off the list that `sync` saves."""

    def is_there(change: Change) -> bool:
        if isinstance(change, Attach):
            return _holds(snapshot, change.path, change.decoded)
        return isinstance(change, Create) and _holds(snapshot, change.path, change.content.encode())

    for state in waiting_requests(launch):
        is_import = state.origin.startswith(f"{_COMMAND}-")
        if is_import and state.request and all(map(is_there, state.request.changes)):
            Writer(launch).learned(state.origin)


def _holds(snapshot: Snapshot, path: str, content: bytes) -> bool:
    found = snapshot.locate(path)
    blob = found and blob_of(found[1])
    return bool(blob and snapshot.store.get(blob).data == content)
