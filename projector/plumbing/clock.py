"""Time, passed in so that tests need not wait."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TypeVar

_T = TypeVar("_T")

LAG_PAUSES = (0.1, 0.3, 0.6)


class Clock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    def monotonic(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


def outwait_lag(clock: Clock, fetch: Callable[[], _T], lagging: Callable[[_T], bool]) -> _T:
    """Fetches again, for about a second, while the result may come from a replica that lags."""
    for pause in LAG_PAUSES:
        if not lagging(result := fetch()):
            return result
        clock.sleep(pause)
    return fetch()


class Budget:
    """The time that one call may spend waiting on a remote."""

    def __init__(self, clock: Clock, seconds: float) -> None:
        self._clock = clock
        self._seconds = seconds
        self._end = clock.monotonic() + seconds

    @property
    def left(self) -> float:
        return self._end - self._clock.monotonic()

    @property
    def patience(self) -> float:
        """The silence that one exchange may take: a third, so that a check and a retry fit.

        The floor lets a call whose time has gone on real work still read back what it sent.
        """
        return max(min(self._seconds / 3, self.left), self._seconds / 20)
