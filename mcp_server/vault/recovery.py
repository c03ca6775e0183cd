"""The owner's operations after a disaster, and before one."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mcp_server.vault.base import Base
from projector.plumbing.progress import Progress, silent

if TYPE_CHECKING:
    from projector.recovery.backup import Backup
    from projector.recovery.purge import Purge
    from projector.recovery.rebuild import Rebuilt
    from projector.recovery.replay import Replay
    from projector.recovery.verify import Verification


class Recovery(Base):
    def backup(self, file: Path, *, progress: Progress = silent) -> "Backup":
        from projector.recovery.backup import backup

        return backup(self.journal, self.mirror, file, self.patience, progress)

    def restore(self, file: Path, *, progress: Progress = silent) -> "Backup":
        """Fills an empty remote and an empty journal from a backup."""
        from projector.recovery.backup import restore

        self.settings.permissions.check_paths([])
        return restore(self.journal, self.mirror, file, self.settings.timeout, progress)

    def rebuild(self, *, progress: Progress = silent) -> "Rebuilt":
        from projector.recovery.rebuild import rebuild

        return rebuild(self.journal, self.mirror, self.patience, progress)

    def purge(self, *, apply: bool = False, progress: Progress = silent) -> "Purge":
        """Removes from this machine the text of commits that were rewritten out of the branch."""
        from mcp_server.logs import clear_logs
        from projector.recovery.purge import purge

        if apply:
            self.settings.permissions.check_paths([])
        done = purge(self.journal, self.mirror, self.patience, apply, self._reader.close, progress)
        if apply:
            clear_logs(self.settings.home)
        return done

    def verify(self, *, progress: Progress = silent) -> "Verification":
        from projector.recovery.verify import verify

        return verify(self.journal, self.mirror, self.patience, progress)

    def replay(
        self,
        *,
        to: Base | None = None,
        only: Sequence[str] = (),
        skip: Sequence[str] = (),
        remember: bool = False,
        apply: bool = False,
        progress: Progress = silent,
    ) -> "Replay":
        """Brings back the writes that the remote, or the vault `to`, lacks."""
        from projector.recovery.replay import Side, replay

        if apply:
            self.settings.permissions.check_paths([])
        source = target = Side(self.journal, self.mirror)
        if to and to.journal.path != self.journal.path:
            target = Side(to.journal, to.mirror)
        timeout = self.settings.timeout
        return replay(
            source,
            target,
            timeout,
            self._screen,
            only=only,
            skip=skip,
            remember=remember,
            apply=apply,
            progress=progress,
        )
