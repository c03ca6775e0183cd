"""Finds a request's status: fetch, reconcile, record. Never writes to the remote."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from journal.errors import VaultError, file_error
from journal.state import State, advance
from journal.store import Journal, Transaction
from projector.mirror.mirror import Mirror
from projector.plumbing.clock import LAG_PAUSES
from projector.remotes.remote import Unreachable
from projector.status.evidence import adopt, receipt_in, sight
from projector.status.outcome import Outcome, describe
from projector.status.reconcile import Sighting, Verdict, consequence, reconcile


@dataclass(frozen=True)
class Look:
    """One fetch."""

    seq: int
    """The journal's last event when it began."""
    head: str | None = None
    failure: VaultError | None = None


@dataclass(frozen=True)
class Finding:
    request_id: str
    state: State
    verdict: Verdict
    sighting: Sighting | None
    failure: VaultError | None

    @property
    def hopeless(self) -> bool:
        """Whether fetching again soon would fail in the same way."""
        failure = self.failure
        return failure is not None and (not isinstance(failure, Unreachable) or failure.lasting)


class Checker:
    def __init__(self, journal: Journal, mirror: Mirror) -> None:
        self._journal = journal
        self._mirror = mirror

    def look(self, timeout: float) -> Look:
        with self._journal.reading() as transaction:
            seq = transaction.last_seq()
        try:
            return Look(seq, self._mirror.fetch(timeout))
        except VaultError as error:
            return Look(seq, failure=error)
        except OSError as error:
            return Look(seq, failure=file_error(error))

    def check(self, request_id: str, timeout: float, look: Look | None = None) -> Finding:
        """Decides in the transaction that records, so no attempt can slip in between."""
        pauses = list(LAG_PAUSES)
        while True:
            look = look or self.look(timeout)
            with self._journal.deciding() as transaction:
                finding = self.judge(look, request_id, transaction.state(request_id))
                lagging = pauses and _base_unseen(finding)
                if not lagging and not _outdated(look, finding):
                    return self._record(transaction, finding)
            if lagging:
                self._mirror.clock.sleep(pauses.pop(0))
            look = None

    def check_all(self, request_ids: Sequence[str], timeout: float, look: Look) -> list[Finding]:
        """`check` for many requests, with one fetch and one transaction wherever those will do."""
        findings = {}
        with self._journal.deciding() as transaction:
            for request_id in request_ids:
                finding = self.judge(look, request_id, transaction.state(request_id))
                if not _base_unseen(finding) and not _outdated(look, finding):
                    findings[request_id] = self._record(transaction, finding)
        return [findings.get(i) or self.check(i, timeout) for i in request_ids]

    def judge(self, look: Look, request_id: str, state: State) -> Finding:
        """Records nothing."""
        sighting, failure = None, look.failure
        try:
            if failure is None:
                sighting = sight(self._mirror, look.head, request_id, state)
        except VaultError as error:
            failure = error
        return Finding(request_id, state, reconcile(state, sighting), sighting, failure)

    def outcome(self, finding: Finding, with_diff: bool = True) -> Outcome:
        return describe(
            self._mirror,
            finding.request_id,
            finding.state,
            finding.verdict,
            finding.sighting,
            finding.failure,
            with_diff,
        )

    def _record(self, transaction: Transaction, finding: Finding) -> Finding:
        request_id, state, verdict = finding.request_id, finding.state, finding.verdict
        event = consequence(state, verdict, finding.sighting.head if finding.sighting else None)
        if event is None:
            return finding
        # Another machine landed it. Without its contents, this journal could not replay it.
        if (
            verdict.commit
            and not state.files
            and verdict.row != 2
            and self._mirror.knows(verdict.commit)
        ):
            receipt = receipt_in(self._mirror, verdict.commit, request_id)
            if receipt:
                state = advance(state, adopt(transaction, self._mirror, receipt, verdict.commit))
        return replace(finding, state=advance(state, transaction.append(request_id, event)))


def _base_unseen(finding: Finding) -> bool:
    """A base usually comes from a read, so a fetch that lacks it deserves a second look."""
    sighting = finding.sighting
    return bool(
        finding.verdict.row == 10
        and sighting
        and sighting.head
        and sighting.position in ("behind", "unknown")
    )


def _outdated(look: Look, finding: Finding) -> bool:
    """Whether another call moved the request on after this fetch began, so that the fetch could
    wrongly show its commit as missing or its base as unknown."""
    return finding.verdict.row in (4, 10) and finding.state.progress_seq > look.seq
