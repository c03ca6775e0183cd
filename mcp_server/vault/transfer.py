"""Notes in from a folder, and out to one."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from journal.errors import VaultError
from journal.request import Request
from mcp_server.vault.writes import Writes
from projector.plumbing.progress import Progress, silent

if TYPE_CHECKING:
    from projector.status.outcome import Outcome
    from projector.transfer.checkin import Checkin
    from projector.transfer.exporting import Export
    from projector.transfer.importing import Import


class Transfer(Writes):
    def import_folder(
        self,
        folder: Path,
        *,
        exclude: Sequence[str] = (),
        attachments: bool = False,
        apply: bool = False,
        client: str = "library",
        progress: Progress = silent,
    ) -> "Import":
        from projector.transfer.importing import import_folder

        return import_folder(
            folder,
            self.mirror,
            self._paced_writer(client, progress),
            self.settings.permissions,
            self.patience,
            exclude=list(exclude),
            attachments=attachments,
            apply=apply,
            progress=progress,
            screen=self._screen,
        )

    def export(
        self,
        folder: Path,
        *,
        commit: str | None = None,
        refresh: bool = False,
        discard: Sequence[str] = (),
        progress: Progress = silent,
    ) -> "Export":
        """With `refresh`, updates an earlier export. Its changes stay, except to `discard`."""
        from projector.mirror.snapshot import Snapshot, lfs_pointers
        from projector.transfer import exporting
        from projector.transfer.ledger import Ledger, is_export
        from projector.transfer.refresh import refresh as refreshed
        from projector.views.pin import pin

        if discard and not refresh:
            raise VaultError("usage", "--discard goes with --refresh.")
        folder, at = Path(folder), pin(self.mirror, self.patience, commit)
        snapshot = Snapshot(self.mirror.store, at.commit)
        if refresh and is_export(folder):
            ledger = Ledger(folder, self.mirror, self.patience)
            made = refreshed(snapshot, self.name, ledger, self.status, discard, progress)
        else:
            made = exporting.export(snapshot, self.name, folder, progress)
        return made.model_copy(
            update={"freshness": at.freshness, "lfs_pointers": lfs_pointers(snapshot)}
        )

    def checkin(
        self,
        folder: Path,
        *,
        mine: Sequence[str] = (),
        apply: bool = False,
        client: str = "library",
        progress: Progress = silent,
    ) -> "Checkin":
        """Saves what was changed in an export. For the notes in `mine`, its lines win."""
        from projector.transfer.checkin import CheckinRun

        return CheckinRun(
            self.mirror,
            self._paced_writer(client, progress),
            self._settled if apply else self.status,
            self.settings.permissions,
            self._screen,
            self.patience,
        ).check_in(Path(folder), mine, apply, progress)

    def _paced_writer(self, client: str, progress: Progress) -> Callable[[Request], "Outcome"]:
        pace = self._pace(progress)
        return lambda request: pace.sent(lambda: self._send(request, client))

    def _send(self, request: Request, client: str) -> "Outcome":
        if not request.attaches:
            return self.write(request.model_dump(), client=client)
        # `write` takes only what a tool may send.
        outcome = self._writer.write(request, client)
        self._writer.delivered(request.request_id, request.digest, outcome)
        return outcome

    def _settled(self, request_id: str) -> "Outcome":
        outcome = self.status(request_id)
        if outcome.status == "undetermined":
            outcome = self.resume(request_id)
        self._writer.delivered(request_id, None, outcome)
        return outcome
