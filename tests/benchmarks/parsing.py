"""Times the parsers on pathological Markdown of 128 KiB and 1 MiB. Linear time is a ratio of 8.

Run it as `python -m tests.benchmarks.parsing`. It exits 1 if a ratio is over 16.
"""

import sys
import time

from journal.request import MAX_NOTE_BYTES
from tests.test_fuzz import PATHOLOGICAL, digest

MAX_RATIO = 16
# Half a note of the first, then half of the second. These cost time inside the block parser.
PAIRS = [("- ", "a\n"), ("> ", "a\n"), ('[a](b "', "a\n"), ("*a ", "b_ "), ("[", "](a)")]


def seconds(pieces, size):
    text = "".join(piece * (size // len(pieces) // len(piece.encode())) for piece in pieces)
    began = time.process_time()
    digest(text)
    return time.process_time() - began


def main():
    worst = 0
    for pieces in [*zip(PATHOLOGICAL), *PAIRS]:
        small, large = seconds(pieces, MAX_NOTE_BYTES // 8), seconds(pieces, MAX_NOTE_BYTES)
        print(f"{pieces!a:<24}{large:6.2f} s  ratio {large / small:.1f}", flush=True)
        worst = max(worst, large / small)
    return int(worst > MAX_RATIO)


if __name__ == "__main__":
    sys.exit(main())
