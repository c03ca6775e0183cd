"""The requests that take one write back.

Their IDs follow from the write's, so that every machine finds them in history, and two processes
that undo at once send the same request. Each try needs an ID of its own.
"""

import hashlib

from projector.mirror.history import Touch
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import Receipt, receipt_path

_TRIES = 30


def undo_ids(write: str) -> list[str]:
    """`write` is a request's ID, or the ID of a commit that has no receipt."""
    name = hashlib.sha256(write.encode()).hexdigest()[:20]
    return [f"undo-{name}-{number}" for number in range(1, _TRIES + 1)]


def undos_of(mirror: Mirror, head: str, write: str) -> list[tuple[Touch, Receipt]]:
    """Those that were saved, oldest first."""
    touches = mirror.history.touches_at(head, list(map(receipt_path, undo_ids(write))))
    return [(touch, receipt) for touch in touches if (receipt := mirror.receipt(touch))]
