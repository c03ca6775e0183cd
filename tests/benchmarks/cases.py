"""The timed cases. Each yields its rows."""

import contextlib
import os
import statistics
import subprocess
import time
from functools import partial

from tests.benchmarks.peers import RELEASE, ROOT, NotMeasured
from tests.benchmarks.rows import Remark, Row, by_turns, milliseconds
from tests.support.github import GitHubStandIn
from tests.support.person import git

SMALL, LARGE, HUGE = 1_000, 10_000, 100_000
CALLS = 100
MEGABYTES = 160
# It keeps the first ten copies of the notes, so that every query still has hits.
_FILTER = "path:copy-000 -[status:archived]"
_BUILDING = "the index is being built"


def start(bench):
    """Start to `tools/list`, with a vault that has been used before."""
    remote, env = bench.remote(bench.scaled(SMALL)), bench.env()
    with bench.ours(remote, env=env) as ours:
        ours.search("copy")
    times = [], []
    for _ in range(12):
        for side, server in zip(times, (bench.ours(remote, env=env), bench.bare()), strict=True):
            with contextlib.ExitStack() as stack:
                side.append(milliseconds(stack.enter_context, server))
    # The first round caches bytecode.
    mine, bare = (statistics.median(side[1:]) for side in times)
    yield Row("Start to tools/list", mine, "bare mcp server", bare, "ms", 1.2)


def write(bench):
    count = bench.scaled(SMALL)
    folder, edits = bench.checkout(count), _edits(bench, count, CALLS)
    with bench.git_server(folder) as peer, bench.indexed(count) as ours:
        mine, theirs = by_turns([ours.save, peer.save], edits)
    assert int(git("rev-list", "--count", "main", cwd=folder)) == len(edits) + 1
    yield Row(f"Write p50, {count:,} notes", mine, "mcp-server-git", theirs, "ms", None)


def growth(bench):
    count = bench.scaled(LARGE)
    with bench.indexed(count) as large:
        yield from against_fresh(bench, large, f"{count:,} notes")


def requests(bench):
    with GitHubStandIn(bench.folder()) as hub:
        env, counts = bench.env(JOURNAL_TOKEN=hub.write_token), []
        with bench.ours(hub.url, "--github-api", hub.api, env=env) as ours:
            ours.read("README.md")
            for number in range(10):
                before = len(hub.requests)
                ours.save("README.md", f"Write {number}\n")
                counts.append(len(hub.requests) - before)
        assert git("rev-parse", "main", cwd=hub.repository) == ours.head
    note = f"the most of {len(counts)} writes to a stand-in"
    yield Row("HTTP requests for a GitHub write", max(counts), "limit", 4, "requests", 1, note)


def search(bench):
    count = bench.scaled(LARGE)
    folder, env, queries = bench.checkout(count), bench.env(), _queries(bench)
    work = f"Search p50, {count:,} notes"

    def grep(query):
        words = [part for word in query.split() for part in ("-e", word)]
        command = ["git", "grep", "-il", *words]
        subprocess.run(command, cwd=folder, env=env, capture_output=True, check=True)

    with bench.indexed(count) as ours:
        mine, theirs = by_turns([ours.search, grep], queries)
        yield Row(work, mine, "git grep -il", theirs, "ms", 0.15)
        with bench.qmd(folder) as qmd:
            found = []
            sides = [ours.search, lambda query: found.append(qmd.search(query))]
            mine, theirs = by_turns(sides, queries)
            filtered = by_turns([partial(ours.search, filter=_FILTER), qmd.search], queries)
            peak = qmd.peak_megabytes()
    assert any(found)
    note = f"qmd had hits for {sum(found)} of {len(found)}, ours for all"
    yield Row(work, mine, "qmd", theirs, "ms", 0.45, note)
    work = f"Search with a filter p50, {count:,} notes"
    yield Row(work, filtered[0], "qmd", filtered[1], "ms", 0.45, "qmd has no filter")
    if peak:
        yield Remark(f"qmd's memory, {count:,} notes", f"{peak:.0f} MB, searching only")


def read(bench):
    count = bench.scaled(SMALL)
    with bench.mcpvault(bench.checkout(count)) as peer, bench.indexed(count) as ours:
        head = ours.head

        def our_read(path, text):
            reply = ours.read(path, commit=head)
            assert text[:100] in reply and _BUILDING not in reply, reply

        def their_read(path, text):
            assert text.splitlines()[-1] in peer.text("read_note", path=path)

        mine, theirs = by_turns([our_read, their_read], bench.corpus.sample(count, 3 * CALLS))
    yield Row(f"Read p50 with links, {count:,} notes", mine, "mcpvault", theirs, "ms", None)


def index(bench):
    """From nothing to a finished index, the start of the process included."""
    count = bench.scaled(LARGE)
    remote, folder = bench.remote(count), bench.checkout(count)
    bench.peers.qmd()

    def ours():
        with bench.ours(remote) as server:
            server.search("copy")

    mine, theirs = by_turns([ours, lambda: bench.qmd(folder)], [()] * 3, warm=0)
    yield Row(f"First index, {count:,} notes", mine, "qmd", theirs, "ms", 0.2, "ours clones too")


