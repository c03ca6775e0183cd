"""A write request: its shape, its limits and its digest."""

import base64
import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Annotated, ClassVar, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, JsonValue, StrictBool, StrictStr, ValidationError
from pydantic_core import from_json

from journal.errors import VaultError
from journal.paths import LIMITS_FILE, path_fault, place_fault
from journal.text import composed, one_line, quoted

MAX_NOTE_BYTES = 1 << 20
MAX_REQUEST_BYTES = 8 << 20
MAX_ATTACHMENT_BYTES = MAX_REQUEST_BYTES
MAX_CHANGES = 100
MAX_REASON_CHARACTERS = 2000
MAX_PROPERTIES = 100
MAX_ITEMS = 100

REQUEST_ID = re.compile(r"[A-Za-z0-9._:-]{1,128}")
COMMIT_ID = re.compile(r"[0-9a-fA-F]{40}")
COMMIT_PREFIX = re.compile(r"[0-9a-fA-F]{7,40}")
DATE = re.compile(r"[0-9]{4}-[0-9]{2}(-[0-9]{2})?")

INVALID_TEXT = (
    "The request holds a lone surrogate or bytes that are not UTF-8, often half of a cut emoji. "
    "Remove them and send it again."
)


class Frozen(BaseModel):
    # A command uses few of the models, so each one's schema is built when it is first needed.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Op(Frozen):
    does: ClassVar[str]
    """How `tools/list` explains it."""


_HEADING = Field(description="Title, ## Title or Parent#Title.")
_Create = Annotated[StrictBool | None, Field(description="Make a missing note or heading.")]
_Mapping = dict[StrictStr, JsonValue]
# For these fields, false and {} mean the same as absent, and so must give the same digest.
OPTIONAL_FIELDS = ("create", "add", "remove")


class Create(Op):
    does = "new note"
    op: Literal["create"] = "create"
    path: StrictStr
    content: StrictStr


class Replace(Op):
    does = "whole existing note"
    op: Literal["replace"] = "replace"
    path: StrictStr
    content: StrictStr


class Edit(Op):
    does = "replace one exact, unique, literal passage"
    op: Literal["edit"] = "edit"
    path: StrictStr
    old: StrictStr
    content: StrictStr


class Append(Op):
    does = "add on a new line at the end of the note or section"
    op: Literal["append"] = "append"
    path: StrictStr
    content: StrictStr
    heading: Annotated[StrictStr | None, _HEADING] = None
    create: _Create = None


class Section(Op):
    does = "replace a section's body, subsections included"
    op: Literal["section"] = "section"
    path: StrictStr
    heading: Annotated[StrictStr, _HEADING]
    content: StrictStr
    create: _Create = None


class Properties(Op):
    does = "set frontmatter keys; null removes. add, remove: {key: list items}"
    op: Literal["properties"] = "properties"
    path: StrictStr
    properties: _Mapping | None = None
    add: _Mapping | None = None
    remove: _Mapping | None = None


class Restore(Op):
    does = "the note as it was then"
    op: Literal["restore"] = "restore"
    path: StrictStr
    commit: StrictStr


class Delete(Op):
    does = "remove the note"
    op: Literal["delete"] = "delete"
    path: StrictStr


class Move(Op):
    does = "a note or a whole folder; also rewrites links"
    op: Literal["move"] = "move"
    path: StrictStr
    to: StrictStr

    @property
    def of_folder(self) -> bool:
        return not self.path.endswith(".md") and not self.to.endswith(".md")

    @property
    def back(self) -> "Move":
        return Move(path=self.to, to=self.path)

    def destination(self, note: str) -> str | None:
        """Where `note` goes, composed. None if it is not what moves."""
        note, old, new = (composed(p).removesuffix("/") for p in (note, self.path, self.to))
        moves = note.startswith(f"{old}/") if self.of_folder else note == old
        return new + note[len(old) :] if moves else None


class Attach(Op):
    """Adds or replaces a file that is no note: an attachment, or the vault's limits.

    No tool takes one.
    """

    op: Literal["attach"] = "attach"
    path: StrictStr
    data: StrictStr
    """In Base64."""

    @classmethod
    def of(cls, path: str, content: bytes) -> "Attach":
        return cls(path=path, data=base64.b64encode(content).decode())

    @property
    def decoded(self) -> bytes:
        return base64.b64decode(self.data)


_NoteOp = Create | Replace | Edit | Append | Section | Properties | Restore | Delete | Move
Change = Annotated[_NoteOp | Attach, Field(discriminator="op")]
OPS: tuple[type[Op], ...] = get_args(_NoteOp)
RESTRUCTURING = (Delete, Move)


class Request(Frozen):
    """Shape only: stored requests must load whatever later limits say. See `parse_request`."""

    request_id: StrictStr = Field(
        description="Unique to this write, such as a UUID. 1-128 of A-Za-z0-9._:-"
    )
    base_commit: StrictStr = Field(description="The 40 hex digits on your read's first line.")
    reason: StrictStr = Field(description="Why, in one line: the commit's subject.")
    changes: tuple[Change, ...]

    @property
    def paths(self) -> list[str]:
        """A folder that moves is given as `folder/*.md`, which globs judge like its notes."""
        ends = [*((c, c.path) for c in self.changes), *((move, move.to) for move in self.moves)]
        return [f"{p.removesuffix('/')}/*.md" if _moves_folder(c) else p for c, p in ends]

    @property
    def moves(self) -> list[Move]:
        return [change for change in self.changes if isinstance(change, Move)]

    @property
    def names_attachments(self) -> bool:
        """Only an owner's command makes such a request."""
        return not all(c.path.endswith(".md") or _moves_folder(c) for c in self.changes)

    @cached_property
    def size(self) -> int:
        """The bytes that count towards MAX_REQUEST_BYTES."""
        return sum(map(_checked_size, self.changes))

    @cached_property
    def canonical(self) -> bytes:
        return canonical(self.base_commit, self.reason, map(dict, self.changes))

    @cached_property
    def digest(self) -> str:
        return digest_of(self.canonical)


