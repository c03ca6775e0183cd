"""Reads from the mirror what `reconcile` needs to know of one request."""

from collections.abc import Iterable

from journal.state import State
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import Landing, Receipt
from projector.status.reconcile import Evidence, FoundReceipt, Position
from projector.status.reverted import is_reverted


def gather(mirror: Mirror, head: str | None, state: State, newer: Iterable[str] = ()) -> Evidence:
    """`newer` are commits that were made after the request. They are seldom needed."""
    receipts = _receipts(mirror, head, state) if head else ()
    displaced = None if receipts else displaced_commit(mirror, state)
    if head is None:
        return Evidence(displaced=displaced)
    return Evidence(head, _position(mirror, head, state, newer), receipts, displaced)


def displaced_commit(mirror: Mirror, state: State) -> str | None:
    """The request's commit in a history that the branch once had."""
    for head in mirror.displaced():
        for found in _receipts(mirror, head, state):
            if found.intact and found.digest == state.digest:
                return found.commit
    return None


def holds_blobs(mirror: Mirror, commit: str, receipt: Receipt) -> bool:
    return all(mirror.blob(commit, file.path) == file.after for file in receipt.files)


def _receipts(mirror: Mirror, head: str, state: State) -> tuple[FoundReceipt, ...]:
    landings = mirror.landings(head, state.request_id)
    return tuple(_found(mirror, head, landing, state) for landing in landings)


def _found(mirror: Mirror, head: str, landing: Landing, state: State) -> FoundReceipt:
    receipt, commit = landing.own_receipt, landing.commit
    if receipt is None:
        return FoundReceipt(commit, None, intact=False)
    intact = holds_blobs(mirror, commit, receipt) and state.could_write(receipt.files)
    if commit == state.acknowledged and not state.purged:
        # The commit that the remote made for us must be exactly the one that we asked for.
        parents = mirror.store.commit(commit).parents
        intact = intact and parents == (state.base,) and receipt.files == state.files
    return FoundReceipt(commit, receipt.digest, intact, is_reverted(mirror, head, receipt))


def _position(mirror: Mirror, head: str, state: State, newer: Iterable[str]) -> Position:
    if head == (base := state.base):
        return "at"
    if base is None or not mirror.history.has(base):
        return (
            "diverged"
            if state.in_doubt and _is_not_behind(mirror, head, state, newer)
            else "unknown"
        )
    if mirror.history.reaches(head, base):
        return "ahead"
    return "behind" if mirror.history.reaches(base, head) else "diverged"


def _is_not_behind(mirror: Mirror, head: str, state: State, newer: Iterable[str]) -> bool:
    """An ancestor of the base has a shorter history than the base, and no commit newer than it."""
    if state.base_depth is not None and mirror.depth(head) >= state.base_depth:
        return True
    return any(mirror.history.reaches(head, commit) for commit in newer)
