"""The answer to a write or a status query, and the next step that it gives."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Annotated, Self

from pydantic import Field, PrivateAttr

from journal.errors import VaultError, explained
from journal.events import BLIND, RATE_LIMITED, STALE_HEAD, Status
from journal.request import REQUEST_ID, Frozen
from journal.state import State
from journal.text import UNPRINTABLE, folded, one_line, quoted
from projector.launch import Launch
from projector.mirror.mirror import Mirror
from projector.mirror.renames import Changed, changed_notes
from projector.plumbing.fitting import size_of, within
from projector.plumbing.wording import counted
from projector.status.finding import Finding
from projector.status.reconcile import Case, Verdict
from projector.status.spelled_out import spelled_out
from projector.status.their_diff import TheirDiff, their_diff

MAX_DIFF_BYTES = 10_000
MAX_PATHS_BYTES = 4_000
# Codex cuts the middle out of a longer reply for some models.
MAX_CONFLICT_BYTES = 9_600
_WOULD_WRITE_BYTES = 3_000

_SAME_ID = (
    "Send the same request again with the same ID, or ask for its status. Never use a new ID."
)
_NEXT_STEPS = {
    None: "Saved, fetched back and checked.",
    "reverted": "It was saved, and a later commit undid it. To save it again, use a new ID.",
    "altered": "A commit holds this ID's receipt but not the contents that were sent. Do not "
    "resend; ask the user to look at that commit.",
    "missing_from_history": "It was saved, but the branch no longer holds that commit: history "
    "was rewritten, or the remote lags. Do not resend. Ask for its status again; if it stays "
    "missing, the user can bring it back with `journal replay`.",
    "unverified": "The remote acknowledged it, but no fetch has shown the commit yet. Ask for its "
    "status shortly. Never use a new ID.",
    "in_doubt": f"It was sent and got no clear answer, so it may be saved. {_SAME_ID}",
    "pending": f"It is journaled, and waiting to be sent. {_SAME_ID}",
    "unreachable": "This journal does not hold the ID, and the remote could not be checked for "
    "its receipt. Ask again later.",
    "id_reused": "This ID belongs to a different request. Nothing was saved; use a new ID.",
    "stale_base": "Nothing was saved: the vault has changed since base_commit; see their_diff. If "
    "your changes still fit, call vault_write with only changes_from: this ID. Otherwise send new "
    "changes under a new request_id.",
    "base_not_in_history": "Nothing was saved: base_commit is not in the branch's history. Read "
    "the notes again, and send a new request with a new ID and the head as base_commit.",
}


AtMost = Annotated[bool, Field(exclude_if=lambda value: not value)]
"""Given only beside counts of lines that are upper bounds: a change was too large to compare."""


class LineStats(Frozen):
    path: str
    added: int
    removed: int
    at_most: AtMost = False


REPEAT_THE_CALL = "Repeat this call later; it saves nothing twice."
_CARRIED = "It was not saved, but request {} carries its changes. Do not resend."


class Settled(Frozen):
    request_id: str
    status: Status
    """`committed` also if another request saved its changes. That one is `carried_by`."""
    code: str | None = None
    commit: str | None = None
    carried_by: str | None = None
    message: str | None = None


class Outcome(Frozen):
    status: Status
    code: str | None = None
    request_id: str | None = None
    commit: str | None = None
    head: str | None = None
    """As this call fetched it; None if it could not."""
    diff: str | None = None
    url: str | None = None
    changed_since_base: tuple[str, ...] | None = None
    overlap: tuple[str, ...] | None = None
    """The request's paths among those changed since the base."""
    retry_at: datetime | None = None
    their_diff: str | None = None
    """For a conflict: who changed what that the sender did not know of, and why."""
    carried_by: str | None = None
    """The request that took over this one's changes."""
    would_write: str | None = None
    """In the status of a request that is not saved: its changes, spelled out."""
    requests: tuple[Settled, ...] | None = None
    """For `changes_from` without a base: what became of each ID."""
    warnings: tuple[Finding, ...] | None = None
    stats: tuple[LineStats, ...] | None = None
    vault: str
    message: str

    _shown: tuple[Changed, ...] = PrivateAttr(())

    @property
    def failed(self) -> bool:
        return self.status in ("conflict", "rejected")

    @property
    def shown(self) -> tuple[Changed, ...]:
        """The changes that `their_diff` shows in full."""
        return self._shown

    @property
    def room(self) -> int:
        """The bytes that `their_diff` may take."""
        return max(MAX_CONFLICT_BYTES - len(self.model_dump_json().encode()), 600)

    def showing(self, theirs: TheirDiff) -> Self:
        outcome = self.model_copy(update={"their_diff": theirs.text or None})
        outcome._shown = theirs.whole
        return outcome

    def carried(self, by: str) -> Self:
        """For a failure that a carry has overtaken since it was described."""
        said = {"carried_by": by, "message": _CARRIED.format(by), "would_write": None}
        return self.model_copy(update=said)

    def warned(self, warnings: Sequence[Finding]) -> Self:
        """With more warnings, which the message then mentions."""
        every = (*(self.warnings or ()), *warnings)
        message = self.message
        if warnings and not self.warnings:
            message += " See its warnings."
        return self.model_copy(update={"warnings": every, "message": message})


