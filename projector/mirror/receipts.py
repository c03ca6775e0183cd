"""The receipt that every write's commit holds, and that commit's message."""

import hashlib
import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError

from journal.errors import VaultError
from journal.events import FileChange
from journal.state import State
from journal.text import one_line

FORMAT = 1
RECEIPTS = ".journal/receipts"
RECEIPT_PATH = re.compile(r"\.journal/receipts/[0-9a-f]{2}/[0-9a-f]{30}\.json")
_COMMAND_ID = re.compile(r"(import|checkin|init)-[0-9a-f]{24}(-[0-9]+)?")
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
    conversation: str | None = None
    machine: str | None = None
    undoes: tuple[str, ...] = ()
    """The writes that it takes back: requests' IDs, or commits that have no receipt."""

    @property
    def path(self) -> str:
        return receipt_path(self.request_id)

    @property
    def undone_keys(self) -> list[str]:
        return undone_keys(self.undoes, self.changes_from or self.request_id)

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
    """The stored format lists them apart from the notes."""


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
        conversation=state.conversation,
        machine=state.machine,
        undoes=state.undoes,
        changes_from=state.carries.first if state.carries else None,
    )


def receipt_path(request_id: str) -> str:
    name = hashlib.sha256(request_id.encode()).hexdigest()
    return f"{RECEIPTS}/{name[:2]}/{name[2:32]}.json"


def write_key(write: str) -> str:
    """`write` is a request's ID, or the ID of a commit that has no receipt."""
    return hashlib.sha256(write.encode()).hexdigest()[:20]


def undo_id(writes: Sequence[str], number: int) -> str:
    """Two processes that undo the same writes at once send one request. Each try has a number."""
    return f"undo-{write_key(' '.join(sorted(writes)))}-{number}"


def undone_keys(undoes: Sequence[str], request_id: str) -> list[str]:
    """The `write_key` of each write that a request takes back. Earlier releases stored no
    `undoes`, and had the one key in the undo's ID."""
    found = None if undoes else _UNDO_ID.fullmatch(request_id)
    return [found[1]] if found else list(map(write_key, undoes))


def is_of_owners_command(request_id: str) -> bool:
    """Whether an import, a sync, an undo or the like made the request, and no client wrote it."""
    return bool(_COMMAND_ID.fullmatch(request_id) or _UNDO_ID.fullmatch(request_id))


class Landing(NamedTuple):
    """A receipt's file, in a commit that brings it."""

    commit: str
    path: str
    receipt: Receipt | None
    """None for a file that is not the receipt which belongs at `path`, and for a newer release's.
    So one such file does not stop the work on the others."""
    too_new: VaultError | None = None

    @property
    def own_receipt(self) -> Receipt | None:
        """For an answer about this very request, which a newer release's receipt leaves open."""
        if self.too_new:
            raise self.too_new
        return self.receipt


def read_landing(commit: str, path: str, content: bytes) -> Landing:
    # A person's editor or Git may have saved the file again, with a BOM.
    content = content.removeprefix(BOM_UTF8)
    try:
        if _Versioned.model_validate_json(content).format > FORMAT:
            said = (
                f"The receipt {path} was written by a newer vault-journal. Upgrade vault-journal."
            )
            return Landing(commit, path, None, VaultError("receipt_too_new", said))
        # Another machine may run a release that adds optional fields.
        stored = _Stored.model_validate_json(content, extra="ignore")
    except ValidationError:
        return Landing(commit, path, None)
    files = stored.files
    if stored.attachments:  # A plan has all its files in one list, by path.
        files = tuple(sorted(files + stored.attachments, key=lambda file: file.path))
    receipt = Receipt.model_construct(**{**dict(stored), "files": files})
    return Landing(commit, path, receipt if receipt.path == path else None)
