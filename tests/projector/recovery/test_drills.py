"""Runs the commands of docs/recovery.md, as written there, after the disasters that it names."""

import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.projector.recovery.test_damaged_remote import lose
from tests.support.client import DEADLINE
from tests.support.person import git_bytes
from tests.support.requests import create, replace, save

DOC = (Path(__file__).parents[3] / "docs" / "recovery.md").read_text(encoding="utf-8")
WRITTEN = {"a.md": "two\n", "folder/b.md": "bee\r\n"}
NOTES = {**WRITTEN, "README.md": "# Vault\n", "hand.md": "by hand\n"}
IDS = ["one", "two", "three"]


def section(title):
    return DOC.partition(f"\n## {title}\n")[2].partition("\n## ")[0]


RUNBOOK = dict(re.findall(r"^\| ([^|]+?) \| (?!Command)([^|]+?) \|", section("Runbook"), re.M))
DRILLS = {}


def drill(disaster):
    return lambda function: DRILLS.setdefault(disaster, function)


def live(site):
    """Returns the first write's commit."""
    first = site.save("one", create("a.md", "one\n"))
    site.person.commit({"hand.md": "by hand\n"})
    site.save("two", replace("a.md", "two\n"))
    site.save("three", create("folder/b.md", "bee\r\n"))
    return first


@drill("A reply was lost")
def lost_reply(site, cure):
    def die(*_):
        raise KeyboardInterrupt

    with site.open() as vault, pytest.raises(KeyboardInterrupt):
        send = vault.mirror.remote.write
        vault.mirror.remote.write = lambda *arguments: die(send(*arguments))
        save(vault, create("c.md"), request_id="lost")
    outcome = cure(ID="lost")
    assert (outcome["status"], outcome["commit"]) == ("committed", site.head())
    assert site.request_ids() == [*IDS, "lost"]


@drill("The remote was deleted")
def remote_deleted(site, cure):
    head = site.head()
    site.delete_remote()
    assert cure()["restored_commits"] == 5
    assert (site.head(), site.notes()) == (head, NOTES)


@drill("The remote is gone for good")
def remote_gone(site, cure):
    head, new = site.head(), site.elsewhere(site.folder / "new.git")
    site.delete_remote()
    cure(REMOTE=new.repository)
    assert (new.head(), new.notes()) == (head, NOTES)
    assert new.json("init")["head"] == head
    assert new.json("verify")["requests"] == 3
    return new


@drill("The branch was rewound")
def rewound(site, cure):
    head = site.head()
    site.rewind("main~3")
    cure()
    assert (site.head(), site.notes()) == (head, NOTES)


@drill("The branch was rewound, then written to")
def rewound_and_written(site, cure):
    site.rewind("main~3")
    newer = site.person.commit({"newer.md": "newer\n"})
    message = cure()["message"]
    assert site.git("rev-parse", "main~2") == newer
    assert site.notes() == {**WRITTEN, "README.md": "# Vault\n", "newer.md": "newer\n"}
    assert site.request_ids() == IDS
    [lost] = re.findall(r"journal export DIR --commit (\w+)", message)
    site.json("export", site.folder / "lost", "--commit", lost)
    assert (site.folder / "lost" / "hand.md").read_bytes() == b"by hand\n"


@drill("A local remote lacks objects, or has damaged files")
def remote_damaged(site, cure):
    head = site.head()
    if not site.hub:  # A host checks its own objects, and there the cure must change nothing.
        lose(site, "main~2")
    assert (cure()["restored_objects"] > 0) == (not site.hub)
    assert (site.head(), site.notes()) == (head, NOTES)


@drill("The journal was deleted")
def journal_deleted(site, cure):
    site.delete("journals")
    assert cure()["adopted"] == 3
    assert site.notes() == NOTES
    site.delete_remote()
    site.delete("cache")
    site.json("replay", "--apply")
    assert (site.notes(), site.request_ids()) == (WRITTEN, IDS)


@drill("The journal is corrupt")
def journal_corrupt(site, cure):
    garbage = b"not a database" * 1000
    site.journal_file.write_bytes(garbage)
    rebuilt = cure()
    assert rebuilt["adopted"] == 3
    assert Path(rebuilt["set_aside"]).read_bytes() == garbage
    assert site.json("status", "three")["commit"] == site.head()


