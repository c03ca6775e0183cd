"""A request's status, as one pure function of the journal and of what a fetch showed.

The numbers are the rows of the status table in docs/guarantees.md. The first match wins.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from journal.events import Concluded, Observed, Status
from journal.state import State

Position = Literal["at", "behind", "ahead", "diverged", "unknown"]
"""Where the head stands from the base; "unknown" if the mirror has never seen the base."""


@dataclass(frozen=True)
class Landing:
    """A commit that brought in a receipt for the request's ID."""

    commit: str
    digest: str | None
    """None if the receipt is unreadable."""
    intact: bool
    """The commit holds the blobs that the receipt names."""
    at_tip: bool


@dataclass(frozen=True)
class Sighting:
    """What one fetch showed. With no branch on the remote, the head is None and "behind"."""

    head: str | None
    position: Position
    landings: tuple[Landing, ...] = ()
    """Oldest first."""
    head_time: datetime | None = None
    displaced: str | None = None
    """The request's commit, if the mirror once fetched it and the branch has left it behind."""


@dataclass(frozen=True)
class Verdict:
    row: int
    status: Status
    code: str | None = None
    commit: str | None = None

    @property
    def invites_attempt(self) -> bool:
        return self.row in (6, 11, 12)


def reconcile(state: State, sighting: Sighting | None) -> Verdict:
    """`sighting` is None when the remote could not be fetched."""
    landings = sighting.landings if sighting else ()
    ours = [found for found in landings if state.digest in (None, found.digest)]
    if intact := [found for found in ours if found.intact]:
        return Verdict(1, "committed", None if intact[0].at_tip else "reverted", intact[0].commit)
    # An unreadable receipt might be ours, so it proves neither a landing nor a reused ID.
    if doubtful := ours or [found for found in landings if found.digest is None]:
        return Verdict(2, "undetermined", "altered", doubtful[0].commit)

    observed = state.observed
    if observed and sighting is None:
        status: Status = "committed" if observed.code in (None, "reverted") else "undetermined"
        return Verdict(3, status, "not_rechecked", observed.commit)
    moved_on = sighting is not None and _moved_on(state, sighting)
    seen = observed.commit if observed else sighting.displaced if sighting else None
    if seen or (state.acknowledged and moved_on):
        return Verdict(4, "undetermined", "missing_from_history", seen or state.acknowledged)
    if state.acknowledged:
        return Verdict(5, "undetermined", "unverified", state.acknowledged)
    if state.in_doubt and not moved_on:
        return Verdict(6, "undetermined", "in_doubt")

    if landings:
        return Verdict(7, "rejected", "id_reused")
    if state.concluded:
        return Verdict(8, state.concluded.status, state.concluded.code)
    if state.digest is None:
        return Verdict(9, "not_found") if sighting else Verdict(9, "undetermined", "unreachable")
    if sighting and sighting.position != "at":
        stale = sighting.position == "ahead"
        return Verdict(10, "conflict", "stale_base" if stale else "base_not_in_history")
    if state.refusal and state.refusal.is_final:
        return Verdict(11, "rejected", state.refusal.cause)
    return Verdict(12, "undetermined", "pending")


def consequence(state: State, verdict: Verdict, head: str | None) -> Observed | Concluded | None:
    """The event that must be durable before `verdict` is told to anyone."""
    if state.digest is None:
        return None
    if verdict.row in (1, 2, 4):
        seen = Observed.model_validate(
            {"code": verdict.code, "commit": verdict.commit, "head": head}
        )
        last = state.observed
        return None if last and (last.code, last.commit) == (seen.code, seen.commit) else seen
    if verdict.row in (7, 10) and not state.concluded:
        return Concluded.model_validate(
            {"status": verdict.status, "code": verdict.code, "head": head}
        )
    return None


def _moved_on(state: State, sighting: Sighting) -> bool:
    """Whether the head has left the base for good, so that no attempt can land."""
    if sighting.position != "unknown":
        return sighting.position in ("ahead", "diverged")
    # The mirror that knew the base was deleted. A head from before the attempt may be a lagging
    # fetch's view of the base's ancestor; a later one cannot be.
    attempted, made = state.attempted_at, sighting.head_time
    return attempted is None or made is None or made > attempted
