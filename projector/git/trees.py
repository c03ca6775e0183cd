"""Looking up, comparing and rewriting trees. Each costs what it touches, not the vault's size."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from projector.git.objects import (
    EMPTY_TREE,
    FILE,
    FOLDER,
    TREE,
    Node,
    Object,
    Tree,
    is_file,
    make_object,
)
from projector.plumbing.sized_cache import SizedCache

Trees = Callable[[str], Tree]
"""Gives the entries of the tree with this ID."""


# Of a tree's data. Its parsed entries take some five times as much.
_CACHED_BYTES = 1 << 20


def cached_trees(read: Callable[[str], bytes]) -> Trees:
    cache: SizedCache[str, Tree] = SizedCache(_CACHED_BYTES)

    def tree(tree_id: str) -> Tree:
        if (found := cache.get(tree_id)) is None:
            data = read(tree_id)
            cache.put(tree_id, found := Tree(data), len(data))
        return found

    return tree


class Difference(NamedTuple):
    path: str
    before: Node | None
    after: Node | None


def lookup(trees: Trees, root: str, path: str) -> Node | None:
    node: Node | None = (FOLDER, root)
    for name in path.split("/"):
        if node is None or node[0] != FOLDER:
            return None
        node = trees(node[1]).get(name)
    return node


def blob_at(trees: Trees, root: str, path: str) -> str | None:
    return blob_of(lookup(trees, root, path))


def blob_of(node: Node | None) -> str | None:
    return node[1] if node and is_file(node) else None


def compare(
    trees: Trees,
    old: str | None,
    new: str | None,
    folders: bool = False,
    older: Trees | None = None,
) -> Iterator[Difference]:
    """Every path that differs between two trees; None is the empty tree.

    `older` gives the trees of the old side, if they are nearer at hand there.
    """
    older = older or trees
    pending = [("", old, new)]
    while pending:
        prefix, old, new = pending.pop()
        if old == new:
            continue
        left, right = older(old) if old else EMPTY_TREE, trees(new) if new else EMPTY_TREE
        for name, before, after in left.differing(right):
            old_folder = before[1] if before and before[0] == FOLDER else None
            new_folder = after[1] if after and after[0] == FOLDER else None
            if old_folder or new_folder:
                pending.append((f"{prefix}{name}/", old_folder, new_folder))
            if not folders:
                before, after = None if old_folder else before, None if new_folder else after
            if before or after:
                yield Difference(prefix + name, before, after)


def rewrite(
    trees: Trees, root: str | None, blobs: Mapping[str, str | None], made: list[Object]
) -> str | None:
    """The tree `root` with `blobs` set or, for None, removed; None if nothing is left.

    New trees are added to `made`.
    """
    tree = trees(root) if root else EMPTY_TREE
    entries: dict[str, Node | None] = {}
    inner: dict[str, dict[str, str | None]] = {}
    for path, blob in blobs.items():
        name, _, rest = path.partition("/")
        if rest:
            inner.setdefault(name, {})[rest] = blob
        elif blob is None:
            entries[name] = None
        else:
            old = tree.get(name)
            entries[name] = (old[0] if old and is_file(old) else FILE, blob)
    for name, changes in inner.items():
        old = tree.get(name)
        old_folder = old[1] if old and old[0] == FOLDER else None
        if folder := rewrite(trees, old_folder, changes, made):
            entries[name] = (FOLDER, folder)
        elif old_folder:
            entries.setdefault(name, None)
    if not (data := tree.edited(entries)):
        return None
    made.append(make_object(TREE, data))
    return made[-1].id
