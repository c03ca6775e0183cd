"""Reads the client's messages, and answers those that must not reach the SDK.

The SDK would replace bytes that are not UTF-8, silently changing a note; report a lone surrogate
as a bare parse error; leave malformed JSON unanswered; and buffer a message of any size.
"""

import asyncio
import json
import re
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import BinaryIO

from mcp.shared.message import SessionMessage
from mcp.types import INVALID_PARAMS, PARSE_ERROR, ErrorData, JSONRPCError

from journal.request import INVALID_TEXT, MAX_REQUEST_BYTES

# JSON escaping can turn one byte of text into six.
MAX_MESSAGE_BYTES = 6 * MAX_REQUEST_BYTES + (1 << 20)

_ESCAPED_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
# Only plain members lie between the message's own ID and one of its ends. An argument that is
# also called "id" lies deeper.
_ID = rb'\s*"id"\s*:\s*(0|-?[1-9][0-9]{0,17}|"[ !#-\[\]-~]{0,200}")\s*'
_MEMBER = rb'\s*"\w+"\s*:\s*"[^"\\]*"\s*'
_ID_FIRST = re.compile(rb"[^{]*\{(?:%b,)*%b[,}]" % (_MEMBER, _ID))
_ID_LAST = re.compile(rb",%b(?:,%b)*\}\s*\Z" % (_ID, _MEMBER))
_EDGE = 1000


class Inbox:
    reply: Callable[[SessionMessage], Awaitable[None]]

    def __init__(self, source: BinaryIO) -> None:
        self._source = source

    async def messages(self) -> AsyncIterator[str]:
        """Read ahead by a thread, so that a client never blocks while it sends."""
        loop = asyncio.get_running_loop()
        queue: asyncio.Queue[str | JSONRPCError] = asyncio.Queue()

        def read() -> None:
            with suppress(RuntimeError):  # The loop has closed.
                try:
                    for message in iter(self._next, ""):
                        loop.call_soon_threadsafe(queue.put_nowait, message)
                finally:
                    loop.call_soon_threadsafe(queue.put_nowait, "")

        threading.Thread(target=read, daemon=True).start()
        while message := await queue.get():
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
            parsed = json.loads(text) if text.strip() else None
            if _ESCAPED_SURROGATE.search(line):
                json.dumps(parsed, ensure_ascii=False).encode()
        except UnicodeError:
            return _refusal(line, INVALID_TEXT)
        except (ValueError, RecursionError):
            return _refusal(line, "The message is not one line of valid JSON.", PARSE_ERROR)
        return text


def _refusal(line: bytes, message: str, code: int = INVALID_PARAMS) -> JSONRPCError:
    """Clients put the ID before or after the parameters, so the message's two ends hold it."""
    found = _ID_FIRST.match(line[:_EDGE]) or _ID_LAST.search(line[-_EDGE:])
    error = ErrorData(code=code, message=f"{message} This call saved nothing.")
    return JSONRPCError(jsonrpc="2.0", id=json.loads(found[1]) if found else None, error=error)
