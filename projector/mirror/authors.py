"""Who made a commit, and why."""

from dataclasses import dataclass
from datetime import datetime

from journal.text import one_line
from projector.mirror.history import hides_part_of
from projector.mirror.mirror import Mirror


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
    conversation: str | None
    """None for an edit made outside the journal, like `machine`."""
    machine: str | None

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
    found = mirror.landings_in(commit_id)
    first = len(found) == 1 and len(mirror.history.touches(commit_id, found[0].path)) == 1
    receipt, problem = found[0].receipt if first else None, None
    if first and found[0].too_new:
        problem = "its receipt is from a newer vault-journal; upgrade to read it"
    reason = one_line(commit.message.strip().partition("\n")[0], 120)
    request_id = one_line(receipt.request_id, 128) if receipt else None
    if hides_part_of(mirror.store, commit):
        reason, request_id, problem = "", None, "reason not shown"  # Either may tell of the note.
    stamp = mirror.history.stamp(commit_id) if receipt else None
    return Authorship(
        commit=commit_id,
        time=commit.time,
        reason=reason,
        author=one_line(commit.author, 60),
        client=one_line(receipt.client, 80) if receipt else None,
        request_id=request_id,
        problem=problem,
        conversation=stamp.conversation if stamp else None,
        machine=stamp.machine if stamp else None,
    )
