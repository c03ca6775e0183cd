"""The receipt that every write's commit holds, and that commit's message."""

import hashlib
import re
from datetime import datetime

from pydantic import BaseModel, ConfigDict, ValidationError

from journal.errors import VaultError
from journal.events import FileChange
from journal.state import State
from journal.text import one_line

FORMAT = 1
RECEIPTS = ".journal/receipts"
RECEIPT_PATH = re.compile(r"\.journal/receipts/[0-9a-f]{2}/[0-9a-f]{30}\.json")
_UNDO_ID = re.compile(r"undo-([0-9a-f]{20})-[0-9]+")


class _Versioned(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    format: int


class Receipt(_Versioned):
    request_id: str
    digest: str
    base_commit: str
    reason: str
    client: str
    time: datetime
    files: tuple[FileChange, ...]
    replay_of: str | None = None
    """The commit in which a replayed write first landed."""
    changes_from: str | None = None
    """The request whose changes this one carried."""

    @property
    def path(self) -> str:
        return receipt_path(self.request_id)

    @property
    def undoes(self) -> str | None:
        """The `write_key` of the write that it took back, if it is an undo or carried one."""
        return undone_key(self.changes_from or self.request_id)

    @property
    def subject(self) -> str:
        """Keeps the text on one line, so that a write's reason cannot add a Git trailer."""
        return one_line(self.reason)

    @property
    def trailers(self) -> str:
        return f"Request-Id: {self.request_id}\nClient: {one_line(self.client)}"

    def encode(self) -> bytes:
        notes = tuple(file for file in self.files if file.path.endswith(".md"))
        others = tuple(file for file in self.files if not file.path.endswith(".md"))
        stored = _Stored(**{**dict(self), "files": notes, "attachments": others})
        return stored.model_dump_json(indent=2, exclude_defaults=True).encode() + b"\n"


class _Stored(Receipt):
    attachments: tuple[FileChange, ...] = ()
    """Apart from `files`, since the first release's `verify` takes all of those for notes."""


def receipt_of(state: State) -> Receipt:
    """For a request that the journal holds."""
    assert state.digest and state.base and state.time
    return Receipt(
        format=FORMAT,
        request_id=state.request_id,
        digest=state.digest,
        base_commit=state.base,
        reason=state.reason,
        client=state.client,
        time=state.time,
        files=state.files,
        changes_from=state.carries.first if state.carries else None,
    )


def receipt_path(request_id: str) -> str:
    name = hashlib.sha256(request_id.encode()).hexdigest()
    return f"{RECEIPTS}/{name[:2]}/{name[2:32]}.json"


def write_key(write: str) -> str:
    """`write` is a request's ID, or the ID of a commit that has no receipt."""
    return hashlib.sha256(write.encode()).hexdigest()[:20]


def undo_id(write: str, number: int) -> str:
    """Two processes that undo one write at once send the same request. Each try has a number."""
    return f"undo-{write_key(write)}-{number}"


def undone_key(request_id: str) -> str | None:
    """The `write_key` in an undo's ID."""
    found = _UNDO_ID.fullmatch(request_id)
    return found[1] if found else None


def read_receipt(path: str, content: bytes) -> Receipt | None:
    """None for a file that is not the receipt which belongs at `path`."""
    text = content.decode("utf-8-sig", errors="replace")
    try:
        if _Versioned.model_validate_json(text).format > FORMAT:
            raise VaultError(
                "receipt_too_new",
                f"The receipt {path} was written by a newer vault-journal. Upgrade vault-journal.",
            )
        # Another machine may run a release that adds optional fields.
        stored = _Stored.model_validate_json(text, extra="ignore")
    except ValidationError:
        return None
    receipt = Receipt.model_construct(
        **{**dict(stored), "files": stored.files + stored.attachments}
    )
    return receipt if receipt.path == path else None
