"""The operations that the tools, the commands and other programs share.

Nothing here imports SQLAlchemy, dulwich or httpx until it is used: `tools/list` is made from these
methods, and a client gives the server about a second to answer it.
"""

from mcp_server.vault.oversight import Oversight
from mcp_server.vault.reads import Reads
from mcp_server.vault.recovery import Recovery
from mcp_server.vault.setup import Setup
from mcp_server.vault.transfer import Transfer
from mcp_server.vault.writes import Writes


class Vault(Reads, Transfer, Writes, Oversight, Recovery, Setup):
    """One branch of one remote. Get it from `open_vault`. Safe to share between threads."""
