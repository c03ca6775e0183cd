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
    # Imports leave next to no garbage, and looking for it would only delay the handshake.
    gc.disable()
    from mcp_server.tools import server

    gc.freeze()
    gc.enable()
    server.serve(settings)
    return 0
