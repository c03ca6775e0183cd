"""Which requests need a check, at a cost that follows what happened since the last time.

A bookmark in the cache says: every request up to this event, other than these, was settled, and
those that were committed lie in this head's history. Only a later event or a rewrite of the
branch can change that. Without a bookmark, the whole journal is read once.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from journal.request import Frozen
from journal.state import State
from journal.store import Journal, Transaction
from projector.mirror.mirror import Mirror
from projector.plumbing.files import write_atomically
from projector.status.carries import carry_group
from projector.status.reconcile import last_known


class _Bookmark(Frozen):
    seq: int = 0
    stamp: str | None = None
    head: str | None = None
    displaced: tuple[str, ...] = ()
    request_ids: tuple[str, ...] = ()


def needing_check(journal: Journal, mirror: Mirror, head: str | None) -> list[str]:
    """The IDs of all requests that may be unsettled or unsaved at `head`, oldest first."""
    mirror.open()
    displaced = tuple(mirror.displaced())
    with journal.reading() as transaction:
        file = _file(mirror, transaction.branches)
        old = _read(file, transaction, mirror)
        # The old head counts even if it was displaced before: it had come back since.
        newly_displaced = [h for h in displaced if h not in old.displaced]
        left = [h for h in (old.head, *newly_displaced) if h and h != head]
        dropped = set(_dropped(mirror, left, head))
        states = transaction.states(old.seq, [*old.request_ids, *dropped])
        found = sorted(
            (state.first_seq, state.request_id)
            for state in states
            if state.digest
            and (
                state.request_id in dropped
                or not _holds(mirror, head, state)
                or (state.untold and carry_group(transaction, state).needs_watching)
            )
        )
        seq, request_ids = transaction.last_seq(), tuple(row[1] for row in found)
        stamp = transaction.stamp(seq)
    new = _Bookmark(seq=seq, stamp=stamp, head=head, displaced=displaced, request_ids=request_ids)
    if new != old:
        with suppress(OSError):  # The old bookmark is still true.
            write_atomically(file, new.model_dump_json().encode())
    return list(request_ids)


def is_all_settled(journal: Journal, mirror: Mirror) -> bool:
    """True if nothing needed a check last time, and no event has come since. A quick look."""
    if not journal.path.exists():
        return True
    bookmark = _stored(_file(mirror, journal.branches()))
    return not bookmark.request_ids and (bookmark.seq, bookmark.stamp) == journal.last_mark()


def _holds(mirror: Mirror, head: str | None, state: State) -> bool:
    """Whether the request was settled when last checked, and history still has its commit."""
    verdict = last_known(state)
    if not verdict.settled or verdict.commit is None:
        return verdict.settled
    return head is not None and mirror.history.reaches(head, verdict.commit)


def _dropped(mirror: Mirror, old_heads: list[str], head: str | None) -> Iterator[str]:
    """The IDs in the receipts that `old_heads` reach and `head` does not."""
    for old in old_heads:
        receipts = (landing.receipt for landing in mirror.landings(old, beyond=head))
        yield from (receipt.request_id for receipt in receipts if receipt)


def _file(mirror: Mirror, branches: tuple[str, str]) -> Path:
    spellings = ascii(sorted(set(branches))).encode()
    return mirror.folder / f"unsettled-1-{hashlib.sha256(spellings).hexdigest()[:12]}.json"


def _read(file: Path, transaction: Transaction, mirror: Mirror) -> _Bookmark:
    bookmark = _stored(file)
    same_journal = transaction.stamp(bookmark.seq) == bookmark.stamp
    known = bookmark.head is None or mirror.knows(bookmark.head)
    return bookmark if same_journal and known else _Bookmark()


def _stored(file: Path) -> _Bookmark:
    with suppress(OSError, ValidationError):
        return _Bookmark.model_validate_json(file.read_bytes())
    return _Bookmark()
