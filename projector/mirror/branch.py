"""Which branch a launch works on."""

from pathlib import Path

from journal.folder import make_folder
from projector.plumbing.files import write_atomically


class Branch:
    """The chosen branch, else the remote's default at first use.

    The default is pinned beside the journal: following a later change of it would make every
    earlier write look lost.
    """

    def __init__(self, chosen: str | None, pin: Path) -> None:
        self._chosen = chosen
        self._pin = pin
        self._default: str | None = None

    @property
    def name(self) -> str | None:
        """None until the first fetch, if none was chosen."""
        return self._chosen or self._pinned()

    @property
    def may_be_default(self) -> bool:
        """Whether the branch was chosen by name while the default's name is not known."""
        return self._chosen is not None and self._pinned() is None

    def learn(self, name: str) -> None:
        """Takes the name that a fetch gave, if the launch has none yet."""
        if self.name is None:
            self.pin(name)

    def pin(self, default: str) -> None:
        make_folder(self._pin.parent)
        try:
            write_atomically(self._pin, default.encode())
        except PermissionError:
            # On Windows: another process pinned it first and is reading it.
            if not self._pin.exists():
                raise

    def journal_names(self) -> tuple[str, str]:
        """The name that this launch journals under, and the same branch's other name."""
        if self._chosen is None:
            return "", self._pinned() or ""
        return self._chosen, "" if self._chosen == self._pinned() else self._chosen

    def _pinned(self) -> str | None:
        if self._default is None and self._pin.exists():
            self._default = self._pin.read_text(encoding="utf-8").strip() or None
        return self._default
