"""Finds a request's verdict: fetch, reconcile, record. Never writes to the remote."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from journal.errors import VaultError, explained
from journal.state import State, advance
from journal.store import Transaction
from projector.launch import Launch
from projector.mirror.receipts import Receipt
from projector.plumbing.clock import outwait_lag
from projector.plumbing.wording import shell_word
from projector.status.adoption import adopt, successors_in_history
from projector.status.carries import join
from projector.status.evidence import gather, holds_blobs
from projector.status.reconcile import Case, Evidence, Verdict, consequence, reconcile


@dataclass(frozen=True)
class Fetch:
    seq: int
    """The journal's last event when it began."""
    head: str | None = None
    failure: VaultError | None = None


class Checker:
    """Each verdict is decided in the transaction that records it, so no attempt slips between."""

    def __init__(self, launch: Launch) -> None:
        self._journal = launch.journal
        self._mirror = launch.mirror
        self._no_default_until = 0

    def fetch(self, patience: float | None = None) -> Fetch:
        with self._journal.reading() as transaction:
            seq = transaction.last_seq()
        try:
            if self.may_miss_events():
                self._mirror.learn_default()
            return Fetch(seq, self._mirror.fetch(patience))
        except (VaultError, OSError) as error:
            return Fetch(seq, failure=explained(error))

    def may_miss_events(self) -> bool:
        """Whether the journal has events of the default branch, which may be this very one."""
        if not self._mirror.branch.may_be_default:
            return False
        with self._journal.reading() as transaction:
            if transaction.has_default_events(self._no_default_until):
                return True
            self._no_default_until = transaction.last_seq()
        return False

    def check(
        self, request_id: str, digest: str | None = None, patience: float | None = None
    ) -> Verdict:
        """Of the request with `digest`; by default, of the one that keeps the ID."""

        def once(patient: bool) -> Verdict:
            while True:
                fetch = self.fetch(patience)
                with self._journal.deciding() as transaction:
                    state = transaction.state(request_id, digest)
                    if not state.seq and not fetch.failure and self._mirror.branch.name is None:
                        fetch = replace(fetch, failure=_on_named_branch(transaction, request_id))
                    verdict = self.judge(fetch, state)
                    if patient and _lacks_base(verdict):
                        return verdict
                    if not _outdated(fetch, verdict):
                        return self._record(transaction, verdict)

        verdict = outwait_lag(self._mirror.clock, lambda: once(patient=True), _lacks_base)
        return once(patient=False) if _lacks_base(verdict) else verdict

    def check_all(self, request_ids: Sequence[str], fetch: Fetch) -> list[Verdict]:
        """`check` for many requests, with one fetch and one transaction wherever those will do.

        The states of those that have landed lack their requests, so that many fit in memory.
        """
        verdicts = {}
        with self._journal.deciding() as transaction:
            for request_id in request_ids:
                verdict = self.judge(fetch, transaction.state(request_id))
                if not _lacks_base(verdict) and not _outdated(fetch, verdict):
                    verdicts[request_id] = _light(self._record(transaction, verdict))
        return [verdicts.get(i) or _light(self.check(i)) for i in request_ids]

    def learn_successors(self, verdicts: Sequence[Verdict], fetch: Fetch) -> None:
        """A copy of this journal may have carried some, which only history tells.

        The copy may know of a failure that is still undetermined here.
        """
        firsts = {v.state.request_id: v.state for v in verdicts if v.failed or v.case.may_resend}
        if fetch.head:
            bases = (first.base for first in firsts.values())
            self._learn(successors_in_history(self._mirror, fetch.head, bases, firsts.get), fetch)

    def learn_successors_since(self, base: str, head: str) -> None:
        """The same for any request of this journal, among the commits that `base` lacks."""
        found = successors_in_history(self._mirror, head, [base], self._journal.state)
        self._learn(found, Fetch(0, head))

    def _learn(self, successors: Iterable[tuple[Receipt, str]], fetch: Fetch) -> None:
        for receipt, commit in successors:
            with self._journal.deciding() as transaction:
                held = transaction.state(receipt.request_id)
                if held.digest == receipt.digest and not held.carries:
                    # A rebuilt journal got the successor first, and the request only by a resend.
                    join(transaction, held, transaction.state(receipt.changes_from or ""))
                elif not held.seq and holds_blobs(self._mirror, commit, receipt):
                    adopt(transaction, self._mirror, receipt, commit)
                    state = transaction.state(receipt.request_id)
                    self._record(transaction, self.judge(fetch, state))

    def judge(self, fetch: Fetch, state: State) -> Verdict:
        """Records nothing."""
        if fetch.failure:
            return reconcile(state, Evidence(failure=fetch.failure))
        try:
            return reconcile(state, gather(self._mirror, fetch.head, state, self._newer(state)))
        except VaultError as error:
            return reconcile(state, Evidence(failure=error))

    def _newer(self, state: State) -> Iterator[str]:
        """The commits that the remote made for requests which came after this one."""
        with self._journal.reading() as transaction:
            others = transaction.states(state.first_seq)
            later = [s.acknowledged for s in others if s.first_seq > state.first_seq]
        yield from filter(None, later)

    def _record(self, transaction: Transaction, verdict: Verdict) -> Verdict:
        state, commit, event = verdict.state, verdict.commit, consequence(verdict)
        if event is None:
            return verdict
        # Another machine landed it. Without its contents, this journal could not replay it.
        foreign = not state.files and verdict.case is not Case.ALTERED
        if foreign and commit and self._mirror.knows(commit):
            receipt = self._mirror.receipt_in(commit, state.request_id)
            if receipt:
                state = advance(state, adopt(transaction, self._mirror, receipt, commit))
        return replace(verdict, state=transaction.record(state, event))


def _light(verdict: Verdict) -> Verdict:
    landed = verdict.state.first_commit and not verdict.failed and not verdict.case.may_resend
    return replace(verdict, state=verdict.state.without_request()) if landed else verdict


def _on_named_branch(transaction: Transaction, request_id: str) -> VaultError | None:
    """An empty remote does not tell which branch is the default, so any may be this launch's."""
    for name in filter(None, transaction.branches_of(request_id)):
        return VaultError("branch_not_found", f"Ask again with --branch {shell_word(name)}.")
    return None


def _lacks_base(verdict: Verdict) -> bool:
    """A base usually comes from a read, so a fetch that lacks it may be lagging."""
    evidence = verdict.evidence
    lacking = evidence.head is not None and evidence.position in ("behind", "unknown")
    return verdict.case is Case.HEAD_MOVED and lacking


def _outdated(fetch: Fetch, verdict: Verdict) -> bool:
    """Whether another call moved the request on after the fetch began.

    The fetch could then wrongly show its commit as missing, or its base as unknown.
    """
    harmful = verdict.case in (Case.MISSING, Case.HEAD_MOVED)
    return harmful and verdict.state.progress_seq > fetch.seq
