"""A write request: its shape, its limits and its digest."""

import hashlib
import json
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictStr, ValidationError

from journal.errors import VaultError
from journal.paths import path_fault
from journal.text import one_line, quoted

MAX_NOTE_BYTES = 1 << 20
MAX_REQUEST_BYTES = 8 << 20
MAX_CHANGES = 100
MAX_REASON_CHARACTERS = 2000

REQUEST_ID = re.compile(r"[A-Za-z0-9._:-]{1,128}")
COMMIT_ID = re.compile(r"[0-9a-fA-F]{40}")

INVALID_TEXT = (
    "The request holds a lone surrogate or bytes that are not UTF-8, often half of a cut emoji. "
    "Remove them and send it again."
)


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Create(Frozen):
    op: Literal["create"] = "create"
    path: StrictStr
    content: StrictStr


class Replace(Frozen):
    op: Literal["replace"] = "replace"
    path: StrictStr
    content: StrictStr


Change = Annotated[Create | Replace, Field(discriminator="op")]


class Request(Frozen):
    """Shape only: stored requests must load whatever later limits say. See `parse_request`."""

    request_id: StrictStr
    base_commit: StrictStr
    reason: StrictStr
    changes: tuple[Change, ...]

    @property
    def paths(self) -> list[str]:
        return [change.path for change in self.changes]

    @cached_property
    def canonical(self) -> bytes:
        """A stored format: absent fields are left out, so new optional ones alter no digest."""
        changes = [{k: v for k, v in change if v is not None} for change in self.changes]
        form = {"base_commit": self.base_commit, "changes": changes, "reason": self.reason}
        return json.dumps(form, ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode()

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.canonical).hexdigest()


def parse_request(arguments: object) -> Request:
    """The request that `vault_write`'s arguments spell, or a VaultError naming the fault."""
    if not isinstance(arguments, Mapping):
        raise VaultError("invalid_request", "A request must be a JSON object.")
    changes = arguments.get("changes")
    if isinstance(changes, list | tuple) and len(changes) > MAX_CHANGES:
        raise _too_large(f"A request holds at most {MAX_CHANGES} changes. Split it.")
    try:
        request = Request.model_validate(arguments)
    except ValidationError as error:
        raise VaultError("invalid_request", describe_faults(error)) from None
    request = request.model_copy(update={"base_commit": request.base_commit.lower()})
    try:
        _check(request)
    except UnicodeEncodeError:
        raise VaultError("invalid_text", INVALID_TEXT) from None
    return request


def check_request_id(request_id: str) -> None:
    if not REQUEST_ID.fullmatch(request_id):
        raise VaultError(
            "invalid_request", "request_id must be 1 to 128 of the characters A-Za-z0-9._:-"
        )


def check_note_size(path: str, size: int) -> None:
    if size > MAX_NOTE_BYTES:
        raise _too_large(f"{quoted(path)} would be over 1 MiB, the limit for a note. Split it.")


def describe_faults(error: ValidationError) -> str:
    """Names the wrong fields without echoing their values, which may be huge or secret."""
    faults = [
        f"{'.'.join(map(str, fault['loc']))}: "
        + ("unknown name, remove it" if fault["type"] == "extra_forbidden" else fault["msg"])
        for fault in error.errors()[:5]
    ]
    return "; ".join(one_line(fault, 300) for fault in faults) + "."


def _check(request: Request) -> None:
    check_request_id(request.request_id)
    if not COMMIT_ID.fullmatch(request.base_commit):
        raise VaultError(
            "invalid_request", "base_commit must be the 40 hex digits on a read's first line."
        )
    if len(request.reason) > MAX_REASON_CHARACTERS:
        raise _too_large(f"reason is over {MAX_REASON_CHARACTERS} characters. Shorten it.")
    if not one_line(request.reason):
        raise VaultError("invalid_request", "reason is empty. Say why the notes change.")
    if not request.changes:
        raise VaultError("invalid_request", "changes is empty. Give at least one change.")
    for path in request.paths:
        if fault := path_fault(path):
            raise VaultError("invalid_path", f"{quoted(path)} cannot be written: {fault}.")
    size = 0
    for change in request.changes:
        content = getattr(change, "content", "")
        length = len(content.encode())
        check_note_size(change.path, length)
        size += length
        if "\0" in content:
            raise VaultError(
                "invalid_text",
                f"The text for {quoted(change.path)} holds a NUL character, so it is binary or "
                "UTF-16. Send UTF-8 text.",
            )
    if size > MAX_REQUEST_BYTES:
        raise _too_large("The request is over 8 MiB. Split it.")
    request.canonical  # noqa: B018 (encodes every field, which finds lone surrogates)


def _too_large(message: str) -> VaultError:
    return VaultError("too_large", message)
