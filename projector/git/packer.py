"""Turns objects into a pack's entries: deltas where an object resembles a recent one."""

import zlib
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from journal.delta import make_delta
from projector.git.objects import BLOB, TREE, Object
from projector.git.pack_file import REF_DELTA, PackEntry
from projector.plumbing.sized_cache import SizedCache

MAX_DEPTH = 40

_WINDOW_BYTES = 4 << 20
_MAX_LIKENESSES = 10_000
_SMALLEST = {TREE: 200, BLOB: 600}


class _Base(NamedTuple):
    data: bytes
    depth: int


class Packer:
    """Makes one pack's entries. It finds versions of a note or folder by likeness, not by path."""

    def __init__(self) -> None:
        self._window: SizedCache[bytes, _Base] = SizedCache(_WINDOW_BYTES)
        self._alike: dict[Hashable, bytes] = {}

    def entry(self, item: Object) -> PackEntry:
        """Each version is a delta on the one before it."""
        raw_id = bytes.fromhex(item.id)
        if delta := self._delta(raw_id, item.type, item.data, chained=True):
            return delta
        # Trees are mostly hashes, which do not compress, unless they are long lists of names.
        level = 0 if item.type == TREE and len(item.data) < 10_000 else 1
        return PackEntry(raw_id, item.type, None, len(item.data), zlib.compress(item.data, level))

    def smaller(self, whole: PackEntry, data: bytes) -> PackEntry:
        """A delta on an object that stays whole, so that a merge adds one level at most."""
        return self._delta(whole.id, whole.kind, data, chained=False) or whole

    def _delta(self, raw_id: bytes, kind: int, data: bytes, chained: bool) -> PackEntry | None:
        if not _SMALLEST.get(kind, _WINDOW_BYTES) <= len(data) < _WINDOW_BYTES // 2:
            return None
        likenesses, entry, depth = list(_likenesses(kind, data)), None, 0
        for base_id in dict.fromkeys(filter(None, map(self._alike.get, likenesses))):
            base = self._window.get(base_id)
            if not base or base_id == raw_id or base.depth >= MAX_DEPTH:
                continue
            if delta := make_delta(base.data, data):
                entry = delta_entry(raw_id, base_id, delta)
                depth = base.depth + 1
                break
        if chained or not entry:
            if len(self._alike) > _MAX_LIKENESSES:
                self._alike.clear()
            self._alike |= dict.fromkeys(likenesses, raw_id)
            self._window.put(raw_id, _Base(data, depth), len(data))
        return entry


def delta_entry(raw_id: bytes, base_id: bytes, delta: bytes) -> PackEntry:
    return PackEntry(raw_id, REF_DELTA, base_id, len(delta), zlib.compress(delta, 1))


def _likenesses(kind: int, data: bytes) -> Iterator[Hashable]:
    """What two versions are likely to share, the most telling first."""
    if kind == TREE:
        first, last = data[: data.find(b"\0")], data[-29:-21]
        yield from ((first, last), first, last)
        return
    # Powers of two, so that versions of different lengths agree.
    longest = 1 << len(data).bit_length() - 1
    for size in (longest, longest // 2, longest // 8):
        yield zlib.crc32(data[:size])
        yield zlib.crc32(data[-size:])
