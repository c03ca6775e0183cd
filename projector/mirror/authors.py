"""Who made a commit, and why."""

from dataclasses import dataclass
from datetime import datetime

from journal.errors import VaultError
from journal.paths import is_note
from journal.text import one_line
from projector.mirror.history import touches_of
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import RECEIPTS


@dataclass(frozen=True)
class Authorship:
    commit: str
    time: datetime
    reason: str
    author: str
    client: str | None
    """From the commit's receipt, like `request_id`; None for an edit made outside the journal."""
    request_id: str | None
    problem: str | None
    """Why the client and the request ID cannot be told."""

    @property
    def by(self) -> str:
        return self.client or self.author

    @property
    def write(self) -> str:
        """What an undo names it by."""
        return self.request_id or self.commit


def authorship(mirror: Mirror, commit_id: str) -> Authorship:
    commit = mirror.store.commit(commit_id)
    # Trailers can be typed by anyone. A receipt counts only in the commit that first brought it.
    touches = list(touches_of(mirror.store, commit, "" if mirror.store.hide else RECEIPTS))
    added = [t for t in touches if not is_note(t.path) and t.after]
    first = len(added) == 1 and mirror.history.touches(commit_id, added[0].path) == added
    try:
        receipt, problem = mirror.receipt(added[0]) if first else None, None
    except VaultError as error:
        if error.code != "receipt_too_new":
            raise
        receipt, problem = None, "its receipt is from a newer vault-journal; upgrade to read it"
    reason = one_line(commit.message.strip().partition("\n")[0], 120)
    request_id = one_line(receipt.request_id, 128) if receipt else None
    if any(touch.is_hidden(mirror.store) for touch in touches if is_note(touch.path)):
        reason, request_id, problem = "", None, "reason not shown"  # Either may tell of the note.
    return Authorship(
        commit=commit_id,
        time=commit.time,
        reason=reason,
        author=one_line(commit.author, 60),
        client=one_line(receipt.client, 80) if receipt else None,
        request_id=request_id,
        problem=problem,
    )
