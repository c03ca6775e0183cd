"""Takes a tool's arguments as they were meant, in the forms that models and clients send."""

from collections.abc import Mapping
from contextlib import suppress

from pydantic import Field, StrictStr, ValidationError
from pydantic_core import from_json

from journal.errors import VaultError
from journal.request import (
    MAX_CHANGES,
    OPTIONAL_FIELDS,
    REQUEST_ID,
    Create,
    Frozen,
    Request,
    describe_faults,
    parse_request,
)

_STAND_IN = Create(path="a.md", content="")


class Carry(Frozen):
    """A request that names another in place of its changes."""

    request_id: StrictStr
    base_commit: StrictStr
    reason: StrictStr | None = None
    changes_from: StrictStr

    def request(self, first: Request) -> Request:
        """This request with the changes spelled out, so that its digest is like any other's."""
        return Request(
            request_id=self.request_id,
            base_commit=self.base_commit,
            reason=first.reason if self.reason is None else self.reason,
            changes=first.changes,
        )


class Settle(Frozen):
    """Earlier requests, to be saved on whatever the head is."""

    changes_from: tuple[StrictStr, ...] = Field(
        min_length=1,
        max_length=MAX_CHANGES,
        description="Alone: request_ids that conflicted or wait. Saves them on the head, never "
        "twice, never overwriting.",
    )


def parse_write(arguments: object) -> Request | Carry | Settle:
    """What `vault_write`'s arguments spell, or a VaultError naming the fault. Null is absent."""
    if not isinstance(arguments, Mapping):
        return parse_request(arguments)
    if arguments.get("changes_from") in (None, "", [], "[]"):
        return parse_request(as_meant({k: v for k, v in arguments.items() if k != "changes_from"}))
    if arguments.get("changes"):
        raise VaultError("invalid_request", "Give either changes or changes_from, not both.")
    given = {k: v for k, v in arguments.items() if k != "changes" and v not in (None, "")}
    try:
        asked = Settle.model_validate({"changes_from": as_texts(given["changes_from"])})
        if len(asked.changes_from) > 1 or not {"request_id", "base_commit"} <= given.keys():
            # Each carried request gets an ID and a base of its own, and keeps its reason.
            rest = {k: v for k, v in given.items() if k not in Carry.model_fields}
            return _with_valid_ids(Settle.model_validate({**rest, **dict(asked)}))
        carry = Carry.model_validate({**given, "changes_from": asked.changes_from[0]})
    except ValidationError as error:
        raise VaultError("invalid_request", describe_faults(error)) from None
    if not REQUEST_ID.fullmatch(carry.changes_from) or carry.changes_from == carry.request_id:
        raise VaultError(
            "invalid_request", "changes_from is the conflict's request_id; request_id must be new."
        )
    # The other fields obey the rules of any request.
    own = carry.model_dump(exclude={"changes_from"}, exclude_none=True)
    checked = parse_request({"reason": "Carried", **own, "changes": [_STAND_IN]})
    return carry.model_copy(update={"base_commit": checked.base_commit})


def _with_valid_ids(asked: Settle) -> Settle:
    if not all(map(REQUEST_ID.fullmatch, asked.changes_from)):
        raise VaultError("invalid_request", "changes_from takes the request_ids of earlier writes.")
    return asked


def as_texts(value: object) -> object:
    """One text stands for a list of one. `[2026]` and `[[a]]` are names, not lists of texts."""
    if not isinstance(value, str):
        return value
    parsed = _decoded(value, list)
    return parsed if isinstance(parsed, list) and all(type(p) is str for p in parsed) else [value]


def as_meant(arguments: Mapping[str, object]) -> Mapping[str, object]:
    if not isinstance(changes := _decoded(arguments.get("changes"), list), list | tuple):
        return arguments
    # One more than the limit is enough to be refused.
    return {**arguments, "changes": list(map(_change_as_meant, changes[: MAX_CHANGES + 1]))}


def _change_as_meant(change: object) -> object:
    """Clients with strict schemas send every op's fields, and some send objects as JSON text."""
    change = _decoded(change, dict)
    if not isinstance(change, Mapping):
        return change
    fields = {
        name: _decoded(value, dict) if name in ("properties", "add", "remove") else value
        for name, value in change.items()
    }
    return {
        name: value
        for name, value in fields.items()
        if value is not None and not (name in OPTIONAL_FIELDS and (value is False or value == {}))
    }


def _decoded(value: object, kind: type) -> object:
    """The list or mapping that `value` spells, if it was sent as JSON text. Otherwise `value`."""
    if isinstance(value, str):
        with suppress(ValueError, TypeError):
            if isinstance(parsed := from_json(value), kind):
                return parsed
    return value
