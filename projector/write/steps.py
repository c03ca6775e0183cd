"""What a write does next: one pure function of what has happened in the call so far."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from journal.events import STALE_HEAD, Answer, Refused
from projector.status.reconcile import Case, Verdict

MAX_ATTEMPTS = 4
MAX_FAILED_FETCHES = 4
LONGEST_PAUSE = 4.0


class Step(Enum):
    ATTEMPT = auto()
    FETCH = auto()
    REPLY = auto()


@dataclass(frozen=True)
class Wait:
    seconds: float


@dataclass(frozen=True)
class Call:
    """What has happened since a caller sent the request."""

    began: int
    """The request's last event when the call began."""
    timeout: float
    mirror_at_base: bool
    """When the call began, the mirror's head was the base, and it had no receipt for the ID."""
    last: Step | Wait | None = None
    answers: tuple[Answer, ...] = ()
    """One for each attempt that was sent."""
    verdicts: tuple[Verdict, ...] = ()
    """One for each fetch."""
    limit: datetime | None = None
    """When a rate limit ends that any process of the home was told of."""
    limit_waited_out: datetime | None = None


def next_step(call: Call, seconds_left: float, now: datetime) -> Step | Wait:
    """Every attempt is followed by a fetch, and only a fetch's verdict is ever replied."""
    step = _step_without_limit(call, seconds_left, now)
    if step is not Step.ATTEMPT or call.limit in (None, call.limit_waited_out):
        return step
    if not call.verdicts:
        return Step.FETCH
    pause = _until(call.limit, now)
    return Wait(pause) if pause < seconds_left else Step.REPLY


def _step_without_limit(call: Call, seconds_left: float, now: datetime) -> Step | Wait:
    if call.last is None:
        # The compare-and-swap checks the base, so no fetch need come first.
        return Step.ATTEMPT if call.mirror_at_base else Step.FETCH
    if call.last is Step.ATTEMPT:
        return Step.FETCH
    if isinstance(call.last, Wait):
        return Step.ATTEMPT if _may_attempt(call) else Step.FETCH
    if not _worth_going_on(call):
        return Step.REPLY
    # A first attempt need not wait. The bound is for one that keeps sending nothing.
    if _may_attempt(call) and not call.answers and len(call.verdicts) <= MAX_FAILED_FETCHES:
        return Step.ATTEMPT
    pause = _pause(call, now)
    return Wait(pause) if pause < seconds_left else Step.REPLY


def _is_open(call: Call) -> bool:
    """Whether the request still awaits an attempt, and this call is allowed to make one."""
    verdict = call.verdicts[-1]
    return verdict.case.may_resend and verdict.state.may_attempt(call.began)


def _may_attempt(call: Call) -> bool:
    evidence = call.verdicts[-1].evidence
    # After a stale-head refusal, a fetch that still shows the base is most likely lagging. But a
    # busy ref lock is reported in the same words, so every third fetch is believed.
    lagging = _told_stale(call) and len(call.verdicts) % 3
    at_base = evidence.position == "at" and not evidence.receipts and not lagging
    return at_base and _is_open(call) and len(call.answers) < MAX_ATTEMPTS


def _worth_going_on(call: Call) -> bool:
    verdict = call.verdicts[-1]
    failures = [v.evidence.failure for v in call.verdicts if v.evidence.failure]
    if len(failures) >= MAX_FAILED_FETCHES or any(failure.lasting for failure in failures):
        return False
    if verdict.case is Case.UNVERIFIED:
        return True
    # With no attempt left, fetching can still show where a moved head went.
    return _is_open(call) and (len(call.answers) < MAX_ATTEMPTS or _told_stale(call))


def _pause(call: Call, now: datetime) -> float:
    backoff: float = min(0.1 * 2 ** len(call.verdicts), LONGEST_PAUSE, call.timeout / 10)
    refusal = _last_refusal(call)
    return max(backoff, _until(refusal.retry_at if refusal else None, now))


def _until(time: datetime | None, now: datetime) -> float:
    return max((time - now).total_seconds(), 0) if time else 0


def _told_stale(call: Call) -> bool:
    refusal = _last_refusal(call)
    return refusal is not None and refusal.cause == STALE_HEAD


def _last_refusal(call: Call) -> Refused | None:
    return next((answer for answer in call.answers[-1:] if isinstance(answer, Refused)), None)
