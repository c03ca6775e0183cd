"""Keeps a structured reply within `reply_limit`. Reads are paged, and need none of this."""

from typing import TypeVar

from pydantic import BaseModel

from projector.plumbing.fitting import clip, size_of

_Result = TypeVar("_Result", bound=BaseModel)

# What gives way, first to last. `their_diff` never does: what it shows counts as read, and it is
# made to fit the smallest limit.
_OPTIONAL = (
    "diff",
    "would_write",
    "stats",
    "changed_since_base",
    "overlap",
    "requests",
    "warnings",
)
_REMARK_BYTES = 200


def fitted(result: _Result, limit: int) -> _Result:
    """The message names each field that was shortened."""
    if _size(result) <= limit:
        return result
    room, shortened = limit - _REMARK_BYTES, []
    for name in _OPTIONAL:
        whole = value = getattr(result, name, None)
        while value and (excess := _size(result) - room) > 0:
            value = _shorter(value, excess) if isinstance(value, str) else value[:-1]
            result = result.model_copy(update={name: value})
        if value != whole:
            shortened.append(name)
    message = getattr(result, "message", "")
    if (excess := _size(result) - room) > 0:
        message = _shorter(message, excess)
        shortened.append("message")
    remark = f"Cut to fit reply_limit: {', '.join(shortened)}."
    return result.model_copy(update={"message": f"{message} {remark}"})


def _shorter(text: str, excess: int) -> str:
    return clip(text, max(size_of(text) - excess, 2))


def _size(result: BaseModel) -> int:
    return len(result.model_dump_json().encode())
