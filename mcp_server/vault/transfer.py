"""Notes in from a folder, and out to one."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mcp_server.vault.writes import Writes
from projector.plumbing.progress import Progress, silent

if TYPE_CHECKING:
    from projector.transfer.exporting import Export
    from projector.transfer.importing import Import


class Transfer(Writes):
    def import_folder(
        self,
        folder: Path,
        *,
        exclude: Sequence[str] = (),
        apply: bool = False,
        client: str = "library",
        progress: Progress = silent,
    ) -> "Import":
        from projector.transfer.importing import import_folder

        return import_folder(
            folder,
            self.mirror,
            lambda request: self.write(request.model_dump(), client=client),
            self.settings.permissions,
            self.patience,
            exclude=list(exclude),
            apply=apply,
            progress=progress,
            screen=self._screen,
        )

    def export(
        self, folder: Path, *, commit: str | None = None, progress: Progress = silent
    ) -> "Export":
        from projector.mirror.snapshot import Snapshot
        from projector.transfer.exporting import export
        from projector.views.pin import pin

        at = pin(self.mirror, self.patience, commit)
        made = export(Snapshot(self.mirror.store, at.commit), self.name, folder, progress)
        return made.model_copy(update={"freshness": at.freshness})
