"""Packs a history, in which it is known what each object is a new version of."""

from collections.abc import Callable
from typing import NamedTuple

from journal.delta import make_delta
from projector.git.objects import Object
from projector.git.pack_file import PackEntry
from projector.git.packer import MAX_DEPTH, Packer, delta_entry

_STRIDE = 16


class _Version(NamedTuple):
    step: int
    base: str | None
    depth: int


class HistoryPacker:
    """Makes one pack's entries, oldest first.

    A version is a delta on the one before it. Every 16th rests on the 16th before it, and every
    256th on the 256th, so a large folder is seldom whole, and yet no chain is long.
    """

    def __init__(self, get: Callable[[str], Object]) -> None:
        self._get = get
        self._by_likeness = Packer()
        self._packed: dict[str, _Version] = {}

    def entry(self, object_id: str, earlier: str | None) -> PackEntry:
        item = self._get(object_id)
        if earlier in self._packed:
            step, base = self._base_after(earlier)
            old, depth = self._get(base), self._packed[base].depth + 1
            fits = depth <= MAX_DEPTH and old.type == item.type
            if fits and (delta := make_delta(old.data, item.data)):
                self._packed[object_id] = _Version(step, base, depth)
                return delta_entry(bytes.fromhex(object_id), bytes.fromhex(base), delta)
        entry = self._by_likeness.entry(item)
        depth = self._packed[entry.base.hex()].depth + 1 if entry.base else 0
        self._packed[object_id] = _Version(0, None, depth)
        return entry

    def _base_after(self, base: str) -> tuple[int, str]:
        """The next version's step, and the version that it rests on."""
        step, back = self._packed[base].step + 1, 1
        while step % (back * _STRIDE) == 0:
            back *= _STRIDE
        while (version := self._packed[base]).base and version.step > step - back:
            base = version.base
        return step, base