@drill("The cache was deleted")
def cache_deleted(site, cure):
    site.delete("cache")
    cure()
    [mirror] = site.home.glob("cache/*/mirror.git")
    assert git_bytes("rev-parse", "main", cwd=mirror).decode().strip() == site.head()


@drill("Only the journal is left")
def only_journal(site, cure):
    site.delete_remote()
    site.delete("cache")
    result = cure()
    assert result["partial"] and "partial" in result["message"]
    assert (site.notes(), site.request_ids()) == (WRITTEN, IDS)


@drill("Only a backup is left")
def only_backup(site, cure):
    head, file = site.head(), site.folder / "backup.zip"
    site.json("backup", file)
    site.delete_remote()
    site.delete(".")
    cure(FILE=file)
    assert (site.head(), site.notes()) == (head, NOTES)
    assert site.json("verify")["requests"] == 3


def test_every_drill_has_a_row():
    assert set(DRILLS) == set(RUNBOOK)


@pytest.mark.parametrize("disaster", RUNBOOK)
@pytest.mark.sampled
def test_the_runbook_cures(site, disaster):
    program, *words = RUNBOOK[disaster].split("`")[1].split()
    assert program == "journal"
    command = []

    def cure(**placeholders):
        command.extend(placeholders.get(word, word) for word in words)
        return site.json(*command)

    live(site)
    cured = DRILLS[disaster](site, cure) or site
    cured.git("fsck", "--strict")
    report = cured.json("verify")
    assert (report["head"], report["unsettled"], report["not_in_journal"]) == (cured.head(), [], 0)

    before = cured.head(), cured.events()
    again = site.run(*command)
    assert again.exit_code in ((0, 1) if command[0] == "restore" else (0,)), again.output
    assert (cured.head(), cured.events()) == before


def test_a_leaked_secret_can_be_removed_everywhere(site):
    steps, secret = " ".join(section("Removing a leaked secret").split()), b"hunter2-the-key"
    site.save("before", create("a.md"))
    leak = site.save("leak", create("key.md", secret.decode()))
    site.save("after", create("b.md"))

    def holders():
        repositories = [site.repository, *site.home.glob("cache/*/mirror.git")]
        dump = ("cat-file", "--batch-all-objects", "--batch")
        found = [path for path in repositories if secret in git_bytes(*dump, cwd=path)]
        return found + [p for p in site.home.rglob("*") if p.is_file() and secret in p.read_bytes()]

    assert len(holders()) >= 3
    site.person.pull()
    site.person.git("rebase", "--onto", f"{leak}~", leak)
    site.person.force_push("HEAD")
    for command in re.findall(r"`git ([^`]+)`", steps):
        site.git(*command.split())
    commands = re.findall(r"`journal (\w+)`", steps)
    assert commands == ["purge"]
    site.json("purge", "--apply")
    site.json("verify")
    assert not site.json("replay", "--apply")["applied"]
    assert holders() == []
    assert site.request_ids() == ["before", "after"]


STALLED = """
import os, sys
from mcp_server.cli import main
from projector.recovery import replay_apply

moment, push_history = sys.argv.pop(1), replay_apply.push_history

def stalled(launch, *arguments):
    mirror = launch.mirror
    push = mirror.remote.push
    def push_and_stall(*arguments):
        if moment == "after":
            push(*arguments)
        os.write(1, b"stalled")
        os.read(0, 1)
    mirror.remote.push = push_and_stall
    return push_history(launch, *arguments)

replay_apply.push_history = stalled
main()
"""


@pytest.mark.slow
@pytest.mark.parametrize("moment", ["before", "after"])
@pytest.mark.parametrize("written_to", [False, True])
def test_a_killed_replay_is_finished_by_the_next(site, moment, written_to):
    site.rewind(live(site))
    lost = site.person.commit({"newer.md": "newer\n"}) if written_to else site.head()
    command = [sys.executable, "-c", STALLED, moment, "replay", "--apply", *site.flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        hang = threading.Timer(DEADLINE, process.kill)
        hang.start()
        try:
            assert process.stdout.read(7) == b"stalled"
        finally:
            hang.cancel()
            process.kill()
    assert (site.head() == lost) == (moment == "before")

    assert site.json("replay", "--apply")["applied"] == (moment == "before")
    assert site.request_ids() == IDS
    assert site.notes().items() >= WRITTEN.items()
    assert site.events("three")[-1].commit == site.head()
    assert site.events("three")[-1].type == "observed"
    site.git("fsck", "--strict")
    assert site.json("verify")["unsettled"] == []
