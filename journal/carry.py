"""A request that names another in place of its changes: its shape."""

from collections.abc import Mapping

from pydantic import Field, StrictStr, ValidationError

from journal.errors import VaultError
from journal.request import (
    REQUEST_ID,
    Create,
    Frozen,
    Request,
    describe_faults,
    parse_request,
)

_STAND_IN = Create(path="a.md", content="")


class Carry(Frozen):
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
        return parse_request({k: v for k, v in arguments.items() if k != "changes_from"})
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
