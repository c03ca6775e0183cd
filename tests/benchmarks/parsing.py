"""Times the parsers on pathological Markdown of 128 KiB and 1 MiB. Linear time is a ratio of 8.

Run it as `python -m tests.benchmarks.parsing`. It exits 1 if a ratio is over 16.
"""

import sys
import time

from journal.request import MAX_NOTE_BYTES
from tests.test_fuzz import PATHOLOGICAL, digest

MAX_RATIO = 16


def seconds(piece, size):
    text = piece * (size // len(piece.encode()))
    began = time.process_time()
    digest(text)
    return time.process_time() - began


def main():
    worst = 0
    for piece in PATHOLOGICAL:
        small, large = seconds(piece, MAX_NOTE_BYTES // 8), seconds(piece, MAX_NOTE_BYTES)
        print(f"{piece!a:<16}{large:6.2f} s  ratio {large / small:.1f}", flush=True)
        worst = max(worst, large / small)
    return int(worst > MAX_RATIO)


if __name__ == "__main__":
    sys.exit(main())
