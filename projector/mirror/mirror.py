"""The local copy of a remote, which every process of one home shares."""

import os
import shutil
import threading
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path
from urllib.parse import quote, unquote

from filelock import FileLock

from journal.errors import VaultError
from journal.folder import make_folder
from journal.request import COMMIT_ID
from projector.git.store import Store, create_bare
from projector.git.trees import blob_at
from projector.git.walk import new_commits, new_object_ids
from projector.mirror.branch import Branch
from projector.mirror.hiding import EarlierVersions
from projector.mirror.history import History, Touch, touches_of
from projector.mirror.limits import Limits, read_limits
from projector.mirror.receipts import (
    RECEIPT_PATH,
    RECEIPTS,
    Landing,
    Receipt,
    read_landing,
    receipt_path,
)
from projector.mirror.snapshot import Snapshot
from projector.plumbing.clock import Clock, outwait_lag
from projector.plumbing.files import rename, write_atomically
from projector.remotes.remote import Remote

_REPOSITORY = "mirror.git"


class Mirror:
    """A bare repository and its history index.

    A fetch stores objects, indexes them, and moves the head last, so whatever a crash leaves is
    complete as far as it goes. A head that is not indexed, as after a first fetch, is indexed when
    it is next used. No verdict rests on the stored head: each uses its own fetch.
    """

    def __init__(
        self,
        folder: Path,
        remote: Remote,
        branch: Branch,
        clock: Clock,
        patience: float,
        hide: Sequence[str] = (),
        bound: bool = False,
    ) -> None:
        """A `bound` mirror also obeys the limits that the vault holds at its last known head."""
        self.patience = patience
        """The seconds of silence after which one exchange with the remote is given up."""
        self._snapshots = lru_cache(2)(Snapshot)
        self._hide = hide
        self._bound = bound
        self._limited_at: str | None = None
        self._earlier: EarlierVersions | None = None
        self.folder = folder
        self.remote = remote
        self.branch = branch
        self.clock = clock
        self._repository = folder / _REPOSITORY
        self._opening = threading.Lock()
        self._hiding = threading.Lock()
        self._opened: tuple[Store, History] | None = None
        self._refs_lock = FileLock(folder / "refs.lock", poll_interval=0.002)

    @property
    def store(self) -> Store:
        return (self._opened or self.open())[0]

    @property
    def history(self) -> History:
        return (self._opened or self.open())[1]

    def open(self) -> tuple[Store, History]:
        """Call at the start of any work: `cache/` may have been deleted since the last."""
        with self._opening:
            if not self._repository.exists():
                self.close()
                create_bare(self._repository)
            if self._opened is None:
                cure = f"Stop the servers and move {self.folder} away; it is fetched again. "
                cure += "If the remote is gone too, keep that copy, and run `journal replay`."
                store = Store(self._repository, cure)
                self._opened = store.hiding(self._hide), History(self.folder, store)
                self._limited_at, self._earlier = None, EarlierVersions(store, self._opened[1])
            return self._opened

    def head(self) -> str | None:
        """The head as last fetched by any process."""
        self.open()
        with self._reading_refs():
            head = self._read_head()
        if head != self._limited_at:
            self._update_hiding()
        return head

    def limits(self, just_fetched: bool = False) -> Limits:
        """Those of the vault that bind this launch. Raises `invalid_limits`.

        Unless it has `just_fetched`, it looks whether another process has moved the head.
        """
        head = ((just_fetched and self._limited_at) or self.head()) if self._bound else None
        return read_limits(self.store, head) if head else Limits()

    def hiding(self, head: str, globs: Sequence[str]) -> Store:
        """The store with these notes hidden too, under their earlier names as well."""
        globs, store = [*self._hide, *globs], self.store
        assert self._earlier
        if globs and not self.history.has(head):
            self.history.add(head)
        return store.hiding(globs, self._earlier.of_hidden(head, globs) if globs else ())

    def fetched_at(self) -> datetime:
        return datetime.fromtimestamp(self._head_file().stat().st_mtime, UTC)

    def displaced(self) -> list[str]:
        """Heads that a force-push, or a lagging fetch, moved the branch away from."""
        folder = self._ref("displaced")
        heads = sorted(path.name for path in folder.iterdir()) if folder.exists() else []
        for head in heads:
            self.history.add(head)  # The index alone may have been deleted.
        return heads

    def heads(self) -> list[str]:
        """The head and the displaced heads, latest first."""
        head, folder = self.head(), self._ref("displaced")
        displaced = sorted(self.displaced(), key=lambda name: -(folder / name).stat().st_mtime_ns)
        return [head, *displaced] if head else displaced

    def recall_branch(self) -> None:
        """If the default branch's name was lost with the journal, takes the mirror's only one."""
        names = {unquote(ref.name) for ref in self._repository.glob("refs/*/*")}
        if len(names) == 1:
            self.branch.learn(names.pop())

    def fetch(self, patience: float | None = None) -> str | None:
        """The remote's head now, or None if it lacks the branch. Raises Unreachable."""
        patience = self.patience if patience is None else patience
        unnamed = self.branch.name is None
        before = self.head()
        known = self._known(before)

        def once() -> str | None:
            branch, head = self.remote.fetch(self.branch.name, self.store, known, patience)
            if head:
                self.branch.learn(branch)
                if not known:
                    self.history.add_later(head)
                elif head != before:
                    self.history.add(head)
            return head

        def went_back(head: str | None) -> bool:
            return bool(head and before and head != before and self.history.reaches(before, head))

        head = outwait_lag(self.clock, once, went_back)
        if unnamed and head and _read_ref(self._head_file()) not in (None, head):
            # A launch with `--branch` has a head for this branch, which must be compared.
            return self.fetch(patience)
        if head and head == before:
            with suppress(OSError):
                os.utime(self._head_file())  # Dates the last check.
        else:
            self._move_head(before, head)
            self._update_hiding()
        return head

    def learn_default(self) -> None:
        """Asks for the default branch's name, which a launch with `--branch` is not told."""
        default, head = self.remote.fetch(None, self.store, self._known(self.head()), self.patience)
        if head:
            self.branch.pin(default)

    def commits_beyond(self, head: str, base: str | None) -> list[str]:
        """What `head` reaches and `base` does not, parents first."""
        if base is None or not self.history.has(base):
            return new_commits(self.store, head, lambda _: False)
        return new_commits(self.store, head, partial(self.history.reaches, base))

    def snapshot(self, commit: str) -> Snapshot:
        """The last two are kept, with the lists of notes that they have made."""
        return self._snapshots(self.store, commit)

    def knows(self, commit: str) -> bool:
        return self.history.has(commit) and self.store.has(commit)

    def depth(self, commit: str) -> int:
        """How many generations of commits lie beneath it."""
        return self.history.age(commit)[0]

    def blob(self, commit: str, path: str) -> str | None:
        return blob_at(self.store.tree, self.store.commit(commit).tree, path)

    def landings(
        self, head: str, request_id: str | None = None, beyond: str | None = None
    ) -> list[Landing]:
        """The receipts in `head`'s history, oldest first: all, one request's, or those that the
        commit `beyond` does not reach. A receipt that was deleted and came back is there twice."""
        if request_id is not None:
            return self.read_landings(self.history.touches(head, receipt_path(request_id)))
        if beyond is None:
            return self.read_landings(self.history.touches_under(head, RECEIPTS))
        commits = self.commits_beyond(head, beyond)
        return [landing for commit in commits for landing in self.landings_in(commit)]

    def landings_in(self, commit: str) -> list[Landing]:
        return self.read_landings(touches_of(self.store, self.store.commit(commit), RECEIPTS))

    def read_landings(self, touches: Iterable[Touch]) -> list[Landing]:
        return [
            read_landing(commit, path, self.store.get(blob).data)
            for commit, path, _, blob in touches
            if blob and RECEIPT_PATH.fullmatch(path)
        ]

    def receipt_in(self, commit: str, request_id: str) -> Receipt | None:
        touch = Touch(commit, path := receipt_path(request_id), None, self.blob(commit, path))
        return next((landing.own_receipt for landing in self.read_landings([touch])), None)

    def first_landing(self, head: str, request_id: str) -> Landing | None:
        """Where the request's receipt first came into history."""
        return next((found for found in self.landings(head, request_id) if found.own_receipt), None)

    def first_receipt(self, head: str, request_id: str) -> Receipt | None:
        found = self.first_landing(head, request_id)
        return found.receipt if found else None

    def forget_displaced(self) -> None:
        """Makes the cache anew, with only what the heads and other branches' history reach.

        The folder is swapped whole, so that an interruption leaves the old cache or none.
        """
        new, old = (self.folder.with_name(f"{self.folder.name}.{end}") for end in ("new", "old"))
        for leftover in filter(Path.exists, (new, old)):
            shutil.rmtree(leftover)
        store, own = self.open()[0], self._ref("displaced")
        files = (ref for ref in self._repository.glob("refs/**/*") if ref.is_file())
        refs = {
            ref: ref.read_text("ascii", "replace").strip() for ref in files if ref.parent != own
        }
        refs = {ref: head for ref, head in refs.items() if COMMIT_ID.fullmatch(head)}
        commits: dict[str, None] = {}
        for head in refs.values():
            commits |= dict.fromkeys(new_commits(store, head, commits.__contains__))
        create_bare(new / self._repository.name)
        with closing(Store(new / self._repository.name, store.cure)) as kept:
            kept.copy(store, new_object_ids(store, commits))
        for ref, head in refs.items():
            self._write_ref(new / ref.relative_to(self.folder), head)
        self.close()
        rename(self.folder, old)
        # Another process may have started a cache meanwhile. That one fetches what it needs.
        with suppress(OSError):
            rename(new, self.folder)
        for leftover in filter(Path.exists, (new, old)):
            shutil.rmtree(leftover)

    def close(self) -> None:
        for part in self._opened or ():
            part.close()
        self._opened = None

    def _update_hiding(self) -> None:
        """Call before anything is read at a head that may be new."""
        if not (self._bound or self._hide):
            return
        with self._hiding:
            with self._reading_refs():
                head = _read_ref(self._head_file())
            if head and head != self._limited_at:
                store = self.hiding(head, _vault_hides(self.store, head) if self._bound else ())
                self._opened, self._limited_at = (store, self.history), head

    def _reading_refs(self) -> AbstractContextManager[object]:
        """Windows fails a rename that meets a read. Elsewhere the rename is enough."""
        return self._refs_lock if os.name == "nt" else nullcontext()

    def _known(self, head: str | None) -> list[str]:
        """The commits to tell the remote we already have, so that it does not send them again."""
        return [commit for commit in (head, *self.displaced()[:30]) if commit]

    def _move_head(self, before: str | None, head: str | None) -> None:
        with self._refs_lock:
            current = self._read_head()
            if head == current:
                return
            if current and not (head and self.history.reaches(head, current)):
                if current != before:
                    return  # Another process has fetched since this fetch began.
                self._keep_displaced(current)
            if head:
                self._write_ref(self._head_file(), head)
            else:
                self._head_file().unlink()

    def _keep_displaced(self, head: str) -> None:
        """The files' dates order them, so each is dated after the last, whatever the clock says."""
        folder = self._ref("displaced")
        last = max((file.stat().st_mtime for file in folder.glob("*")), default=0)
        self._write_ref(folder / head, head)
        if (folder / head).stat().st_mtime <= last:
            os.utime(folder / head, (last + 2, last + 2))

    def _read_head(self) -> str | None:
        head = _read_ref(self._head_file())
        if head and not self.history.has(head):
            self.history.add(head)  # The index alone was deleted.
        return head

    def _head_file(self) -> Path:
        return self._ref("heads")

    def _ref(self, kind: str) -> Path:
        return _ref(self._repository, kind, self.branch.name)

    def _write_ref(self, path: Path, commit: str) -> None:
        make_folder(path.parent)
        write_atomically(path, f"{commit}\n".encode(), staging=self._repository)


def fetched_paths(folder: Path, branch: Branch, hide: Sequence[str]) -> list[str]:
    """The notes at the head as last fetched, sorted. It needs no remote, index or lock."""
    if not (head := _read_ref(_ref(folder / _REPOSITORY, "heads", branch.name))):
        return []
    with closing(Store(folder / _REPOSITORY, "Run `journal doctor`.")) as store:
        return list(Snapshot(store.hiding([*hide, *_vault_hides(store, head)]), head).notes)


def _vault_hides(store: Store, head: str) -> Sequence[str]:
    """Limits that cannot be read may have hidden anything."""
    try:
        return read_limits(store, head).hide
    except VaultError as error:
        if error.code != "invalid_limits":
            raise
        return ["*"]


@lru_cache(16)
def _ref(repository: Path, kind: str, branch: str | None) -> Path:
    return repository.joinpath("refs", kind, quote(branch or "-", safe=""))


def _read_ref(file: Path) -> str | None:
    try:
        head = file.read_bytes().decode("ascii", "replace").strip()
    except FileNotFoundError:
        return None
    # One that a power cut has torn is replaced by the next fetch.
    return head if COMMIT_ID.fullmatch(head) else None
