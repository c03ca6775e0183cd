"""Turns notes into the index's rows on the other cores.

Each worker is this module, run as a process that ends when its input does. `multiprocessing` would
run the caller's main script again, and hand the server's stdout on to the workers.
"""

import gc
import logging
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from projector.index.rows import NoteRows

log = logging.getLogger(__name__)

# One thread saves the rows, and more workers than this would only wait for it.
MAX_WORKERS = 4
# This much text is parsed in this process, in about the time that starting a worker takes.
ALONE_CHARACTERS = 1_000_000

Batch = list[tuple[str, str | None, str | None]]
"""Paths, with their new blobs and those blobs' texts."""


def rows_of(batch: Batch) -> list[NoteRows]:
    return [NoteRows(path, blob, text) for path, blob, text in batch if blob]


class Parsers:
    def __init__(self) -> None:
        self.count = min(os.cpu_count() or 1, MAX_WORKERS)
        self._threads = ThreadPoolExecutor(self.count)
        self._workers: dict[int, subprocess.Popen[bytes]] = {}
        self._characters = 0
        self._usable = self.count > 1

    def parse(self, batch: Batch) -> Future[list[NoteRows]]:
        self._characters += sum(len(text or "") for _, _, text in batch)
        use_workers = self._characters > ALONE_CHARACTERS
        return self._threads.submit(self._in_worker if use_workers else rows_of, batch)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers.values():
            with suppress(OSError):
                worker.communicate()

    def _in_worker(self, batch: Batch) -> list[NoteRows]:
        if self._usable:
            try:
                worker = self._worker()
                assert worker.stdin and worker.stdout
                pickle.dump(batch, worker.stdin)
                worker.stdin.flush()
                rows: list[NoteRows] = pickle.load(worker.stdout)
                return rows
            except (OSError, EOFError, pickle.UnpicklingError) as error:
                log.warning("Indexing goes on without worker processes: %r", error)
                self._usable = False
        return rows_of(batch)

    def _worker(self) -> subprocess.Popen[bytes]:
        if (thread := threading.get_ident()) not in self._workers:
            self._workers[thread] = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        return self._workers[thread]


def _serve() -> None:
    gc.disable()  # Parsing makes many objects and next to no cycles.
    with suppress(EOFError):
        while True:
            pickle.dump(rows_of(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()
            gc.collect(0)


if __name__ == "__main__":
    _serve()