def turned_away(error: VaultError, request_id: object, vault: str) -> Outcome:
    """For a call that was refused before the journal."""
    valid = isinstance(request_id, str) and REQUEST_ID.fullmatch(request_id)
    return Outcome(
        status="rejected",
        code=error.code,
        request_id=str(request_id) if valid else None,
        vault=vault,
        message=f"{error.message} This call saved nothing.",
    )


def unchecked(error: VaultError | OSError, request_id: str, vault: str) -> Outcome:
    """For a fault of this machine. This call or an earlier one may have sent the request."""
    failure = explained(error)
    return Outcome(
        status="undetermined",
        code=failure.code,
        request_id=request_id,
        vault=vault,
        message=f"{failure.message} Once that is fixed, ask for its status or send the request "
        "again with the same ID. Never use a new ID.",
    )


def describe(
    launch: Launch, verdict: Verdict, carried_by: str | None = None, with_text: bool = False
) -> Outcome:
    mirror = launch.mirror
    state, head, commit = verdict.state, verdict.evidence.head, verdict.commit
    message = [_next_step(verdict), *_remarks(verdict)]
    if not launch.shows(state):
        # The status stays true, but a recorded detail may quote the note.
        message = [_NEXT_STEPS.get(verdict.code, "Nothing was saved.")]
    if carried_by:
        message = [_CARRIED.format(carried_by)]
    changed = overlap = None
    moved = verdict.status == "conflict" and not (verdict.code in BLIND and head == state.base)
    if moved and head and state.base and mirror.knows(state.base):
        changed, overlap, summary = _changes_since(mirror, state, state.base, head)
        message.append(summary)
    retry_at = state.refusal.retry_at if state.refusal and verdict.case.may_resend else None
    if verdict.case.may_resend and not retry_at and (retry_at := mirror.remote.limited_until()):
        message.append(_limited(retry_at))
    unsaved = (verdict.failed or verdict.case.may_resend) and not carried_by
    text = None
    if with_text and unsaved and state.request and launch.shows(state):
        text = spelled_out(state.request_id, state.request.changes, _WOULD_WRITE_BYTES)
    outcome = Outcome(
        would_write=text,
        status=verdict.status,
        code=verdict.code,
        request_id=state.request_id,
        commit=commit,
        head=head,
        url=mirror.remote.commit_url(commit) if commit else None,
        changed_since_base=changed,
        overlap=overlap,
        retry_at=retry_at,
        vault=mirror.remote.name,
        carried_by=carried_by,
        message=" ".join(filter(None, message)),
    )
    if head and state.base and changed and verdict.code not in BLIND:
        changes = changed_notes(mirror.store, state.base, head)
        ours = set(map(folded, state.paths))
        changes.sort(key=lambda c: ours.isdisjoint(map(folded, (c.path, c.old_path or ""))))
        return outcome.showing(their_diff(mirror, state.base, head, changes, outcome.room))
    return outcome


