"""Git's own housekeeping, run in a local remote at every instant of our writes and merges."""

import itertools
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import pytest
from dulwich import refs

from journal.events import Acknowledged
from projector.git import repack
from projector.git.store import Store, create_bare
from projector.remotes.local import LocalRemote
from projector.remotes.remote import Draft
from tests.support.person import GitError, bare_repository, git, git_environment
from tests.support.requests import create, request

pytestmark = pytest.mark.slow

CHORES = [
    "repack -ad",
    "gc --prune=now",
    "gc",
    "repack -Ad",
    "repack -d --geometric=2",
    "repack -d --geometric=2 --write-midx",
    "multi-pack-index write",
    "maintenance run --task=incremental-repack",
    "prune",
    "prune-packed",
    "pack-refs --all --prune",
]
slow = pytest.mark.slow


def write(remote, name, branch="main"):
    """Every commit has one time, so that a repeated write makes the same pack."""
    base = git("rev-parse", branch, cwd=remote)
    draft = Draft(base, name, "", {f"{name}.md": name.encode()}, datetime(2026, 1, 1, tzinfo=UTC))
    with closing(Store(remote, "")) as store:
        return LocalRemote(remote, "vault").write(branch, draft, store, 30)


def assert_whole(remote, head):
    assert git("rev-parse", "main", cwd=remote) == head
    git("fsck", "--strict", "--full", cwd=remote)
    create_bare(copy := remote.with_name("fetched.git"))
    with closing(Store(copy, "")) as store:
        assert LocalRemote(remote, "vault").fetch("main", store, [], 30) == ("main", head)
    shutil.rmtree(copy)


def packs(remote, suffix="pack"):
    return set(remote.glob(f"objects/pack/*.{suffix}"))


@contextmanager
def at_steps(actions):
    """Runs `actions[n]` before the nth rename or deletion. Yields the numbers that were reached."""
    reached = []

    def stepping(real):
        def step(path, *arguments, **options):
            if os.path.lexists(path):
                reached.append(len(reached))
                actions.get(reached[-1], lambda: None)()
            return real(path, *arguments, **options)

        return step

    with (
        patch.multiple(os, replace=stepping(os.replace), rename=stepping(os.rename)),
        patch.object(os, "unlink", stepping(os.unlink)),
    ):
        yield reached


@pytest.fixture
def copies(remote, tmp_path, monkeypatch):
    """Copies of a remote whose next write merges its packs."""
    monkeypatch.setattr(repack, "MERGE_AT", 4)
    monkeypatch.setattr(os, "fsync", lambda _: None)
    for name in "123":
        write(remote, name)
    return (Path(shutil.copytree(remote, tmp_path / f"{n}.git")) for n in itertools.count())


@pytest.mark.parametrize("chore", [CHORES[0], *(pytest.param(c, marks=slow) for c in CHORES[1:])])
def test_a_chore_at_any_step_of_a_write_and_its_merge_harms_nothing(copies, chore):
    for step, remote in enumerate(copies):
        with at_steps({step: lambda at=remote: git(*chore.split(), cwd=at)}) as reached:
            answer = write(remote, "second")
        assert isinstance(answer, Acknowledged), (step, answer)
        assert_whole(remote, answer.commit)
        assert not packs(remote, "keep")
        if step not in reached:
            break
    assert step > 8
    assert len(packs(remote)) == 1


class HaltedGit:
    """A real chore that has chosen its packs and made the new one, but has deleted nothing yet."""

    def __init__(self, folder, remote, chore):
        self._remote, self._chore, self._folder, self._process = remote, chore, folder, None
        folder.mkdir(exist_ok=True)
        (folder / "git").write_text(
            f'#!/bin/sh\n"{shutil.which("git")}" "$@" || exit\n'
            '[ "$1" = pack-objects ] || exit 0\n'
            "echo >/dev/fd/$HALTED; read _ </dev/fd/$GO; exit 0\n"
        )
        (folder / "git").chmod(0o755)

    def start(self):
        (self._halted, halt), (go, self._go) = os.pipe(), os.pipe()
        pipes = {"GIT_EXEC_PATH": str(self._folder), "HALTED": str(halt), "GO": str(go)}
        self._process = subprocess.Popen(
            ["git", *self._chore.split()],
            cwd=self._remote,
            env=git_environment() | pipes,
            pass_fds=[halt, go],
        )
        os.close(halt)
        os.close(go)
        assert os.read(self._halted, 1)

    def finish(self):
        if self._process and self._process.returncode is None:
            os.write(self._go, b"\n" * 10)
            assert self._process.wait(60) == 0
            os.close(self._go)
            os.close(self._halted)


@slow
@pytest.mark.skipif(sys.platform != "linux", reason="halts Git with a shell script and /dev/fd")
@pytest.mark.parametrize("chore", ["repack -adq", "repack -dq --geometric=2"])
def test_a_repack_that_spans_any_two_steps_harms_nothing(copies, tmp_path, chore):
    with at_steps({}) as steps:
        write(next(copies), "second")
    for begin, end in itertools.combinations(range(len(steps) + 1), 2):
        halted = HaltedGit(tmp_path / "bin", remote := next(copies), chore)
        with at_steps({begin: halted.start, end: halted.finish}):
            answer = write(remote, "second")
        halted.finish()
        assert_whole(remote, answer.commit)


