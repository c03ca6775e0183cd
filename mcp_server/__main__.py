"""`python -m mcp_server` is the `journal` command."""

from mcp_server.cli import main

main()
