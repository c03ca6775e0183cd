"""The requests of a command that saves many notes."""

from collections.abc import Mapping, Sequence

from journal.request import Request, parse_request

MAX_CONFLICTS = 5
"""How often in a row a batch is planned again because someone else wrote first."""


def batch_request(
    command: str, base: str, reason: str, changes: Sequence[Mapping[str, object]]
) -> Request:
    """The same batch on the same base gets the same ID, so a rerun after a crash is a resend."""
    arguments = {"request_id": command, "base_commit": base, "reason": reason, "changes": changes}
    request = parse_request(arguments, attachments=True)
    return request.model_copy(update={"request_id": f"{command}-{request.digest[:24]}"})
