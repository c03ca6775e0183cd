"""Git objects as plain values. IDs are hex strings throughout the product."""

import hashlib
import re
from bisect import insort
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from journal.delta import shared_start

COMMIT, TREE, BLOB, TAG = 1, 2, 3, 4
TYPE_NAMES = {COMMIT: b"commit", TREE: b"tree", BLOB: b"blob", TAG: b"tag"}

FOLDER, FILE, SUBMODULE = 0o040000, 0o100644, 0o160000

AUTHOR = "vault-journal <vault-journal@localhost>"

Node = tuple[int, str]
"""A tree entry's mode and object ID."""


class Object(NamedTuple):
    id: str
    type: int
    data: bytes


@dataclass(frozen=True)
class Commit:
    id: str
    tree: str
    parents: tuple[str, ...]
    author: str
    time: datetime
    message: str


_LFS_POINTER = re.compile(
    rb"version https://(git-lfs|hawser)\.github\.com/spec/v1\r?\n(ext-.*\n)*"
    rb"oid sha256:[0-9a-f]{64}\r?\nsize [0-9]+\s*\Z"
)
# Git writes this header if i18n.commitEncoding is set. A commit in any other encoding is read as
# UTF-8, which can garble its author and message but nothing else.
_ENCODING = re.compile(rb"^encoding (euc-?kr|cp949|iso-8859-1|latin-?1)$", re.I | re.M)
_ROW = re.compile(rb"(?=[0-7]+ ([^\0]*))([^\0]*\0.{20})", re.S)
_ROWS = re.compile(rb"(?:[^\0]*\0.{20})*", re.S)


class Tree(Mapping[str, Node]):
    """A tree's entries, left as Git's bytes until asked for: a write touches one among hundreds."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    @cached_property
    def _rows(self) -> dict[bytes, bytes]:
        return dict(_ROW.findall(self._data))

    def __getitem__(self, name: str) -> Node:
        return _node(self._rows[name.encode(errors="surrogateescape")])

    def __iter__(self) -> Iterator[str]:
        # All names are decoded in one call, joined by NUL, which no name can hold.
        names = b"\0".join(self._rows).decode(errors="surrogateescape")
        return iter(names.split("\0") if self._rows else ())

    def __len__(self) -> int:
        return len(self._rows)

    def differing(self, other: "Tree") -> Iterator[tuple[str, Node | None, Node | None]]:
        """Each name whose entries differ, with this tree's and the other's."""
        left, right = _differing_rows(self._data, other._data)
        for name in sorted(left | right):
            before, after = left.get(name), right.get(name)
            if before != after:
                nodes = (_node(before) if before else None, _node(after) if after else None)
                yield name.decode(errors="surrogateescape"), *nodes

    def edited(self, changes: Mapping[str, Node | None]) -> bytes:
        """The data of this tree with entries set or, for None, removed."""
        kept, added = dict(self._rows), []
        for name, node in changes.items():
            raw = name.encode(errors="surrogateescape")
            kept.pop(raw, None)
            if node:
                added.append(b"%o %b\0%b" % (node[0], raw, bytes.fromhex(node[1])))
        rows = list(kept.values())
        for row in added:
            insort(rows, row, key=_git_order)
        return b"".join(rows)


def _node(row: bytes) -> Node:
    return int(row[: row.index(b" ")], 8), row[-20:].hex()


def _differing_rows(old: bytes, new: bytes) -> tuple[dict[bytes, bytes], dict[bytes, bytes]]:
    """The rows of each tree that may differ, by name.

    A hash can hold any byte, so where a row starts can only be found by reading those before it.
    """
    sides: tuple[dict[bytes, bytes], dict[bytes, bytes]] = {}, {}
    old_at = new_at = 0
    while old_at < len(old) and new_at < len(new) and len(sides[0]) + len(sides[1]) < 30:
        equal = shared_start(old, new, old_at, new_at)
        if old_at + equal == len(old) and new_at + equal == len(new):
            return sides
        rows = _ROWS.match(old, old_at, old_at + equal)
        assert rows is not None
        old_at, new_at = rows.end(), new_at + rows.end() - old_at
        left, right = _ROW.match(old, old_at), _ROW.match(new, new_at)
        if not left or not right:
            break
        order = (left[1] > right[1]) - (left[1] < right[1])
        if order <= 0:
            sides[0][left[1]], old_at = left[2], left.end()
        if order >= 0:
            sides[1][right[1]], new_at = right[2], right.end()
    sides[0].update(_ROW.findall(old, old_at))
    sides[1].update(_ROW.findall(new, new_at))
    return sides


def _git_order(row: bytes) -> bytes:
    mode, _, name = row[:-21].partition(b" ")
    return name + b"/" if int(mode, 8) == FOLDER else name


EMPTY_TREE = Tree(b"")


def is_file(node: Node) -> bool:
    """False for folders, symbolic links and submodules."""
    return node[0] & 0o170000 == 0o100000


def make_object(kind: int, data: bytes) -> Object:
    header = b"%b %d\0" % (TYPE_NAMES[kind], len(data))
    return Object(hashlib.sha1(header + data).hexdigest(), kind, data)


def make_blob(content: bytes) -> Object:
    return make_object(BLOB, content)


def make_tree(entries: Mapping[str, Node]) -> Object:
    return make_object(TREE, EMPTY_TREE.edited(entries))


def make_commit(tree: str, parent: str | None, message: str, time: datetime) -> Object:
    signature = f"{AUTHOR} {int(time.timestamp())} +0000"
    parents = f"parent {parent}\n" if parent else ""
    text = f"tree {tree}\n{parents}author {signature}\ncommitter {signature}\n\n{message}\n"
    return make_object(COMMIT, text.encode())


def read_commit(commit_id: str, data: bytes) -> Commit:
    head, _, message = _commit_text(data).partition("\n\n")
    fields = [line.partition(" ")[::2] for line in head.split("\n")]
    named = dict(fields)
    seconds = named.get("committer", "").rpartition("> ")[2].partition(" ")[0]
    return Commit(
        id=commit_id,
        tree=named["tree"],
        parents=tuple(value for name, value in fields if name == "parent"),
        author=named.get("author", "").partition(" <")[0],
        # Git accepts any digits here; `datetime` does not.
        time=datetime.fromtimestamp(min(int(seconds), 2**33) if seconds.isdecimal() else 0, UTC),
        message=message,
    )


def _commit_text(data: bytes) -> str:
    named = _ENCODING.search(data.partition(b"\n\n")[0])
    return data.decode(named[1].decode() if named else "utf-8", errors="replace")


def is_lfs_pointer(content: bytes) -> bool:
    """Git LFS commits a few such lines in place of a file, and keeps the file elsewhere."""
    return len(content) < 1024 and bool(_LFS_POINTER.match(content))