def test_a_write_does_not_count_on_the_pack_of_an_attempt_that_failed(remote):
    (remote / "refs/heads/main.lock").touch()
    with patch("time.sleep"):
        assert write(remote, "a").cause == "branch_locked"
    (remote / "refs/heads/main.lock").unlink()
    assert not packs(remote, "keep")
    swap = LocalRemote._swap

    def after_repack(*arguments):
        git("repack", "-ad", cwd=remote)
        return swap(*arguments)

    with patch.object(LocalRemote, "_swap", after_repack):
        assert_whole(remote, write(remote, "a").commit)


def test_the_keep_file_of_a_killed_write_goes_and_a_persons_stays(copies):
    remote = next(copies)
    kept = min(packs(remote))
    kept.with_suffix(".keep").touch()
    left = []
    with patch.object(LocalRemote, "_swap", lambda *_: left.append(keeps(remote))):
        write(remote, "killed")
    assert len(left[0]) == 2
    for path, content in left[0].items():
        path.write_bytes(content)
    for name in "abc":
        head = write(remote, name).commit
    assert packs(remote, "keep") == {kept.with_suffix(".keep")}
    assert kept.exists()
    assert_whole(remote, head)


def keeps(remote):
    return {path: path.read_bytes() for path in packs(remote, "keep")}


def test_a_pack_that_git_made_is_never_deleted(copies):
    """Git gives equal packs one name, and may have just made again the one to be deleted."""
    git(
        "-c",
        "pack.writeReverseIndex=0",
        "repack",
        "-ad",
        "--no-write-bitmap-index",
        cwd=(remote := next(copies)),
    )
    [gits] = packs(remote)
    for name in "abcd":
        write(remote, name)
    assert gits.exists()
    gits.with_suffix(".merged").touch()  # As an earlier release could leave it.
    for name in "efgh":
        head = write(remote, name).commit
    assert gits.exists()
    assert_whole(remote, head)


def test_a_merged_pack_counts_again_if_git_has_dropped_its_replacement(copies):
    with patch.object(repack, "_sweep"):
        head = write(remote := next(copies), "second").commit
    [merged] = [pack for pack in packs(remote) if not pack.with_suffix(".merged").exists()]
    for suffix in (".idx", ".pack"):
        merged.with_suffix(suffix).unlink()
    assert_whole(remote, head)
    assert_whole(remote, write(remote, "third").commit)


@pytest.mark.parametrize("sign", ["gc.pid", "objects/maintenance.lock"])
def test_no_pack_is_taken_from_under_a_running_gc(copies, sign):
    remote = next(copies)
    before = packs(remote)
    (remote / sign).touch()
    write(remote, "second")
    assert before < packs(remote)
    os.utime(remote / sign, (0, 0))
    write(remote, "third")
    assert len(packs(remote)) == 1


def test_a_multi_pack_index_begun_before_a_merge_ends_still_finds_every_object(copies, tmp_path):
    remote, sweep = next(copies), repack._sweep
    index = remote / "objects/pack/multi-pack-index"

    def indexed_meanwhile(*arguments):
        git("multi-pack-index", "write", cwd=remote)
        index.rename(tmp_path / "index")
        sweep(*arguments)

    with patch.object(repack, "_sweep", indexed_meanwhile):
        head = write(remote, "second").commit
    (tmp_path / "index").rename(index)
    git("multi-pack-index", "expire", cwd=remote)
    git("clone", "--no-local", remote, tmp_path / "clone")
    assert git("rev-parse", "HEAD", cwd=tmp_path / "clone") == head
    assert_whole(remote, write(remote, "third").commit)


def test_a_write_survives_pack_refs_removing_its_branchs_folder(tmp_path):

    remote, lock = bare_repository(tmp_path / "a.git", "notes/mine"), refs.GitFile

    def after_packing(path, mode):
        if mode == "wb" and not (remote / "packed-refs").exists():
            git("pack-refs", "--all", "--prune", cwd=remote)
        return lock(path, mode)

    with patch.object(refs, "GitFile", after_packing):
        assert isinstance(write(remote, "a", "notes/mine"), Acknowledged)


@slow
@pytest.mark.parametrize("chore", [*CHORES[:3], "repack -d --geometric=2"])
def test_writes_beside_an_endless_chore_all_stay(vault, remote, tmp_path, monkeypatch, chore):
    monkeypatch.setattr(repack, "MERGE_AT", 4)
    done = threading.Event()

    def repeat():
        finished = 0
        while not done.is_set():
            with suppress(GitError):  # Git gives up, before it deletes, if a pack goes meanwhile.
                git(*chore.split(), cwd=remote)
                finished += 1
        return finished

    commits = [vault.head()]
    with ThreadPoolExecutor() as pool:
        chores = pool.submit(repeat)
        try:
            for number in range(200):
                outcome = vault.write(request(commits[-1], create(f"{number}.md", f"{number}\n")))
                assert outcome.status == "committed", (number, outcome)
                commits.append(outcome.commit)
        finally:
            done.set()
    assert chores.result() > 3
    assert_whole(remote, commits[-1])
    git("clone", "--no-local", remote, tmp_path / "clone")
    assert git("rev-list", "--reverse", "HEAD", cwd=tmp_path / "clone").split() == commits
