"""Makes a backup and proves it by restoring it; restores one."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from journal import upkeep
from journal.errors import VaultError
from journal.folder import make_folder
from journal.request import Frozen
from journal.store import Journal
from projector.git.walk import new_commits, new_object_ids
from projector.launch import Launch
from projector.mirror.branch import Branch
from projector.mirror.mirror import Mirror
from projector.mirror.snapshot import lfs_pointers
from projector.plumbing.files import rename
from projector.plumbing.progress import Progress, silent
from projector.recovery import archive
from projector.recovery.scratch import scratch
from projector.recovery.target import head_of, push_history
from projector.remotes.local import LocalRemote
from projector.status.checker import Checker

_OF_THIS_MACHINE = ("disk_full", "file_error", "journal_unavailable")


class Backup(Frozen):
    file: str
    vault: str
    branch: str
    head: str
    commits: int
    requests: int
    freshness: str | None = None
    """Of the head, when the backup was made."""
    stale: bool = False
    """The remote could not be checked, so newer commits may be missing."""
    lost_commits: int = 0
    """Commits that the branch has dropped, which are in the mirror but not in the backup."""
    lfs_pointers: tuple[str, ...] = ()
    """The head's files whose contents are in Git LFS, and so not in the backup."""


def backup(launch: Launch, file: Path, progress: Progress = silent) -> Backup:
    journal, mirror = launch.journal, launch.mirror
    _check_free(file)
    partial = file.with_name(f"{file.name}.partial")
    with scratch(mirror) as folder:
        # The journal is copied first, so the bundle has every commit that the copy records.
        upkeep.check_integrity(journal)
        upkeep.snapshot(journal, folder / archive.JOURNAL)
        if (checker := Checker(launch)).may_miss_events():
            checker.fetch()  # Learns whether the default branch's events are this branch's.
        at = launch.view()
        branch = mirror.branch.name or "main"
        archive.write_bundle(folder / archive.BUNDLE, mirror.store, branch, at.commit, progress)
        manifest = archive.Manifest(
            format=archive.FORMAT,
            created=journal.now(),
            vault=mirror.remote.name,
            branch=branch,
            journal_branches=mirror.branch.journal_names(),
            head=at.commit,
            sha256=archive.checksums(folder),
        )
        try:
            make_folder(file.parent)
            archive.pack(partial, folder, manifest)
            proved = _trial(partial, folder / "trial", launch, progress)
            _check_free(file)
            rename(partial, file)
        finally:
            partial.unlink(missing_ok=True)
    lost = {c for head in mirror.displaced() for c in mirror.commits_beyond(head, at.commit)}
    return proved.model_copy(
        update={
            "file": str(file),
            "vault": launch.name,
            "freshness": at.freshness,
            "stale": at.stale,
            "lost_commits": len(lost),
            "lfs_pointers": lfs_pointers(at.snapshot),
        }
    )


def restore(launch: Launch, file: Path, progress: Progress = silent) -> Backup:
    """Fills the journal before the remote, so that no request of the backup is ever `not_found`.

    A marker beside the journal lets an interrupted restore go on, though that journal has events.
    """
    journal, mirror = launch.journal, launch.mirror
    unfinished = journal.path.with_suffix(".restoring")
    with scratch(mirror) as folder:
        manifest = archive.unpack(file, folder)
        with closing(Journal(folder / archive.JOURNAL, lambda: manifest.journal_branches)) as saved:
            with _blaming(file, "its journal is corrupt"):
                requests = upkeep.check_integrity(saved)
            with journal.reading() as transaction:
                filled = transaction.last_seq() > 0
            if filled and not (unfinished.exists() and upkeep.was_filled_from(journal, saved)):
                raise upkeep.not_empty(journal)
            head = head_of(mirror)
            if head not in (None, manifest.head) and not unfinished.exists():
                raise _has_commits(launch)
            store = mirror.open()[0]
            with _blaming(file, "its bundle is unreadable or lacks objects"):
                archive.read_bundle(folder / archive.BUNDLE, store)
                commits = new_commits(store, manifest.head, lambda _: False)
                if not all(map(store.has, new_object_ids(store, commits))):
                    raise archive.damaged(file, "its bundle lacks objects")
            if head and head not in commits:  # It is not where an interrupted push left it.
                raise _has_commits(launch)
            mirror.branch.learn(manifest.branch)
            was_default = "" in manifest.journal_branches
            if (
                was_default
                and mirror.branch.may_be_default
                and mirror.branch.name == manifest.branch
            ):
                mirror.branch.pin(manifest.branch)
            if not filled:
                unfinished.touch()
                upkeep.fill(journal, saved)
            if head != manifest.head:
                try:
                    push_history(launch, head, manifest.head, progress)
                except VaultError as error:
                    # An earlier run's part may have landed late, and then a next run can go on.
                    if error.code == "stale_base" and head_of(mirror) not in (None, *commits):
                        raise _has_commits(launch) from error
                    raise
            unfinished.unlink()
    return Backup(
        file=str(file),
        vault=mirror.remote.name,
        branch=mirror.branch.name or manifest.branch,
        head=manifest.head,
        commits=len(commits),
        requests=requests,
    )


def _has_commits(launch: Launch) -> VaultError:
    return VaultError(
        "not_empty",
        f"{launch.name} already has commits. Restore to a new, empty repository with --remote, "
        "and do not run init on it first. From there, replay with --to can bring the missing "
        "writes into this one.",
    )


def _check_free(file: Path) -> None:
    if os.path.lexists(file):
        raise VaultError(
            "file_exists", f"{file} exists, and a backup replaces nothing. Pick a new name."
        )


@contextmanager
def _blaming(file: Path, cause: str) -> Iterator[None]:
    """The cures for this home's own journal and mirror do not apply to a backup's."""
    try:
        yield
    except VaultError as error:
        if error.code == "journal_too_new":
            raise archive.too_new(file) from None
        if error.code in _OF_THIS_MACHINE:
            raise
        raise archive.damaged(file, cause) from None
    except OSError:
        raise
    except Exception:  # Dulwich reports a bad pack with many types, assertions among them.
        raise archive.damaged(file, cause) from None


def _trial(file: Path, home: Path, like: Launch, progress: Progress) -> Backup:
    remote = LocalRemote(home / "vault.git", "the trial restore")
    branch = Branch(None, home / "branch")
    mirror = Mirror(home / "cache", remote, branch, like.mirror.clock, like.mirror.patience)
    journal = Journal(home / "journal.db", mirror.branch.journal_names)
    with closing(mirror), closing(journal):
        try:
            return restore(replace(like, journal=journal, mirror=mirror), file, progress)
        except VaultError as error:
            if error.code in _OF_THIS_MACHINE:
                raise
            raise VaultError(
                "backup_failed",
                f"No backup was made, because its trial restore failed ({error.code}). Run "
                "`journal verify`, check the disk, and try again.",
            ) from error
