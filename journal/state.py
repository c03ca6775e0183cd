"""What the journal knows of one request, folded from its events."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import reduce

from journal.events import (
    Acknowledged,
    Adopted,
    Attempted,
    Concluded,
    Entry,
    FileChange,
    Observed,
    Refused,
    ReplayAttempted,
    Requested,
    Unanswered,
    Unsent,
)
from journal.request import Request


@dataclass(frozen=True)
class State:
    seq: int = 0
    """The last event's place in the journal."""
    request: Request | None = None
    digest: str | None = None
    base: str | None = None
    reason: str = ""
    client: str = ""
    time: datetime | None = None
    files: tuple[FileChange, ...] = ()
    last_attempt: int = 0
    attempted_at: datetime | None = None
    in_doubt: frozenset[int] = frozenset()
    """Attempts that may have landed, or may yet."""
    refusal: Refused | None = None
    """The answer to the last attempt, if it was a refusal."""
    trouble: str = ""
    """Why the last attempt got no answer."""
    refused_seq: int = 0
    """The place of the last final refusal."""
    acknowledged: str | None = None
    observed: Observed | None = None
    first_commit: str | None = None
    """Where it first landed, whatever became of that commit."""
    reverted: bool = False
    """When it was last seen in history, a later commit had undone it."""
    progress_seq: int = 0
    """The place of the last event that a fetch begun before it cannot be judged against."""
    concluded: Concluded | None = None

    def may_attempt(self, call_began: int) -> bool:
        """Whether a call that began when the last event was `call_began` may send.

        A final refusal may already have been reported as `rejected`, so only a call that began
        after it, a deliberate resend, may try again.
        """
        closed = self.concluded or self.acknowledged or self.observed
        return self.request is not None and not closed and self.refused_seq <= call_began


def fold(entries: Iterable[Entry]) -> State:
    return reduce(advance, entries, State())


def advance(state: State, entry: Entry) -> State:
    state = replace(state, seq=entry.seq)
    match event := entry.event:
        case Requested(request=request):
            return replace(
                state,
                request=request,
                digest=event.digest,
                base=request.base_commit,
                reason=request.reason,
                client=event.client,
                time=entry.time,
                progress_seq=entry.seq,
            )
        case Attempted():
            return replace(
                state,
                files=event.files,
                last_attempt=entry.seq,
                attempted_at=entry.time,
                in_doubt=state.in_doubt | {entry.seq},
                refusal=None,
                trouble="",
            )
        case Acknowledged():
            return replace(
                state,
                in_doubt=state.in_doubt - {event.attempt},
                acknowledged=event.commit,
                first_commit=state.first_commit or event.commit,
                progress_seq=entry.seq,
            )
        case Refused():
            return replace(
                state,
                in_doubt=state.in_doubt - {event.attempt},
                refusal=event if event.attempt == state.last_attempt else state.refusal,
                refused_seq=entry.seq if event.is_final else state.refused_seq,
            )
        case Unsent():
            return replace(state, in_doubt=state.in_doubt - {event.attempt}, trouble=event.detail)
        case Unanswered():
            return replace(state, trouble=event.detail)
        case Observed():
            first = state.first_commit or event.commit
            gone = event.code == "missing_from_history"
            reverted = state.reverted if gone else event.code == "reverted"
            return replace(
                state, observed=event, first_commit=first, reverted=reverted, progress_seq=entry.seq
            )
        case Adopted():
            return replace(
                state,
                digest=event.digest,
                base=event.base_commit,
                reason=event.reason,
                client=event.client,
                time=event.requested_at,
                files=event.files,
                first_commit=state.first_commit or event.commit,
                progress_seq=entry.seq,
            )
        case ReplayAttempted():
            return state
        case Concluded():
            return replace(state, concluded=event)
    raise TypeError(f"no rule for {event.type}")
