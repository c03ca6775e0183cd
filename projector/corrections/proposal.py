"""What an owner's command would save in one commit, and the one way to submit it."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from random import Random
from typing import NamedTuple

from journal.errors import VaultError
from journal.request import (
    MAX_REQUEST_BYTES,
    Change,
    Frozen,
    Move,
    Replace,
    Request,
    parse_request,
)
from projector.corrections.pace import Pace
from projector.launch import Launch
from projector.plumbing.progress import Progress, silent
from projector.status.checker import Checker
from projector.status.outcome import Outcome
from projector.write.plan import Editor
from projector.write.screen import Screen
from projector.write.workspace import Workspace
from projector.write.writer import Admit, Writer

# How often one proposal is made again because another commit came first.
ROUNDS = 30
MAX_PROPOSED_CHANGES = 1_000
"""Ten times a tool's limit, since a host minds the number of commits more than their size."""
_LONGEST_PAUSE = 2.0
# These say that another process got there first, which the next proposal will see.
_OVERTAKEN = ("id_reused", "already_carried")


class Obstacle(Frozen):
    """A later change that an undo or a check-in would erase."""

    path: str
    why: str
    line: int | None = None
    before: tuple[str, ...] = ()
    written: tuple[str, ...] = ()
    now: tuple[str, ...] = ()


class Proposal:
    """Changes laid over the head. A command fills it in, and `Submitter` does the rest."""

    def __init__(self, launch: Launch, start: Workspace, command: str) -> None:
        self._launch = launch
        self._start = start
        self.head = start.base.commit
        self.workspace = start.copy()
        self.changes: list[Change] = []
        self.obstacles: list[Obstacle] = []
        self.command = self.reason = command
        self.request_id: str | None = None
        """By default the command and the digest, so that a rerun after a crash is a resend."""
        self.earlier: str | None = None
        """A journaled request for the same purpose, which is sent again in place of a new one."""
        self.earlier_is_own = True
        """If not, its sender is someone else, who does not learn from this run that it failed."""
        self.client: str | None = None
        """Whose changes they are, if not the submitter's."""
        self.conversation: str | None = None
        self.undoes: list[str] = []
        self.admit: Admit | None = None
        self.before_sending: Callable[[Request], object] = lambda request: None
        self._size = 0
        self._replacements: dict[str, int] = {}
        """By path, the place in `changes` of a `Replace` that nothing has built on."""

    def add(self, *changes: Change) -> None:
        """Applies all of them, or raises VaultError and applies none."""
        request = self._request(changes)
        # Copying the workspace is slow, and a single edit cannot fail halfway.
        at_once = len(changes) == 1 and not request.moves
        workspace = self.workspace if at_once else self.workspace.copy()
        editor = Editor(self._launch.mirror, workspace, request)
        for change in changes:
            editor.apply(change)
        self.workspace = workspace
        self._size += request.size
        for change in changes:
            self._note(change)

    def _note(self, change: Change) -> None:
        """A note that is replaced again and again is spelled out once."""
        place = self._replacements.pop(change.path, None)
        if isinstance(change, Replace) and place is not None:
            self._size -= self._request([self.changes[place]]).size
            self.changes[place] = change
        else:
            place = len(self.changes)
            self.changes.append(change)
        if isinstance(change, Replace):
            self._replacements[change.path] = place
        elif isinstance(change, Move):  # It may rewrite any note.
            self._replacements.clear()

    def has_room(self, changes: int, size: int) -> bool:
        return (
            len(self.changes) + changes <= MAX_PROPOSED_CHANGES
            and self._size + size <= MAX_REQUEST_BYTES
        )

    def check(self, *changes: Change) -> None:
        """Raises what saving them would be refused with. A read-only launch may still preview."""
        request = self._request(changes)
        replace(self._launch.permissions, read_only=False).check(request)
        if refusal := Screen(self._launch).refusal(request):
            raise refusal

    @property
    def paths(self) -> list[str]:
        """Those that end up different, the notes whose links a move rewrites among them."""
        return self.workspace.paths_changed_from(self._start)

    @property
    def diff(self) -> str:
        return self.workspace.diff_from(self._start)

    def request(self) -> Request:
        request = self._request(self.changes)
        request_id = self.request_id or f"{self.command}-{request.digest[:24]}"
        return request.model_copy(update={"request_id": request_id})

    def _request(self, changes: Sequence[Change]) -> Request:
        fields = {"request_id": self.command, "base_commit": self.head, "reason": self.reason}
        return parse_request({**fields, "changes": changes}, proposed=True)


class Submitted(NamedTuple):
    proposal: Proposal
    outcome: Outcome | None
    """None in a preview, and if there was nothing to save."""

    def raise_if_failed(self) -> None:
        if (outcome := self.outcome) and outcome.status == "conflict":
            raise VaultError("stale_base", "The branch keeps moving. Run it again.")
        if outcome and outcome.status == "rejected":
            raise VaultError(outcome.code or "rejected", outcome.message)


