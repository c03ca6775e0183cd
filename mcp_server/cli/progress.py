"""Shows long work on stderr. Work that ends within a second shows nothing."""

import sys
import time

_QUIET_SECONDS = 1


class ProgressLine:
    def __init__(self) -> None:
        self._next = time.monotonic() + _QUIET_SECONDS
        self._terminal = sys.stderr.isatty()
        self._width = 0
        """The width of the terminal's unfinished line, which the next line must overwrite."""

    def __call__(self, label: str, done: int, total: int) -> None:
        now = time.monotonic()
        if (total and now >= self._next) or (self._width and done == total):
            # A terminal's line is redrawn; a log gets a new line now and then.
            self._next = now + (0.1 if self._terminal else 2)
            line = f"{label}: {done:,} of {total:,}".ljust(self._width)
            self._width = len(line) if self._terminal and done < total else 0
            print(line, end="\r" if self._width else "\n", file=sys.stderr, flush=True)
