"""A commit's notes with changes laid over them, in memory."""

from journal.errors import VaultError
from journal.events import FileChange
from journal.request import check_note_size
from journal.text import composed, folded, quoted
from projector.git.objects import FOLDER, is_file, make_blob
from projector.git.trees import blob_at, lookup
from projector.mirror.snapshot import Snapshot, note_text
from projector.notes.near import suggestion


class Workspace:
    def __init__(self, base: Snapshot) -> None:
        self.base = base
        self._changed: dict[str, bytes | None] = {}

    @property
    def changed(self) -> list[str]:
        return [path for path, content in self._changed.items() if content is not None]

    def paths(self) -> list[str]:
        return [*(path for path in self.base.notes if path not in self._changed), *self.changed]

    def find(self, path: str) -> str | None:
        """The existing note that `path` names, as Git spells it."""
        if found := self.base.locate(path):
            if not is_file(found[1]):
                raise _in_the_way(path, found[0], found[1][0])
            if self._changed.get(found[0], b"") is not None:
                return found[0]
        wanted = composed(path)
        return next((other for other in self.changed if composed(other) == wanted), None)

    def existing(self, path: str) -> str:
        if found := self.find(path):
            return found
        raise VaultError(
            "note_not_found",
            f"There is no note {quoted(path)}.{suggestion(path, self.paths())} "
            "Check the path, or use op create for a new note.",
        )

    def vacant(self, path: str) -> str:
        """The spelling that a new note gets: existing folders keep theirs, the rest is NFC."""
        if found := self.find(path):
            raise VaultError(
                "note_exists", f"{quoted(found)} already exists. Read it, then change it instead."
            )
        names = path.split("/")
        prefix = ""
        for depth, name in enumerate(names, 1):
            present = self._names(prefix)
            twins = sorted(other for other in present if folded(other) == folded(name))
            same = [other for other in twins if composed(other) == composed(name)]
            if twins and not same:
                raise VaultError(
                    "case_collision",
                    f"{quoted(path)} differs from {quoted(prefix + twins[0])} by letter case "
                    "alone, which Windows cannot tell apart. Use that spelling.",
                )
            name = name if name in same else next(iter(same), composed(name))
            if same and (depth == len(names) or present[name] != FOLDER):
                raise _in_the_way(path, prefix + name, present[name])
            prefix += f"{name}/"
        return prefix[:-1]

    def content(self, path: str) -> bytes:
        content = self._changed.get(path)
        if content is None:
            content = self.base.store.get(self._base_blob(path) or "").data
        return content

    def text(self, path: str) -> str:
        return note_text(path, self.content(path))

    def put(self, path: str, content: bytes) -> None:
        check_note_size(path, len(content))
        self._changed[path] = content

    def remove(self, path: str) -> None:
        self._changed[path] = None

    def result(self) -> tuple[tuple[FileChange, ...], dict[str, bytes]]:
        """The paths that end up different from the base, and their new contents by blob ID."""
        files, contents = [], {}
        for path, content in sorted(self._changed.items()):
            before = self._base_blob(path)
            after = None if content is None else make_blob(content).id
            if before != after:
                files.append(FileChange(path=path, before=before, after=after))
                if after and content is not None:
                    contents[after] = content
        return tuple(files), contents

    def _base_blob(self, path: str) -> str | None:
        return blob_at(self.base.store.tree, self.base.tree, path)

    def _names(self, prefix: str) -> dict[str, int]:
        """The modes of what a folder holds now. `prefix` is empty or ends in a slash."""
        trees, root = self.base.store.tree, self.base.tree
        node = lookup(trees, root, prefix[:-1]) if prefix else (FOLDER, root)
        entries = trees(node[1]) if node and node[0] == FOLDER else {}
        names = {name: mode for name, (mode, _) in entries.items()}
        for path, content in self._changed.items():
            if path.startswith(prefix):
                name, slash, _ = path[len(prefix) :].partition("/")
                if content is not None:
                    names[name] = FOLDER if slash else 0o100644
                elif not slash and names.get(name) != FOLDER:
                    names.pop(name, None)
        return names


def _in_the_way(path: str, obstacle: str, mode: int) -> VaultError:
    kinds = {FOLDER: "a folder", 0o120000: "a symbolic link", 0o160000: "a submodule"}
    return VaultError(
        "path_blocked",
        f"{quoted(path)} cannot be written: {quoted(obstacle)} is {kinds.get(mode, 'a file')}. "
        "Choose another path.",
    )
