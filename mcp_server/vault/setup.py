"""What `init`, `login` and `doctor` ask of the remote."""

from typing import TYPE_CHECKING

from journal.errors import VaultError
from journal.paths import LIMITS_FILE
from journal.request import Attach
from mcp_server.vault.base import Base

if TYPE_CHECKING:
    from projector.mirror.limits import Limits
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

    def save_limits(
        self, limits: "Limits", *, reset: bool = False, client: str = "library"
    ) -> bool:
        """Adds to the vault's limits, or with `reset` replaces them. False if nothing changed."""
        from projector.mirror.limits import Limits, limits_content, with_limits
        from projector.transfer.batches import MAX_CONFLICTS, batch_request

        for _ in range(MAX_CONFLICTS):
            head = self.head()
            held = limits_content(self.mirror.store, head)
            content = with_limits(None if reset else held, limits)
            if content == (with_limits(None, Limits()) if held is None else held):
                return False
            # The reason names no glob, since every launch can read it.
            change = dict(Attach.of(LIMITS_FILE, content))
            request = batch_request("init", head, "Set the vault's limits", [change])
            outcome = self._writer.write(request, client)
            self._writer.delivered(request.request_id, request.digest, outcome)
            if outcome.status == "committed":
                return True
            if outcome.status != "conflict":
                code = "in_doubt" if outcome.status == "undetermined" else outcome.code
                raise VaultError(code or "rejected", outcome.message)
        raise VaultError("stale_base", "The branch keeps moving.")
