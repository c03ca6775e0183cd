"""A tree's files with changes laid over them, and the one rule for where a new file may go."""

from typing import NamedTuple

from journal.text import composed, folded
from projector.git.objects import FILE, FOLDER
from projector.git.trees import Trees, blob_at


class Obstacle(NamedTuple):
    path: str
    mode: int
    by_case: bool
    """Its name differs by letter case alone, which Windows cannot tell apart."""


class _Folder:
    """Entries by folded name, then by spelling. A subfolder is read when it is first entered."""

    def __init__(self, trees: Trees, tree: str | None) -> None:
        self._trees = trees
        self._inner: dict[str, _Folder] = {}
        self.twins: dict[str, dict[str, tuple[int, str | None]]] = {}
        for name, node in trees(tree).items() if tree else ():
            self.twins.setdefault(folded(name), {})[name] = node

    def enter(self, name: str) -> "_Folder":
        if name not in self._inner:
            mode, tree = self.twins.get(folded(name), {}).get(name, (FOLDER, None))
            self._inner[name] = _Folder(self._trees, tree if mode == FOLDER else None)
        return self._inner[name]

    def put(self, path: str, present: bool) -> None:
        name, _, rest = path.partition("/")
        if rest:
            self.enter(name).put(rest, present)
            present = any(self.enter(name).twins.values())  # Git keeps no empty folder.
        spellings = self.twins.setdefault(folded(name), {})
        if present:
            spellings[name] = (FOLDER if rest else FILE, None)
        else:
            spellings.pop(name, None)


class Overlay:
    def __init__(self, trees: Trees, root: str | None) -> None:
        self._trees = trees
        self._root = root
        self._blobs: dict[str, str | None] = {}
        # Listing folders is slow in a large one, so it waits until a new file needs a place.
        self._top: _Folder | None = None
        self._unlisted: list[tuple[str, bool]] = []

    def blob(self, path: str) -> str | None:
        if path in self._blobs or self._root is None:
            return self._blobs.get(path)
        return blob_at(self._trees, self._root, path)

    def put(self, path: str, blob: str | None) -> None:
        """None removes the file."""
        if (self.blob(path) is None) != (blob is None):
            self._unlisted.append((path, blob is not None))
        self._blobs[path] = blob

    def place(self, path: str) -> str | Obstacle:
        """The path to store a new file at. Existing folders keep their Unicode normalisation."""
        folder = self._top = self._top or _Folder(self._trees, self._root)
        for change in self._unlisted:
            folder.put(*change)
        self._unlisted.clear()
        names, prefix = path.split("/"), ""
        for depth, name in enumerate(names, 1):
            twins = folder.twins.get(folded(name), {})
            same = sorted(other for other in twins if composed(other) == composed(name))
            if twins and not same:
                return Obstacle(prefix + min(twins), twins[min(twins)][0], by_case=True)
            name = same[0] if same and name not in same else name
            if same and (depth == len(names) or twins[name][0] != FOLDER):
                return Obstacle(prefix + name, twins[name][0], by_case=False)
            if depth < len(names):
                folder = folder.enter(name)
            prefix += f"{name}/"
        return prefix[:-1]
