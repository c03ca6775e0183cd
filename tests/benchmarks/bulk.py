"""The cases about whole histories and large files, each at two sizes. Each yields its rows."""

import random
import shutil
from functools import partial

from tests.benchmarks.cases import MEGABYTES, memory_row
from tests.benchmarks.corpus import repository_of
from tests.benchmarks.rows import Row, by_turns
from tests.support.github import GitHubStandIn
from tests.support.person import git, git_bytes

NOTES, COMMITS = 3_000, (1_000, 10_000)
ATTACHED_MEGABYTES, VAULT_MEGABYTES = (10, 100), (30, 300)
LINES, VERSIONS = (10_000, 100_000), 50


def push(bench):
    count = bench.scaled(NOTES)
    for commits in map(bench.scaled, COMMITS):
        remote = bench.corpus.flat_repository(bench.folder() / "flat.git", count, commits)
        env, backup = bench.env(JOURNAL_REMOTE=str(remote)), bench.folder() / "backup.zip"
        bench.command(env, "backup", backup)
        anew = ["--all", "--stdout", "--no-reuse-object", "--delta-base-offset"]
        packed = len(git_bytes("pack-objects", *anew, cwd=remote)) / 1e6
        for command in (["restore", backup, "--remote"], ["replay", "--apply", "--to"]):
            with GitHubStandIn(bench.folder(), empty=True) as hub:
                token = {"JOURNAL_TOKEN": hub.write_token}
                home = env if command[0] == "replay" else bench.env()
                bench.command(home | token, *command, hub.url)
            assert len({git("rev-parse", "main", cwd=at) for at in (remote, hub.repository)}) == 1
            work = f"Pushed by {command[0]}, {count:,} notes in one folder, {commits:,} commits"
            yield Row(work, sum(hub.pushes) / 1e6, "Git's pack", packed, "MB", 3)


def attachments(bench):
    for size in map(bench.scaled, ATTACHED_MEGABYTES):
        folder, env = bench.folder(), bench.env(JOURNAL_REMOTE=str(bench.remote(10)))
        for name, content in _photos(size):
            (folder / name).write_bytes(content)
        bench.command(env, "import", folder, "--attachments", "--apply")
        work = f"Peak memory, journal status after importing {size:,} MB"
        yield Row(work, bench.peak_megabytes(env, "status"), "limit", MEGABYTES, "MB", 1)


def first_read(bench):
    notes = list(bench.corpus.notes(bench.scaled(NOTES)))
    for size in map(bench.scaled, VAULT_MEGABYTES):
        with GitHubStandIn(bench.folder(), empty=True) as hub:
            shutil.rmtree(hub.repository)
            repository_of(hub.repository, [notes, _photos(size)])
            with bench.ours(hub.url, env=bench.env(JOURNAL_TOKEN=hub.write_token)) as ours:
                ours.read(notes[0][0])
                yield memory_row(ours, f"the first read of {size:,} MB over HTTP")


def blame(bench):
    """From start to exit. Each version changes a few lines, anywhere in the note."""
    for count in map(bench.scaled, LINES):
        chance, lines = random.Random(4), [f"- {number}\n" for number in range(count)]
        versions = [[("long.md", "".join(lines))]]
        for version in range(1, VERSIONS):
            for place in chance.sample(range(count), 3):
                lines[place] = f"- {place}.{version}\n"
            versions.append([("long.md", "".join(lines))])
        remote = repository_of(bench.folder() / "long.git", versions)
        journal = partial(bench.command, bench.env(JOURNAL_REMOTE=str(remote)))
        head = git("rev-parse", "main", cwd=remote)
        sides = [partial(journal, "blame", "long.md"), partial(journal, "diff", head)]
        mine, theirs = by_turns(sides, [()] * 4, warm=1)
        work = f"The command journal blame, {count:,} lines in {VERSIONS} versions"
        yield Row(work, mine, "journal diff of one version", theirs, "ms", 5)


def _photos(megabytes):
    """Names and contents of 1 MB each. Like photos, they do not compress."""
    chance = random.Random(5)
    return ((f"photo {number}.jpg", chance.randbytes(10**6)) for number in range(megabytes))
