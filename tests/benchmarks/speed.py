"""Measures the server against its peers over stdio, each figure as a ratio within the run.

Run it as `python -m tests.benchmarks.speed NOTES_DIR`, on Linux with micromamba and a compiler.
It exits 1 if it misses a target or cannot measure a case.
"""

import argparse
import dataclasses
import json
import os
import platform
import sqlite3
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.benchmarks import ageing, bulk, cases, fairness, links, mishaps, strain
from tests.benchmarks.bench import Bench
from tests.benchmarks.chart import chart
from tests.benchmarks.corpus import Corpus
from tests.benchmarks.peers import ROOT, NotMeasured, Peers
from tests.benchmarks.rows import Remark, Row
from tests.support.person import git

CASES = {
    "start": cases.start,
    "write": cases.write,
    "growth": cases.growth,
    "requests": cases.requests,
    "search": cases.search,
    "read": cases.read,
    "index": cases.index,
    "while-indexing": cases.while_indexing,
    "memory": cases.memory,
    "one-home": fairness.one_home,
    "two-homes": fairness.two_homes,
    "lost-update": mishaps.lost_update,
    "resent-append": mishaps.resent_append,
    "commands": cases.commands,
    "sync": cases.sync,
    "appends": ageing.appends,
    "flat": ageing.flat,
    "new-machine": ageing.new_machine,
    "replay": ageing.replay,
    "30000-writes": ageing.many_writes,
    "push": bulk.push,
    "attachments": bulk.attachments,
    "first-read": bulk.first_read,
    "blame": bulk.blame,
    "lint": links.lint,
    "move": links.move,
    "heavy-query": strain.heavy_query,
    "parsing": strain.parsing,
    "100000-notes": cases.huge,
}


def arguments():
    parser = argparse.ArgumentParser(prog=f"python -m {__spec__.name}", description=__doc__)
    add = parser.add_argument
    add("notes", type=Path, metavar="NOTES_DIR", help="Markdown notes to scale up")
    add("--only", nargs="+", choices=CASES, metavar="NAME", help=", ".join(CASES))
    add("--scale", type=float, default=1, help="multiplies the numbers of notes and of writes")
    add("--peers", type=Path, default=ROOT / ".tools" / "peers", help="where to install them")
    add("--json", type=Path, metavar="FILE")
    add("--chart", type=Path, metavar="FILE.svg")
    return parser.parse_args()


def versions(peers):
    return {
        **{name: version(name) for name in ("vault-journal", "mcp", "dulwich")},
        "python": platform.python_version(),
        "sqlite": sqlite3.sqlite_version,
        "git": git("--version").split()[2],
        **peers.versions,
        "machine": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
    }


def as_json(row):
    verdict = {"ratio": row.ratio, "met": row.met} if isinstance(row, Row) else {}
    return dataclasses.asdict(row) | verdict


def main():
    options = arguments()
    corpus, peers = Corpus(options.notes), Peers(options.peers)
    found, complete = [], True

    def report(row):
        found.append(row)
        print(row, flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(corpus, peers, Path(scratch), options.scale)
        bench.warm_up()
        for name in options.only or CASES:
            try:
                for row in CASES[name](bench):
                    report(row)
            except NotMeasured as reason:
                complete = False
                report(Remark(name, f"not measured: {reason}"))
            bench.tidy()
    used, rows = versions(peers), [row for row in found if isinstance(row, Row)]
    print("; ".join(f"{name} {number}" for name, number in used.items()))
    if options.json:
        run = {"scale": options.scale, "versions": used, "rows": list(map(as_json, found))}
        options.json.write_text(json.dumps(run, indent=2) + "\n", encoding="utf-8")
    if options.chart:
        options.chart.write_text(chart(rows), encoding="utf-8")
    return int(not complete or not all(row.met for row in rows))


if __name__ == "__main__":
    sys.exit(main())
