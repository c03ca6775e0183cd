"""A bare repository on this machine, shared with the real `git`."""

import subprocess
import sys

import pytest

from journal.errors import VaultError
from tests.support.person import bare_repository, git
from tests.support.requests import create, request, save

pytestmark = pytest.mark.slow

# Dies as a kill would leave it: holding Git's lock on the ref.
DIE_IN_THE_SWAP = """
import os, sys
from datetime import UTC, datetime
from pathlib import Path
from dulwich.file import _GitFile
from projector.git.store import Store
from projector.remotes.local import LocalRemote
from projector.remotes.remote import Draft

path, close = Path(sys.argv[1]), _GitFile.close
_GitFile.close = lambda f: os._exit(9) if os.fsencode(f._filename)[-4:] == b"main" else close(f)
draft = Draft(sys.argv[2], "Lost", "", {"lost.md": b""}, datetime.now(UTC))
LocalRemote(path, "vault").write("main", draft, Store(path, ""), 30)
"""


def die_in_the_swap(remote, base):
    command = [sys.executable, "-c", DIE_IN_THE_SWAP, remote, base]
    assert subprocess.run(command, check=False).returncode == 9
    assert (remote / "refs/heads/main.lock").exists()


@pytest.mark.parametrize("part", ["", ".git"])
def test_a_working_tree_is_refused_with_advice(vaults, person, part):
    with pytest.raises(VaultError, match="git clone --bare") as refusal:
        vaults(remote=person.workdir / part)
    assert refusal.value.code == "not_bare"


def test_a_missing_repository_is_reported_and_not_created(vaults, tmp_path):
    with pytest.raises(VaultError, match="no bare Git repository"):
        vaults(remote=tmp_path / "typo.git").head()
    assert not (tmp_path / "typo.git").exists()


def test_the_lock_of_our_own_killed_process_is_cleared(vault, remote):
    die_in_the_swap(remote, vault.head())
    assert save(vault, create()).status == "committed"
    assert not (remote / "refs/heads/main.lock").exists()


def test_a_crash_on_one_branch_says_nothing_of_another_branchs_lock(vault, vaults, remote):
    git("branch", "notes/other", "main", cwd=remote)
    die_in_the_swap(remote, vault.head())
    foreign = remote / "refs/heads/notes/other.lock"
    foreign.touch()
    assert save(vaults(remote=remote, branch="notes/other"), create()).code == "branch_locked"
    assert foreign.exists()
    assert save(vault, create()).status == "committed"


def test_a_foreign_lock_is_reported_and_kept(vault, remote):
    lock = remote / "refs/heads/main.lock"
    lock.touch()
    sent = request(vault.head(), create())
    outcome = vault.write(sent)
    assert (outcome.status, outcome.code) == ("rejected", "branch_locked")
    assert str(lock) in outcome.message
    lock.unlink()
    assert vault.write(sent).status == "committed"


@pytest.mark.parametrize("branch", ["trunk", "notes/mine"])
def test_a_packed_default_branch_is_found_and_moved(vaults, tmp_path, branch):
    remote = bare_repository(tmp_path / "packed.git", branch)
    vault = vaults(remote=remote)
    for name in ("a.md", "b.md"):
        git("pack-refs", "--all", "--prune", cwd=remote)
        assert save(vault, create(name)).commit == git("rev-parse", branch, cwd=remote)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a symbolic link")
def test_an_unreadable_branch_is_not_taken_for_its_older_packed_value(vault, person, remote):
    base = vault.head()
    git("pack-refs", "--all", "--prune", cwd=remote)
    newer = person.commit({"theirs.md": "text"})
    ref, kept = remote / "refs/heads/main", remote / "kept"
    ref.rename(kept)
    ref.symlink_to(ref)  # Unlike a mode, a loop stops root too.
    sent = request(base, create())
    assert vault.write(sent).status == "undetermined"
    assert ref.is_symlink()
    kept.replace(ref)
    assert vault.write(sent).status == "conflict"
    assert git("rev-parse", "main", cwd=remote) == newer


def test_git_finds_no_fault_after_many_writes_and_compaction(vault, remote):
    head = vault.head()
    for number in range(60):
        # Git sorts a folder as if its name ended in a slash.
        notes = [create(f"n{number}{rest}.md", f"{number}\n") for rest in ("", "/a", "-a")]
        head = vault.write(request(head, *notes)).commit
    for repository in (remote, vault.mirror.store.repository):
        git("fsck", "--strict", "--full", cwd=repository)
        assert git("rev-list", "--count", "main", cwd=repository) == "61"
        assert len(list(repository.glob("objects/pack/*.pack"))) < 60
