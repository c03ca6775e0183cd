"""Real processes, ended by SIGKILL. They are forked from one that has already done the imports."""

import itertools
import multiprocessing
import os
import random
import shutil
import signal
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from mcp_server.vault import wiring
from projector.git import repack
from projector.index import index
from tests.support.commands import run_json
from tests.support.person import Person, git
from tests.support.requests import change, create, request, save

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name == "nt", reason="needs fork and SIGKILL"),
]


def start(work, *arguments):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        [
            __name__,
            "projector.remotes.http",
            "projector.remotes.github",
            "alembic.command",
            "sqlalchemy.dialects.sqlite",
        ]
    )
    process = context.Process(target=work, args=arguments)
    process.start()
    return process


def die_before_step(number):
    """A step is whatever changes the disk: so this also kills just after the one before."""
    steps = itertools.count(1)

    def step():
        if next(steps) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    def audit(event, arguments):
        if event == "open" and isinstance(arguments[0], int):
            return  # A descriptor: its file was counted when it was made.
        making = event == "os.mkdir" or (event == "open" and arguments[2] & os.O_CREAT)
        if making or event in ("os.rename", "os.remove"):
            exists = Path(os.fsdecode(arguments[0])).exists()
            if exists != bool(making):
                step()

    def connect(*arguments, real=sqlite3.connect, **options):
        db = real(*arguments, **options)
        db.set_trace_callback(lambda sql: sql.strip().startswith("COMMIT") and step())
        return db

    sys.addaudithook(audit)
    sqlite3.connect = sqlite3.dbapi2.connect = connect
    os.fsync = lambda descriptor, real=os.fsync: (step(), real(descriptor))


def write_and_search(step, settings, sent, token):
    os.environ["JOURNAL_TOKEN"] = token
    index.BATCH = 6
    die_before_step(step)
    with wiring.open_vault(**settings) as vault:
        assert not sent or vault.write(sent).status == "committed"
        assert vault.search("needle").hits


def assert_sound(settings, *repositories):
    home = settings["home"]
    for file in home.rglob("*.db"):
        with closing(sqlite3.connect(file)) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    for repository in [*repositories, *home.glob("cache/*/mirror.git")]:
        git("fsck", "--strict", "--full", cwd=repository)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    code, verified = run_json("verify", *flags)
    assert (code, verified["faults"]) == (0, [])


def killed_at_every_step(template, tmp_path, settings, sent=None, token=""):
    """Yields a fresh copy of the home after each kill, until a run gets through."""
    for step in itertools.count(1):
        home = tmp_path / "trial"
        shutil.rmtree(home, ignore_errors=True)
        shutil.copytree(template, home)
        process = start(write_and_search, step, settings | {"home": home}, sent, token)
        process.join()
        if process.exitcode == 0:
            assert step > 20
            assert not any(home.rglob("*.merged"))
            return
        assert process.exitcode == -signal.SIGKILL
        yield settings | {"home": home}


def test_a_kill_at_every_step_of_a_write_its_fetches_compaction_and_indexing(
    vaults, home, tmp_path
):
    def pack_counts(folder):
        return [len(list(place.glob("*.idx"))) for place in folder.rglob("objects/pack")]

    with vaults() as vault:
        vault.search("needle")
        for n in range(repack.MERGE_AT - 2):
            save(vault, create(f"{n}.md"))
    assert pack_counts(home) == [repack.MERGE_AT - 1] * 2
    base = Person(home / "vault.git", tmp_path / "person").commit({"by hand.md": "new"})
    sent = request(base, change("append", "0.md", content="needle\n"), request_id="a")

    for settings in killed_at_every_step(home, tmp_path, {}, sent):
        remote = settings["home"] / "vault.git"
        assert_sound(settings, remote)
        with vaults(**settings) as vault:
            landed = git("rev-parse", "main", cwd=remote) != base
            assert vault.status("a").status in (
                ["committed"] if landed else ["undetermined", "not_found"]
            )
            assert vault.write(sent).status == "committed"
            assert [hit.path for hit in vault.search("needle").hits] == ["0.md"]
            assert len(vault.search("text", limit=50).hits) == repack.MERGE_AT - 2
        assert git("rev-parse", "main~1", cwd=remote) == base
        assert git("show", "main:0.md", cwd=remote) == "text\nneedle"
    assert max(pack_counts(tmp_path / "trial")) < repack.MERGE_AT / 2


def test_a_kill_at_every_step_of_a_first_fetch_over_http(vaults, hub, home, tmp_path):
    Person(hub.repository, tmp_path / "person").commit({f"{n}.md": "needle" for n in range(10)})
    home.mkdir()
    hosted = {"remote": hub.url, "github_api": hub.api}
    for settings in killed_at_every_step(home, tmp_path, hosted, token=hub.write_token):
        assert_sound(settings)
        with vaults(**settings) as vault:
            assert len(vault.search("needle").hits) == 10


def append_for_ever(home, name, pipe):
    with wiring.open_vault(home=home) as vault:
        pipe.send(None)
        for summary in vault.overview().requests:
            if summary.status == "undetermined":
                vault.resume(summary.request_id)
        for n in itertools.count():
            line = f"{name}-{n}"
            outcome = save(vault, change("append", "log.md", content=f"{line}\n"), request_id=line)
            assert outcome.status == "committed"
            pipe.send(line)
            vault.search(line)


def test_five_hundred_kills_at_random_lose_and_repeat_nothing(vaults, home):
    with vaults() as vault:
        save(vault, create("log.md", ""))
    rng, acknowledged, remote = random.Random(0), [], home / "vault.git"
    for kill in range(1, 501):
        receiver, sender = multiprocessing.Pipe(duplex=False)
        with receiver, sender:
            process = start(append_for_ever, home, f"run{kill}", sender)
            # Half are killed among their first steps, and half once they are under way.
            for _ in range(rng.choice([1, 2])):
                assert receiver.poll(60)
                acknowledged.append(receiver.recv())
            process.join(rng.uniform(0, 0.06))
            process.kill()
            process.join()
            assert process.exitcode == -signal.SIGKILL
            while receiver.poll():
                acknowledged.append(receiver.recv())
        lines = git("show", "main:log.md", cwd=remote).split()
        assert len(lines) == len(set(lines))
        assert set(acknowledged) - {None} <= set(lines)
        if kill % 25 == 0:
            assert_sound({"home": home}, remote)
    assert len(set(acknowledged)) > 200
