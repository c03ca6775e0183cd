"""Prints the milliseconds of CPU that each kind of pathological Markdown takes, at a given size.

`strain.parsing` runs it on today's source and on the first release's.
"""

import json
import sys
import time

from tests.test_fuzz import PATHOLOGICAL, digest

# Half a note of the first, then half of the second. These cost time inside the block parser.
PAIRS = [("- ", "a\n"), ("> ", "a\n"), ('[a](b "', "a\n"), ("*a ", "b_ "), ("[", "](a)")]


def milliseconds(pieces, size):
    text = "".join(piece * (size // len(pieces) // len(piece.encode())) for piece in pieces)
    began = time.process_time()
    digest(text)
    return (time.process_time() - began) * 1000


if __name__ == "__main__":
    kinds = [*zip(PATHOLOGICAL), *PAIRS]
    print(json.dumps({ascii(kind): milliseconds(kind, int(sys.argv[1])) for kind in kinds}))