def while_indexing(bench):
    """A call that waited for the first index would take about as long as the index does."""
    count = bench.scaled(LARGE)
    edits, reads, writes = _edits(bench, count, 1_000), [], []
    with bench.ours(bench.remote(count)) as ours:
        building = _BUILDING in ours.read(edits[0][0])
        if not building:
            raise NotMeasured("so few notes are indexed in one step")
        began = time.perf_counter()
        for path, text in edits:
            writes.append(milliseconds(ours.save, path, text))
            asked = time.perf_counter()
            building = _BUILDING in ours.read(path)
            reads.append((time.perf_counter() - asked) * 1000)
            if not building:
                break
            time.sleep(0.2)
        whole = (time.perf_counter() - began) * 1000
    for name, times in (("read", reads), ("write", writes)):
        note = f"p50 {statistics.median(times):.0f} ms over {len(times)} calls"
        work = f"Slowest {name} during the first index"
        yield Row(work, max(times), "that index", whole, "ms", 0.25, note)


def commands(bench):
    """From start to exit, in a home that has been used."""
    count, sides = bench.scaled(SMALL), []
    for source in (ROOT, bench.peers.release()):
        remote, env = bench.remote(count), bench.env()
        with bench.ours(remote, env=env, source=source) as server:
            server.search("copy")
            for edit in _edits(bench, count, 20):
                server.save(*edit)
        env |= {"JOURNAL_REMOTE": str(remote)}
        sides.append(partial(bench.python, source, env, "-m", "mcp_server"))
    for command in (["status"], ["search", "database"]):
        mine, theirs = by_turns(sides, [command] * 12, warm=2)
        yield Row(f"The command journal {command[0]}", mine, RELEASE, theirs, "ms", 0.6)


def sync(bench):
    """With nothing to do, from start to exit. The scan runs in a process that is already up."""
    count = bench.scaled(LARGE)
    folder, env = bench.folder(), bench.env(JOURNAL_REMOTE=str(bench.remote(count)))
    journal = partial(bench.python, ROOT, env, "-m", "mcp_server")
    journal("sync", folder, "--apply")

    def status_and_scan():
        journal("status")
        found = [os.lstat(f"{at}/{name}") for at, _, names in os.walk(folder) for name in names]
        assert len(found) > count

    def idle_sync():
        assert len(journal("sync").splitlines()) == 1

    mine, theirs = by_turns([idle_sync, status_and_scan], [()] * 12, warm=2)
    work = f"The command journal sync, {count:,} unchanged notes"
    yield Row(work, mine, "journal status and one scan", theirs, "ms", 1.25)


def memory(bench):
    count = bench.scaled(LARGE)
    with bench.indexed(count) as ours:
        yield peak_memory(bench, ours, count)


def huge(bench):
    few, many = bench.scaled(LARGE), bench.scaled(HUGE)
    path = bench.corpus.sample(few, 1)[0][0]

    def first_use(server):
        return milliseconds(server.read, path), milliseconds(server.search, "copy")

    with bench.ours(bench.remote(few)) as small, bench.ours(bench.remote(many)) as large:
        # The smaller vault goes both before and after, in place of alternating.
        before, mine = first_use(small), first_use(large)
        with bench.ours(bench.remote(few)) as again:
            after = first_use(again)
        for name, cost, *smaller in zip(("Clone", "Index"), mine, before, after, strict=True):
            theirs = statistics.mean(smaller)
            yield Row(f"{name}, {many:,} notes", cost, f"{few:,} notes", theirs, "ms", 12)
        cost, theirs = by_turns([large.search, small.search], _queries(bench))
        yield Row(f"Search p50, {many:,} notes", cost, f"{few:,} notes", theirs, "ms", 12)
        yield peak_memory(bench, large, many)


def _edits(bench, count, wanted, word="Edit"):
    """Each is a note's path, and its text with one more line."""
    notes = enumerate(bench.corpus.sample(count, wanted))
    return [(path, f"{text}{word} {number}.\n") for number, (path, text) in notes]


def _queries(bench, count=None):
    """Each has hits among the first `count` notes."""
    return [(query,) for query in bench.corpus.queries(count or bench.scaled(LARGE))] * 2


def against_fresh(bench, other, label):
    count = bench.scaled(SMALL)
    with bench.indexed(count) as fresh:
        edits = _edits(bench, count, CALLS)
        for name, sides, inputs in (
            ("Write", [other.save, fresh.save], edits),
            ("A note's history", [other.history, fresh.history], [edit[:1] for edit in edits]),
            ("Status", [other.status, fresh.status], [()] * CALLS),
            ("Status without an ID", [other.overview, fresh.overview], [()] * CALLS),
        ):
            mine, theirs = by_turns(sides, inputs)
            yield Row(f"{name} p50, {label}", mine, f"{count:,} notes, fresh", theirs, "ms", None)


def peak_memory(bench, ours, count):
    for (query,) in _queries(bench, count):
        ours.search(query)
    for path, text in _edits(bench, count, CALLS // 2, "Again"):
        ours.read(path)
        ours.save(path, text)
    note = "after the clone, the index, searches, reads and writes"
    return memory_row(ours, f"{count:,} notes", note)


def memory_row(ours, label, note=""):
    if (peak := ours.peak_megabytes()) is None:
        raise NotMeasured("peak memory is read from Linux's /proc")
    return Row(f"Peak memory, {label}", peak, "limit", MEGABYTES, "MB", 1, note)
