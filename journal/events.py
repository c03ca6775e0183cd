"""The facts that the journal records. docs/formats.md describes them as a stored format."""

from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar, Literal

from journal.request import Frozen, Request

Status = Literal["committed", "conflict", "rejected", "undetermined", "not_found"]

# Refusals that say nothing against the request itself.
STALE_HEAD = "stale_head"
RATE_LIMITED = "rate_limited"
# Conflicts with what the sender had read, whatever the head is.
BLIND = ("stale_read", "partly_read", "not_read")


class FileChange(Frozen):
    """One path's Git blob ID on either side of a write; None where there is no file."""

    path: str
    before: str | None
    after: str | None


class Event(Frozen):
    type: ClassVar[str]
    version: ClassVar[int] = 1
    """What this release writes. Raise it if an older one would misread the payload."""


class Requested(Event):
    type = "requested"
    version = 2
    request: Request
    digest: str
    client: str
    conversation: str | None = None
    machine: str | None = None
    undoes: tuple[str, ...] = ()


class Attempted(Event):
    """Appended before sending. The contents that `files` names are stored with it."""

    type = "attempted"
    files: tuple[FileChange, ...]
    base_depth: int | None = None
    """How many generations of commits lie beneath the base. It outlives the mirror."""


class Acknowledged(Event):
    """The remote says that the attempt landed. Only a fetch proves it."""

    type = "acknowledged"
    attempt: int = 0
    commit: str


class Refused(Event):
    """The remote gave an answer known to mean that this attempt did not and will not land."""

    type = "refused"
    attempt: int = 0
    cause: str
    detail: str
    retry_at: datetime | None = None

    @property
    def is_final(self) -> bool:
        return self.cause not in (STALE_HEAD, RATE_LIMITED)


class Unsent(Event):
    """The attempt failed before any of the write left this machine."""

    type = "unsent"
    attempt: int = 0
    detail: str


class Unanswered(Event):
    """Says why an attempt may or may not have landed. One with no later event is in doubt too."""

    type = "unanswered"
    attempt: int = 0
    detail: str


Answer = Acknowledged | Refused | Unsent | Unanswered
"""What a remote gives for an attempt. `attempt` is filled in when the answer is journaled."""


class Observed(Event):
    """What a fetch showed of a write that landed. Appended only when that changes."""

    type = "observed"
    code: Literal["reverted", "altered", "missing_from_history"] | None
    commit: str
    head: str | None


class Concluded(Event):
    """A verdict that forbids further attempts: a conflict, or changes that cannot apply."""

    type = "concluded"
    status: Literal["conflict", "rejected"]
    code: str
    detail: str = ""
    head: str | None = None


class Adopted(Event):
    """A landed write, taken from its receipt. The contents that `files` names are stored too."""

    type = "adopted"
    digest: str
    base_commit: str
    reason: str
    client: str
    requested_at: datetime
    files: tuple[FileChange, ...]
    commit: str
    """Where it first landed."""
    base_depth: int | None = None
    conversation: str | None = None
    machine: str | None = None
    undoes: tuple[str, ...] = ()


class ReplayAttempted(Event):
    """Appended before a replay's push. The `observed` that follows says how it went."""

    type = "replay_attempted"
    vault: str
    commit: str


class Carries(Event):
    """This request took its changes from `first`, which may have taken them from another."""

    type = "carries"
    first: str
    origin: str
    """The request that the changes were first sent in."""
    since: str
    """The origin's base: the vault as the changes' author knew it."""
    undoes: tuple[str, ...] = ()


class Carried(Event):
    """Appended to an origin for each request that takes over its changes."""

    type = "carried"
    by: str


class Untold(Event):
    """The request has ended without being saved, and its sender does not know yet."""

    type = "untold"


class Told(Event):
    """The sender of a request that ended unsaved has now been told of that."""

    type = "told"


class Dismissed(Event):
    """The owner does not want it saved or, if history has lost it, brought back."""

    type = "dismissed"


class Purged(Event):
    """Stands in place of a request whose text was removed on purpose. It can never be sent."""

    type = "purged"
    digest: str
    base_commit: str
    client: str
    commit: str | None
    """Where it first landed, if it did."""


EVENT_TYPES: dict[tuple[str, int], type[Event]] = {
    **{(kind.type, kind.version): kind for kind in Event.__subclasses__()},
    # Earlier releases stored the same payloads under these versions too.
    (Requested.type, 1): Requested,
    (Attempted.type, 2): Attempted,
    (Adopted.type, 2): Adopted,
}


def read_event(type_name: str, version: int, payload: str) -> Event | None:
    """None for an event that only a newer release understands. Raises ValueError for damage."""
    kind = EVENT_TYPES.get((type_name, version))
    return kind.model_validate_json(payload, extra="ignore") if kind else None


@dataclass(frozen=True)
class Entry:
    """An event at its place in the journal. An attempt is known by its `seq`."""

    seq: int
    request_id: str
    time: datetime
    event: Event
    branch: str = ""
    """The spelling of the branch under which it was appended; empty for the default one."""
    version: int = 1
    """The version of its payload, which for an old event may be below `event.version`."""