class Submitter:
    """One run of a command. Each proposal stands on the one before it, in a preview too."""

    def __init__(
        self,
        launch: Launch,
        *,
        apply: bool,
        client: str,
        progress: Progress = silent,
        paced: bool = True,
    ) -> None:
        """A tool's call is not `paced`, since its client would not wait for the host's limits."""
        if apply:
            launch.permissions.check_paths([])
        self.launch = launch
        self.apply = apply
        self.progress = progress
        self._client = client
        self._writer = Writer(launch)
        self._pace = Pace(launch, progress) if paced else None
        self._previewed: Workspace | None = None
        self._head: str | None = None
        self._seen: str | None = None

    def learn_successors(self, head: str, base: str) -> None:
        """A copy of this journal may carry a request while this run is under way.

        It reads the commits since the last call, or at first since `base`, so each only once.
        """
        Checker(self.launch).learn_successors_since(self._seen or base, head)
        self._seen = head

    def start_at(self, head: str) -> None:
        """Saves a fetch, for a command that has just made one."""
        self._head = head

    def submit(self, command: str, propose: Callable[[Proposal], object]) -> Submitted:
        """Previews or saves what `propose` adds, and asks it again if another commit came first.

        Raises VaultError for changes that this launch may not make.
        """
        # Resting comes before the turn, which other writers would have to wait for.
        if self._pace and self._pace.rest():
            self._head = None
        with self.launch.turn() if self.apply else nullcontext(False):
            if self.apply and self._head != self.launch.mirror.head():
                self._head = None  # Another writer of this home has moved the branch.
            return self._rounds(command, propose)

    def _rounds(self, command: str, propose: Callable[[Proposal], object]) -> Submitted:
        clock = self.launch.mirror.clock
        for number in range(ROUNDS):
            began = clock.monotonic()
            self._head = self._head or self.launch.view(fresh=True).commit
            start = self._previewed or Workspace(self.launch.mirror.snapshot(self._head))
            propose(proposal := Proposal(self.launch, start, command))
            if self.apply and proposal.earlier:
                resend = self._resend if proposal.earlier_is_own else self.resume
                outcome = resend(proposal.earlier)
            elif not proposal.changes:
                return Submitted(proposal, None)
            else:
                proposal.check(*proposal.changes)
                replace(self.launch.permissions, read_only=False).check_paths(proposal.paths)
                if not self.apply:
                    self._previewed = proposal.workspace
                    return Submitted(proposal, None)
                outcome = self._send(proposal)
            overtaken = outcome.status == "conflict" or outcome.code in _OVERTAKEN
            if not overtaken and not (proposal.earlier and outcome.status == "rejected"):
                break
            if number and outcome.status == "conflict":
                # Another home keeps writing. A pause of random length takes the two out of step.
                share = Random(outcome.request_id).random()
                clock.sleep(
                    share * min((clock.monotonic() - began) * min(number, 3), _LONGEST_PAUSE)
                )
                self._head = None
        return Submitted(proposal, outcome)

    def settle(self, request_id: str) -> Outcome:
        """The outcome of an earlier run's request, or of the one that carries it."""
        outcome = self._looked_up(request_id)
        if self.apply:
            return self._writer.followed(request_id, None, outcome, self._looked_up)
        # `followed` would record that the sender was told, and a preview records nothing.
        return self._looked_up(outcome.carried_by) if outcome.carried_by else outcome

    def _looked_up(self, request_id: str) -> Outcome:
        """Only when applying is it sent again."""
        outcome = self._writer.status(request_id)
        is_due = self.apply and outcome.status == "undetermined"
        return self.resume(request_id) if is_due else outcome

    def _resend(self, request_id: str) -> Outcome:
        """For a request of this command's own."""
        return self._sent(partial(self._writer.resume, request_id), request_id, None)

    def resume(self, request_id: str) -> Outcome:
        """For another sender's request. If it fails, it stays on the list of the unsaved."""
        return self._paced(partial(self._writer.resume, request_id))

    def _send(self, proposal: Proposal) -> Outcome:
        proposal.before_sending(request := proposal.request())
        client = proposal.client or self._client
        write = partial(
            self._writer.write,
            request,
            client,
            proposal.admit,
            conversation=proposal.conversation,
            undoes=proposal.undoes,
        )
        return self._sent(write, request.request_id, request.digest)

    def _sent(self, send: Callable[[], Outcome], request_id: str, digest: str | None) -> Outcome:
        return self._writer.followed(request_id, digest, self._paced(send), self.resume)

    def _paced(self, send: Callable[[], Outcome]) -> Outcome:
        outcome = self._pace.sent(send) if self._pace else send()
        self._head = outcome.head
        return outcome
