"""Git objects as plain values. IDs are hex strings throughout the product."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from dulwich.objects import parse_tree

COMMIT, TREE, BLOB = 1, 2, 3
_TYPE_NAMES = {COMMIT: b"commit", TREE: b"tree", BLOB: b"blob"}

FOLDER, FILE, SUBMODULE = 0o040000, 0o100644, 0o160000

AUTHOR = "vault-journal <vault-journal@localhost>"

Node = tuple[int, str]
"""A tree entry's mode and object ID."""
Tree = Mapping[str, Node]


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


def is_file(node: Node) -> bool:
    """False for folders, symbolic links and submodules."""
    return node[0] & 0o170000 == 0o100000


def make_object(kind: int, data: bytes) -> Object:
    header = b"%b %d\0" % (_TYPE_NAMES[kind], len(data))
    return Object(hashlib.sha1(header + data).hexdigest(), kind, data)


def make_blob(content: bytes) -> Object:
    return make_object(BLOB, content)


def make_tree(tree: Tree) -> Object:
    rows = []
    for name, (mode, object_id) in tree.items():
        raw = name.encode(errors="surrogateescape")
        order = raw + b"/" if mode == FOLDER else raw
        rows.append((order, b"%o %b\0%b" % (mode, raw, bytes.fromhex(object_id))))
    return make_object(TREE, b"".join(row for _, row in sorted(rows)))


def make_commit(tree: str, parent: str | None, message: str, time: datetime) -> Object:
    signature = f"{AUTHOR} {int(time.timestamp())} +0000"
    parents = f"parent {parent}\n" if parent else ""
    text = f"tree {tree}\n{parents}author {signature}\ncommitter {signature}\n\n{message}\n"
    return make_object(COMMIT, text.encode())


def read_tree(data: bytes) -> Tree:
    return {
        name.decode(errors="surrogateescape"): (mode, object_id.decode())
        for name, mode, object_id in parse_tree(data, 20)
    }


def read_commit(commit_id: str, data: bytes) -> Commit:
    head, _, message = data.decode(errors="replace").partition("\n\n")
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
