"""The note contents that events name: whole in `blobs`, or as a delta in `deltas`.

A note's versions are numbered in steps from a whole one. Step n is a delta on step n without its
lowest bit, so that reading any of a thousand versions applies ten deltas at most.
"""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from journal.delta import apply_delta, make_delta

if TYPE_CHECKING:
    from sqlalchemy import Connection

_SMALLEST = 1024
_STEPS = 1024


def blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


class _Link(NamedTuple):
    id: str
    step: int
    data: bytes
    """At step 0, the whole content."""


class Contents:
    """Within one transaction."""

    def __init__(self, connection: "Connection") -> None:
        self._run = connection.exec_driver_sql

    def get(self, blob: str) -> bytes | None:
        """None if it is missing or changed."""
        return _content(self._chain(blob))

    def keep(self, blob: str, content: bytes, earlier: str | None) -> bool:
        """`earlier` may resemble it. Returns whether it is stored whole."""
        if self._run("SELECT 1 FROM blobs WHERE id = ?", (blob,)).first():
            return True
        if not self._run("SELECT 1 FROM deltas WHERE id = ?", (blob,)).first():
            if earlier and len(content) >= _SMALLEST and self._keep_delta(blob, content, earlier):
                return False
        elif self.get(blob) is not None:
            return False
        self._keep_whole(blob, content)
        return True

    def ids(self) -> Iterator[str]:
        return iter(self._run("SELECT id FROM blobs UNION SELECT id FROM deltas").scalars().all())

    def keep_only(self, blobs: Iterable[str]) -> None:
        """Deletes all other contents. The triggers refuse this outside `erasing`."""
        gone = set(self.ids()).difference(blobs)
        deltas = self._run("SELECT id, base FROM deltas").all()
        orphans = [blob for blob, base in deltas if base in gone and blob not in gone]
        for blob in orphans:
            if (content := self.get(blob)) is not None:
                self._keep_whole(blob, content)
        for table, doomed in (("blobs", gone), ("deltas", [*gone, *orphans])):
            if doomed:
                self._run(f"DELETE FROM {table} WHERE id = ?", [(blob,) for blob in doomed])

    def _keep_whole(self, blob: str, content: bytes) -> None:
        self._run(
            "INSERT INTO blobs (id, content) SELECT ?1, ?2 "
            "WHERE NOT EXISTS (SELECT 1 FROM blobs WHERE id = ?1)",
            (blob, content),
        )

    def _keep_delta(self, blob: str, content: bytes, earlier: str) -> bool:
        chain = self._chain(earlier)
        if not chain or (step := chain[0].step + 1) >= _STEPS:
            return False
        chain = [link for link in chain if link.step <= step & step - 1]
        delta = (base := _content(chain)) and make_delta(base, content)
        # A delta is all that the journal will have of this content, so it is tried first.
        if not base or not delta or apply_delta(base, delta) != content:
            return False
        self._run("INSERT INTO deltas VALUES (?, ?, ?, ?)", (blob, chain[0].id, step, delta))
        return True

    def _chain(self, blob: str) -> list[_Link]:
        """From the content down to the whole one that it rests on. Empty if a link is missing."""
        chain: list[_Link] = []
        while True:
            if whole := self._run("SELECT content FROM blobs WHERE id = ?", (blob,)).first():
                return [*chain, _Link(blob, 0, whole.content)]
            row = self._run("SELECT base, step, delta FROM deltas WHERE id = ?", (blob,)).first()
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
