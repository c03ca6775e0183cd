"""What is true of a request: one pure function of the journal and of what a fetch showed.

`reconcile` is the status table of docs/guarantees.md, in its order. The first match wins.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

from journal.errors import VaultError
from journal.events import Concluded, Observed, Status
from journal.state import State

Position = Literal["at", "behind", "ahead", "diverged", "unknown"]
"""Where the head stands from the base. It is "unknown" if the mirror lacks the base, and the head
may be one of the base's ancestors, as a lagging fetch would show."""


class Case(Enum):
    COMMITTED = auto()
    PURGED = auto()
    ALTERED = auto()
    NOT_RECHECKED = auto()
    MISSING = auto()
    UNVERIFIED = auto()
    IN_DOUBT = auto()
    ID_REUSED = auto()
    CONCLUDED = auto()
    UNREACHABLE = auto()
    NOT_FOUND = auto()
    HEAD_MOVED = auto()
    REFUSED = auto()
    PENDING = auto()

    @property
    def may_resend(self) -> bool:
        """Whether sending the request again makes a new attempt."""
        return self in (Case.IN_DOUBT, Case.REFUSED, Case.PENDING)


@dataclass(frozen=True)
class FoundReceipt:
    """A receipt for the request's ID, with the commit that brought it in."""

    commit: str
    digest: str | None
    """None if the receipt is unreadable."""
    intact: bool
    """The commit holds what the receipt names."""
    reverted: bool = False


@dataclass(frozen=True)
class Evidence:
    """What one fetch showed of one request. With no branch on the remote, the head is None."""

    head: str | None = None
    position: Position = "behind"
    receipts: tuple[FoundReceipt, ...] = ()
    """Oldest first."""
    displaced: str | None = None
    """The request's commit, if the mirror once fetched it and the branch has left it behind."""
    failure: VaultError | None = None
    """Why nothing could be checked. The other fields then say nothing."""


@dataclass(frozen=True)
class Verdict:
    state: State
    evidence: Evidence
    case: Case
    status: Status
    code: str | None = None
    commit: str | None = None

    @property
    def settled(self) -> bool:
        return self.status != "undetermined"

    @property
    def dismissed(self) -> bool:
        """Whether history has lost it, and the owner has chosen to leave it so."""
        lost = self.case in (Case.MISSING, Case.NOT_RECHECKED) and not self.settled
        return lost and self.state.dismissed and self.state.first_commit is not None

    @property
    def failed(self) -> bool:
        return self.status in ("conflict", "rejected")


def reconcile(state: State, evidence: Evidence) -> Verdict:
    def verdict(
        case: Case, status: Status, code: str | None = None, commit: str | None = None
    ) -> Verdict:
        return Verdict(state, evidence, case, status, code, commit)

    receipts, observed, fetched = evidence.receipts, state.observed, evidence.failure is None
    ours = [found for found in receipts if state.digest in (None, found.digest)]
    if saved := next((found for found in ours if found.intact), None):
        code = "reverted" if saved.reverted else None
        return verdict(Case.COMMITTED, "committed", code, saved.commit)
    if state.purged and state.first_commit:
        return verdict(Case.PURGED, "rejected", "purged")
    # An unreadable receipt might be ours, so it proves neither a landing nor a reused ID.
    unclear = [r for r in receipts if r.digest is None or r.commit == state.acknowledged]
    if altered := ours or unclear:
        return verdict(Case.ALTERED, "undetermined", "altered", altered[0].commit)

    if observed and not fetched:
        status: Status = "committed" if observed.code in (None, "reverted") else "undetermined"
        return verdict(Case.NOT_RECHECKED, status, "not_rechecked", observed.commit)
    seen = observed.commit if observed else evidence.displaced
    if gone := seen or (None if evidence.position in ("at", "behind") else state.acknowledged):
        return verdict(Case.MISSING, "undetermined", "missing_from_history", gone)
    if state.acknowledged:
        return verdict(Case.UNVERIFIED, "undetermined", "unverified", state.acknowledged)
    # No attempt can land once the head has left the base. A conclusion records that it had.
    if state.in_doubt and not state.concluded and evidence.position not in ("ahead", "diverged"):
        return verdict(Case.IN_DOUBT, "undetermined", "in_doubt")

    if receipts or (state.outranked and fetched):
        return verdict(Case.ID_REUSED, "rejected", "id_reused")
    if state.concluded:
        return verdict(Case.CONCLUDED, state.concluded.status, state.concluded.code)
    # Another machine may have saved it, and only history can tell.
    if (state.outranked or state.digest is None) and not fetched:
        return verdict(Case.UNREACHABLE, "undetermined", "unreachable")
    if state.digest is None:
        return verdict(Case.NOT_FOUND, "not_found")
    if fetched and evidence.position != "at":
        code = "stale_base" if evidence.position == "ahead" else "base_not_in_history"
        return verdict(Case.HEAD_MOVED, "conflict", code)
    if state.refusal and state.refusal.is_final:
        return verdict(Case.REFUSED, "rejected", state.refusal.cause)
    return verdict(Case.PENDING, "undetermined", "pending")


def last_known(state: State) -> Verdict:
    """What the journal alone says."""
    return reconcile(state, Evidence(failure=VaultError("unreachable", "Not checked.")))


def consequence(verdict: Verdict) -> Observed | Concluded | None:
    """The event that must be durable before `verdict` is told to anyone."""
    state, said = verdict.state, {"code": verdict.code, "head": verdict.evidence.head}
    if not state.seq:
        return None
    if verdict.case in (Case.COMMITTED, Case.ALTERED, Case.MISSING):
        last = state.observed
        if not last or (last.code, last.commit) != (verdict.code, verdict.commit):
            return Observed.model_validate({**said, "commit": verdict.commit})
    if verdict.case in (Case.ID_REUSED, Case.HEAD_MOVED) and not state.concluded:
        return Concluded.model_validate({**said, "status": verdict.status})
    return None
