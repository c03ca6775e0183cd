"""Runs one call against the vault, and turns its result into text."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel

from journal.errors import VaultError, explained
from journal.text import quoted
from mcp_server.home.settings import Settings, content_of
from mcp_server.tools.fit import fitted
from mcp_server.vault import Vault
from mcp_server.vault.declare import DECLARED
from projector.plumbing.fitting import clip

if TYPE_CHECKING:
    from mcp_server.vault.connection import Connection

log = logging.getLogger(__name__)

SLOW_SECONDS = 1
_WRITE = "vault_write"
_ERROR_BYTES = 8_000  # Under the smallest reply_limit.


_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Answered(Generic[_Result]):
    result: _Result
    _delivered: Callable[[], _Result] | None = None

    def deliver(self) -> _Result:
        """What the client gets, noted as received. Not for a call that the client cancelled."""
        try:
            if self._delivered:
                return self._delivered()
        except Exception:
            log.exception("A reply was not remembered")
        return self.result


class Calls:
    """Opens the vault on the first call, so that the handshake waits for nothing."""

    def __init__(self, settings: Settings) -> None:
        self._launch = settings
        self._current: tuple[list[bytes | None], Settings] | None = None
        self._opened: tuple[Settings, Vault, Connection] | None = None
        self._opening = threading.Lock()

    @property
    def settings(self) -> Settings:
        """As the home has them now, so that no new limit or remote waits for a restart."""
        launch, current = self._launch, self._current
        contents = [content_of(file) for file in (launch.config_file, launch.unfinished_file)]
        if current is None or current[0] != contents:
            self._current = current = contents, launch.for_client()
        return current[1]

    @property
    def vault(self) -> Vault:
        return self._open()[0]

    def call(self, name: str, arguments: dict[str, Any], client: str) -> Answered[CallToolResult]:
        """Raises VaultError only if there is no such tool. Any other failure is a result."""
        if name != _WRITE and name not in DECLARED:
            raise VaultError("unknown_tool", f"There is no tool {quoted(name)}.")
        began = time.monotonic()
        answered = self._guarded(name, arguments, client)
        result = answered.result
        outcome = result.structured_content or {}
        seconds = time.monotonic() - began
        # Logging a quick read would cost as much again as the read.
        if outcome or result.is_error or seconds > SLOW_SECONDS:
            said = [outcome.get(field) for field in ("request_id", "status", "code")]
            summary = " ".join(filter(None, said)) or ("failed" if result.is_error else "answered")
            log.info("%s %s in %.3f s", name, summary, seconds)
        return answered

    def read(self, path: str) -> Answered[str]:
        """What `vault_read` first gives for one note. Raises VaultError if it gives no text."""
        vault, connection = self._open()
        reading = _limited(vault, lambda: vault.read([path]))
        if code := reading.notes[0].code:
            raise VaultError(code, reading.notes[0].message or "")
        delivered = partial(connection.delivered, reading)
        return _answered(reading, lambda it: it.worded("call vault_read"), delivered)

    def _guarded(
        self, name: str, arguments: dict[str, Any], client: str
    ) -> Answered[CallToolResult]:
        try:
            return self._dispatch(name, arguments, client)
        except (VaultError, OSError) as error:
            return Answered(_failed(explained(error)))
        except Exception as error:
            log.exception("A call failed")
            advice = "If it was a write, it may be saved: ask vault_status. See the log."
            failure = VaultError("internal_error", f"{type(error).__name__}. {advice}")
            return Answered(_failed(failure))

    def _dispatch(
        self, name: str, arguments: dict[str, Any], client: str
    ) -> Answered[CallToolResult]:
        if name == _WRITE:
            vault, connection = self._open()
            reply = connection.write(arguments, client)
            return _answered(reply.outcome, partial(_worded, vault), reply.delivered)
        parsed = DECLARED[name].parse(arguments)
        vault, connection = self._open()
        result = _limited(vault, lambda: DECLARED[name].method(vault, **parsed))
        return _answered(result, partial(_worded, vault), partial(connection.delivered, result))

    def _open(self) -> tuple[Vault, "Connection"]:
        with self._opening:
            settings = self.settings
            if self._opened is None or self._opened[0] != settings:
                from mcp_server.vault.connection import Connection
                from mcp_server.vault.wiring import wire

                # An earlier vault is not closed, since a call may still be using it.
                vault = wire(settings.for_tools, bound=True)
                earlier = self._opened[2] if self._opened else None
                self._opened = settings, vault, Connection(vault, earlier)
            return self._opened[1:]


def _answered(
    found: Any, word: Callable[[Any], _Result], delivered: Callable[[], object]
) -> Answered[_Result]:
    """An outcome can change up to its delivery, and is then worded again."""
    worded = word(found)
    return Answered(worded, lambda: worded if (last := delivered()) is found else word(last))


def _worded(vault: Vault, result: Any) -> CallToolResult:
    if hasattr(type(result), "text"):
        return _text(result.text)
    return _structured(fitted(result, vault.settings.reply_limit))


def _limited(vault: Vault, read: Callable[[], _Result]) -> _Result:
    """The read's own fetch may bring limits that do not parse, or their correction."""
    result = read()
    vault.mirror.limits(just_fetched=True)
    return result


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
    return _text(
        f"result: failed ({error.code}). {clip(error.message, _ERROR_BYTES)}", is_error=True
    )
