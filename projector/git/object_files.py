"""Finds and reads objects in a repository's packs, loose files and alternates.

This stands in for dulwich's object store, because it reads through the faster `PackFile`, and
because a lookup must not miss an object while `git gc` or another server replaces packs. It also
skips and closes packs that were merged, which Windows cannot delete while they are open.
"""

# Every write comes through here several times, and pathlib would be most of the cost.
# ruff: noqa: PTH113, PTH118, PTH123, PTH208

import os
import struct
import zlib
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from pathlib import Path

from journal.delta import apply_delta
from projector.git.objects import TYPE_NAMES, make_object
from projector.git.pack_file import PackFile
from projector.plumbing.files import retried
from projector.plumbing.sized_cache import SizedCache

DAMAGE = (struct.error, LookupError, ValueError, zlib.error)
"""What reading a damaged file raises."""

_BASES_BYTES = 4 << 20
# Git allows 4,095. A longer chain is a cycle.
_MAX_CHAIN = 10_000
_TYPES = {name: kind for kind, name in TYPE_NAMES.items()}

Place = tuple[PackFile, int]


class ObjectFiles:
    """Not for several threads at once. Other processes may add and merge packs at any time."""

    def __init__(self, folder: Path, only: Callable[[Path], bool] | None = None) -> None:
        """`only` chooses the packs and loose files to look in."""
        self._only = only
        self._folder = str(folder)
        self._packs: list[PackFile] = []
        self._bases: SizedCache[Place, tuple[int, bytes]] = SizedCache(_BASES_BYTES)

    def locate(self, object_id: str) -> Place | Path | None:
        raw_id = bytes.fromhex(object_id)
        if place := self._packed(raw_id):
            return place
        # Git packs a loose object before it deletes the file, so the packs are looked at last.
        folders = list(_with_alternates(self._folder))
        for folder in folders:
            loose = os.path.join(folder, object_id[:2], object_id[2:])
            if os.path.isfile(loose) and self._may_use(loose):
                return Path(loose)
        # Windows denies access for the moment in which another process deletes a merged pack.
        faults = PermissionError, FileNotFoundError
        return retried(lambda: self._in_other_packs(folders, raw_id), *faults, pause=0.01)

    def read(self, object_id: str) -> tuple[int, bytes]:
        """The type and the data. Raises KeyError if the object is missing."""
        place = self.locate(object_id)
        if isinstance(place, Path):
            with suppress(FileNotFoundError):
                return read_loose(place, object_id)
            place = self.locate(object_id)
        if not isinstance(place, tuple):
            raise KeyError(object_id)
        return self._resolved(*place)

    def close(self) -> None:
        """The packs open again on demand."""
        while self._packs:
            self._packs.pop().close()
        self._bases = SizedCache(_BASES_BYTES)

    def _may_use(self, path: str) -> bool:
        return not self._only or self._only(Path(path))

    def _packed(self, raw_id: bytes) -> Place | None:
        packs = self._packs
        for number, pack in enumerate(packs):
            if (place := pack.find(raw_id)) is not None:
                if number:  # Objects are read near one another.
                    packs.insert(0, packs.pop(number))
                return pack, place
        return None

    def _resolved(self, pack: PackFile, place: int) -> tuple[int, bytes]:
        deltas: list[tuple[int, bytes]] = []
        while (found := self._bases.get((pack, place))) is None:
            kind, base, data, _ = pack.read(place)
            if base is None:
                found = kind, data
                if deltas:
                    self._bases.put((pack, place), found, len(data))
                break
            deltas.append((place, data))
            place = base
            if len(deltas) > _MAX_CHAIN:
                raise ValueError("the deltas form a cycle")
        kind, data = found
        for place, delta in reversed(deltas):
            data = apply_delta(data, delta)
            self._bases.put((pack, place), (kind, data), len(data))
        return kind, data

    def _in_other_packs(self, folders: list[str], raw_id: bytes) -> Place | None:
        """Opens the newest first and no more than it needs, since new objects are wanted most."""
        listed = {path for folder in folders for path in _pack_paths(f"{folder}{os.sep}pack")}
        # Merged packs are let go of, or on Windows two servers would keep each other's alive.
        for pack in [pack for pack in self._packs if pack.path not in listed]:
            self._packs.remove(pack)
            pack.close()
        unopened = listed.difference(pack.path for pack in self._packs)
        for path in sorted(filter(self._may_use, unopened), key=os.path.getmtime, reverse=True):
            self._packs.insert(0, pack := PackFile(path))
            if (place := pack.find(raw_id)) is not None:
                return pack, place
        return None


def is_replaced(marker: str, names: Container[str]) -> bool:
    """Whether the merged pack that a .merged file names is among these file names."""
    try:
        with open(marker, "rb") as file:
            merged = file.read().decode(errors="replace")
    except FileNotFoundError:
        return False
    return f"{merged}.pack" in names and f"{merged}.idx" in names


def _pack_paths(folder: str) -> Iterator[str]:
    try:
        # A listing is no snapshot, and can miss both a pack and the one that replaces it. Two
        # that agree have missed nothing.
        names = set(os.listdir(folder))
        while names != (again := set(os.listdir(folder))):
            names = again
    except FileNotFoundError:
        return
    for stem in (name[:-5] for name in names if name.endswith(".pack")):
        path = f"{folder}{os.sep}{stem}"
        replaced = f"{stem}.merged" in names and is_replaced(f"{path}.merged", names)
        if f"{stem}.idx" in names and not replaced:
            yield f"{path}.pack"


def _with_alternates(folder: str, depth: int = 0) -> Iterator[str]:
    yield folder
    with (
        suppress(FileNotFoundError),
        open(os.path.join(folder, "info", "alternates"), "rb") as file,
    ):
        for line in file.read().splitlines():
            if line and not line.startswith(b"#") and depth < 5:  # Git's own limit.
                yield from _with_alternates(os.path.join(folder, os.fsdecode(line)), depth + 1)


def read_loose(file: Path, object_id: str) -> tuple[int, bytes]:
    header, _, data = zlib.decompress(file.read_bytes()).partition(b"\0")
    kind = _TYPES[header.partition(b" ")[0]]
    # Nothing else ties a loose file to its name, and the mirror must not take in a wrong one.
    if make_object(kind, data).id != object_id:
        raise ValueError("a loose file holds another object")
    return kind, data
