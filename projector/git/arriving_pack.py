"""Checks and indexes a pack while it arrives, in memory that does not grow with its files.

dulwich maps the whole pack, and holds each object whole.
"""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Generator
from typing import BinaryIO

from journal.delta import apply_delta
from projector.git.objects import TYPE_NAMES, make_object
from projector.git.pack_file import entry_header, read_entry
from projector.plumbing.progress import Progress

Row = tuple[bytes, int, int]
"""What an index holds of an object: its ID, its place in the pack and its CRC."""

_CHUNK = 1 << 16
# An entry and the checksum after it are longer than the entry's header.
_LONGEST_HEADER = 29

_Reading = Generator[None, None, None]
"""Yields whenever it needs more bytes."""


class ArrivingPack:
    """Takes a pack's bytes like a file, and passes them on to one. Damage raises ValueError or
    zlib's error."""

    def __init__(self, file: BinaryIO, progress: Progress) -> None:
        self._file = file
        self._progress = progress
        self._unread = bytearray()
        self._place = self._crc = self._count = 0
        self._checksum = hashlib.sha1()
        self._rows: list[Row] = []
        self._deltas: dict[int | bytes, list[tuple[int, int]]] = defaultdict(list)
        """The places and CRCs of deltas, by their base's place or ID."""
        self._whole = False
        self._reading = self._read()

    def write(self, data: bytes, /) -> int:
        self._file.write(data)
        self._unread += data
        next(self._reading, None)
        self._show()
        return len(data)

    def finish(self) -> tuple[list[Row], bytes]:
        """The index's rows, and the pack's checksum."""
        if not self._whole or self._unread != self._checksum.digest():
            raise ValueError("the pack is cut short, or does not match its checksum")
        for raw_id, place, _ in self._rows[:]:
            if place in self._deltas or raw_id in self._deltas:
                self._resolve(place, raw_id)
        if self._deltas:
            raise ValueError("a delta's base is missing")
        self._progress("Receiving objects", self._count, self._count)
        return self._rows, self._checksum.digest()

    def _read(self) -> _Reading:
        yield from self._until(12)
        header = self._take(12)
        if header[:8] not in (b"PACK\0\0\0\2", b"PACK\0\0\0\3"):
            raise ValueError("it is not a pack")
        self._count = int.from_bytes(header[8:])
        for _ in range(self._count):
            yield from self._entry()
        self._whole = True

    def _entry(self) -> _Reading:
        yield from self._until(_LONGEST_HEADER)
        place, self._crc = self._place, 0
        try:
            kind, size, base, length = entry_header(bytes(self._unread[:40]), place)
            name = b"" if base else TYPE_NAMES[kind]
        except LookupError:
            raise ValueError("an object's header is unreadable") from None
        self._take(length)
        inflater, content = zlib.decompressobj(), hashlib.sha1(b"%b %d\0" % (name, size))
        while not inflater.eof and size >= 0:
            yield from self._until(1)
            given = self._unread[: min(size + 64, _CHUNK)]
            data = inflater.decompress(given, 16 * _CHUNK)
            left = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            self._take(len(given) - len(left))
            content.update(data)
            size -= len(data)
        if size:
            raise ValueError("an object has the wrong size")
        if base:
            self._deltas[base].append((place, self._crc))
        else:
            self._rows.append((content.digest(), place, self._crc))

    def _until(self, size: int) -> _Reading:
        while len(self._unread) < size:
            yield

    def _take(self, size: int) -> bytes:
        data = bytes(self._unread[:size])
        del self._unread[:size]
        self._place += size
        self._crc = zlib.crc32(data, self._crc)
        self._checksum.update(data)
        return data

    def _show(self) -> None:
        if len(self._rows) < self._count:
            self._progress("Receiving objects", len(self._rows), self._count)

    def _resolve(self, place: int, raw_id: bytes) -> None:
        """Names all that rests on this whole object. Only the bases still needed are held."""
        kind, _, data, _ = read_entry(self._file, place)
        pending = self._resting_on(place, raw_id, data)
        while pending:
            place, crc, base = pending.pop()
            try:
                item = make_object(kind, apply_delta(base, read_entry(self._file, place)[2]))
            except IndexError:
                raise ValueError("a delta is cut short") from None
            self._rows.append((raw_id := bytes.fromhex(item.id), place, crc))
            pending += self._resting_on(place, raw_id, item.data)
            self._show()

    def _resting_on(self, place: int, raw_id: bytes, data: bytes) -> list[tuple[int, int, bytes]]:
        deltas = (*self._deltas.pop(place, ()), *self._deltas.pop(raw_id, ()))
        return [(at, crc, data) for at, crc in deltas]
