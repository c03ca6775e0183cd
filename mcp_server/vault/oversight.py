"""The owner's operations for seeing what the clients did, and putting it right."""

from typing import TYPE_CHECKING

from mcp_server.vault.base import Base

if TYPE_CHECKING:
    from projector.views.blame import Blame
    from projector.views.lint import Lint
    from projector.write.undo import Undo


class Oversight(Base):
    def undo(self, write: str, *, apply: bool = False, client: str = "library") -> "Undo":
        """Takes back one write, named by its request's ID or its commit. Twice is once."""
        from projector.write.undo import Undoer

        permissions = self.settings.permissions
        undoer = Undoer(self.journal, self.mirror, self._writer, permissions, self.patience)
        return undoer.undo(write, apply, client)

    def blame(self, path: str, *, commit: str | None = None) -> "Blame":
        return self._reader.blame(path, commit)

    def lint(self, folder: str | None = None, *, commit: str | None = None) -> "Lint":
        return self._reader.lint(folder, commit)
