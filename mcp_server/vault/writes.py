"""Writes, and what became of them."""

import uuid
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from journal.errors import VaultError, explained
from journal.events import Entry
from journal.request import check_request_id, parse_request
from mcp_server.vault.base import Base
from mcp_server.vault.declare import MaybeText, tool

if TYPE_CHECKING:
    from projector.status.outcome import Outcome
    from projector.status.overview import Overview

OVERVIEW_ROWS = 30


class Writes(Base):
    def write(self, request: Mapping[str, Any], *, client: str = "library") -> "Outcome":
        """Saves `vault_write`'s arguments at most once. Sending them again is always safe."""
        from projector.status.outcome import turned_away

        try:
            parsed = parse_request(request)
        except VaultError as error:
            request_id = request.get("request_id") if isinstance(request, Mapping) else None
            return turned_away(error, request_id, self.name)
        return self._writer.write(parsed, client)

    def save(
        self,
        path: str,
        content: str,
        *,
        request_id: str | None = None,
        reason: str | None = None,
        base: str | None = None,
        client: str = "library",
        before_sending: Callable[[str], object] = lambda request_id: None,
    ) -> "Outcome":
        """Creates or replaces one note. The same call with the same ID is a resend."""
        from mcp_server.vault.one_note import request_for
        from projector.status.outcome import unchecked

        may_be_resend = bool(request_id)
        check_request_id(request_id := request_id or str(uuid.uuid4()))
        try:
            request = request_for(self, path, content, request_id, reason, base)
        except (VaultError, OSError) as error:
            if not may_be_resend or explained(error).code in (
                "invalid_request",
                "commit_not_found",
            ):
                raise
            return unchecked(error, request_id, self.name)
        before_sending(request_id)
        return self.write(request, client=client)

    def status(self, request_id: str) -> "Outcome":
        """What became of a request, checked against the remote. Never writes to the remote."""
        check_request_id(request_id)
        return self._writer.status(request_id)

    def overview(self, *, limit: int | None = None) -> "Overview":
        """The unsettled and the recent requests."""
        from projector.status.overview import overview

        return overview(self.journal, self.mirror, self.patience, limit)

    @tool(
        "vault_status",
        "Find out whether a write was saved, such as after a lost reply. Without request_id: "
        "the unsettled and recent requests.",
    )
    def _status_or_overview(self, request_id: MaybeText = None) -> "Outcome | Overview":
        return self.status(request_id) if request_id else self.overview(limit=OVERVIEW_ROWS)

    def resume(self, request_id: str) -> "Outcome":
        """Sends a journaled request again."""
        check_request_id(request_id)
        return self._writer.resume(request_id)

    def resume_all(self) -> Iterator["Outcome"]:
        """Sends each unsettled request again, oldest first, as the result is iterated."""
        from projector.status.overview import unsettled_ids

        return map(self.resume, unsettled_ids(self.journal, self.mirror, self.patience))

    def log(self, request_id: str | None = None, *, limit: int = 40) -> list[Entry]:
        """The journal's latest events, oldest first. Uses no network."""
        if request_id is not None:
            check_request_id(request_id)
            return self.journal.entries(request_id)[-limit:]
        with self.journal.reading() as transaction:
            return transaction.latest(limit)
