"""Reads the client's messages, and answers those that must not reach the SDK.

The SDK would replace bytes that are not UTF-8, silently changing a note; report a lone surrogate
as a bare parse error; and buffer a message of any size.
"""

import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import BinaryIO

import anyio
from mcp.shared.message import SessionMessage
from mcp.types import INVALID_PARAMS, ErrorData, JSONRPCError

from journal.request import INVALID_TEXT, MAX_REQUEST_BYTES

# JSON may spell one byte of text with six.
MAX_MESSAGE_BYTES = 6 * MAX_REQUEST_BYTES + (1 << 20)

_ESCAPED_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_ID = re.compile(rb'[{,]\s*"id"\s*:\s*(-?[0-9]{1,18}|"[ !#-\[\]-~]{0,200}")')
_EDGE = 1000


class Inbox:
    reply: Callable[[SessionMessage], Awaitable[None]]

    def __init__(self, source: BinaryIO) -> None:
        self._source = source

    async def messages(self) -> AsyncIterator[str]:
        while message := await anyio.to_thread.run_sync(self._next, abandon_on_cancel=True):
            if isinstance(message, str):
                yield message
            else:
                await self.reply(SessionMessage(message))

    def _next(self) -> str | JSONRPCError:
        line = self._source.readline(MAX_MESSAGE_BYTES)
        if len(line) == MAX_MESSAGE_BYTES and not line.endswith(b"\n"):
            start, end = line[:_EDGE], line[-_EDGE:]
            while not end.endswith(b"\n") and (more := self._source.readline(1 << 20)):
                end = (end + more)[-_EDGE:]
            return _refusal(start + end, "The request is over 8 MiB. Split it.")
        try:
            text = line.decode("utf-8-sig")
            if _ESCAPED_SURROGATE.search(line):
                json.dumps(json.loads(text), ensure_ascii=False).encode()
        except UnicodeError:
            return _refusal(line[:_EDGE] + line[-_EDGE:], INVALID_TEXT)
        except (ValueError, RecursionError):
            pass  # Malformed JSON is the SDK's to answer.
        return text


def _refusal(edges: bytes, message: str) -> JSONRPCError:
    """Clients put the ID before or after the parameters, so the message's two ends hold it."""
    found = _ID.search(edges)
    error = ErrorData(code=INVALID_PARAMS, message=f"{message} This call saved nothing.")
    return JSONRPCError(jsonrpc="2.0", id=json.loads(found[1]) if found else None, error=error)
