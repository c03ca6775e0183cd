"""The journal's requests that once landed, in the order in which they did."""

from dataclasses import dataclass

from journal.store import Journal
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import Receipt, receipt_of
from projector.plumbing.progress import Progress, tracked


@dataclass(frozen=True)
class Write:
    receipt: Receipt
    commit: str
    """Where it first landed."""
    reverted: bool


def saved_writes(journal: Journal, mirror: Mirror, progress: Progress) -> list[Write]:
    writes: list[Write] = []
    by_commit: dict[str, Write] = {}
    with journal.reading() as transaction:
        for request_id in tracked(progress, "Reading the journal", transaction.request_ids()):
            state = transaction.state(request_id)
            if state.first_commit:
                writes.append(Write(receipt_of(state), state.first_commit, state.reverted))
                by_commit[state.first_commit] = writes[-1]
                if state.observed:  # After a replay, later writes stand on its new commit.
                    by_commit.setdefault(state.observed.commit, writes[-1])
    return _first_order(writes, by_commit, mirror)


def _first_order(writes: list[Write], by_commit: dict[str, Write], mirror: Mirror) -> list[Write]:
    """A request is made after its base and lands directly on it, so request times give the order.

    Machines' clocks differ, so a write also waits for the nearest one beneath its base.
    """
    ordered: list[Write] = []
    placed: set[str] = set()
    for write in sorted(writes, key=lambda write: write.receipt.time.timestamp()):
        chain = []
        step: Write | None = write
        while step and step.receipt.request_id not in placed:
            placed.add(step.receipt.request_id)
            chain.append(step)
            step = _beneath(step.receipt.base_commit, by_commit, mirror)
        ordered += reversed(chain)
    return ordered


def _beneath(base: str, by_commit: dict[str, Write], mirror: Mirror) -> Write | None:
    """Only the mirror can see through people's commits."""
    if base in by_commit or not mirror.knows(base):
        return by_commit.get(base)
    found: list[str] = []
    pending, seen = [base], {base}
    while pending:
        for parent in set(mirror.store.commit(pending.pop()).parents) - seen:
            seen.add(parent)
            (found if parent in by_commit else pending).append(parent)
    return by_commit[max(found, key=mirror.history.age)] if found else None
