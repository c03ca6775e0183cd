"""Runs histories by seed: `python -m tests.simulation.run COUNT [--first SEED] [--jobs N]`."""

import argparse
import gc
import os
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from journal.store import Journal
from tests.simulation.world import World

STEP_COUNT = 7
CHUNK = 100
# A simulated crash loses no page cache, so waiting for a disk would prove nothing.
MEMORY = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None


def run_histories(seeds):
    """Counts what happened in them. A failure names its seed and tells its story."""
    seen = Counter()
    with (
        tempfile.TemporaryDirectory(dir=MEMORY) as root,
        patch("os.fsync", int),
        # A history is short, so every request would be listed for being recent.
        patch("projector.status.overview.RECENT", 1),
    ):
        with closing(Journal(Path(root) / "empty.db")) as empty, empty.reading():
            pass
        for seed in seeds:
            with (
                tempfile.TemporaryDirectory(dir=root) as folder,
                closing(World(seed, Path(folder), empty.path)) as world,
            ):
                try:
                    world.run(STEP_COUNT)
                except Exception as error:
                    error.add_note("\n".join(world.trace))
                    error.add_note(f"Rerun: python -m tests.simulation.run 1 --first {seed}")
                    raise
                seen += world.seen
    return seen


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    given = parser.parse_args()
    gc.set_threshold(100_000)
    seeds = range(given.first, given.first + given.count)
    chunks = [seeds[start : start + CHUNK] for start in range(0, len(seeds), CHUNK)]
    seen, began = Counter(), time.monotonic()
    pool = ProcessPoolExecutor(given.jobs)
    try:
        for chunk, counts in zip(chunks, pool.map(run_histories, chunks), strict=True):
            seen += counts
            print(f"seeds to {chunk[-1]:,} hold, {time.monotonic() - began:.0f} s", file=sys.stderr)
    finally:
        pool.shutdown(cancel_futures=True)
    for what, count in seen.most_common():
        print(f"{count:>9,}  {what}")


if __name__ == "__main__":
    main()
