"""The writes that once landed, in the order in which they did."""

from dataclasses import dataclass

from journal.state import State
from projector.launch import Launch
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
    adopted: bool = False
    """Another journal sent it, so its place in this one says nothing of when it landed."""
    base_depth: int | None = None


def saved_writes(launch: Launch, progress: Progress) -> list[Write]:
    journal, mirror = launch.journal, launch.mirror
    writes: list[Write] = []
    by_commit: dict[str, Write] = {}
    with journal.reading() as transaction:
        for request_id in tracked(progress, "Reading the journal", transaction.request_ids()):
            state = transaction.state(request_id)
            if state.first_commit and not state.purged:
                writes.append(_write(state, state.first_commit, state.reverted))
                by_commit[state.first_commit] = writes[-1]
                if state.observed:  # After a replay, later writes stand on its new commit.
                    by_commit.setdefault(state.observed.commit, writes[-1])
    unrecorded = [
        Write(
            receipt.model_copy(update={"replay_of": None}),
            receipt.replay_of or commit,
            False,
            adopted=True,
        )
        for receipt, commit in lost_receipts(journal, mirror)
    ]
    unrecorded += [
        _write(verdict.state, verdict.commit, verdict.code == "reverted")
        for verdict in landed_unheard(launch)
        if verdict.commit
    ]
    by_commit |= {write.commit: write for write in unrecorded}
    return _first_order([*writes, *unrecorded], by_commit, mirror)


def _write(state: State, commit: str, reverted: bool) -> Write:
    adopted = not state.last_attempt
    return Write(receipt_of(state), commit, reverted, state.dismissed, adopted, state.base_depth)


def landed_unheard(launch: Launch) -> list[Verdict]:
    """The writes whose reply was lost, but which the mirror has. The remote may be gone by now."""
    journal, mirror = launch.journal, launch.mirror
    if (head := mirror.head()) is None:
        return []
    checker, unsettled = Checker(launch), needing_check(journal, mirror, head)
    with journal.reading() as transaction:
        verdicts = [checker.judge(Fetch(0, head), transaction.state(i)) for i in unsettled]
    return [v for v in verdicts if v.case is Case.COMMITTED and not v.state.first_commit]


def _first_order(writes: list[Write], by_commit: dict[str, Write], mirror: Mirror) -> list[Write]:
    """`writes` are in the journal's order. Each also waits for the nearest one beneath its base."""
    ordered: list[Write] = []
    placed: set[str] = set()
    for write in _by_depth(writes, mirror):
        chain = []
        step: Write | None = write
        while step and step.receipt.request_id not in placed:
            placed.add(step.receipt.request_id)
            chain.append(step)
            step = _beneath(step.receipt.base_commit, by_commit, mirror)
        ordered += reversed(chain)
    return ordered


def _by_depth(writes: list[Write], mirror: Mirror) -> list[Write]:
    """A request is journaled after its base was made, and lands directly on it. So this journal's
    own writes are in order already. Each adopted one goes among them by the depth of its base."""
    places, deepest = {}, 0
    for write in writes:
        base = write.receipt.base_commit
        depth = write.base_depth
        if depth is None:
            depth = mirror.depth(base) if mirror.knows(base) else deepest
        if not write.adopted:
            depth = deepest = max(depth, deepest)
        places[write.receipt.request_id] = depth
    return sorted(writes, key=lambda write: places[write.receipt.request_id])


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
