"""Takes the writes that history's receipts prove into the journal."""

from journal.errors import VaultError
from journal.events import Observed
from journal.request import REQUEST_ID, Frozen
from journal.store import Journal
from journal.upkeep import check_integrity, set_aside
from projector.evidence import adopt, holds_blobs
from projector.history import Touch
from projector.mirror import Mirror
from projector.receipts import RECEIPTS
from projector.recovery.progress import Progress, batches, silent
from projector.remotes.remote import Unreachable


class Rebuilt(Frozen):
    vault: str
    head: str
    adopted: int
    known: int
    """Receipts that the journal already had."""
    left_out: tuple[str, ...]
    """Commits whose receipt is altered, or whose ID this journal has for another request."""
    set_aside: str | None
    warning: str | None


def rebuild(
    journal: Journal, mirror: Mirror, timeout: float, progress: Progress = silent
) -> Rebuilt:
    head, warning = _head(mirror, timeout)
    kept = None
    try:
        check_integrity(journal)
    except VaultError as error:
        if error.code != "journal_corrupt":
            raise
        kept = str(set_aside(journal))
    adopted, known, left_out = take_in(journal, mirror, head, progress)
    return Rebuilt(
        vault=mirror.remote.name,
        head=head,
        adopted=adopted,
        known=known,
        left_out=tuple(left_out),
        set_aside=kept,
        warning=warning,
    )


def first_receipts(mirror: Mirror, head: str) -> list[Touch]:
    """Where each receipt first came into history, oldest first."""
    first: dict[str, Touch] = {}
    for touch in mirror.history.touches_under(head, RECEIPTS):
        if touch.after:
            first.setdefault(touch.path, touch)
    return list(first.values())


def take_in(
    journal: Journal, mirror: Mirror, head: str, progress: Progress
) -> tuple[int, int, list[str]]:
    """How many receipts were adopted, how many were known, and the commits left out."""
    adopted, known, left_out = 0, 0, []
    for touches in batches(progress, "Reading receipts", first_receipts(mirror, head)):
        with journal.deciding() as transaction:
            for touch in touches:
                receipt = mirror.receipt(touch)
                if not receipt or not REQUEST_ID.fullmatch(receipt.request_id):
                    left_out.append(touch.commit)
                    continue
                state = transaction.state(receipt.request_id)
                if state.digest == receipt.digest and state.files and state.observed:
                    known += 1
                elif state.digest in (None, receipt.digest) and holds_blobs(
                    mirror, touch.commit, receipt
                ):
                    adopt(transaction, mirror, receipt, touch.commit)
                    code = None if mirror.blob(head, touch.path) else "reverted"
                    seen = Observed.model_validate(
                        {"code": code, "commit": touch.commit, "head": head}
                    )
                    transaction.append(receipt.request_id, seen)
                    adopted += 1
                else:
                    left_out.append(touch.commit)
    return adopted, known, left_out


def _head(mirror: Mirror, timeout: float) -> tuple[str, str | None]:
    """With the remote gone too, the mirror's last head is the best that there is."""
    mirror.recall_branch()
    try:
        if head := mirror.fetch(timeout):
            return head, None
        cause = f"{mirror.remote.name} is empty."
    except Unreachable as error:
        cause = error.message
    if heads := mirror.heads():
        return heads[0], f"{cause} The mirror's last head was used instead."
    raise VaultError("unreachable", f"{cause} There is no history to rebuild from.")
