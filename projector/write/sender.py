"""Takes `vault_write`'s arguments from one sender: a connection, a command or a program."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from journal.errors import VaultError
from journal.events import BLIND, Concluded
from journal.request import Request
from journal.state import State
from journal.store import Transaction
from projector.launch import Launch
from projector.mirror.renames import Changed
from projector.plumbing.clock import outwait_lag
from projector.plumbing.fitting import size_of
from projector.status.carries import is_retry, read_group
from projector.status.outcome import REPEAT_THE_CALL, Outcome, Settled, unchecked
from projector.status.their_diff import TheirDiff, their_diff
from projector.write.arguments import Carry, Settle, parse_write
from projector.write.carry import SavedElsewhere, expand
from projector.write.erasing import ERASING, erased_part
from projector.write.read_guard import ReadGuard, Unread
from projector.write.writer import Admit, Inadmissible, Writer

_OPEN_REQUESTS = 1000
_WAITS = {"status": "undetermined", "code": "pending"}


@dataclass(frozen=True)
class Sent:
    outcome: Outcome
    _delivered: Callable[[], Outcome] | None = None

    def delivered(self) -> Outcome:
        """What the sender gets. Call it at that moment, and not if the call was cancelled."""
        return self._delivered() if self._delivered else self.outcome


class Sender:
    """Only a connection has a `guard`. Commands and programs answer for the base that they name."""

    def __init__(
        self,
        writer: Writer,
        settle: Callable[[Launch, Sequence[str]], Outcome],
        guard: ReadGuard | None = None,
        conversation: str | None = None,
    ) -> None:
        """`settle` saves earlier requests. That is a correction, so a room above provides it."""
        self._settle = settle
        self._conversation = conversation
        self._journal = writer.launch.journal
        self._mirror = writer.launch.mirror
        self._writer = writer
        self._guard = guard
        self._open: dict[str, str] = {}
        """The digests, by ID, of the requests that it sent and has no settled outcome of."""

    def write(self, arguments: object, client: str) -> Sent:
        vault = self._mirror.remote.name
        try:
            asked = parse_write(arguments)
        except VaultError as error:
            request_id = arguments.get("request_id") if isinstance(arguments, Mapping) else None
            return Sent(self._writer.turn_away(error, request_id))
        if isinstance(asked, Settle):
            settled = self._settle(self._writer.launch, asked.changes_from)
            return Sent(settled, lambda: self._heard_of_each(settled))
        try:
            request, admit = (
                expand(self._writer.launch, asked) if isinstance(asked, Carry) else (asked, None)
            )
            unread = self._unread(request)
        except SavedElsewhere:
            return Sent(self._writer.status(asked.request_id))
        except Inadmissible as error:
            return Sent(self._writer.turn_away(error, asked.request_id))
        except (VaultError, OSError) as error:
            return Sent(unchecked(error, asked.request_id, vault))
        admit = self._admitting(request, admit, unread)
        outcome = self._writer.write(request, client, admit, conversation=self._conversation)
        if outcome.code in BLIND:
            outcome = self._with_missed(outcome, request, unread or [])
        return Sent(outcome, lambda: self._delivered(outcome, request.digest))

    def heard(self, outcome: Outcome) -> Outcome:
        """`Sent.delivered` for a status query. It matters if this sender sent the request."""
        if digest := self._open.get(request_id := outcome.request_id or ""):
            return self._delivered(outcome, digest)
        return self._told(request_id, None, outcome)

    def _told(self, request_id: str, digest: str | None, outcome: Outcome) -> Outcome:
        """A failure that names no carry is also that of this sender's requests in the same group.

        `digest` is None if another sender made the request that the outcome is of.
        """
        own = {request_id: digest}
        if self._open and outcome.failed:
            group = read_group(self._journal, request_id, digest).request_ids
            own = {member: self._open.get(member) for member in group} | own
        for member, sent in own.items():
            if sent:
                outcome = self._writer.delivered(member, sent, outcome)
        return outcome

    def _heard_of_each(self, settled: Outcome) -> Outcome:
        rows = tuple(self._heard_of(row, settled) for row in settled.requests or ())
        if rows == (settled.requests or ()):
            return settled
        said = f"Those with carried_by are in another request now. {REPEAT_THE_CALL}"
        return settled.model_copy(update={**_WAITS, "requests": rows, "message": said})

    def _heard_of(self, row: Settled, settled: Outcome) -> Settled:
        if row.status == "undetermined":
            # Such a carry has no sender of its own, so this one takes that place.
            if row.carried_by and is_retry(row.carried_by):
                self._awaits(row.carried_by, self._journal.state(row.carried_by).digest or "")
            return row
        own = settled.model_copy(update={"status": row.status, "carried_by": None})
        if successor := self._told(row.request_id, self._open.get(row.request_id), own).carried_by:
            return row.model_copy(update={**_WAITS, "carried_by": successor, "message": None})
        self._open.pop(row.request_id, None)
        return row

    def _awaits(self, request_id: str, digest: str) -> None:
        if self._guard:
            self._open[request_id] = digest
            if len(self._open) > _OPEN_REQUESTS:
                self._open.pop(next(iter(self._open)), None)

    def _unread(self, request: Request) -> list[Unread] | None:
        """None if that cannot be told, because the branch does not have the base."""
        mirror, base = self._mirror, request.base_commit
        if self._guard is None or not any(isinstance(c, ERASING) for c in request.changes):
            return []
        mirror.open()
        if not mirror.knows(base) and not self._journal.state(request.request_id).seq:
            outwait_lag(mirror.clock, mirror.fetch, lambda _: not mirror.knows(base))
        return list(self._guard.unread(request)) if mirror.knows(base) else None

    def _admitting(
        self, request: Request, carrying: Admit | None, unread: list[Unread] | None
    ) -> Admit:
        def admit(transaction: Transaction, state: State) -> State:
            state = carrying(transaction, state) if carrying else state
            self._awaits(request.request_id, request.digest)
            # In the transaction that journals it, so that no resend can land it.
            return state if unread == [] else transaction.record(state, _refusal(unread))

        return admit

    def _with_missed(self, outcome: Outcome, request: Request, unread: list[Unread]) -> Outcome:
        text, whole = "", list[Changed]()
        for since, missed in dict.fromkeys((u.since, u.missed) for u in unread):
            room = outcome.room - size_of(text)
            if since and missed and room > 500:
                part = their_diff(self._mirror, since, request.base_commit, [missed], room)
                text += part.text
                whole += part.whole
        return outcome.showing(TheirDiff(text, tuple(whole)))

    def _delivered(self, outcome: Outcome, digest: str) -> Outcome:
        request_id = outcome.request_id or ""
        outcome = self._told(request_id, digest, outcome)
        if self._guard is None or outcome.status == "undetermined":
            return outcome
        # The carry may yet fail, and this sender then learn of that by asking.
        own = None if outcome.carried_by else self._open.pop(request_id, None)
        state = self._journal.state(request_id, digest)
        for file in state.files if own and outcome.commit else ():
            if file.after and outcome.commit:
                self._guard.met(file.path, outcome.commit, file.after)
        commit = state.base if outcome.code in BLIND else outcome.head
        for change in outcome.shown:
            self._guard.diffed(change, commit or "")
        return outcome


_LAPSES = {
    "stale_read": "has changed since you read it",
    "partly_read": "was not read in full",
    "not_read": "has not been read on this connection",
}


def _refusal(unread: list[Unread] | None) -> Concluded:
    if not unread:
        return Concluded(status="conflict", code="base_not_in_history")
    said = dict.fromkeys(f"{erased_part(u.change)} {_LAPSES[u.code]}." for u in unread)
    advice = "Read the note with vault_read; a search or your own write does not count."
    if all(each.missed for each in unread):
        advice = "their_diff has what you missed; if it is cut or absent, read the note again."
    more = [f"So it is with {len(said) - 3} more."] * (len(said) > 3)
    ending = "Then spell the changes out again, keeping what should stay; not with changes_from."
    detail = " ".join([*list(said)[:3], *more, advice, ending])
    return Concluded(status="conflict", code=unread[0].code, detail=detail)
