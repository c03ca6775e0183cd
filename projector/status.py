"""Finds a request's status: fetch, reconcile, record. Never writes to the remote."""

from dataclasses import dataclass

from journal.errors import VaultError, file_error
from journal.state import State, advance
from journal.store import Journal
from projector.evidence import sight
from projector.mirror import Mirror
from projector.outcome import Outcome, describe
from projector.reconcile import Sighting, Verdict, consequence, reconcile
from projector.remotes.remote import Unreachable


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
        while True:
            look = look or self.look(timeout)
            with self._journal.deciding() as transaction:
                state = transaction.state(request_id)
                sighting = self.sighting(look, request_id, state)
                verdict = reconcile(state, sighting)
                if not _outdated(look, state, verdict):
                    if event := consequence(state, verdict, look.head):
                        state = advance(state, transaction.append(request_id, event))
                    return Finding(request_id, state, verdict, sighting, look.failure)
            look = None

    def sighting(self, look: Look, request_id: str, state: State) -> Sighting | None:
        return None if look.failure else sight(self._mirror, look.head, request_id, state)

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


def _outdated(look: Look, state: State, verdict: Verdict) -> bool:
    """Whether another call moved the request on after this fetch began, so that the fetch could
    wrongly show its commit as missing or its base as unknown."""
    return verdict.row in (4, 10) and state.progress_seq > look.seq
