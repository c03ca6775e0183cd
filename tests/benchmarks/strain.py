"""The cases about the largest inputs that the limits allow. Each yields its rows."""

import json
from pathlib import Path

from tests.benchmarks.corpus import repository_of
from tests.benchmarks.peers import RELEASE, ROOT
from tests.benchmarks.rows import Row, by_turns

NOTE_BYTES = 1_040_000


def heavy_query(bench):
    size = bench.scaled(NOTE_BYTES)
    notes = [(f"{n}.md", f"# {n}\n" + "a a a a a a a a a\n" * (size // 18)) for n in range(9)]
    with bench.ours(repository_of(bench.folder() / "long.git", [notes])) as ours:
        # A phrase may use one word 32 times at most.
        kinds = {"250 times as phrases": '"a"' * 250, "32 times as one phrase": f'"{"a " * 32}"'}
        for name, repeated in kinds.items():
            sides = [lambda query=query: ours.search(query) for query in (repeated, '"a"')]
            mine, theirs = by_turns(sides, [()] * 4, warm=1)
            yield Row(f"Search, a {name}", mine, "once", theirs, "ms", 10)


def parsing(bench):
    script, size = Path(__file__).with_name("parsing.py"), bench.scaled(1 << 20)

    def times(source, size):
        return json.loads(bench.python(source, bench.env(), script, size))

    small, mine = times(ROOT, size // 8), times(ROOT, size)
    theirs = times(bench.peers.release(), size)
    worst = max(mine, key=mine.get)
    work = "The worst pathological 1 MiB note"
    yield Row(work, mine[worst], RELEASE, max(theirs.values()), "ms", 0.3, worst)
    worst = max(mine, key=lambda kind: mine[kind] / max(small[kind], 10))
    work = "The steepest pathological 1 MiB note"
    yield Row(work, mine[worst], "128 KiB", max(small[worst], 10), "ms", 16, worst)