def _next_step(verdict: Verdict) -> str:
    state, failure = verdict.state, verdict.evidence.failure
    if verdict.dismissed:
        return (
            "It was saved, history was rewritten without it, and the owner chose to leave it out. "
            "Do not resend. The user can still bring it back: `journal replay` with --only."
        )
    match verdict.case:
        case Case.NOT_FOUND:
            return (
                "Neither this journal nor the vault's history has this ID. It is safe to send it."
            )
        case Case.PURGED:
            return "The owner removed this write from the vault on purpose. Do not send it again."
        case Case.NOT_RECHECKED if state.observed:
            last = _NEXT_STEPS[state.observed.code]
            return f"The remote could not be checked now. At the last check: {last}"
        case Case.UNREACHABLE if failure and failure.code == "receipt_too_new":
            return "History has a receipt for this ID, which this release cannot read."
        case Case.UNREACHABLE if failure and failure.code == "branch_not_found":
            return "The remote is empty, and the journal has this ID for a branch that was named."
        case Case.UNREACHABLE if state.outranked:
            return (
                "This journal has another request under this ID, so this call sent nothing. "
                "Another machine may have saved this one, and the remote could not be checked "
                "for that. Send it again later, with the same ID."
            )
        case Case.CONCLUDED if state.concluded and verdict.code not in _NEXT_STEPS:
            anew = "Nothing was saved; a changed request needs a new ID."
            return f"{state.concluded.detail} {anew}".lstrip()
        case Case.REFUSED if state.refusal:
            again = "Nothing was saved. Once fixed, send the same request again."
            return f"{state.refusal.detail} {again}"
    return _NEXT_STEPS[verdict.code]


def _remarks(verdict: Verdict) -> Iterator[str]:
    state, evidence, failure = verdict.state, verdict.evidence, verdict.evidence.failure
    stuck = verdict.case is Case.IN_DOUBT and evidence.position != "at"
    if not failure and (stuck or verdict.case is Case.UNVERIFIED):
        yield (
            "If this lasts, the branch was rewound: the next write from this machine decides it, "
            "or the user can restore the branch with `journal replay`."
        )
    if not failure and evidence.head is None:
        yield "The branch does not exist on the remote; see `journal init --help`."
    obstacle = _obstacle(state) if verdict.case.may_resend else ""
    if not verdict.settled:
        yield obstacle
    if failure and failure.message not in obstacle:
        yield failure.message


def _obstacle(state: State) -> str:
    refusal = state.refusal
    if refusal is None:
        return state.trouble
    if refusal.cause == RATE_LIMITED and refusal.retry_at:
        return _limited(refusal.retry_at)
    if refusal.cause == STALE_HEAD:
        return "The remote says that the branch has moved, but no fetch shows where yet."
    return refusal.detail


def _limited(until: datetime) -> str:
    return f"The remote is limiting requests until {until:%Y-%m-%d %H:%M:%S} UTC."


def _changes_since(
    mirror: Mirror, state: State, base: str, head: str
) -> tuple[tuple[str, ...], tuple[str, ...], str]:
    store = mirror.store
    changes = store.changes(store.commit(base).tree, store.commit(head).tree)
    changed = sorted(path for path, _, _ in changes if not path.startswith(".journal/"))
    ours = set(map(folded, state.paths))
    overlap = [path for path in changed if folded(path) in ours]
    summary = f"{counted(len(changed), 'path')} changed since, " + (
        f"{len(overlap)} of them in this request, such as {quoted(overlap[0])}."
        if overlap
        else "none of them in this request."
    )
    return _fitting(changed), _fitting(overlap), summary


def _fitting(paths: list[str]) -> tuple[str, ...]:
    shown = (one_line(path) if UNPRINTABLE.search(path) else path for path in paths)
    return tuple(within(shown, MAX_PATHS_BYTES, lambda path: size_of(path) + 2))
