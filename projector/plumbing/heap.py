"""Keeps a long-lived process from holding memory that it has freed."""

import sys
from contextlib import suppress

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Call before threads start. glibc gives each its own heap, which stays as large as that
    thread's largest job. Python runs one thread at a time, so nothing is gained by that."""
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):  # Not every C library has it.
            import ctypes

            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
