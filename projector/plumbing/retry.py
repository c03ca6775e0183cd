"""Waiting out another process that holds a file for a moment."""

from collections.abc import Callable
from typing import TypeVar

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_fixed

_T = TypeVar("_T")


def retried(action: Callable[[], _T], fault: type[Exception], pause: float) -> _T:
    """Tries up to 50 times, `pause` seconds apart, and then raises the last `fault`."""
    return Retrying(
        retry=retry_if_exception_type(fault),
        stop=stop_after_attempt(50),
        wait=wait_fixed(pause),
        reraise=True,
    )(action)
