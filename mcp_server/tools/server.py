"""Connects the tools and resources to stdio."""

import asyncio
import logging
import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any, BinaryIO

import anyio
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError
from mcp.types import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    CallToolRequestParams,
    CallToolResult,
    CompleteRequestParams,
    CompleteResult,
    ListResourcesResult,
    ListResourceTemplatesResult,
    ListToolsResult,
    PaginatedRequestParams,
    ReadResourceRequestParams,
    ReadResourceResult,
    TextResourceContents,
)

from journal.errors import VaultError, explained
from mcp_server import __version__
from mcp_server.home.settings import Settings
from mcp_server.tools import resources
from mcp_server.tools.calls import Calls
from mcp_server.tools.catalog import catalog
from mcp_server.tools.inbox import Inbox
from mcp_server.tools.instructions import INSTRUCTIONS
from mcp_server.tools.progress import notifying
from projector.plumbing.heap import keep_heap_small
from projector.plumbing.progress import downloads

log = logging.getLogger(__name__)

# Claude Code offers no tool until it has the list of resources, and gives up after some 5 s.
LIST_SECONDS = 1.5
_CALLS_AT_ONCE = 40


def build_server(settings: Settings) -> Server[Any]:
    calls = Calls(settings)

    async def list_tools(context: ServerRequestContext[Any], _: object) -> ListToolsResult:
        with _as_protocol_error():
            return ListToolsResult(tools=catalog(calls.settings))

    async def call_tool(
        context: ServerRequestContext[Any], params: CallToolRequestParams
    ) -> CallToolResult:
        peer = context.session.client_params
        client = f"{peer.client_info.name} {peer.client_info.version}" if peer else "mcp"
        # A cancelled call runs on to its end, so its outcome is journaled and can be asked for.
        (own := copy_context()).run(downloads.set, notifying(context.session))
        running = asyncio.get_running_loop().run_in_executor(
            None, own.run, calls.call, params.name, params.arguments or {}, client
        )
        with _as_protocol_error():
            return (await asyncio.shield(running)).deliver()

    paths: list[str] = []

    async def list_resources(
        context: ServerRequestContext[Any], params: PaginatedRequestParams | None
    ) -> ListResourcesResult:
        nonlocal paths
        cursor = params.cursor if params else None
        if not (cursor and paths):
            paths = await _note_paths(calls)
        with _as_protocol_error():
            return resources.page(paths, cursor, settings.reply_limit)

    async def list_templates(
        context: ServerRequestContext[Any], _: object
    ) -> ListResourceTemplatesResult:
        return ListResourceTemplatesResult(resource_templates=[resources.TEMPLATE])

    async def complete(
        context: ServerRequestContext[Any], params: CompleteRequestParams
    ) -> CompleteResult:
        ours = getattr(params.ref, "uri", None) == resources.TEMPLATE.uri_template
        known = await _note_paths(calls) if ours and params.argument.name == "path" else []
        return CompleteResult(completion=resources.completion(known, params.argument.value))

    async def read_resource(
        context: ServerRequestContext[Any], params: ReadResourceRequestParams
    ) -> ReadResourceResult:
        with _as_protocol_error():
            answered = await anyio.to_thread.run_sync(
                calls.read, resources.path_of(params.uri), abandon_on_cancel=True
            )
        text = TextResourceContents(uri=params.uri, mime_type="text/plain", text=answered.deliver())
        return ReadResourceResult(contents=[text])

    server = Server(
        "vault-journal",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_list_resource_templates=list_templates,
        on_read_resource=read_resource,
        on_completion=complete,
    )
    # The SDK's tracing, which nothing collects. The list is provisional, so pyproject.toml allows
    # only the minor version that was tested.
    server.middleware.clear()
    return server


async def _note_paths(calls: Calls) -> list[str]:
    """Empty if they take too long or cannot be read, so that the tools never depend on them."""

    def load() -> list[str]:
        from mcp_server.vault.wiring import note_paths

        return note_paths(calls.settings)

    try:
        with anyio.fail_after(LIST_SECONDS):
            return await anyio.to_thread.run_sync(load, abandon_on_cancel=True)
    except Exception:
        log.exception("The notes were not listed")
        return []


@contextmanager
def _as_protocol_error() -> Iterator[None]:
    try:
        yield
    except (VaultError, OSError) as error:
        failure = explained(error)
        misnamed = failure.code.startswith(("invalid_", "ambiguous_", "unknown_"))
        code = INVALID_PARAMS if misnamed or failure.code.endswith("not_found") else INTERNAL_ERROR
        raise MCPError(code, failure.message, {"code": failure.code}) from None


def serve(settings: Settings) -> None:
    async def run() -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_CALLS_AT_ONCE))
        server = build_server(settings)
        inbox = Inbox(_claim_stdin())
        streams: tuple[Any, Any] = inbox.messages(), _Outbox(_claim_stdout())
        async with stdio_server(*streams) as (incoming, outgoing):
            inbox.reply = outgoing.send
            await server.run(incoming, outgoing, server.create_initialization_options())

    # A call gives up the interpreter at every file access. While the index is being built in
    # another thread, it would wait the default 5 ms each time to get it back.
    sys.setswitchinterval(0.0002)
    keep_heap_small()
    anyio.run(run)
    # Calls outlive a client that hangs up. Once the main thread ends, Python would refuse them
    # new threads and some imports.
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join()


class _Outbox:
    """Writes from the event loop, sparing each reply the SDK's two visits to a thread.

    A full pipe stalls the loop, but cannot deadlock it: the inbox goes on reading.
    """

    def __init__(self, sink: BinaryIO) -> None:
        self._sink = sink

    async def write(self, line: str) -> None:
        self._sink.write(line.encode())

    async def flush(self) -> None:
        self._sink.flush()


def _claim_stdout() -> BinaryIO:
    """Moves the protocol off the standard handle, so that stray output goes to stderr."""
    private = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    if sys.stderr:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return private


def _claim_stdin() -> BinaryIO:
    """Moves the protocol off the standard handle. On Windows, a read that waits on that handle
    blocks the loading of extension modules, and a child process could consume messages."""
    private = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    return private