class _OfNotes(Request):
    changes: tuple[Annotated[_NoteOp, Field(discriminator="op")], ...]


def canonical(base_commit: str, reason: str, changes: Iterable[Mapping[str, object]]) -> bytes:
    """A stored format: absent fields are left out, so new optional ones alter no digest."""
    given = [{k: v for k, v in change.items() if v is not None} for change in changes]
    form = {"base_commit": base_commit, "changes": given, "reason": reason}
    return json.dumps(form, ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode()


def digest_of(canonical_form: bytes) -> str:
    return hashlib.sha256(canonical_form).hexdigest()


def parse_request(arguments: object, *, proposed: bool = False) -> Request:
    """The request that a mapping holds, or a VaultError naming the fault.

    One that an owner's command has `proposed` may name attachments, and only its size is limited.
    """
    if not isinstance(arguments, Mapping):
        raise VaultError("invalid_request", "A request must be a JSON object.")
    changes = arguments.get("changes")
    if isinstance(changes, list | tuple) and len(changes) > MAX_CHANGES and not proposed:
        raise _too_large(f"A request holds at most {MAX_CHANGES} changes. Split it.")
    try:
        given = (Request if proposed else _OfNotes).model_validate(arguments)
    except ValidationError as error:
        raise VaultError("invalid_request", describe_faults(error)) from None
    request = Request.model_construct(**{**dict(given), "base_commit": given.base_commit.lower()})
    try:
        _check(request, proposed)
    except UnicodeEncodeError:
        raise VaultError("invalid_text", INVALID_TEXT) from None
    return request


def items_of(value: object) -> list[object]:
    """What `add` or `remove` gives for one key: an item or several."""
    return [item for item in (value if isinstance(value, list) else [value]) if item is not None]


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


def _check(request: Request, proposed: bool) -> None:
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
    for change in request.changes:
        for path in (change.path, change.to) if isinstance(change, Move) else (change.path,):
            if fault := _path_fault(change, path, proposed):
                raise VaultError("invalid_path", f"{quoted(path)} cannot be written: {fault}.")
    if request.size > MAX_REQUEST_BYTES:
        raise _too_large("The request is over 8 MiB. Split it.")
    request.canonical  # noqa: B018 (encodes every field, which finds lone surrogates)


def _moves_folder(change: Change) -> bool:
    return isinstance(change, Move) and change.of_folder


def _path_fault(change: Change, path: str, proposed: bool) -> str | None:
    if isinstance(change, Attach):
        if path == LIMITS_FILE:
            return None
        return "it is a note" if path.endswith(".md") else place_fault(path)
    if proposed and isinstance(change, Delete | Restore):
        return place_fault(path)
    if path.endswith("/") and not _moves_folder(change):
        return "it is a folder, and a note needs its full path, ending in .md"
    return place_fault(path.removesuffix("/")) if _moves_folder(change) else path_fault(path)


def _checked_size(change: Change) -> int:
    texts = [getattr(change, name, None) or "" for name in ("content", "old", "heading")]
    match change:
        case Attach():
            return len(change.decoded)
        case Edit(old=""):
            raise VaultError("invalid_request", "old is empty. Quote a passage, or use op append.")
        case Restore(commit=commit) if not (
            COMMIT_PREFIX.fullmatch(commit) or DATE.fullmatch(commit)
        ):
            raise VaultError("invalid_request", "commit must be 7 to 40 hex digits, or a date.")
        case Properties(properties=None, add=None, remove=None):
            raise VaultError("invalid_request", "Op properties needs properties, add or remove.")
        case Properties(properties=properties, add=add, remove=remove):
            texts += [_properties_json(m) for m in (properties, add, remove) if m is not None]
            _check_items([*(add or {}).values(), *(remove or {}).values()])
    sizes = [len(text.encode()) for text in texts]
    check_note_size(change.path, max(sizes))
    if "\0" in texts[0]:
        raise VaultError(
            "invalid_text",
            f"The text for {quoted(change.path)} holds a NUL character, so it is binary or "
            "UTF-16. Send UTF-8 text.",
        )
    return sum(sizes)


def _check_items(values: Iterable[object]) -> None:
    items = [item for value in values for item in items_of(value)]
    if len(items) > MAX_ITEMS:
        raise _too_large(f"A change adds and removes at most {MAX_ITEMS} items. Split it.")
    if any(isinstance(item, list | dict) for item in items):
        raise VaultError(
            "invalid_request",
            "add and remove take texts, numbers or booleans. Set nested values with properties.",
        )


def _properties_json(properties: Mapping[str, object]) -> str:
    if len(properties) > MAX_PROPERTIES:
        raise _too_large(f"A change sets at most {MAX_PROPERTIES} properties. Split it.")
    if any(not 0 < len(key) <= 100 or key != one_line(key) for key in properties):
        raise VaultError(
            "invalid_request", "A property's name is one line of 1 to 100 characters, unpadded."
        )
    try:
        text = json.dumps(properties, ensure_ascii=False, allow_nan=False)
        # The journal must be able to read back what it stores, and its parser limits nesting.
        from_json(f"{'[' * 150}{text}{']' * 150}".encode(errors="replace"))
    except ValueError:
        raise VaultError(
            "invalid_request", "A property's value is nested too deeply or is not a finite number."
        ) from None
    return text


def _too_large(message: str) -> VaultError:
    return VaultError("too_large", message)
