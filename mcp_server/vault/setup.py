"""What `init`, `login` and `doctor` ask of the remote."""

from typing import TYPE_CHECKING

from mcp_server.vault.base import Base

if TYPE_CHECKING:
    from projector.remotes.remote import Visibility


class Setup(Base):
    @property
    def branch(self) -> str | None:
        """None until a fetch has named the default branch."""
        return self.mirror.branch.name

    def fetch(self) -> str | None:
        """The remote's head; None if it lacks the branch. Unlike `head`, it fails when offline."""
        return self.mirror.fetch(self.patience)

    def is_public(self) -> bool | None:
        """None if the host cannot be asked."""
        return self.mirror.remote.is_public(self.patience)

    def visibility(self) -> "Visibility | None":
        """None if the host cannot be asked."""
        return self.mirror.remote.visibility(self.patience)

    def check_push_access(self, head: str) -> None:
        from projector.write.start import check_push_access

        check_push_access(self.mirror, head, self.patience)

    def was_used(self) -> bool:
        """Whether this home ever saw a commit on the remote."""
        return bool(self.mirror.heads()) or self.journal.has_landed()

    def start(self) -> tuple[str, bool]:
        """Gives an empty remote its first commit. Returns the head, and whether it was empty."""
        from projector.write.start import start

        return start(self.journal, self.mirror, self.patience)
