"""Takes `vault_write`'s arguments from one sender: a connection, a command or a program."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from journal.carry import Carry, parse_write
from journal.errors import VaultError
from journal.events import Concluded
from journal.request import Request
from journal.state import State
from journal.store import Journal, Transaction
from journal.text import quoted, size_of
from projector.mirror.mirror import Mirror
from projector.mirror.renames import Changed
from projector.status.outcome import NoteWarning, Outcome, unchecked
from projector.status.their_diff import TheirDiff, their_diff
from projector.write.carry import SavedElsewhere, expand
from projector.write.shown import Shown, Unseen
from projector.write.writer import Admit, Inadmissible, Writer

_OPEN_REQUESTS = 1000


@dataclass(frozen=True)
class Reply:
    outcome: Outcome
    delivered: Callable[[], None] = lambda: None
    """To be called when the sender gets the outcome, and not if the call was cancelled."""


class Sender:
    """Only a connection has `shown`, so only its writes are checked against its reads."""

    def __init__(
        self,
        journal: Journal,
        mirror: Mirror,
        writer: Writer,
        patience: float,
        strict: bool = False,
        shown: Shown | None = None,
    ) -> None:
        self._journal = journal
        self._mirror = mirror
        self._writer = writer
        self._patience = patience
        self._strict = strict
        self._shown = shown
        self._open: dict[str, str] = {}
        """The digests, by ID, of the requests that it sent and has no settled outcome of."""

    def write(self, arguments: object, client: str) -> Reply:
        vault = self._mirror.remote.name
        try:
            asked = parse_write(arguments)
        except VaultError as error:
            request_id = arguments.get("request_id") if isinstance(arguments, Mapping) else None
            return Reply(self._writer.turn_away(error, request_id))
        try:
            request, admit = (
                expand(self._journal, self._mirror, asked, self._patience)
                if isinstance(asked, Carry)
                else (asked, None)
            )
            unseen = self._unseen(request)
        except SavedElsewhere:
            return Reply(self._writer.status(asked.request_id))
        except Inadmissible as error:
            return Reply(self._writer.turn_away(error, asked.request_id))
        except (VaultError, OSError) as error:
            return Reply(unchecked(error, asked.request_id, vault))
        outcome = self._writer.write(request, client, self._admitting(request, admit, unseen))
        if outcome.code == "stale_read":
            outcome = self._with_missed(outcome, request, unseen)
        elif outcome.status == "committed" and request.request_id in self._open:
            partly = (u for u in unseen if u.code == "partly_read")
            warnings = [NoteWarning(code=u.code, path=u.path, message=_lapse(u)) for u in partly]
            outcome = outcome.warned(warnings)
        return Reply(outcome, lambda: self._delivered(outcome, request.digest))

    def heard(self, outcome: Outcome) -> None:
        """Call with the outcome of a status query. It matters if this sender sent the request."""
        if digest := self._open.get(outcome.request_id or ""):
            self._delivered(outcome, digest)

    def _unseen(self, request: Request) -> list[Unseen]:
        if self._shown is None:
            return []
        if not any(path in self._shown for path in request.paths) and not any(
            move.of_folder for move in request.moves
        ):
            return []
        self._mirror.open()
        if not self._mirror.knows(request.base_commit):
            if self._journal.state(request.request_id).seq:
                return []
            self._mirror.fetch(self._patience)
        return self._shown.unseen(request) if self._mirror.knows(request.base_commit) else []

    def _admitting(self, request: Request, carrying: Admit | None, unseen: list[Unseen]) -> Admit:
        stale = [u for u in unseen if u.code == "stale_read"]
        refused = stale or (unseen if self._strict else [])

        def admit(transaction: Transaction, state: State) -> State:
            state = carrying(transaction, state) if carrying else state
            if self._shown:
                self._open[request.request_id] = request.digest
                if len(self._open) > _OPEN_REQUESTS:
                    self._open.pop(next(iter(self._open)), None)
            if not refused:
                return state
            detail = " ".join([*map(_lapse, refused[:3]), _ADVICE[refused[0].code]])
            event = Concluded(status="conflict", code=refused[0].code, detail=detail)
            return transaction.record(state, event)

        return admit

    def _with_missed(self, outcome: Outcome, request: Request, unseen: list[Unseen]) -> Outcome:
        store, text = self._mirror.store, ""
        whole: list[Changed] = []
        for lapse in {u.path: u for u in unseen if u.code == "stale_read"}.values():
            room = outcome.room - size_of(text)
            if (
                room > 500
                and self._mirror.knows(lapse.since)
                and store.has(lapse.change.before or "")
            ):
                part = their_diff(
                    self._mirror, lapse.since, request.base_commit, [lapse.change], room
                )
                text += part.text
                whole += part.whole
        return outcome.showing(TheirDiff(text, tuple(whole)))

    def _delivered(self, outcome: Outcome, digest: str) -> None:
        request_id = outcome.request_id or ""
        self._writer.delivered(request_id, digest, outcome)
        if self._shown is None or outcome.status == "undetermined":
            return
        own, state = self._open.pop(request_id, None), self._journal.state(request_id, digest)
        if own and state.request and outcome.commit:
            self._shown.wrote(state.request, state.files, outcome.commit)
        commit = state.base if outcome.code == "stale_read" else outcome.head
        for change in outcome.shown:
            self._shown.diffed(change, commit or "")


_ADVICE = {
    "stale_read": "their_diff has what you missed; if it is cut or absent, read the note again. "
    "Keep that in your text, or use op edit or append.",
    "partly_read": "Read the rest first, or use op edit or append.",
}


def _lapse(unseen: Unseen) -> str:
    what = quoted(unseen.path)
    what = f"The section {quoted(unseen.heading, 80)} of {what}" if unseen.heading else what
    first, last = unseen.lines
    lines = f"line {first}" if first == last else f"lines {first} to {last}"
    if unseen.code == "stale_read":
        return f"{what} has changed since you read it ({lines}), and this would erase that."
    return f"{what} was read only in part, and this write erases the rest (within {lines})."
