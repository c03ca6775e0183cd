"""Runs one tool call against the vault, and turns its result into text."""

import logging
import threading
import time
from typing import Any

from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel

from journal.errors import VaultError, file_error
from journal.text import one_line, quoted
from mcp_server.settings import Settings
from mcp_server.vault import Vault
from mcp_server.vault.declare import DECLARED

log = logging.getLogger(__name__)

SLOW_SECONDS = 1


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
        if name == "vault_write":
            return _structured(self._open().write(arguments, client=client))
        if name not in DECLARED:
            raise VaultError("unknown_tool", f"There is no tool {quoted(name)}.")
        parsed = DECLARED[name].parse(arguments)
        result = DECLARED[name].method(self._open(), **parsed)
        return _text(result.text) if hasattr(result, "text") else _structured(result)

    def _open(self) -> Vault:
        with self._opening:
            if self._vault is None:
                from mcp_server.wiring import wire

                self._vault = wire(self._settings)
            return self._vault


def _text(text: str, is_error: bool = False) -> CallToolResult:
    # The reply is text only, because both clients hide the text if there is structured content.
    return CallToolResult(content=[TextContent(type="text", text=text)], is_error=is_error)


def _structured(result: BaseModel) -> CallToolResult:
    is_error = getattr(result, "status", None) == "rejected"
    reply = _text(result.model_dump_json(exclude_none=True, exclude={"diff"}), is_error)
    reply.structured_content = result.model_dump(mode="json")
    return reply


def _failed(error: VaultError) -> CallToolResult:
    log.warning("Failure: %s", error.code)
    return _text(f"result: failed ({error.code}). {error.message}", is_error=True)
