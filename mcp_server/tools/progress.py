"""Tells a client that asked for progress how a long call is going."""

import asyncio
import time
from itertools import count

from mcp.server.session import ServerSession

from projector.plumbing.progress import Progress

EVERY_SECONDS = 1.0


def notifying(session: ServerSession) -> Progress:
    """Call in the event loop. The result may be called from any thread."""
    loop, due = asyncio.get_running_loop(), time.monotonic() + EVERY_SECONDS
    # The protocol wants a number that always rises, and one large file keeps `done` still.
    numbers = count(1)

    def progress(label: str, done: int, total: int) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due and loop.is_running():
            due = now + EVERY_SECONDS
            report = session.report_progress(next(numbers), None, f"{label}: {done:,} of {total:,}")
            asyncio.run_coroutine_threadsafe(report, loop)

    return progress
