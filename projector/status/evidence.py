"""Reads from the mirror the facts that reconciliation needs about one request."""

from journal.events import Adopted, Entry
from journal.state import State
from journal.store import Transaction
from projector.mirror.history import Touch
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import Receipt, receipt_path
from projector.status.reconcile import Landing, Position, Sighting


def sight(mirror: Mirror, head: str | None, request_id: str, state: State) -> Sighting:
    landings = _landings(mirror, head, request_id, state) if head else ()
    displaced = None if landings else commit_in(mirror, mirror.displaced(), request_id, state)
    if head is None:
        return Sighting(None, "behind", displaced=displaced)
    position = _position(mirror, head, state.base)
    return Sighting(head, position, landings, mirror.store.commit(head).time, displaced)


def commit_in(mirror: Mirror, heads: list[str], request_id: str, state: State) -> str | None:
    """The request's commit in the history of any of `heads`."""
    for head in heads:
        for found in _landings(mirror, head, request_id, state):
            if found.intact and found.digest == state.digest:
                return found.commit
    return None


def holds_blobs(mirror: Mirror, commit: str, receipt: Receipt) -> bool:
    return all(mirror.blob(commit, file.path) == file.after for file in receipt.files)


def _landings(mirror: Mirror, head: str, request_id: str, state: State) -> tuple[Landing, ...]:
    touches = mirror.history.touches(head, receipt_path(request_id))
    return tuple(_landing(mirror, head, touch, state) for touch in touches if touch.after)


def _landing(mirror: Mirror, head: str, touch: Touch, state: State) -> Landing:
    receipt = mirror.receipt(touch)
    at_tip = mirror.blob(head, touch.path) is not None
    if receipt is None:
        return Landing(touch.commit, None, False, at_tip)
    intact = holds_blobs(mirror, touch.commit, receipt)
    if touch.commit == state.acknowledged:
        # The commit that the remote made for us must be exactly the one that we asked for.
        parents = mirror.store.commit(touch.commit).parents
        intact = intact and parents == (state.base,) and receipt.files == state.files
    return Landing(touch.commit, receipt.digest, intact, at_tip)


def _position(mirror: Mirror, head: str, base: str | None) -> Position:
    if head == base:
        return "at"
    if base is None or not mirror.history.has(base):
        return "unknown"
    if mirror.history.reaches(head, base):
        return "ahead"
    return "behind" if mirror.history.reaches(base, head) else "diverged"


def first_receipt(mirror: Mirror, head: str, request_id: str) -> Receipt | None:
    touches = mirror.history.touches(head, receipt_path(request_id))
    return next(filter(None, map(mirror.receipt, touches)), None)


def adopt(transaction: Transaction, mirror: Mirror, receipt: Receipt, commit: str) -> Entry:
    """Journals a write that another journal sent, with its contents, so that it can be replayed."""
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
    return transaction.append(receipt.request_id, event, contents)


def receipt_in(mirror: Mirror, commit: str, request_id: str) -> Receipt | None:
    path = receipt_path(request_id)
    return mirror.receipt(Touch(commit, path, None, mirror.blob(commit, path)))
