"""The cases about a vault that has been written to for years. Each yields its rows."""

import itertools
import json
import statistics
from pathlib import Path

from tests.benchmarks.cases import CALLS, LARGE, SMALL, against_fresh, memory_row, peak_memory
from tests.benchmarks.peers import RELEASE, ROOT
from tests.benchmarks.rows import Row, milliseconds
from tests.support.person import bare_repository, git
from tests.support.requests import change, create, replace

APPENDS, FLAT_COMMITS, FEW_WRITES, MANY_WRITES, REPLAYED = 1_000, 1_500, 3_000, 30_000, 10_000


def appends(bench):
    count, env = bench.scaled(APPENDS), bench.env()
    with bench.ours(None, env=env) as ours:
        ours.list()
        ours.commit(create("long.md", bench.corpus.long_note(300_000)))
        for number in range(count):
            ours.commit(change("append", "long.md", content=f"- Line {number} of the log.\n"))
    work = f"Disk, {count:,} appends to a 300 KB note"
    yield Row(work, _megabytes(env["HOME"]), "limit", 15, "MB", 1, "the whole home")


def flat(bench):
    count, commits = bench.scaled(LARGE), bench.scaled(FLAT_COMMITS)
    notes = bench.corpus.flat_notes(1)
    remote = bench.corpus.flat_repository(bench.folder() / "flat.git", count, commits)
    for packing in ("as imported", "repacked"):
        if packing == "repacked":
            git("repack", "-adf", cwd=remote)
        with bench.ours(remote) as ours:
            ours.read(notes[0][0])
            ours.search("copy")
            ours.save(notes[0][0], f"Written {packing}.\n")
            yield memory_row(ours, f"{count:,} notes in one folder, {commits:,} commits, {packing}")


def new_machine(bench):
    count, writes = bench.scaled(SMALL), bench.scaled(FEW_WRITES)
    remote = bench.remote(count)
    with bench.ours(remote) as ours:
        ours.list()
        for each in itertools.islice(_mixed(bench, count), writes):
            _write(ours, each)
    git("gc", "--quiet", cwd=remote)
    git("fsck", "--strict", cwd=remote)
    homes = {}

    def first_list(source):
        homes[source] = env = bench.env()
        with bench.ours(remote, env=env, source=source) as server:
            times[source].append(milliseconds(server.list))

    times = {ROOT: [], bench.peers.release(): []}
    for source in [*times] * 4:
        first_list(source)
    # The first round caches bytecode.
    mine, theirs = (statistics.median(side[1:]) for side in times.values())
    yield Row(f"First list, {writes:,} commits", mine, RELEASE, theirs, "ms", 0.3)
    (mirror,) = Path(homes[ROOT]["HOME"]).rglob("mirror.git")
    packed = _megabytes(remote / "objects")
    yield Row("A new home's mirror", _megabytes(mirror), "the packed remote", packed, "MB", 1.5)


def many_writes(bench):
    count, few, many = map(bench.scaled, (SMALL, FEW_WRITES, MANY_WRITES))
    remote, env, sizes = bench.remote(count), bench.env(), []
    with bench.ours(remote, env=env) as worn:
        worn.search("copy")
        start = _megabytes(remote, env["HOME"])
        for number, each in zip(range(1, many + 1), _mixed(bench, count), strict=False):
            _write(worn, each)
            if number in (few, many):
                sizes.append(_megabytes(remote, env["HOME"]) - start)
            if number == few:
                yield memory_row(worn, f"after {few:,} writes")
        note = "what the remote and the home have grown by"
        yield Row(f"Disk, {many:,} writes", sizes[1], f"{few:,} writes", sizes[0], "MB", 11, note)
        yield from against_fresh(bench, worn, f"after {many:,} writes")
        row = peak_memory(bench, worn, count)
        row.work = f"Peak memory, after {many:,} writes"
        yield row
    git("fsck", "--strict", cwd=remote)


def replay(bench):
    writes, script, costs = bench.scaled(REPLAYED), Path(__file__).with_name("replay.py"), []
    for source in (ROOT, bench.peers.release()):
        folder, env = bench.folder(), bench.env()
        remote = bare_repository(folder / "remote.git", empty=True)
        bench.python(source, env, script, folder, writes)
        costs.append(json.loads(bench.python(source, env, script, folder)))
        assert int(git("rev-list", "--count", "main", cwd=remote)) == writes + 1
    (mine, peak), (theirs, _) = costs
    work = f"Replay of {writes:,} writes"
    yield Row(work, mine * 1000, RELEASE, theirs * 1000, "ms", 0.3)
    yield Row(f"Peak memory, {work.lower()}", peak, "limit", 300, "MB", 1)


def _mixed(bench, count):
    """Without end: of four writes, two append to the day's note, one creates and one replaces."""
    # The notes that are timed afterwards must have as many commits as in a fresh vault.
    timed = set(bench.corpus.sample(count, CALLS)) if count > CALLS else ()
    notes = [note for note in bench.corpus.sample(count, count) if note not in timed]
    # A note can be replaced only if one read has shown all of it.
    notes = [note for note in notes if len(note[1].encode()) < 20_000]
    for day, (path, text) in enumerate(itertools.cycle(notes)):
        month = f"{2021 + day // 3600}-{day // 300 % 12 + 1:02}"
        daily = f"daily/{month}/{day // 10:04}.md"
        for line in ("아침 회의에서 정한 것", "What the afternoon showed"):
            yield change("append", daily, content=f"- {line}, {day}.\n", create=True)
        yield create(f"decisions/{month}/{day}.md", f"# Decision {day}\n\n{text[:400]!r}\n")
        yield replace(path, f"{text}Revised {day}.\n")


def _write(ours, each):
    if each["op"] == "replace":
        ours.read(each["path"])
    ours.commit(each)


def _megabytes(*folders):
    files = (file for folder in folders for file in Path(folder).rglob("*") if file.is_file())
    return sum(file.stat().st_size for file in files) / 1e6
