"""One client's use of a vault over MCP: it remembers what that client was shown and sent."""

import secrets
from typing import Any

from mcp_server.vault import Vault
from projector.corrections.settling import settle_named
from projector.status.outcome import Outcome
from projector.views.read import Reading
from projector.write.read_guard import ReadGuard
from projector.write.sender import Sender, Sent


class Connection:
    def __init__(self, vault: Vault, earlier: "Connection | None" = None) -> None:
        self._guard: ReadGuard = ReadGuard(vault.mirror, earlier._guard if earlier else None)
        self.conversation: str = earlier.conversation if earlier else secrets.token_hex(4)
        self._sender = Sender(vault.writer, settle_named, self._guard, self.conversation)

    def write(self, arguments: dict[str, Any], client: str) -> Sent:
        return self._sender.write(arguments, client)

    def delivered(self, result: Any) -> Any:
        """`Sent.delivered` for the result of any other tool."""
        if isinstance(result, Outcome):
            return self._sender.heard(result)
        if isinstance(result, Reading):
            for note in result.notes:
                if note.content is not None:
                    start = note.offset + note.start
                    span = start, start + len(note.content)
                    self._guard.met(note.path, result.commit, note.blob, [span])
        return result
