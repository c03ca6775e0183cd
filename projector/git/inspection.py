"""Reads all that a repository's refs reach, to find what a clone of it would fail on."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from journal.errors import VaultError
from projector.git import packs
from projector.git.object_files import DAMAGE, ObjectFiles, read_loose
from projector.git.objects import (
    COMMIT,
    EMPTY_TREE,
    SUBMODULE,
    TAG,
    TREE,
    Object,
    Tree,
    make_object,
    read_commit,
)
from projector.plumbing.progress import Progress, tracked

Source = Callable[[str], tuple[int, bytes]]
"""Gives an object's type and data, which are then checked, or raises."""


class Inspection:
    """Changes nothing. It walks on past an object that the repository lacks if a spare has it."""

    def __init__(self, repository: Path, spares: Sequence[Source]) -> None:
        folder = repository / "objects"
        self.files = [*packs.damaged(folder / "pack"), *_damaged_loose(folder)]
        """The damaged files. What they hold counts as lacking, even if it can be read."""
        self.lacking: list[str] = []
        """The objects that `spare` can give."""
        self.lost: dict[str, str] = {}
        """The objects that nothing can give, each with the first ref that needs it."""
        unsound = {file.with_suffix(".pack") if file.suffix else file for file in self.files}
        self._sound = ObjectFiles(folder, lambda file: file not in unsound)
        self._unsound = [ObjectFiles(folder, file.__eq__) for file in unsound]
        self._spares = [*spares, *(files.read for files in self._unsound)]
        self._seen: set[str] = set()
        self._last_trees: dict[str, Tree] = {}
        self.files += packs.stale_index(folder / "pack")

    def walk(self, tips: Mapping[str, str], progress: Progress) -> None:
        """`tips` has an object ID for each ref."""
        for ref, tip in tips.items():
            for root in tracked(progress, "Checking the remote", list(self._roots(ref, tip))):
                if tree := self._visit(ref, root):
                    self._walk_tree(ref, tree)

    def spare(self, object_id: str) -> Object | None:
        return _intact(self._spares, object_id)

    def close(self) -> None:
        """The files open again on demand."""
        for files in (self._sound, *self._unsound):
            files.close()

    def _roots(self, ref: str, tip: str) -> Iterator[str]:
        pending = [tip]
        while pending:
            item = self._visit(ref, pending.pop())
            if item and item.type == COMMIT:
                commit = read_commit(item.id, item.data)
                pending += commit.parents
                yield commit.tree
            elif item and item.type == TAG:
                pending.append(item.data.split()[1].decode())
            elif item and item.type == TREE:  # A tag may name one.
                self._walk_tree(ref, item)

    def _walk_tree(self, ref: str, root: Object) -> None:
        """Of each folder, only the entries that differ from the version that was walked last."""
        pending = [("", root)]
        while pending:
            path, item = pending.pop()
            last, tree = self._last_trees.get(path, EMPTY_TREE), Tree(item.data)
            self._last_trees[path] = tree
            for name, _, node in last.differing(tree):
                entry = self._visit(ref, node[1]) if node and node[0] != SUBMODULE else None
                if entry and entry.type == TREE:
                    pending.append((f"{path}/{name}", entry))

    def _visit(self, ref: str, object_id: str) -> Object | None:
        """None if it was visited before, or is lost."""
        if object_id in self._seen:
            return None
        self._seen.add(object_id)
        if item := _intact([self._sound.read], object_id):
            return item
        if item := self.spare(object_id):
            self.lacking.append(object_id)
        else:
            self.lost[object_id] = ref
        return item


def _intact(sources: Iterable[Source], object_id: str) -> Object | None:
    for source in chain(sources, [_empty_tree]):
        try:
            if (item := make_object(*source(object_id))).id == object_id:
                return item
        except PermissionError:
            raise  # It says nothing about the file's contents.
        except (*DAMAGE, OSError, VaultError):
            continue
    return None


def _empty_tree(object_id: str) -> tuple[int, bytes]:
    """Git knows it without storing it."""
    return TREE, b""


def _damaged_loose(folder: Path) -> Iterator[Path]:
    for file in folder.glob(f"{'[0-9a-f]' * 2}/{'[0-9a-f]' * 38}"):
        sound = _intact([partial(read_loose, file)], file.parent.name + file.name)
        if not sound and file.exists():  # Git may have packed it meanwhile.
            yield file
