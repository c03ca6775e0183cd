"""Keeps what was used last, up to a number of bytes."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

_K = TypeVar("_K", bound=Hashable)
_V = TypeVar("_V")

OVERHEAD = 300
_ALWAYS_KEPT = 4


class SizedCache(Generic[_K, _V]):
    """The last few are kept however large they are: work on one large value needs it again."""

    def __init__(self, limit: int) -> None:
        self._room = limit
        self._items: OrderedDict[_K, tuple[_V, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: _K) -> _V | None:
        with self._lock:
            if item := self._items.get(key):
                self._items.move_to_end(key)
                return item[0]
            return None

    def put(self, key: _K, value: _V, size: int) -> None:
        with self._lock:
            if old := self._items.pop(key, None):
                self._room += old[1]
            self._items[key] = value, size + OVERHEAD
            self._room -= size + OVERHEAD
            while self._room < 0 and len(self._items) > _ALWAYS_KEPT:
                self._room += self._items.popitem(last=False)[1][1]
