"""Carries out a write: journals the request, then performs what `next_step` says."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime, timedelta

from journal.errors import VaultError
from journal.events import Acknowledged, Answer, Attempted, Concluded, Requested
from journal.request import Request
from journal.state import State, advance
from journal.store import Transaction
from journal.text import one_line
from projector.checks.warnings import reviewed
from projector.launch import Launch
from projector.mirror.receipts import Receipt, receipt_of, receipt_path
from projector.mirror.snapshot import Snapshot
from projector.plumbing.clock import Budget
from projector.remotes.remote import Draft
from projector.status.carries import carry_group, tell
from projector.status.checker import Checker
from projector.status.evidence import displaced_commit
from projector.status.outcome import Outcome, describe, turned_away, unchecked
from projector.status.reconcile import Verdict
from projector.status.reverted import check_not_undone
from projector.write.overwrite import apply_carried
from projector.write.plan import LOCAL_FAULTS, Plan, make_plan
from projector.write.screen import Screen
from projector.write.steps import Call, Step, Wait, next_step
from projector.write.workspace import Workspace

log = logging.getLogger(__name__)


Admit = Callable[[Transaction, State], State]
"""Records more of a new request, in the transaction that journals it. May raise Inadmissible."""


class Inadmissible(VaultError):
    """Keeps a new request out of the journal."""


class Writer:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self._journal = launch.journal
        self._mirror = launch.mirror
        self._checker = Checker(launch)
        self._screen = Screen(launch)

    def write(
        self,
        request: Request,
        client: str,
        admit: Admit | None = None,
        *,
        conversation: str | None = None,
        undoes: Sequence[str] = (),
    ) -> Outcome:
        """All but `request` counts only the first time that it is sent."""
        try:
            requested = Requested(
                request=request,
                digest=request.digest,
                client=one_line(client, 80),
                conversation=conversation,
                machine=self.launch.machine,
                undoes=tuple(undoes),
            )
            return self._write(requested, admit, self.launch.budget())
        except Inadmissible as error:
            return self.turn_away(error, request.request_id)
        except (VaultError, OSError) as error:
            return unchecked(error, request.request_id, self._mirror.remote.name)

    def turn_away(self, error: VaultError, request_id: object) -> Outcome:
        """Refuses a call before the journal, quoting no credential."""
        shown = request_id if self._screen.may_show(str(request_id)) else None
        return turned_away(self._screen.fit_to_show(error), shown, self._mirror.remote.name)

    def status(self, request_id: str) -> Outcome:
        try:
            return self._describe(self._checker.check(request_id), with_text=True)
        except (VaultError, OSError) as error:
            return unchecked(error, request_id, self._mirror.remote.name)

    def resume(self, request_id: str) -> Outcome:
        """Sends a journaled request again."""
        try:
            state = self._journal.state(request_id)
        except VaultError as error:
            return unchecked(error, request_id, self._mirror.remote.name)
        return self.write(state.request, state.client) if state.request else self.status(request_id)

    def delivered(self, request_id: str, digest: str | None, outcome: Outcome) -> Outcome:
        """Call just before the request's own sender gets the outcome, and give it this one.

        The outcome is the request's own, or that of a request that carries it.
        """
        successor = None
        # A sender that hears of a successor counts on it, so the request must still be watched.
        if outcome.failed and not outcome.carried_by:
            # If this fails, the request is listed as unsaved, which loses nothing.
            with suppress(VaultError):
                if self._journal.state(request_id, digest).untold:
                    with self._journal.deciding() as transaction:
                        successor = tell(transaction, transaction.state(request_id, digest))
        return outcome.carried(successor) if successor else outcome

    def followed(
        self, request_id: str, digest: str | None, outcome: Outcome, ask: Callable[[str], Outcome]
    ) -> Outcome:
        """`delivered` for a command, which gets the outcome of the carry if there is one."""
        while (outcome := self.delivered(request_id, digest, outcome)).carried_by:
            outcome = ask(outcome.carried_by)
        return outcome

    def learned(self, request_id: str) -> Outcome:
        """`followed` for a command that asks about its own request and sends nothing."""
        return self.followed(request_id, None, self.status(request_id), self.status)

    def _write(self, requested: Requested, admit: Admit | None, budget: Budget) -> Outcome:
        request = requested.request
        try:
            self.launch.permissions.check(request)
        except VaultError as refusal:
            if refusal.code in LOCAL_FAULTS:
                raise
            return self._refuse(request, refusal, budget)
        if screened := self._screened(request, budget):
            return screened
        with self._journal.deciding() as transaction:
            state = transaction.state(request.request_id, request.digest)
            if not state.seq and not state.outranked:
                state = advance(state, transaction.append(request.request_id, requested))
                state = admit(transaction, state) if admit else state
        call = Call(state.seq, self.launch.timeout, self._mirror_at_base(request, state))
        return self._describe(self._run(request, call, budget))

    def _describe(self, verdict: Verdict, with_text: bool = False) -> Outcome:
        live = None
        if verdict.failed and (verdict.state.successors or verdict.state.carries):
            with self._journal.reading() as transaction:
                live = carry_group(transaction, verdict.state).live
        outcome = describe(self.launch, verdict, live.state.request_id if live else None, with_text)
        return reviewed(self._mirror, outcome, verdict.state.request)

    def _screened(self, request: Request, budget: Budget) -> Outcome | None:
        """The answer to a new request that holds a credential. A resend gets its true status."""
        mirror, request_id = self._mirror, request.request_id
        refusal = self._screen.refusal(request)
        if refusal is None or self._journal.state(request_id, request.digest).seq:
            return None
        with suppress(VaultError):
            mirror.fetch(budget.patience)
        head = mirror.head()
        receipt = mirror.first_receipt(head, request_id) if head else None
        if receipt and receipt.digest == request.digest:
            return self._describe(self._check(request, budget))
        return self.turn_away(refusal, request_id)

    def _run(self, request: Request, call: Call, budget: Budget) -> Verdict:
        clock, has_turn = self._mirror.clock, False
        with ExitStack() as turn:
            while True:
                call = replace(call, limit=self._mirror.remote.limited_until())
                step = next_step(call, budget.left, clock.now())
                if step is Step.ATTEMPT and not has_turn:
                    has_turn = True
                    if turn.enter_context(self.launch.turn()):
                        step = Step.FETCH  # Those ahead have most likely moved the branch.
                match step:
                    case Step.ATTEMPT:
                        if answer := self._attempt(request, call, budget):
                            call = replace(call, answers=(*call.answers, answer))
                    case Step.FETCH:
                        verdict = self._check(request, budget)
                        call = replace(call, verdicts=(*call.verdicts, verdict))
                    case Wait(seconds):
                        turn.close()  # Later attempts of this call do not queue again.
                        ends = clock.now() + timedelta(seconds=seconds)
                        clock.sleep(seconds)
                        if call.limit and call.limit <= ends:
                            call = replace(call, limit_waited_out=call.limit)
                    case Step.REPLY:
                        return call.verdicts[-1]
                call = replace(call, last=step)

    def _check(self, request: Request, budget: Budget) -> Verdict:
        return self._checker.check(request.request_id, request.digest, budget.patience)

    def _mirror_at_base(self, request: Request, state: State) -> bool:
        mirror, base = self._mirror, request.base_commit
        return (
            mirror.head() == base
            and not mirror.history.touches(base, receipt_path(request.request_id))
            and not displaced_commit(mirror, state)
            and not self._checker.may_miss_events()
        )

    def _attempt(self, request: Request, call: Call, budget: Budget) -> Answer | None:
        """None if nothing was sent."""
        plan, branch = self._plan(request, call), self._mirror.branch.name
        if plan is None or branch is None:
            return None
        attempt = Attempted(files=plan.files, base_depth=self._mirror.depth(request.base_commit))
        with self._journal.deciding() as transaction:
            state = transaction.state(request.request_id, request.digest)
            if not state.may_attempt(call.began):
                return None
            state = transaction.record(state, attempt, plan.contents)
        # From here until the answer is recorded, a crash leaves the attempt in doubt.
        draft = draft_of(receipt_of(state), plan.contents, request.base_commit, self._journal.now())
        answer = self._mirror.remote.write(branch, draft, self._mirror.store, budget.patience)
        if not isinstance(answer, Acknowledged):
            log.info("Attempt %d of %s: %s", state.last_attempt, request.request_id, answer.type)
        with self._journal.deciding() as transaction:
            transaction.record(state, answer.model_copy(update={"attempt": state.last_attempt}))
        return answer

    def _plan(self, request: Request, call: Call) -> Plan | None:
        """None if nothing can be sent."""
        with self._journal.reading() as transaction:
            state = transaction.state(request.request_id, request.digest)
            # Every attempt sends the same bytes, whichever release makes it. Under a contested
            # ID, though, an old release may have stored another request's.
            files = () if state.contested else state.files
            stored = Plan(files, transaction.contents(files))
        if not state.may_attempt(call.began):
            return None
        try:
            meant = request
            if state.carries and not files:
                check_not_undone(self._mirror, request.base_commit, state)
                base = Workspace(Snapshot(self._mirror.store, request.base_commit))
                meant = apply_carried(self._mirror, base, request, state.carries.since)
            plan = stored if files else make_plan(self._mirror, meant)
            self.launch.permissions.check_paths(file.path for file in plan.files)
        except VaultError as error:
            if error.code in LOCAL_FAULTS or state.last_attempt:
                raise
            # Before a fetch the base may be stale, and then the answer is a conflict instead.
            if call.verdicts:
                self._conclude(request, error)
            return None
        return plan

    def _conclude(self, request: Request, error: VaultError) -> None:
        with self._journal.deciding() as transaction:
            state = transaction.state(request.request_id, request.digest)
            # Another call, perhaps of another release, may have found a way to send it meanwhile.
            if not state.last_attempt and not state.concluded:
                event = Concluded(status="rejected", code=error.code, detail=error.message)
                transaction.record(state, event)

    def _refuse(self, request: Request, refusal: VaultError, budget: Budget) -> Outcome:
        """A launch with other settings may have sent this very request, and then that counts."""
        if self._journal.state(request.request_id, request.digest).seq:
            outcome = self._describe(self._check(request, budget))
            if outcome.status in ("committed", "undetermined"):
                earlier = "But the same request was sent earlier, under other settings."
                message = f"{refusal.message} {earlier} {outcome.message}"
                return outcome.model_copy(update={"message": message})
        return self.turn_away(refusal, request.request_id)


def draft_of(receipt: Receipt, contents: Mapping[str, bytes], parent: str, time: datetime) -> Draft:
    """The commit for a write: its files, its receipt, and the reason as subject."""
    files = {file.path: contents[file.after] if file.after else None for file in receipt.files}
    files[receipt.path] = receipt.encode()
    return Draft(parent, receipt.subject, receipt.trailers, files, time)
