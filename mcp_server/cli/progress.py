"""Shows long work on stderr. Work that ends within a second shows nothing."""

import sys
import time

_QUIET_SECONDS = 1


class ProgressLine:
    def __init__(self) -> None:
        self._next = time.monotonic() + _QUIET_SECONDS
        self._terminal = sys.stderr.isatty()
        self._open = False

    def __call__(self, label: str, done: int, total: int) -> None:
        now = time.monotonic()
        if now >= self._next or (self._open and done == total):
            # A terminal's line is redrawn; a log gets a new line now and then.
            self._next = now + (0.1 if self._terminal else 2)
            self._open = self._terminal and done < total
            end = "\r" if self._open else "\n"
            print(f"{label}: {done:,} of {total:,}", end=end, file=sys.stderr, flush=True)
