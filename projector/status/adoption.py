"""Journals a write that another journal sent, from its receipt."""

from journal.events import Adopted, Entry
from journal.state import advance
from journal.store import Transaction
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import Receipt
from projector.status.family import join


def adopt(transaction: Transaction, mirror: Mirror, receipt: Receipt, commit: str) -> Entry:
    """The contents are stored too, so that this journal can replay the write."""
    event = Adopted(
        digest=receipt.digest,
        base_commit=receipt.base_commit,
        reason=receipt.reason,
        client=receipt.client,
        requested_at=receipt.time,
        files=receipt.files,
        commit=receipt.replay_of or commit,
    )
    contents = {f.after: mirror.store.get(f.after).data for f in receipt.files if f.after}
    held = transaction.state(receipt.request_id, receipt.digest)
    branch = held.branch if held.seq else None
    entry = transaction.append(receipt.request_id, event, contents, branch=branch)
    # A journal restored from a backup may have the first request, and must not carry it again.
    first = transaction.state(receipt.changes_from) if receipt.changes_from else None
    if first and first.seq and not held.carries:
        join(transaction, advance(held, entry), first)
    return entry
