"""Keeps a command that makes many writes to the pace that the host asks for."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from projector.launch import Launch
from projector.plumbing.progress import Progress, silent
from projector.status.outcome import Outcome

# A longer rate limit ends the command, which says when to run it again.
LONGEST_LIMIT_SECONDS = 120
_ROUNDS = 3


@dataclass(frozen=True)
class Pace:
    """The host's limits are counted from the journal, so every process of the home counts.

    Its advice on pushes is for bulk work, so only this command's own count towards that.
    """

    launch: Launch
    progress: Progress = silent
    _pushed_at: list[datetime] = field(default_factory=list)

    def rest(self) -> bool:
        """Waits until this command may move the branch again. False if it need not."""
        most, now = self.launch.mirror.remote.pushes_a_minute, self.launch.mirror.clock.now()
        if not most or len(self._pushed_at) < most:
            return False
        self._wait(seconds := min(60 - (now - self._pushed_at[-most]).total_seconds(), 60))
        return seconds > 0

    def pushed(self) -> None:
        self._pushed_at.append(self.launch.mirror.clock.now())

    def sent(self, send: Callable[[], Outcome]) -> Outcome:
        """`send` must be safe to repeat."""
        self.rest()
        for _ in range(_ROUNDS):
            self._wait(max(self._until_allowed(), self._until_limit_ends() or 0))
            outcome = send()
            if not outcome.retry_at or self._until_limit_ends() is None:
                break
        if outcome.status == "committed":
            self.pushed()
        return outcome

    def _until_allowed(self) -> float:
        if not (pace := self.launch.mirror.remote.pace):
            return 0
        with self.launch.journal.reading() as transaction:
            times = transaction.answer_times(max(count for count, _ in pace))
        ages = [(self.launch.journal.now() - time).total_seconds() for time in times]
        # An age is negative if the clock was set back.
        waits = (span - ages[n - 1] for n, span in pace if len(ages) >= n and ages[n - 1] >= 0)
        return max(waits, default=0)

    def _until_limit_ends(self) -> float | None:
        """None if there is no limit, or one that is too long to wait for."""
        if until := self.launch.mirror.remote.limited_until():
            seconds = (until - self.launch.mirror.clock.now()).total_seconds()
            return seconds if seconds <= LONGEST_LIMIT_SECONDS else None
        return None

    def _wait(self, seconds: float) -> None:
        whole = math.ceil(seconds)
        for second in range(whole):
            self.launch.mirror.clock.sleep(min(seconds - second, 1))
            if whole > 1:
                self.progress("Seconds waited for the host's rate limit", second + 1, whole)
