"""Keeps a long-lived process from holding memory that it has freed."""

import sys
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def keep_heap_small() -> None:
    """Call before threads start. Only glibc has these settings."""
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):
            import ctypes

            mallopt = ctypes.CDLL(None).mallopt
            # Each thread would get its own heap, which stays as large as its largest job.
            mallopt(_M_ARENA_MAX, 1)
            # glibc raises this limit to the largest block freed so far. Large buffers then come
            # from the heap, and leave holes in it that are never given back.
            mallopt(_M_MMAP_THRESHOLD, 128 << 10)
            # With the default, the heap would shrink and grow again around each compression.
            mallopt(_M_TRIM_THRESHOLD, 2 << 20)
