"""A bare repository on this machine, the embedded vault included."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from urllib.parse import quote

from dulwich.file import FileLocked
from dulwich.objects import ObjectID
from dulwich.refs import Ref
from filelock import FileLock

from journal.errors import VaultError, file_error
from journal.events import STALE_HEAD, Acknowledged, Answer, Refused, Unanswered, Unsent
from journal.request import COMMIT_ID
from projector.git.objects import Object
from projector.git.overrides import Refs
from projector.git.store import Store
from projector.git.walk import copy_history
from projector.plumbing.files import retried, sync_folder
from projector.remotes.layout import check_bare, check_readable, check_writable
from projector.remotes.remote import Cargo, Declined, Remote, Unreachable, default_branch

_STALE = Refused(cause=STALE_HEAD, detail="The branch has moved.")


class LocalRemote(Remote):
    """Locks refs and keeps packs as Git does, so Git can share the repository. Runs no hooks."""

    def __init__(self, path: Path, name: str, prepare: Callable[[], None] | None = None) -> None:
        """`prepare` runs before each fetch; the embedded vault is created by it."""
        self.path = path
        self.name = name
        self._prepare = prepare
        self._lock = FileLock(path / "vault-journal.lock", poll_interval=0.002)

    def fetch(
        self, branch: str | None, store: Store, known: Sequence[str], patience: float
    ) -> tuple[str, str | None]:
        try:
            if self._prepare:
                self._prepare()
            self._check()
            with self._reading_refs(patience):
                branch = branch or self._default_branch()
                head = self._head(branch)
            if head and head not in known and not store.has(head):
                with self.open() as source:
                    copy_history(source, store, head, lambda c: c in known or store.has(c))
        except OSError as error:
            raise Unreachable(file_error(error).message) from error
        return branch, head

    def push(self, branch: str, old: str | None, new: str, cargo: Cargo, patience: float) -> Answer:
        swapping = False
        try:
            self._check()
            check_writable(self.path, branch)
            with self.open() as target, self._lock.acquire(patience):
                if self._head(branch) != old:
                    return _STALE
                # All of the cargo goes, whatever the repository has: Git may be deleting any
                # object that no ref reaches. The rest of the commit is reached from `old`.
                try:
                    target.put(cargo.entries(), keep=True)
                    swapping = True
                    return self._swap(branch, old, new)
                finally:
                    target.stop_keeping()
        except Declined as error:
            return Refused(cause=error.code, detail=error.message)
        except (OSError, Unreachable) as error:
            detail = (file_error(error) if isinstance(error, OSError) else error).message
            return Unanswered(detail=detail) if swapping else Unsent(detail=detail)

    def is_repository(self) -> bool:
        """Whether one that can be used is there, whatever has become of its objects."""
        try:
            check_bare(self.path)
            check_readable(self.path)
        except VaultError:
            return False
        return (self.path / "HEAD").is_file()

    def tips(self, branch: str | None, patience: float) -> tuple[str, dict[str, str]]:
        """The branch's ref, and the object that each ref names, that one first."""
        with self._reading_refs(patience):
            refs, own = self._refs(), _ref(branch or self._default_branch())
            tips = {name: refs.follow(name)[1] or b"" for name in [own, *sorted(refs.allkeys())]}
        named = {name.decode(errors="replace"): tip.decode("latin-1") for name, tip in tips.items()}
        return own.decode(), {name: tip for name, tip in named.items() if COMMIT_ID.fullmatch(tip)}

    def put_back(self, objects: Iterable[Object], patience: float) -> None:
        """Adds objects that the refs reach already."""
        (self.path / "objects" / "pack").mkdir(parents=True, exist_ok=True)
        with self.open() as target, self._lock.acquire(patience):
            try:
                target.add(objects, keep=True)
            finally:
                target.stop_keeping()

    def close(self) -> None:
        """Nothing stays open between calls, so `git gc` can delete packs on Windows too."""

    def _swap(self, branch: str, old: str | None, new: str) -> Answer:
        ref = self.path / "refs" / "heads" / branch
        ref_lock = ref.with_name(f"{ref.name}.lock")
        # A marker that is already there means that one of our processes died holding Git's lock
        # on the ref. Only then is it safe to clear that lock.
        marker = self.path / f"vault-journal.{quote(branch, safe='')}.swapping"
        crashed = marker.exists()
        marker.touch()
        try:
            swapped = self._set_ref(branch, old, new)
        except FileLocked:
            if not crashed:
                marker.unlink()
                return Refused(
                    cause="branch_locked",
                    detail=f"If no Git program is running, delete {ref_lock}.",
                )
            ref_lock.unlink(missing_ok=True)
            marker.unlink()
            return self._swap(branch, old, new)
        marker.unlink()
        if not swapped:
            return _STALE
        sync_folder(ref.parent)
        return Acknowledged(commit=new)

    def _set_ref(self, branch: str, old: str | None, new: str) -> bool:
        expected = ObjectID((old or "0" * 40).encode())
        # A live Git holds the lock for milliseconds, and so does a virus scanner on Windows.
        # `git pack-refs` removes a branch's folder when it is empty.
        return retried(
            lambda: self._refs().set_if_equals(_ref(branch), expected, ObjectID(new.encode())),
            FileLocked,
            PermissionError,
            FileNotFoundError,
            pause=0.02,
        )

    def _check(self) -> None:
        check_bare(self.path)
        if not (self.path / "HEAD").is_file() or not (self.path / "objects").is_dir():
            raise Unreachable(
                f"There is no bare Git repository at {self.path}. Check the path. For a lost "
                "vault, see `journal replay`; for a new one, `journal init`.",
                "repository_not_found",
                lasting=True,
            )
        check_readable(self.path)

    def open(self) -> closing[Store]:
        return closing(Store(self.path, "`journal verify` names the cure."))

    def _reading_refs(self, patience: float) -> AbstractContextManager[object]:
        """Windows fails a read that meets the rename of a ref."""
        return self._lock.acquire(patience) if os.name == "nt" else nullcontext()

    def _refs(self) -> Refs:
        # A fresh one each time: it caches packed refs, which `git gc` rewrites.
        return Refs(self.path)

    def _head(self, branch: str) -> str | None:
        head = self._refs().follow(_ref(branch))[1]
        return head.decode() if head else None

    def _default_branch(self) -> str:
        refs = self._refs()
        named = (refs.read_ref(Ref(b"HEAD")) or b"").decode().partition("ref: refs/heads/")[2]
        return default_branch(named, [name.decode() for name in refs.keys(Ref(b"refs/heads/"))])


def _ref(branch: str) -> Ref:
    return Ref(f"refs/heads/{branch}".encode())
