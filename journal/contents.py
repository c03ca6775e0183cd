"""The note contents that events name: whole in `blobs`, or as a delta in `deltas`.

A note's versions are numbered in steps from a whole one. Step n is a delta on step n without its
lowest bit, so that reading any of a thousand versions applies ten deltas at most.
"""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, union

from journal.delta import apply_delta, make_delta
from journal.tables import blobs, deltas

_SMALLEST = 1024
_STEPS = 1024

_WHOLE_ID = select(blobs.c.id).where(blobs.c.id == bindparam("id"))
_WHOLE = select(blobs.c.content).where(blobs.c.id == bindparam("id"))
_DELTA = select(deltas).where(deltas.c.id == bindparam("id"))
_ADD_WHOLE, _ADD_DELTA = insert(blobs), insert(deltas)


def blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


class _Link(NamedTuple):
    id: str
    step: int
    data: bytes
    """The delta or, at step 0, the whole content."""


class Contents:
    """Reads and stores contents within one transaction."""

    def __init__(self, connection: Connection) -> None:
        self._run = connection.execute

    def get(self, blob: str) -> bytes | None:
        """None if it is missing or changed."""
        return _content(self._chain(blob))

    def keep(self, blob: str, content: bytes, earlier: str | None) -> None:
        """Stores `content` unless it is there already, if possible as a delta on `earlier`."""
        if self._is_whole(blob):
            return
        if self._run(_DELTA, {"id": blob}).first():
            if self.get(blob) is not None:
                return
        elif earlier and len(content) >= _SMALLEST and self._keep_delta(blob, content, earlier):
            return
        self._run(_ADD_WHOLE, {"id": blob, "content": content})

    def ids(self) -> Iterator[str]:
        return iter(self._run(union(select(blobs.c.id), select(deltas.c.id))).scalars().all())

    def keep_only(self, kept: Iterable[str]) -> None:
        """Deletes all other contents. The triggers refuse this outside `erasing`."""
        gone = set(self.ids()).difference(kept)
        bases = self._run(select(deltas.c.id, deltas.c.base)).all()
        orphans = [blob for blob, base in bases if base in gone and blob not in gone]
        for blob in orphans:
            if not self._is_whole(blob) and (content := self.get(blob)) is not None:
                self._run(_ADD_WHOLE, {"id": blob, "content": content})
        for table, doomed in ((blobs, gone), (deltas, [*gone, *orphans])):
            if doomed:
                statement = delete(table).where(table.c.id == bindparam("id"))
                self._run(statement, [{"id": blob} for blob in doomed])

    def _is_whole(self, blob: str) -> bool:
        return self._run(_WHOLE_ID, {"id": blob}).first() is not None

    def _keep_delta(self, blob: str, content: bytes, earlier: str) -> bool:
        chain = self._chain(earlier)
        if not chain or (step := chain[0].step + 1) >= _STEPS:
            return False
        chain = [link for link in chain if link.step <= step & step - 1]
        delta = (base := _content(chain)) and make_delta(base, content)
        # A delta is all that the journal will have of this content, so check that it applies.
        if not base or not delta or apply_delta(base, delta) != content:
            return False
        self._run(_ADD_DELTA, {"id": blob, "base": chain[0].id, "step": step, "delta": delta})
        return True

    def _chain(self, blob: str) -> list[_Link]:
        """From the content down to the whole one that it rests on. Empty if a link is missing."""
        chain: list[_Link] = []
        while True:
            if whole := self._run(_WHOLE, {"id": blob}).first():
                return [*chain, _Link(blob, 0, whole.content)]
            row = self._run(_DELTA, {"id": blob}).first()
            if not row or row.step not in range(1, chain[-1].step if chain else _STEPS):
                return []
            chain.append(_Link(blob, row.step, row.delta))
            blob = row.base


def _content(chain: list[_Link]) -> bytes | None:
    with suppress(ValueError, IndexError, TypeError):
        content = chain[-1].data
        for link in chain[-2::-1]:
            content = apply_delta(content, link.data)
        return content if blob_id(content) == chain[0].id else None
    return None
