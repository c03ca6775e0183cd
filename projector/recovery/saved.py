"""The writes that once landed, in the order in which they did."""

from dataclasses import dataclass

from journal.store import Journal
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import Receipt, receipt_of
from projector.plumbing.progress import Progress, tracked
from projector.recovery.intake import lost_receipts
from projector.status.checker import Checker, Fetch
from projector.status.reconcile import Case, Verdict
from projector.status.unsettled import needing_check


@dataclass(frozen=True)
class Write:
    receipt: Receipt
    commit: str
    """Where it first landed."""
    reverted: bool
    dismissed: bool = False


def saved_writes(journal: Journal, mirror: Mirror, progress: Progress) -> list[Write]:
    writes: list[Write] = []
    by_commit: dict[str, Write] = {}
    with journal.reading() as transaction:
        for request_id in tracked(progress, "Reading the journal", transaction.request_ids()):
            state = transaction.state(request_id)
            if state.first_commit and not state.purged:
                writes.append(
                    Write(receipt_of(state), state.first_commit, state.reverted, state.dismissed)
                )
                by_commit[state.first_commit] = writes[-1]
                if state.observed:  # After a replay, later writes stand on its new commit.
                    by_commit.setdefault(state.observed.commit, writes[-1])
    unrecorded = [
        Write(receipt.model_copy(update={"replay_of": None}), receipt.replay_of or commit, False)
        for receipt, commit in lost_receipts(journal, mirror)
    ]
    unrecorded += [
        Write(receipt_of(verdict.state), verdict.commit, verdict.code == "reverted")
        for verdict in landed_unheard(journal, mirror)
        if verdict.commit
    ]
    by_commit |= {write.commit: write for write in unrecorded}
    return _first_order([*writes, *unrecorded], by_commit, mirror)


def landed_unheard(journal: Journal, mirror: Mirror) -> list[Verdict]:
    """The writes whose reply was lost, but which the mirror has. The remote may be gone by now."""
    if (head := mirror.head()) is None:
        return []
    checker, unsettled = Checker(journal, mirror), needing_check(journal, mirror, head)
    with journal.reading() as transaction:
        verdicts = [checker.judge(Fetch(0, head), transaction.state(i)) for i in unsettled]
    return [v for v in verdicts if v.case is Case.COMMITTED and not v.state.first_commit]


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
