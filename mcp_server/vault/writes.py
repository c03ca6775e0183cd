"""Writes, and what became of them."""

import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from journal.errors import VaultError, explained
from journal.events import Entry
from journal.request import check_request_id
from mcp_server.vault.base import Base
from mcp_server.vault.declare import MaybeText, tool
from projector.plumbing.progress import Progress, silent

if TYPE_CHECKING:
    from projector.status.outcome import Outcome
    from projector.status.overview import Overview
    from projector.write.pace import Pace
    from projector.write.read_guard import ReadGuard
    from projector.write.retry import Retrier, Retry
    from projector.write.sender import Sender

OVERVIEW_ROWS = 30


class Writes(Base):
    def write(self, request: Mapping[str, Any], *, client: str = "library") -> "Outcome":
        """Saves `vault_write`'s arguments at most once. Sending them again is always safe."""
        reply = self.sender().write(request, client)
        reply.delivered()
        return reply.outcome

    def sender(self, guard: "ReadGuard | None" = None) -> "Sender":
        from projector.write.sender import Sender

        return Sender(self.journal, self.mirror, self._writer, self.patience, guard)

    def save(
        self,
        path: str,
        content: str,
        *,
        request_id: str | None = None,
        reason: str | None = None,
        base: str | None = None,
        append: bool = False,
        replace: bool = False,
        heading: str | None = None,
        source: Path | None = None,
        client: str = "library",
        before_sending: Callable[[str], object] = lambda request_id: None,
    ) -> "Outcome":
        """Creates or appends to one note, or its section under `heading`.

        What is there already is replaced only with `replace` or a `base`.
        The same call with the same ID is a resend. `source` is the file that `content` came from:
        if that lies in an export, a change that the export lacks is not erased.
        """
        from mcp_server.vault.one_note import Save, erases, exported_source, request_for
        from projector.status.outcome import unchecked

        may_be_resend = bool(request_id)
        check_request_id(request_id := request_id or str(uuid.uuid4()))
        try:
            request = request_for(
                self, Save(path, content, append, heading), request_id, reason, base
            )
            path, first_base = request["changes"][0]["path"], request["base_commit"]
            if not (replace or base) and (refusal := erases(self, request)):
                return self._writer.turn_away(refusal, request_id)
            exported = exported_source(self, source, request) if source and not append else None
            if exported and (stale := exported.conflict(first_base, path, content, request_id)):
                return stale
        except (VaultError, OSError) as error:
            if not may_be_resend or explained(error).code in (
                "invalid_request",
                "commit_not_found",
            ):
                raise
            return unchecked(error, request_id, self.name)
        before_sending(request_id)
        outcome = self.write(request, client=client)
        if exported and outcome.status == "committed" and outcome.commit and heading is None:
            with suppress(OSError):  # The folder may be read-only. A check-in would then merge.
                exported.saved(outcome.commit, path, content)
        return outcome

    def status(self, request_id: str) -> "Outcome":
        """What became of a request, checked against the remote. Never writes to the remote."""
        check_request_id(request_id)
        return self._writer.status(request_id)

    def overview(self, *, limit: int | None = None) -> "Overview":
        """The unsettled and the recent requests."""
        from projector.status.overview import overview

        found = overview(self.journal, self.mirror, self.patience, limit)
        if warning := found.head and self.token_warning():
            update = {"message": f"{found.message} {warning}", "token_warning": warning}
            return found.model_copy(update=update)
        return found

    def token_warning(self) -> str | None:
        """Says so if the token is known to expire within a week."""
        from projector.remotes.expiry import expiry_warning

        with suppress(VaultError):
            return expiry_warning(self.mirror.remote.token_expiry(self.patience))
        return None

    @tool(
        "vault_status",
        "Find out whether a write was saved, such as after a lost reply. Without request_id: "
        "the unsettled, unsaved and recent requests.",
    )
    def _status_or_overview(self, request_id: MaybeText = None) -> "Outcome | Overview":
        return self.status(request_id) if request_id else self.overview(limit=OVERVIEW_ROWS)

    def resume(self, request_id: str) -> "Outcome":
        """Sends a journaled request again."""
        check_request_id(request_id)
        return self._writer.resume(request_id)

    def resume_all(self, *, progress: Progress = silent) -> Iterator["Outcome"]:
        """Sends each unsettled request again, oldest first, as the result is iterated."""
        from projector.status.overview import unsettled_ids

        request_ids, pace = (
            unsettled_ids(self.journal, self.mirror, self.patience),
            self._pace(progress),
        )
        return (pace.sent(partial(self.resume, request_id)) for request_id in request_ids)

    def retry(
        self, request_id: str | None = None, *, apply: bool = False, progress: Progress = silent
    ) -> "Retry":
        """Carries a request that was not saved, or all unsaved ones in order, onto the head."""
        if request_id is not None:
            check_request_id(request_id)
        if apply:
            self.settings.permissions.check_paths([])
        return self._retrier(progress).retry(request_id, apply)

    def dismiss(self, request_id: str) -> None:
        """Takes a request off the list of the unsaved. Its text stays in the journal."""
        check_request_id(request_id)
        self._retrier().dismiss(request_id)

    def _pace(self, progress: Progress) -> "Pace":
        from projector.write.pace import Pace

        return Pace(self.journal, self.mirror, progress)

    def _retrier(self, progress: Progress = silent) -> "Retrier":
        from projector.write.retry import Retrier

        permissions = self.settings.permissions
        return Retrier(
            self.journal,
            self.mirror,
            self._writer,
            permissions,
            self.patience,
            self._pace(progress),
        )

    def log(self, request_id: str | None = None, *, limit: int = 40) -> list[Entry]:
        """The journal's latest events, oldest first. Uses no network."""
        from projector.status.hidden import touches_hidden

        if request_id is not None:
            check_request_id(request_id)
            entries = self.journal.entries(request_id)[-limit:]
        else:
            with self.journal.reading() as transaction:
                entries = transaction.latest(limit)
        request_ids = {entry.request_id for entry in entries} if self.settings.hide else ()
        hidden = {i for i in request_ids if touches_hidden(self.mirror, self.journal.state(i))}
        return [entry for entry in entries if entry.request_id not in hidden]
