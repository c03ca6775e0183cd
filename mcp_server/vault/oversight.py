"""The owner's operations for seeing what the clients did, and putting it right."""

from pathlib import Path
from typing import TYPE_CHECKING

from journal.private import make_folder
from mcp_server.vault.base import Base

if TYPE_CHECKING:
    from projector.views.blame import Blame
    from projector.views.lint import Lint
    from projector.views.review import Review
    from projector.write.undo import Undo


class Oversight(Base):
    def review(
        self,
        folder: str | None = None,
        *,
        since: str = "7d",
        by: str | None = None,
        output: Path | None = None,
    ) -> "Review":
        """The writes of a period, and what needs the owner. `output` gets them as a page."""
        from projector.mirror.narrowing import narrowing
        from projector.plumbing.files import write_atomically
        from projector.views.pin import pin
        from projector.views.reader import folder_of
        from projector.views.review import review

        mirror, patience = self.mirror, self.patience
        at, wanted = pin(mirror, patience, None), narrowing(mirror, patience, since, by)
        found = review(at, self.journal, mirror, patience, wanted, since, folder_of(folder))
        if output is None:
            return found
        from mcp_server.review.page import check_replaceable, render

        page = render(found).encode()
        check_replaceable(Path(output))
        make_folder(Path(output).parent)
        write_atomically(Path(output), page, private=True)
        return found.model_copy(update={"file": str(output)})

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
