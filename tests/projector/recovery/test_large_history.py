"""What a whole history costs to push, and pushing it in parts."""

import hashlib
import random
from datetime import UTC, datetime
from functools import partial

import pytest
from freezegun import freeze_time

from journal.errors import VaultError
from journal.events import Unsent
from projector.plumbing.clock import Clock
from projector.remotes.http import HttpRemote
from tests.benchmarks.corpus import repository_of
from tests.projector.recovery.conftest import Site
from tests.support.person import git, git_bytes
from tests.support.requests import change, create, replace

pytestmark = pytest.mark.slow

PART = 20_000


def noise(seed, size=8_000):
    return random.Random(seed).randbytes(size // 2).hex() + "\n"


@pytest.fixture
def empty(hosted):
    hosted.delete_remote()
    return hosted


@pytest.fixture
def small_parts(empty, monkeypatch):
    monkeypatch.setattr("projector.remotes.smart.SmartRemote.push_limit", PART)
    empty.hub.push_limit = PART


def source_of(repository, tmp_path):
    source = Site(tmp_path / "source", repository, tmp_path)
    source.json("backup", tmp_path / "backup.zip")
    return source


def bring_back(command, source, site):
    with site.open() as target:
        if command == "restore":
            return target.restore(site.folder / "backup.zip")
        with source.open() as vault:
            return vault.replay(to=target, apply=True)


def cut_off_after_one_push(monkeypatch, site, run):
    push = HttpRemote.push
    with monkeypatch.context() as patch, pytest.raises(VaultError, match="Only a part"):
        patch.setattr(
            HttpRemote, "push", lambda *a: Unsent(detail="Off.") if site.hub.pushes else push(*a)
        )
        run()
    assert len(site.hub.pushes) == 1


@pytest.mark.parametrize("command", ["restore", "replay"])
def test_a_push_is_near_the_size_of_gits_pack(empty, tmp_path, command):
    notes = [(f"{hashlib.sha1(b'%d' % n).hexdigest()}.md", f"{n}\n") for n in range(400)]
    edits = ([(notes[n][0], "Edited\n"), ("log.md", noise(0) + "More\n" * n)] for n in range(300))
    copies = [(f"copy {n}.md", f"{noise(1)}{n}\n") for n in range(200)]
    repository = repository_of(tmp_path / "flat.git", [notes, *edits, copies])
    bring_back(command, source_of(repository, tmp_path), empty)
    assert empty.head() == git("rev-parse", "main", cwd=repository)
    empty.git("fsck", "--strict")
    packed = git_bytes("pack-objects", "--all", "--stdout", "--no-reuse-object", cwd=repository)
    assert sum(empty.hub.pushes) < 2 * len(packed)
    [index] = empty.repository.glob("objects/pack/*.idx")
    depths = [row.split()[5:6] for row in empty.git("verify-pack", "-v", index).splitlines()]
    assert max(int(depth[0]) for depth in depths if depth and depth[0].isdecimal()) <= 50


@pytest.mark.parametrize("command", ["restore", "replay"])
def test_a_history_goes_in_parts_and_goes_on_after_a_break(
    empty, small_parts, tmp_path, monkeypatch, command
):
    commits = [[(f"{n}.md", noise(n))] for n in range(12)]
    repository = repository_of(tmp_path / "large.git", commits)
    source = source_of(repository, tmp_path)
    cut_off_after_one_push(monkeypatch, empty, lambda: bring_back(command, source, empty))
    bring_back(command, source, empty)
    assert empty.head() == git("rev-parse", "main", cwd=repository)
    assert sum(empty.hub.pushes) < 12 * 6_000  # Nothing went twice.
    empty.git("fsck", "--strict")


def test_a_part_never_ends_on_a_side_branch(hosted, tmp_path, monkeypatch):
    """The remote's head is the second parent of a merge, so the first line does not follow it."""
    person = hosted.person
    start = hosted.head()
    old = person.commit({"old.md": "old\n"})
    hosted.git("update-ref", "refs/heads/main", start)
    person = Site(hosted.home, hosted.repository, tmp_path / "second").person
    side = [person.commit({f"{n}.md": noise(n)}) for n in range(4)][-1]
    merge = hosted.git("commit-tree", f"{side}^{{tree}}", "-p", side, "-p", old, "-m", "Merge")
    hosted.git("update-ref", "refs/heads/main", merge)
    last = hosted.save("last", create("last.md", noise(9)))
    hosted.rewind(old)
    hosted.git("config", "receive.denyNonFastForwards", "true")
    monkeypatch.setattr("projector.remotes.smart.SmartRemote.push_limit", 1)
    hosted.json("replay", "--apply")
    assert (hosted.head(), len(hosted.hub.pushes)) == (last, 2)


@pytest.mark.parametrize("lost", ["the newest commits", "all but the journal"])
def test_new_commits_go_on_after_a_break_as_they_would_have(hosted, monkeypatch, lost):
    start = hosted.head()
    hosted.save("first", create("a.md", "a\n"), create("b.md", "b\n"))
    hosted.save("delete", change("delete", "a.md"))
    hosted.save("large", create("large.md", noise(1, 30_000)))
    hosted.save("again", create("a.md", "again\n"))
    if lost == "all but the journal":
        hosted.person.commit({"b.md": "by hand\n"})
    hosted.save("last", replace("b.md", "last\n"))
    if lost == "all but the journal":
        hosted.delete_remote()
        hosted.delete("cache")
    else:
        hosted.rewind(start)
        hosted.person.commit({"newer.md": "newer\n"})
    monkeypatch.setattr("projector.remotes.smart.SmartRemote.push_limit", PART)
    with hosted.open() as vault:
        cut_off_after_one_push(monkeypatch, hosted, lambda: vault.replay(apply=True))
    assert hosted.request_ids() == ["first", "delete"]
    hosted.json("replay", "--apply")
    assert hosted.request_ids() == ["first", "delete", "large", "again", "last"]
    assert hosted.json("verify")["unsettled"] == []


def test_a_write_that_is_left_out_does_not_hold_others_after_a_break(hosted, monkeypatch):
    hosted.save("unwanted", create("a.md", "a\n"))
    hosted.save("first", create("b.md", "b\n"))
    hosted.save("large", create("large.md", noise(1, 30_000)))
    hosted.person.commit({"b.md": "by hand\n"})
    hosted.save("last", replace("b.md", "last\n"))
    hosted.delete_remote()
    hosted.delete("cache")
    monkeypatch.setattr("projector.remotes.smart.SmartRemote.push_limit", PART)
    with hosted.open() as vault:
        run = partial(vault.replay, skip=["unwanted"], apply=True)
        cut_off_after_one_push(monkeypatch, hosted, run)
    assert hosted.request_ids() == ["first"]
    hosted.json("replay", "--skip", "unwanted", "--apply")
    assert hosted.request_ids() == ["first", "large", "last"]


def test_a_restore_that_is_overtaken_does_not_promise_to_go_on(
    empty, small_parts, tmp_path, monkeypatch
):
    commits = [[(f"{n}.md", noise(n))] for n in range(12)]
    source_of(repository_of(tmp_path / "large.git", commits), tmp_path)
    push = HttpRemote.push

    def overtaken(*arguments):
        if empty.hub.pushes:
            empty.person.commit({"newer.md": "newer\n"})
        return push(*arguments)

    monkeypatch.setattr(HttpRemote, "push", overtaken)
    first, second = (empty.json("restore", tmp_path / "backup.zip", exits=1) for _ in range(2))
    assert (first["code"], second["code"]) == ("not_empty", "not_empty")


def test_a_restore_goes_on_only_from_its_own_part(empty, small_parts, tmp_path, monkeypatch):
    commits = [[(f"{n}.md", noise(n))] for n in range(12)]
    source = source_of(repository_of(tmp_path / "large.git", commits), tmp_path)
    cut_off_after_one_push(monkeypatch, empty, lambda: bring_back("restore", source, empty))
    newer = empty.person.commit({"newer.md": "newer\n"})
    assert empty.json("restore", tmp_path / "backup.zip", exits=1)["code"] == "not_empty"
    assert empty.head() == newer


def test_parts_keep_to_the_hosts_pace(empty, small_parts, tmp_path, monkeypatch):
    monkeypatch.setattr("projector.remotes.github.PUSHES_A_MINUTE", 2)
    commits = [[(f"{n}.md", noise(n, 30_000))] for n in range(5)]
    source = source_of(repository_of(tmp_path / "large.git", commits), tmp_path)
    with freeze_time() as time:
        monkeypatch.setattr(Clock, "sleep", lambda _, seconds: time.tick(seconds))
        start = datetime.now(UTC)
        bring_back("restore", source, empty)
        assert (len(empty.hub.pushes), (datetime.now(UTC) - start).seconds) == (5, 120)
