"""Starts a registered command as its client would, and asks it about the vault."""

import tempfile
from typing import Any, TextIO, cast

import anyio
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from journal.errors import VaultError
from journal.text import one_line
from mcp_server.hosts.launch import Registration


def probe(registration: Registration, timeout: float) -> tuple[list[str], dict[str, Any]]:
    """The tools' names, and what `vault_status` says without an ID."""
    command, *arguments = registration.command
    # The SDK adds only a few basic variables to these, much as Codex does.
    server = StdioServerParameters(command=command, args=arguments, env=registration.environment)

    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr:

        async def ask() -> tuple[list[str], Any]:
            with anyio.fail_after(timeout):
                async with (
                    stdio_client(server, cast("TextIO", stderr)) as streams,
                    ClientSession(*streams) as session,
                ):
                    await session.initialize()
                    tools = await session.list_tools()
                    return [t.name for t in tools.tools], await session.call_tool(
                        "vault_status", {}
                    )

        try:
            names, result = anyio.run(ask)
        except Exception as error:  # Whatever went wrong, the user needs the server's own words.
            stderr.seek(0)
            said = one_line(stderr.read().strip().rpartition("\n")[2], 300)
            cause = (
                said
                or (error.strerror if isinstance(error, OSError) else None)
                or "it did not answer"
            )
            raise VaultError("server_failed", f"{command} did not start: {cause}.") from None
    if not result.structured_content:
        raise VaultError("server_failed", one_line(result.content[0].text, 500))
    return names, result.structured_content
