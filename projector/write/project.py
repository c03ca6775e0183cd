"""The write path: from a request to one commit. Start reading at `Projector.write`."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from tenacity import Retrying, retry_if_result

from journal.errors import VaultError, file_error
from journal.events import (
    STALE_HEAD,
    Answer,
    Attempted,
    Concluded,
    Refused,
    Requested,
)
from journal.permissions import Permissions
from journal.request import Request
from journal.state import State, advance
from journal.store import Journal
from journal.text import one_line
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import Receipt, receipt_of, receipt_path
from projector.plumbing.clock import Budget
from projector.remotes.remote import Draft
from projector.status.checker import Checker, Finding
from projector.status.evidence import commit_in
from projector.status.outcome import Outcome, turned_away
from projector.status.reconcile import Verdict
from projector.write.plan import LOCAL_FAULTS, Plan, make_plan

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 4
MAX_FAILED_FETCHES = 4


@dataclass
class _Call:
    """One caller's effort to land a request."""

    request: Request
    began: int
    budget: Budget
    at_base: bool = False
    """The head was last seen at the base, and the base's history holds no receipt for the ID."""
    fetched: bool = False
    attempts: int = 0
    failed_fetches: int = 0
    rounds: int = 0
    answer: Answer | None = None


class Projector:
    def __init__(
        self, journal: Journal, mirror: Mirror, permissions: Permissions, timeout: float
    ) -> None:
        self._journal = journal
        self._mirror = mirror
        self._checker = Checker(journal, mirror)
        self._permissions = permissions
        self._timeout = timeout
        self._clock = mirror.clock

    def write(self, request: Request, client: str) -> Outcome:
        try:
            return self._write(request, client, Budget(self._clock, self._timeout))
        except (VaultError, OSError) as error:
            # This call or an earlier one may have sent it, and there is no way to check.
            failure = error if isinstance(error, VaultError) else file_error(error)
            return Outcome(
                status="undetermined",
                code=failure.code,
                request_id=request.request_id,
                vault=self._mirror.remote.name,
                message=f"{failure.message} Once that is fixed, send the request again with the "
                "same ID. Never use a new ID.",
            )

    def _write(self, request: Request, client: str, budget: Budget) -> Outcome:
        try:
            self._permissions.check(request)
        except VaultError as refusal:
            return self._forbidden(request, refusal, budget)

        with self._journal.deciding() as transaction:
            state = transaction.state(request.request_id)
            began = state.seq
            if state.digest is None:
                event = Requested(
                    request=request, digest=request.digest, client=one_line(client, 80)
                )
                began = transaction.append(request.request_id, event).seq
        if state.digest not in (None, request.digest):
            return self._reused(request, budget)
        return self._checker.outcome(self._land(_Call(request, began, budget)))

    def _land(self, call: _Call) -> Finding:
        # With the mirror at the base there is no fetch first: the compare-and-swap is the check.
        request, mirror = call.request, self._mirror
        call.at_base = (
            mirror.head() == request.base_commit
            and not mirror.history.touches(request.base_commit, receipt_path(request.request_id))
            and not commit_in(
                mirror, mirror.displaced(), request.request_id, State(digest=request.digest)
            )
        )
        pause: float | None = None

        def unsettled(finding: Finding) -> bool:
            nonlocal pause
            pause = self._pause(call, finding)
            return pause is not None

        rounds = Retrying(
            retry=retry_if_result(unsettled), wait=lambda _: pause or 0, sleep=self._clock.sleep
        )
        return rounds(self._round, call)

    def _round(self, call: _Call) -> Finding:
        """At most one attempt, then a fetch. Only the fetch's evidence gives the status."""
        if call.at_base and call.attempts < MAX_ATTEMPTS:
            self._attempt(call)
        finding = self._checker.check(call.request.request_id, call.budget.patience)
        call.rounds += 1
        call.fetched = finding.sighting is not None
        call.failed_fetches += not call.fetched
        # After a stale-head refusal, a fetch that still shows the base is most likely lagging.
        # But a busy ref lock is reported in the same words, so every third round tries again.
        stale = isinstance(call.answer, Refused) and call.answer.cause == STALE_HEAD
        call.at_base = bool(
            finding.verdict.invites_attempt
            and finding.sighting
            and finding.sighting.position == "at"
            and not finding.sighting.landings
            and not (stale and call.rounds % 3)
        )
        return finding

    def _pause(self, call: _Call, finding: Finding) -> float | None:
        """Seconds until the next round, or None to answer with what is known."""
        verdict, answer = finding.verdict, call.answer
        open_to_us = verdict.invites_attempt and finding.state.may_attempt(call.began)
        if not (open_to_us or verdict.code == "unverified") or finding.hopeless:
            return None
        if call.at_base and open_to_us and answer is None and call.rounds <= MAX_FAILED_FETCHES:
            return 0
        if call.failed_fetches >= MAX_FAILED_FETCHES:
            return None
        stale = isinstance(answer, Refused) and answer.cause == STALE_HEAD
        if open_to_us and call.attempts >= MAX_ATTEMPTS and not stale:
            return None
        pause = min(0.1 * 2**call.rounds, 4.0, self._timeout / 10)
        if isinstance(answer, Refused) and answer.retry_at:
            pause = max(pause, (answer.retry_at - self._clock.now()).total_seconds())
        return pause if pause < call.budget.left else None

    def _attempt(self, call: _Call) -> None:
        request, branch = call.request, self._mirror.branch.name
        plan = self._plan(call)
        if plan is None or branch is None:
            return
        with self._journal.deciding() as transaction:
            state = transaction.state(request.request_id)
            if not state.may_attempt(call.began):
                return
            attempt = transaction.append(
                request.request_id, Attempted(files=plan.files), plan.contents
            )
        # From here until an answer is appended, a crash leaves the attempt in doubt.
        receipt = receipt_of(request.request_id, advance(state, attempt))
        draft = draft_of(receipt, plan.contents, request.base_commit, attempt.time)
        call.attempts += 1
        call.answer = self._mirror.remote.write(
            branch, draft, self._mirror.store, call.budget.patience
        )
        event = call.answer.model_copy(update={"attempt": attempt.seq})
        log.info("Attempt %d of %s: %s", attempt.seq, request.request_id, event.type)
        with self._journal.deciding() as transaction:
            transaction.append(request.request_id, event)

    def _plan(self, call: _Call) -> Plan | None:
        """None if nothing can be sent."""
        request = call.request
        with self._journal.reading() as transaction:
            state = transaction.state(request.request_id)
            # Every attempt sends the same bytes, whichever release makes it.
            contents = {f.after: transaction.content(f.after) for f in state.files if f.after}
        if not state.may_attempt(call.began):
            return None
        try:
            plan = Plan(state.files, contents) if state.files else make_plan(self._mirror, request)
            self._permissions.check_paths(file.path for file in plan.files)
        except VaultError as error:
            if error.code in LOCAL_FAULTS or state.files:
                raise
            # Without a fetch the base may be stale, and then the answer is a conflict instead.
            if call.fetched:
                self._conclude(request.request_id, error)
            return None
        return plan

    def _conclude(self, request_id: str, error: VaultError) -> None:
        with self._journal.deciding() as transaction:
            state = transaction.state(request_id)
            if not state.last_attempt and not state.concluded:
                verdict = Concluded(status="rejected", code=error.code, detail=error.message)
                transaction.append(request_id, verdict)

    def _forbidden(self, request: Request, refusal: VaultError, budget: Budget) -> Outcome:
        """Another launch may have sent this very request, so `rejected` could be a lie."""
        if self._journal.state(request.request_id).digest == request.digest:
            outcome = self._checker.outcome(
                self._checker.check(request.request_id, budget.patience)
            )
            if outcome.status in ("committed", "undetermined"):
                note = f"{refusal.message} Another launch took the request. {outcome.message}"
                return outcome.model_copy(update={"message": note})
        return turned_away(refusal, request.request_id, self._mirror.remote.name)

    def _reused(self, request: Request, budget: Budget) -> Outcome:
        """The journal holds another request under this ID, and keeps it. A receipt outranks it."""
        look = self._checker.look(budget.patience)
        finding = self._checker.judge(look, request.request_id, State(digest=request.digest))
        if finding.verdict.status != "committed":
            finding = replace(finding, verdict=Verdict(7, "rejected", "id_reused"))
        return self._checker.outcome(finding)


def draft_of(receipt: Receipt, contents: Mapping[str, bytes], parent: str, time: datetime) -> Draft:
    """The commit for a write: its files, its receipt, and the reason as subject."""
    files = {file.path: contents[file.after] if file.after else None for file in receipt.files}
    files[receipt.path] = receipt.encode()
    return Draft(parent, receipt.subject, receipt.trailers, files, time)
