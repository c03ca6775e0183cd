"""What a replay does with each lost write: a pure function. The preview prints its result."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from journal.paths import LIMITS_FILE, is_content, place_fault
from journal.request import Frozen
from journal.text import one_line, quoted
from projector.checks.secrets import without_secrets
from projector.git.overlay import Overlay
from projector.mirror.receipts import Receipt

Action = Literal["restore", "project", "hold", "skip"]


class Replayed(Frozen):
    request_id: str | None
    """None for a commit made outside the journal."""
    commit: str
    """Where it first landed."""
    action: Action
    reason: str
    paths: tuple[str, ...]
    why: str | None = None
    """For a hold."""


@dataclass(frozen=True)
class Lost:
    """A write that once landed and that the target lacks, with what history says of it."""

    receipt: Receipt
    commit: str
    """Where it first landed."""
    original: bool = False
    """Its own commit is among those that go back."""
    skipped: bool = False
    id_taken: bool = False
    """The target has another request under its ID."""
    reverted: bool = False
    deleted: str | None = None
    """A note that it made, and that the target has deleted since."""
    leak: str | None = None
    """Why it must be held for a credential."""


def plan_replay(
    lost: Sequence[Lost], files: Overlay, partial: bool, named: bool, replayed: Collection[str] = ()
) -> list[Replayed]:
    """One step for each of `lost`, which is in the order of first landing.

    `files` are the target's, and take on each write that goes ahead. `partial` means that the
    vault is being made from the journal alone; `named`, that the user chose each write by ID.
    `replayed` are the paths that an earlier part of the same replay wrote.
    """
    steps = []
    left_out: dict[str, str] = {}  # By path, the request whose change to it does not come back.
    written = set(replayed)
    for place, write in enumerate(lost):
        receipt, why = write.receipt, None
        paths = tuple(file.path for file in receipt.files)
        action: Action = "restore" if write.original else "skip" if write.skipped else "project"
        if action == "project":
            why = "Another request has landed under its ID." if write.id_taken else None
            why = write.leak or why or (None if partial or named else _unwanted(lost, place))
            why = why or _obstacle(receipt, files, left_out, written if partial else None)
        if why or action == "skip":
            left_out |= {path: receipt.request_id for path in paths if path not in left_out}
        elif action == "project":
            for file in sorted(receipt.files, key=lambda file: file.after is not None):
                files.put(file.path, file.after)
            written.update(paths)
        steps.append(
            Replayed(
                request_id=receipt.request_id,
                commit=write.commit,
                action="hold" if why else action,
                reason=one_line(without_secrets(receipt.reason), 120),
                paths=tuple(map(without_secrets, paths)),
                why=why,
            )
        )
    return steps


def _unwanted(lost: Sequence[Lost], place: int) -> str | None:
    """Why someone may not want the write back, though it would apply."""
    write, advice = lost[place], "To bring it back anyway, name it with --only."
    if write.reverted and not _undone_by(lost[place + 1 :], write.receipt):
        return f"It had been reverted. {advice}"
    if write.deleted:
        return f"{quoted(write.deleted)} has been deleted since. {advice}"
    return None


def _undone_by(later: Sequence[Lost], receipt: Receipt) -> bool:
    """Whether it is the `later` writes, also to be replayed, that first put each note back."""
    for file in receipt.files:
        changes = (
            f for w in later if not w.skipped for f in w.receipt.files if f.path == file.path
        )
        first = next((f for f in changes if file.before in (f.before, f.after)), None)
        if first is None or first.after != file.before:
            return False
    return True


def _obstacle(
    receipt: Receipt, files: Overlay, left_out: dict[str, str], written: set[str] | None
) -> str | None:
    if not receipt.files:
        return "This journal does not have its contents."
    removed = {file.path for file in receipt.files if file.after is None}
    for file in receipt.files:
        # An adopted receipt is only as trustworthy as whoever pushed it.
        # It may change a note or an attachment whatever its name, and nothing in a dot-folder.
        misplaced = not is_content(file.path) if file.before else place_fault(file.path)
        if misplaced and not (file.path == LIMITS_FILE and file.after):
            return f"{quoted(file.path)} is not the path of a note or an attachment."
        if file.path in left_out:
            return f"It builds on {left_out[file.path]}, in {quoted(file.path)}."
        current = files.blob(file.path)
        # From the journal alone, people's edits between two writes are simply absent, and there
        # is no work to overwrite.
        free = written is not None and (current is None or file.path in written)
        if not free and current not in (file.before, file.after):
            return f"{quoted(file.path)} has changed since, and that work would be overwritten."
        if file.after and not current and (place := files.place(file.path)) != file.path:
            other = place if isinstance(place, str) else place.path
            if not any(f"{path}/".startswith(f"{other}/") for path in removed):
                return f"{quoted(other)} is in the way of {quoted(file.path)}."
    return None
