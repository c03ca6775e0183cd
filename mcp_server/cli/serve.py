import gc

from mcp_server.settings import Settings


def serve(settings: Settings) -> int:
    """Run the MCP server on stdio. A client starts this; you rarely do.

    \b
    Examples:
      journal serve --remote github:me/vault
      journal serve --writable "inbox/*" --protect "rules/*"
      journal serve --read-only
    """
    from mcp_server.tools import server

    # What was imported stays for good. Unlike a command, a server must not let garbage pile up.
    gc.freeze()
    gc.set_threshold(2_000)
    server.serve(settings)
    return 0
