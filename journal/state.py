"""What the journal knows of one request, folded from its events."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import reduce
from typing import Any

from journal.events import (
    Acknowledged,
    Adopted,
    Attempted,
    Carried,
    Carries,
    Concluded,
    Dismissed,
    Entry,
    Event,
    FileChange,
    Observed,
    Purged,
    Refused,
    Requested,
    Told,
    Unanswered,
    Unsent,
    Untold,
)
from journal.request import Move, Request
from journal.text import folded


@dataclass(frozen=True)
class State:
    request_id: str
    seq: int = 0
    """The last event's place in the journal; 0 if the journal does not hold the request."""
    branch: str = ""
    """The spelling of the branch under which the request was journaled."""
    request: Request | None = None
    digest: str | None = None
    base: str | None = None
    reason: str = ""
    client: str = ""
    time: datetime | None = None
    """For people to read. A clock can be wrong, so requests are ordered by `first_seq`."""
    first_seq: int = 0
    base_depth: int | None = None
    files: tuple[FileChange, ...] = ()
    last_attempt: int = 0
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
    """The place of the last event that can outdate a fetch which began before it."""
    concluded: Concluded | None = None
    carries: Carries | None = None
    successors: tuple[str, ...] = ()
    """If the changes were first sent in this request, the IDs of all that took them over."""
    untold: bool = False
    dismissed: bool = False
    dismissed_seq: int = 0
    purged: bool = False
    outranked: bool = False
    """The journal keeps the ID for another request."""
    contested: bool = False
    """The journal has several requests under the ID; see `by_request`."""
    borrowed: tuple[FileChange, ...] = ()
    """Files that an old release sent for this request, but planned for another with its ID."""
    conversation: str | None = None
    """The ID of the server connection that sent it."""
    machine: str | None = None
    undoes: tuple[str, ...] = ()
    """The writes that it takes back: requests' IDs, or commits that have no receipt."""
    named: tuple[str, ...] = ()
    """The request's paths, once `without_request` has left it out."""

    @property
    def paths(self) -> tuple[str, ...]:
        """Those that the request names, and those that its plan changes."""
        named = self.request.paths if self.request else self.named
        return *named, *(file.path for file in self.files)

    @property
    def origin(self) -> str:
        """The ID under which its changes were first sent."""
        return self.carries.origin if self.carries else self.request_id

    def without_request(self) -> "State":
        """For holding many that have landed: a request can have 8 MiB of text."""
        return _with(self, request=None, named=tuple(self.request.paths)) if self.request else self

    def may_attempt(self, call_began: int) -> bool:
        """Whether a call that began when the last event was `call_began` may send.

        A final refusal may already have been reported as `rejected`, so only a call that began
        after it, a deliberate resend, may try again.
        """
        closed = self.concluded or self.acknowledged or self.observed or self.outranked
        return self.request is not None and not closed and self.refused_seq <= call_began

    @property
    def has_ended(self) -> bool:
        """Whether the journal has recorded that it will not be saved."""
        return bool(self.untold or self.concluded or (self.refusal and self.refusal.is_final))

    def is_ended_by(self, event: Event) -> bool:
        """Whether `event` is the first news that the request will not be saved."""
        final = isinstance(event, Concluded) or (isinstance(event, Refused) and event.is_final)
        return final and not self.has_ended

    def could_write(self, files: tuple[FileChange, ...]) -> bool:
        """False if `files` were made for another request of the same ID."""
        if not self.contested or self.request is None:
            return True
        moves = any(isinstance(change, Move) for change in self.request.changes)
        named = set(map(folded, self.request.paths))
        return files != self.borrowed and (moves or all(folded(f.path) in named for f in files))


def fold(request_id: str, entries: Iterable[Entry], digest: str | None = None) -> State:
    """The state of the request with `digest`; by default, of the one that keeps the ID."""
    requests = by_request(entries)
    states = {key: reduce(advance, own, State(request_id)) for key, own in requests.items()}
    if not states:
        return State(request_id, digest=digest)
    # The first request keeps the ID, unless another has reached the remote or may have.
    keeper = min(states, key=lambda key: (not states[key].first_commit, not states[key].in_doubt))
    wanted = digest or keeper
    state = states.pop(wanted, None) or State(request_id, digest=digest)
    if not states:
        return state
    earlier = (other for other in states.values() if other.last_attempt < state.last_attempt)
    borrowed = next((other.files for other in earlier if other.files == state.files), ())
    return replace(state, outranked=wanted != keeper, contested=True, borrowed=borrowed)


