"""The ways in: MCP tools, commands, and this library. docs/library.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from journal.errors import VaultError
    from mcp_server.hosts.agent import agent_options as agent_options
    from mcp_server.vault import Vault
    from mcp_server.vault.wiring import open_vault
    from projector.status.outcome import Outcome

# `agent_options` is public too, but `import *` must not need its optional extra.
__all__ = ["Outcome", "Vault", "VaultError", "open_vault"]
__version__ = "0.1.0"

_HOMES = {
    "Outcome": "projector.status.outcome",
    "Vault": "mcp_server.vault",
    "VaultError": "journal.errors",
    "agent_options": "mcp_server.hosts.agent",
    "open_vault": "mcp_server.vault.wiring",
}


def __getattr__(name: str) -> object:
    # Imported on use: the server's handshake must not wait for SQLAlchemy, dulwich or httpx.
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(_HOMES[name]), name)
