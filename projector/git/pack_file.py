"""Reads one pack and its index, as Git's formats lay them out.

dulwich can read packs too, but takes two to three times as long, which a first search or list waits
for. With 3,000 notes, 3,000 commits and 11 packs, reading every note took 56 ms against its
118 ms, and every commit and tree 110 ms against 290 ms. Its writing is as fast, and is used.
"""

import io
import mmap
import struct
import zlib
from typing import BinaryIO, NamedTuple

OFS_DELTA, REF_DELTA = 6, 7

_INDEX_2 = b"\xfftOc\0\0\0\2"
_LARGE = 1 << 31


class PackEntry(NamedTuple):
    """An object as a pack holds it."""

    id: bytes
    kind: int
    """An object type, or REF_DELTA."""
    base: bytes | None
    size: int
    compressed: bytes


class Stored(NamedTuple):
    """What was read at one place of a pack."""

    kind: int
    base: int | None
    """For a delta, the place of its base. A pack on disk has all of its own bases."""
    data: bytes
    compressed: bytes


class PackFile:
    """Not for several threads at once. Damage raises ValueError, LookupError or a codec's error."""

    def __init__(self, path: str) -> None:
        self.path = path
        with io.FileIO(f"{path.removesuffix('.pack')}.idx") as file:
            self._index = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        try:
            start = 8 if self._index[:8] == _INDEX_2 else 0
            self._fan_out = (0, *struct.unpack_from(">256I", self._index, start))
            count = self._fan_out[-1]
            # Version 1 has one table of places and IDs. Version 2 has a table for each.
            self._ids, self._id_step = (1032, 20) if start else (1028, 24)
            self._places, self._place_step = (1032 + 24 * count, 4) if start else (1024, 24)
            # A pack is read and not mapped, since what was mapped would stay in memory.
            self._file = io.FileIO(path)
        except BaseException:
            self._index.close()
            raise

    @property
    def closed(self) -> bool:
        return self._file.closed

    def find(self, raw_id: bytes) -> int | None:
        first, step = self._ids, self._id_step
        at, end = (first + step * n for n in self._fan_out[raw_id[0] : raw_id[0] + 2])
        while (at := self._index.find(raw_id, at, end)) >= 0:
            number, misaligned = divmod(at - first, step)
            if not misaligned:
                return self._place(number)
            at += 1
        return None

    def ids(self) -> dict[int, bytes]:
        """By place, in the pack's order."""
        starts = range(self._ids, self._ids + self._id_step * self._fan_out[-1], self._id_step)
        return dict(
            sorted((self._place(n), self._index[at : at + 20]) for n, at in enumerate(starts))
        )

    def base_of(self, place: int) -> int | None:
        self._file.seek(place)
        return self._base_place(entry_header(self._file.read(40), place)[2])

    def read(self, place: int) -> Stored:
        kind, base, data, compressed = read_entry(self._file, place)
        return Stored(kind, self._base_place(base), data, compressed)

    def close(self) -> None:
        self._index.close()
        self._file.close()

    def _place(self, number: int) -> int:
        at = self._places + self._place_step * number
        place = int.from_bytes(self._index[at : at + 4])
        if place >= _LARGE and self._place_step == 4:
            at = self._places + 4 * self._fan_out[-1] + 8 * (place - _LARGE)
            return int.from_bytes(self._index[at : at + 8])
        return place

    def _base_place(self, base: int | bytes | None) -> int | None:
        if isinstance(base, bytes) and (base := self.find(base)) is None:
            raise ValueError("a delta's base is missing")
        return base


def read_entry(file: BinaryIO, place: int) -> tuple[int, int | bytes | None, bytes, bytes]:
    """The kind, the base's place or ID, the data, and the data as compressed."""
    file.seek(place)
    chunk = file.read(1024)
    kind, size, base, start = entry_header(chunk, place)
    inflater, compressed = zlib.decompressobj(), chunk[start:]
    data = inflater.decompress(compressed)
    while not inflater.eof:
        if len(data) > size or not (chunk := file.read(min(size + 64, 1 << 22))):
            raise ValueError("an object is cut short")
        data += inflater.decompress(chunk)
        compressed += chunk
    if len(data) != size:
        raise ValueError("an object has the wrong size")
    return kind, base, data, compressed[: len(compressed) - len(inflater.unused_data)]


def entry_header(chunk: bytes, place: int) -> tuple[int, int, int | bytes | None, int]:
    """The kind, the size, the base's place or ID, and where the compressed data starts."""
    byte, at = chunk[0], 1
    kind, size = byte >> 4 & 7, byte & 15
    while byte & 0x80:
        byte = chunk[at]
        size |= (byte & 0x7F) << (7 * at - 3)
        at += 1
    if kind == REF_DELTA:
        return REF_DELTA, size, chunk[at : at + 20], at + 20
    if kind != OFS_DELTA:
        return kind, size, None, at
    distance = chunk[at] & 0x7F
    while chunk[at] & 0x80:
        at += 1
        distance = (distance + 1) << 7 | chunk[at] & 0x7F
    if not 0 < distance < place:
        raise ValueError("a delta's base is outside the pack")
    return REF_DELTA, size, place - distance, at + 1