def by_request(entries: Iterable[Entry]) -> dict[str | None, list[Entry]]:
    """One ID's events, by the digest of the request that each serves.

    Until a fetch has named the default branch, a launch with `--branch` and one without cannot see
    each other's events, so each may journal its own request under one ID. A spelling holds one
    request at most, and `Transaction.record` appends under that request's spelling.
    """
    requests: dict[str | None, list[Entry]] = {}
    by_spelling: dict[str, str] = {}
    latest = None
    for entry in entries:
        if isinstance(entry.event, Requested | Adopted | Purged):
            by_spelling[entry.branch] = latest = entry.event.digest
        requests.setdefault(by_spelling.get(entry.branch, latest), []).append(entry)
    return requests


def _with(state: State, **changes: Any) -> State:
    """As `dataclasses.replace`, which would be most of the cost of reading a journal."""
    new = object.__new__(State)
    new.__dict__.update(state.__dict__, **changes)
    return new


def advance(state: State, entry: Entry) -> State:
    state = _with(state, seq=entry.seq, first_seq=state.first_seq or entry.seq)
    match event := entry.event:
        case Requested(request=request):
            return _with(
                state,
                branch=entry.branch,
                request=request,
                digest=event.digest,
                base=request.base_commit,
                reason=request.reason,
                client=event.client,
                conversation=event.conversation,
                machine=event.machine,
                undoes=event.undoes,
                time=entry.time,
                progress_seq=entry.seq,
            )
        case Attempted():
            return _with(
                state,
                files=event.files,
                last_attempt=entry.seq,
                base_depth=event.base_depth,
                in_doubt=state.in_doubt | {entry.seq},
                refusal=None,
                trouble="",
            )
        case Acknowledged():
            return _with(
                state,
                in_doubt=state.in_doubt - {event.attempt},
                acknowledged=event.commit,
                first_commit=state.first_commit or event.commit,
                progress_seq=entry.seq,
            )
        case Refused():
            return _with(
                state,
                in_doubt=state.in_doubt - {event.attempt},
                refusal=event if event.attempt == state.last_attempt else state.refusal,
                refused_seq=entry.seq if event.is_final else state.refused_seq,
            )
        case Unsent():
            return _with(state, in_doubt=state.in_doubt - {event.attempt}, trouble=event.detail)
        case Unanswered():
            return _with(state, trouble=event.detail)
        case Observed():
            first = state.first_commit or event.commit
            gone = event.code == "missing_from_history"
            return _with(
                state,
                observed=event,
                first_commit=first,
                reverted=state.reverted if gone else event.code == "reverted",
                # A dismissed write that is back in history must be reported if it is lost again.
                dismissed=state.dismissed and gone and bool(state.first_commit),
                progress_seq=entry.seq,
            )
        case Adopted():
            return _with(
                state,
                branch=entry.branch,
                digest=event.digest,
                base=event.base_commit,
                reason=event.reason,
                client=event.client,
                conversation=event.conversation,
                machine=event.machine,
                undoes=event.undoes,
                time=event.requested_at,
                base_depth=event.base_depth,
                files=event.files,
                first_commit=state.first_commit or event.commit,
                progress_seq=entry.seq,
            )
        case Purged():
            return _with(
                state,
                branch=entry.branch,
                digest=event.digest,
                base=event.base_commit,
                client=event.client,
                time=entry.time,
                first_commit=event.commit,
                purged=True,
            )
        case Concluded():
            return _with(state, concluded=event)
        case Carries():
            return _with(state, carries=event, undoes=event.undoes)
        case Carried():
            return _with(state, successors=(*state.successors, event.by))
        case Untold() | Told():
            return _with(state, untold=isinstance(event, Untold))
        case Dismissed():
            return _with(state, dismissed=True, dismissed_seq=entry.seq)
    return state
