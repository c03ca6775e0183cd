"""What a command returns, and the one place that prints it and picks the exit code."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, ParamSpec

from pydantic_core import to_jsonable_python

from journal.errors import VaultError
from mcp_server.cli.show import remark, show_outcome
from mcp_server.home.hints import hint, hinted
from mcp_server.home.settings import Settings

if TYPE_CHECKING:
    from projector.status.outcome import Outcome
    from projector.views.reply import Reply

_P = ParamSpec("_P")

Status = Literal[
    "fine", "committed", "failed", "rejected", "usage", "conflict", "undetermined", "not_found"
]
_EXIT_CODES: dict[Status, int] = {
    "fine": 0,
    "committed": 0,
    "failed": 1,
    "rejected": 1,
    "usage": 2,
    "conflict": 3,
    "undetermined": 4,
    "not_found": 5,
}
# Any other error is "failed".
_ERROR_STATUSES: dict[str, Status] = {
    "usage": "usage",
    "invalid_settings": "usage",
    "stale_base": "conflict",
    "in_doubt": "undetermined",
    "commit_not_found": "not_found",
    "request_not_found": "not_found",
}


@dataclass(frozen=True)
class Result:
    data: object
    """What --json prints."""
    as_text: Callable[[], object] = lambda: None
    """Prints it for a person. It is not called with --json."""
    status: Status = "fine"
    warning: str | None = None
    """Goes to stderr, with or without --json."""
    indent: int | None = 2
    """Of the JSON. None keeps it on one line."""


def report(result: Result, as_json: bool) -> int:
    """Prints the result, and returns the exit code."""
    if as_json:
        _print_json(result.data, result.indent)
    else:
        result.as_text()
    if result.warning:
        remark(result.warning)
    return _EXIT_CODES[result.status]


class Meanwhile:
    """Prints text while a command is still running. With --json, stdout must hold nothing else."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json

    def __call__(self, show: Callable[_P, object], *args: _P.args, **kwargs: _P.kwargs) -> None:
        if not self._as_json:
            show(*args, **kwargs)


def of_outcome(outcome: "Outcome", settings: Settings) -> Result:
    return Result(outcome, lambda: show_outcome(outcome, settings), outcome.status)


def of_reply(
    reply: "Reply", settings: Settings, show_body: Callable[[], object], status: Status = "fine"
) -> Result:
    """The result of a read. As text, its body goes to stdout and all else to stderr."""

    def as_text() -> None:
        remark(f"commit: {reply.commit} ({reply.freshness})")
        show_body()
        if reply.result == "no_hits":
            remark("No hits.")
        if reply.note:
            remark(hinted(settings, reply.note))
        if waiting := reply.waiting:
            cure = f" Next: {hint(settings, 'journal sync')}"
            remark(waiting.summary + cure * (not waiting.fault))

    return Result(reply, as_text, "not_found" if reply.result == "not_found" else status)


def of_error(error: VaultError, settings: Settings | None) -> Result:
    """`settings` is None if they are what failed."""
    data = {"code": error.code, "message": error.message}
    status = _ERROR_STATUSES.get(error.code, "failed")
    message = hinted(settings, error.message) if settings else error.message
    return Result(data, lambda: remark(f"error: {message}"), status, indent=None)


def of_hook(text: str) -> Result:
    """The answer of a SessionStart hook, which is JSON even without --json."""
    data = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}
    return Result(data, lambda: _print_json(data, None), indent=None)


def partly_done(*, missing: object = False, unchecked: object = False) -> Status:
    """The status of a job that may have left something `missing`, or the remote `unchecked`."""
    return "failed" if missing else "undetermined" if unchecked else "fine"


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=_EXIT_CODES.__getitem__)


def _print_json(value: object, indent: int | None) -> None:
    # json.dumps writes ASCII, which survives whatever code page PowerShell decodes a pipe with.
    text = json.dumps(value, indent=indent, default=to_jsonable_python)
    print(text, flush=True)
