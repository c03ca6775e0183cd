"""The journal's requests that once landed, in the order in which they did."""

from dataclasses import dataclass

from journal.store import Journal
from projector.receipts import Receipt, receipt_of
from projector.recovery.progress import Progress, tracked


@dataclass(frozen=True)
class Write:
    receipt: Receipt
    commit: str
    """Where it first landed."""


def landed_writes(journal: Journal, progress: Progress) -> list[Write]:
    writes = []
    with journal.reading() as transaction:
        for request_id in tracked(progress, "Reading the journal", transaction.request_ids()):
            state = transaction.state(request_id)
            if state.first_commit:
                writes.append(Write(receipt_of(request_id, state), state.first_commit))
    return _first_order(writes)


def _first_order(writes: list[Write]) -> list[Write]:
    """A request is made after its base and lands directly on it, so request times give the order.

    Machines' clocks differ, so a write also waits for the one whose commit is its base.
    """
    waiting = {write.commit: write for write in writes}
    ordered: list[Write] = []
    placed: set[str] = set()
    for write in sorted(writes, key=lambda write: write.receipt.time.timestamp()):
        chain = []
        step: Write | None = write
        while step and step.receipt.request_id not in placed:
            placed.add(step.receipt.request_id)
            chain.append(step)
            step = waiting.get(step.receipt.base_commit)
        ordered += reversed(chain)
    return ordered
