"""The command that runs the MCP server."""

import gc

from mcp_server.home.settings import Settings


def serve(settings: Settings) -> None:
    """Run the MCP server on stdio. A client starts this; you rarely do.

    \b
    Examples:
      journal serve --remote github:me/vault
      journal serve --writable "inbox/*" --protect "rules/*"
      journal serve --read-only
    """
    from mcp_server.tools import server

    # A server runs for long, so it collects garbage more often than a command does. Imported
    # modules never become garbage, so the collector is told to skip them.
    gc.freeze()
    gc.set_threshold(2_000)
    server.serve(settings)
