"""The objects of one bare repository, shared safely between threads."""

import logging
import shutil
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from copy import copy
from functools import lru_cache
from pathlib import Path

from journal.errors import VaultError
from journal.folder import make_folder
from journal.paths import is_note
from journal.permissions import matches
from projector.git import packs, repack
from projector.git.arriving_pack import ArrivingPack
from projector.git.copying import copied
from projector.git.object_files import DAMAGE, ObjectFiles
from projector.git.objects import Commit, Object, read_commit
from projector.git.pack_file import PackEntry
from projector.git.packer import Packer
from projector.git.trees import blob_of, cached_trees, compare
from projector.plumbing.files import rename, temporary

log = logging.getLogger(__name__)


def create_bare(
    path: Path, branch: str = "main", fill: Callable[[Path], None] | None = None
) -> None:
    """Makes a repository appear whole, after `fill`. Of several racing creators, one wins."""
    draft = temporary(path.parent)
    for folder in ("objects/pack", "objects/info", "refs/heads"):
        make_folder(draft / folder)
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

    def __init__(self, repository: Path, cure: str) -> None:
        """`cure` tells the user what to do if the repository turns out to be damaged."""
        self.hide: tuple[str, ...] = ()
        """The globs that this launch must not show. Objects and history stay whole."""
        self.hidden_versions: frozenset[tuple[str, str]] = frozenset()
        """The paths and blobs that hidden notes had before they were moved."""
        self.repository = repository
        self.cure = cure
        self._packs = repository / "objects" / "pack"
        self._objects = ObjectFiles(repository / "objects")
        self._lock = threading.RLock()
        weakref.finalize(self, self._objects.close)
        self.tree = cached_trees(lambda tree_id: self.get(tree_id).data)
        self.commit: Callable[[str], Commit] = lru_cache(256)(self._commit)

    def hiding(self, globs: Iterable[str], versions: Iterable[tuple[str, str]] = ()) -> "Store":
        """The same objects with other files hidden. What a store hides never changes."""
        wanted = tuple(sorted(set(globs))), frozenset(versions)
        if wanted == (self.hide, self.hidden_versions):
            return self
        other = copy(self)
        other.hide, other.hidden_versions = wanted
        return other

    def hides(self, path: str, blob: str | None = None) -> bool:
        if not self.hide:
            return False
        return (path, blob) in self.hidden_versions or any(matches(path, g) for g in self.hide)

    def shows(self, path: str, blob: str | None = None) -> bool:
        """Whether this is a note, to this launch."""
        return is_note(path) and not self.hides(path, blob)

    def changes(
        self, old_tree: str | None, new_tree: str | None
    ) -> Iterator[tuple[str, str | None, str | None]]:
        """Each file that differs, with its blob on either side. A hidden one counts as absent."""
        for path, *nodes in compare(self.tree, old_tree, new_tree):
            old, new = (None if self.hides(path, blob) else blob for blob in map(blob_of, nodes))
            if old != new:
                yield path, old, new

    def has(self, object_id: str) -> bool:
        with self._lock:
            try:
                return self._objects.locate(object_id) is not None
            except DAMAGE as error:
                raise self._damaged(object_id) from error

    def get(self, object_id: str) -> Object:
        with self._lock:
            try:
                return Object(object_id, *self._objects.read(object_id))
            except DAMAGE as error:
                raise self._damaged(object_id) from error

    def content(self, blob: str) -> bytes:
        return self.get(blob).data

    def add(self, objects: Iterable[Object], keep: bool = False) -> None:
        self.put(map(Packer().entry, objects), keep)

    def put(self, entries: Iterable[PackEntry], keep: bool = False) -> None:
        """With `keep`, `git gc` spares them until `stop_keeping`, though no ref reaches them."""
        packs.write_pack(self._packs, entries, keep=keep)
        if not keep:
            self._compact()

    def entries(self, object_ids: Iterable[str]) -> Iterator[PackEntry]:
        """For another's pack, with the compression and the deltas that they have here."""
        with closing(ObjectFiles(self.repository / "objects")) as files:
            try:
                yield from copied(files, object_ids)
            except DAMAGE as error:
                raise self._damaged("that a commit needs") from error

    def copy(self, source: "Store", object_ids: Iterable[str]) -> None:
        self.put(source.entries(object_ids))

    def stop_keeping(self) -> None:
        """Ends `keep` for every pack. The caller must hold a lock that all users of `keep` take."""
        packs.stop_keeping(self._packs)
        self._compact()

    def receive(self, download: Callable[[ArrivingPack], object]) -> None:
        packs.receive_pack(self._packs, download)
        self._compact()

    def damaged_files(self) -> list[Path]:
        """The packs and pack indexes that do not match their checksums. Reads every byte."""
        return packs.damaged(self._packs)

    def close(self) -> None:
        """Releases the pack files. They open again on demand."""
        with self._lock:
            self._objects.close()

    def _compact(self) -> None:
        try:
            repack.compact(self._packs, self.close)
        except OSError as error:
            log.warning("Packs were left unmerged: %s", error)

    def _commit(self, commit_id: str) -> Commit:
        return read_commit(commit_id, self.get(commit_id).data)

    def _damaged(self, object_id: str) -> VaultError:
        return VaultError(
            "repository_damaged",
            f"{self.repository} cannot give the object {object_id}. {self.cure}",
        )
