"""Runs one tool call against the vault, and words its result."""

import logging
import threading
import time
from typing import TYPE_CHECKING, Annotated, Any

from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel, Field, ValidationError

from journal.errors import VaultError, file_error
from journal.request import Frozen, describe_faults
from journal.text import one_line, quoted
from mcp_server.settings import Settings

if TYPE_CHECKING:
    from mcp_server.vault import Vault

log = logging.getLogger(__name__)

OVERVIEW_ROWS = 30
SLOW_SECONDS = 1

Text = Annotated[str, Field(max_length=2000)]


class _List(Frozen):
    folder: Text | None = None
    commit: Text | None = None
    cursor: Text | None = None


class _Search(Frozen):
    query: Text
    folder: Text | None = None
    tag: Text | None = None
    limit: int | None = None
    commit: Text | None = None


class _Read(Frozen):
    paths: Annotated[list[Text], Field(min_length=1, max_length=50)]
    commit: Text | None = None
    cursor: Text | None = None


class _History(Frozen):
    path: Text | None = None
    commit: Text | None = None
    cursor: Text | None = None


class _Diff(Frozen):
    commit: Text
    since: Text | None = None
    path: Text | None = None
    cursor: Text | None = None


class _Status(Frozen):
    request_id: Text | None = None


class Calls:
    """Opens the vault on the first call, so that the handshake waits for nothing."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._vault: Vault | None = None
        self._opening = threading.Lock()

    def call(self, name: str, arguments: dict[str, Any], client: str) -> CallToolResult:
        began = time.monotonic()
        result = self._guarded(name, arguments, client)
        outcome = result.structured_content or {}
        seconds = time.monotonic() - began
        # Logging a quick read would cost as much again as the read.
        if outcome or result.is_error or seconds > SLOW_SECONDS:
            said = [outcome.get(field) for field in ("request_id", "status", "code")]
            summary = " ".join(filter(None, said)) or ("failed" if result.is_error else "answered")
            log.info("%s %s in %.3f s", one_line(name, 30), summary, seconds)
        return result

    def _guarded(self, name: str, arguments: dict[str, Any], client: str) -> CallToolResult:
        try:
            return self._dispatch(name, arguments, client)
        except VaultError as error:
            return _failed(error)
        except OSError as error:
            return _failed(file_error(error))
        except Exception as error:
            log.exception("A call failed")
            advice = "If it was a write, it may be saved: ask vault_status. See the log."
            return _failed(VaultError("internal_error", f"{type(error).__name__}. {advice}"))

    def _dispatch(self, name: str, arguments: dict[str, Any], client: str) -> CallToolResult:
        match name:
            case "vault_write":
                outcome = self._open().write(arguments, client=client)
                return _structured(outcome, outcome.status == "rejected")
            case "vault_status":
                if request_id := _parse(_Status, arguments)["request_id"]:
                    outcome = self._open().status(request_id)
                    return _structured(outcome, outcome.status == "rejected")
                return _structured(self._open().overview(limit=OVERVIEW_ROWS), False)
            case "vault_list":
                return _text(self._open().list(**_parse(_List, arguments)).text)
            case "vault_search":
                return _text(self._open().search(**_parse(_Search, arguments)).text)
            case "vault_history":
                return _text(self._open().history(**_parse(_History, arguments)).text)
            case "vault_diff":
                return _text(self._open().diff(**_parse(_Diff, arguments)).text)
            case "vault_read":
                return _text(self._open().read(**_parse(_Read, arguments)).text)
        raise VaultError("unknown_tool", f"There is no tool {quoted(name)}.")

    def _open(self) -> "Vault":
        with self._opening:
            if self._vault is None:
                from mcp_server.wiring import wire

                self._vault = wire(self._settings)
            return self._vault


def _parse(model: type[BaseModel], arguments: dict[str, Any]) -> dict[str, Any]:
    try:
        return dict(model.model_validate(arguments))
    except ValidationError as error:
        raise VaultError("invalid_request", describe_faults(error)) from None


def _text(text: str, is_error: bool = False) -> CallToolResult:
    # Text alone: both clients would hide it behind any structured content.
    return CallToolResult(content=[TextContent(type="text", text=text)], is_error=is_error)


def _structured(result: BaseModel, is_error: bool) -> CallToolResult:
    reply = _text(result.model_dump_json(exclude_none=True, exclude={"diff"}), is_error)
    reply.structured_content = result.model_dump(mode="json")
    return reply


def _failed(error: VaultError) -> CallToolResult:
    log.warning("Failure: %s", error.code)
    return _text(f"result: failed ({error.code}). {error.message}", is_error=True)
