"""Takes the writes that history's receipts prove into the journal."""

from collections.abc import Collection

from journal.events import Observed
from journal.request import REQUEST_ID
from journal.store import Journal
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import Landing, Receipt, receipt_path
from projector.plumbing.progress import Progress, batches
from projector.status.adoption import adopt
from projector.status.evidence import holds_blobs
from projector.status.reverted import is_reverted


def first_landings(mirror: Mirror, head: str, beyond: str | None = None) -> list[Landing]:
    """Where each receipt first came into history, oldest first."""
    first: dict[str, Landing] = {}
    for landing in mirror.landings(head, beyond=beyond):
        first.setdefault(landing.path, landing)
    return list(first.values())


def take_in(
    journal: Journal, mirror: Mirror, head: str, progress: Progress, own: Collection[str] = ()
) -> tuple[int, int, list[str]]:
    """How many receipts were adopted, how many were known, and the commits left out.

    The receipts of `own`, which the journal is known to hold, are not looked at.
    """
    adopted, known, left_out = 0, 0, []
    paths = set(map(receipt_path, own))
    others = [found for found in first_landings(mirror, head) if found.path not in paths]
    for batch in batches(progress, "Reading receipts", others):
        with journal.deciding() as transaction:
            for commit, _, receipt, _ in batch:
                if not receipt or not REQUEST_ID.fullmatch(receipt.request_id):
                    left_out.append(commit)
                    continue
                state = transaction.state(receipt.request_id)
                if state.digest == receipt.digest and state.files and state.observed:
                    known += 1
                elif state.digest in (None, receipt.digest) and holds_blobs(
                    mirror, commit, receipt
                ):
                    entry = adopt(transaction, mirror, receipt, commit)
                    code = "reverted" if is_reverted(mirror, head, receipt) else None
                    seen = Observed.model_validate({"code": code, "commit": commit, "head": head})
                    transaction.append(receipt.request_id, seen, branch=entry.branch)
                    adopted += 1
                else:
                    left_out.append(commit)
    return adopted, known, left_out


def lost_receipts(journal: Journal, mirror: Mirror) -> list[tuple[Receipt, str]]:
    """The writes that the branch has dropped and the journal never saw land, with their commits."""
    head, found = mirror.head(), {}
    landings = (each for lost in mirror.displaced() for each in first_landings(mirror, lost, head))
    dropped = [each for each in landings if not (head and mirror.history.touches(head, each.path))]
    with journal.reading() as transaction:
        for commit, _, receipt, _ in reversed(dropped):
            if receipt and REQUEST_ID.fullmatch(receipt.request_id):
                state = transaction.state(receipt.request_id)
                new = state.digest in (None, receipt.digest) and not state.first_commit
                if new and holds_blobs(mirror, commit, receipt):
                    found[receipt.request_id] = receipt, commit
    return list(reversed(found.values()))


def take_in_lost(journal: Journal, mirror: Mirror, progress: Progress) -> int:
    """Journals the writes that only the mirror still has, so that they outlive the mirror."""
    head, lost = mirror.head(), lost_receipts(journal, mirror)
    for batch in batches(progress, "Reading lost receipts", lost):
        with journal.deciding() as transaction:
            for receipt, commit in batch:
                if transaction.state(receipt.request_id).digest in (None, receipt.digest):
                    entry = adopt(transaction, mirror, receipt, commit)
                    gone = Observed(code="missing_from_history", commit=commit, head=head)
                    transaction.append(receipt.request_id, gone, branch=entry.branch)
    return len(lost)
