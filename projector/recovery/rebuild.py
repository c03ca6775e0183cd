"""Makes a lost or corrupt journal whole again from history."""

from journal.errors import VaultError
from journal.request import Frozen
from journal.upkeep import check_integrity, renew
from projector.launch import Launch
from projector.mirror.mirror import Mirror
from projector.plumbing.files import rename
from projector.plumbing.progress import Progress, silent
from projector.recovery.intake import take_in, take_in_lost
from projector.remotes.remote import Unreachable


class Rebuilt(Frozen):
    vault: str
    head: str | None
    adopted: int
    known: int
    """Receipts that the journal already had."""
    left_out: tuple[str, ...]
    """Commits whose receipt is altered or too new, or whose ID is another request's here."""
    lost: int
    """Writes taken from history that only the mirror still has."""
    salvaged: int
    """Requests copied from the corrupt journal."""
    set_aside: str | None
    warning: str | None


def rebuild(launch: Launch, progress: Progress = silent) -> Rebuilt:
    journal, mirror = launch.journal, launch.mirror
    kept, salvaged = None, 0
    try:
        check_integrity(journal)
    except VaultError as error:
        if error.code != "journal_corrupt":
            raise
        kept, salvaged = renew(journal, rename)
    head, warning = _head(mirror)
    if head is None and not kept:
        raise VaultError("unreachable", warning or "")
    adopted, known, left_out = take_in(journal, mirror, head, progress) if head else (0, 0, [])
    lost = take_in_lost(journal, mirror, progress)
    return Rebuilt(
        vault=mirror.remote.name,
        head=head,
        adopted=adopted,
        known=known,
        left_out=tuple(left_out),
        lost=lost,
        salvaged=salvaged,
        set_aside=str(kept) if kept else None,
        warning=warning,
    )


def _head(mirror: Mirror) -> tuple[str | None, str | None]:
    """With the remote gone too, the mirror's last head is the best that there is."""
    mirror.recall_branch()
    try:
        if head := mirror.fetch():
            return head, None
        cause = f"{mirror.remote.name} is empty."
    except Unreachable as error:
        cause = error.message
    if heads := mirror.heads():
        return heads[0], f"{cause} The mirror's last head was used instead."
    return None, f"{cause} There is no history to rebuild from; see `journal replay` and `restore`."
