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
    changes_from: StrictStr = Field(
        description="A conflict's request_id, to send its changes and reason again."
    )

    def request(self, first: Request) -> Request:
        """This request with the changes spelled out, so that its digest is like any other's."""
        return Request(
            request_id=self.request_id,
            base_commit=self.base_commit,
            reason=first.reason if self.reason is None else self.reason,
            changes=first.changes,
        )


def parse_write(arguments: object) -> Request | Carry:
    """What `vault_write`'s arguments spell, or a VaultError naming the fault. Null is absent."""
    if not isinstance(arguments, Mapping):
        return parse_request(arguments)
    if arguments.get("changes_from") in (None, ""):
        return parse_request(as_meant({k: v for k, v in arguments.items() if k != "changes_from"}))
    if arguments.get("changes"):
        raise VaultError("invalid_request", "Give either changes or changes_from, not both.")
    try:
        carry = Carry.model_validate({k: v for k, v in arguments.items() if k != "changes"})
    except ValidationError as error:
        raise VaultError("invalid_request", describe_faults(error)) from None
    if not REQUEST_ID.fullmatch(carry.changes_from) or carry.changes_from == carry.request_id:
        raise VaultError(
            "invalid_request", "changes_from is the conflict's request_id; request_id must be new."
        )
    # The other fields obey the rules of any request.
    given = carry.model_dump(exclude={"changes_from"}, exclude_none=True)
    checked = parse_request({"reason": "Carried", **given, "changes": [_STAND_IN]})
    return carry.model_copy(update={"base_commit": checked.base_commit})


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
