"""The objects of one bare repository, shared safely between threads."""

import logging
import shutil
import struct
import threading
import weakref
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from dulwich.errors import ChecksumMismatch, FileFormatException
from dulwich.objects import ObjectID

from journal.errors import VaultError
from journal.held import rename
from journal.paths import is_note
from journal.permissions import matches
from projector.git import packs
from projector.git.objects import Commit, Object, Tree, read_commit
from projector.git.overrides import Objects
from projector.plumbing.files import temporary

log = logging.getLogger(__name__)

# Packs are mapped into memory, and what was read stays resident until they are closed.
_MAPPED_BYTES = 16 << 20
_MAPPED_PER_READ = 16 << 10

_DAMAGE = (
    struct.error,
    BufferError,
    KeyError,
    ValueError,
    AssertionError,
    zlib.error,
    ChecksumMismatch,
    FileFormatException,
)


def create_bare(
    path: Path, branch: str = "main", fill: Callable[[Path], None] | None = None
) -> None:
    """Makes a repository appear whole, after `fill`. Of several racing creators, one wins."""
    draft = temporary(path.parent)
    for folder in ("objects/pack", "objects/info", "refs/heads"):
        (draft / folder).mkdir(parents=True)
    (draft / "config").write_bytes(b"[core]\n\trepositoryformatversion = 0\n\tbare = true\n")
    (draft / "HEAD").write_bytes(f"ref: refs/heads/{branch}\n".encode())
    try:
        if fill:
            fill(draft)
        if path.is_dir():
            path.rmdir()  # Fails unless it is empty. Windows cannot rename over a folder.
        rename(draft, path)
    except OSError:
        if not (path / "HEAD").exists():
            raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


class Store:
    """Objects arrive a pack at a time, so a commit that is here has its whole history here."""

    def __init__(self, repository: Path, cure: str, hide: Sequence[str] = ()) -> None:
        """`cure` tells the user what to do if the repository turns out to be damaged.

        `hide` has the globs that this launch must not show. Objects and history stay whole.
        """
        self.hide = tuple(sorted(set(hide)))
        self.repository = repository
        self.cure = cure
        self._packs = repository / "objects" / "pack"
        self._objects = Objects(repository / "objects")
        self._lock = threading.RLock()
        self._read = 0
        # dulwich prints tracebacks for packs that are still open when the interpreter exits.
        weakref.finalize(self, _release, self._objects)
        self.tree: Callable[[str], Tree] = lru_cache(1280)(self._tree)
        self.commit: Callable[[str], Commit] = lru_cache(256)(self._commit)

    def hides(self, path: str) -> bool:
        return bool(self.hide) and any(matches(path, glob) for glob in self.hide)

    def shows(self, path: str) -> bool:
        """Whether this is a note, to this launch."""
        return is_note(path) and not self.hides(path)

    def has(self, object_id: str) -> bool:
        with self._lock:
            try:
                return ObjectID(object_id.encode()) in self._objects
            except _DAMAGE as error:
                raise self._damaged(object_id) from error

    def get(self, object_id: str) -> Object:
        with self._lock:
            try:
                found = Object(object_id, *self._objects.get_raw(ObjectID(object_id.encode())))
            except _DAMAGE as error:
                raise self._damaged(object_id) from error
            self._read += len(found.data) + _MAPPED_PER_READ
            if self._read > _MAPPED_BYTES:
                self.close()
            return found

    def add(self, objects: Iterable[Object]) -> None:
        packs.write_pack(self._packs, objects)
        self._compact()

    def receive(self, download: Callable[[BinaryIO], object]) -> None:
        packs.receive_pack(self._packs, download)
        self._compact()

    def damaged_files(self) -> list[Path]:
        """The packs and pack indexes that do not match their checksums. Reads every byte."""
        return packs.damaged(self._packs)

    def close(self) -> None:
        """Releases the pack files. They open again on demand."""
        with self._lock:
            _release(self._objects)
            self._read = 0

    def _compact(self) -> None:
        try:
            packs.compact(self._packs, self.close)
        except OSError as error:
            log.warning("Packs were left unmerged: %s", error)

    def _tree(self, tree_id: str) -> Tree:
        return Tree(self.get(tree_id).data)

    def _commit(self, commit_id: str) -> Commit:
        return read_commit(commit_id, self.get(commit_id).data)

    def _damaged(self, object_id: str) -> VaultError:
        return VaultError(
            "repository_damaged",
            f"{self.repository} cannot give the object {object_id}. {self.cure}",
        )


def _release(objects: Objects) -> None:
    with suppress(BufferError):  # The traceback of a failed read can still hold the pack's bytes.
        objects.close()
