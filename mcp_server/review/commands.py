"""The lines that the review offers for pasting. Each has one spelling for PowerShell and for sh,
since whoever makes the page cannot know which of them it will be pasted into."""

from collections.abc import Sequence
from typing import NamedTuple

from journal.events import BLIND
from mcp_server.home.hints import hint
from mcp_server.home.settings import Settings
from projector.plumbing.wording import command_on, shell_option
from projector.views.needs_you import Item
from projector.views.review_writes import ReviewedWrite

_DIGITS = 12
# Windows takes 32,767 characters for a whole command.
_COMMITS_CHARACTERS = 30_000


class Command(NamedTuple):
    label: str
    """A key of `STRINGS`."""
    line: str


class Commands:
    """All name the vault as the review's own flags and variables did."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def undo(self, commits: Sequence[str]) -> str:
        """`--conversation` would also take back what it writes after the page is made."""
        digits = min(_DIGITS, _COMMITS_CHARACTERS // len(commits) - 1)
        return self._line("undo", "--apply", *(commit[:digits] for commit in commits))

    def diff(self, write: ReviewedWrite) -> str:
        since = ["--since", write.parent[:_DIGITS]] if write.merge and write.parent else []
        return self._line("diff", write.commit[:_DIGITS], *since)

    def whole_text(self, request_id: str) -> str:
        return self._naming(request_id, "log --json")

    def settling(self, item: Item) -> list[Command]:
        """The likeliest comes first."""
        if item.commit:
            dismiss = Command("dismiss", self._line("dismiss", item.commit[:_DIGITS]))
            label = "undo" if item.undo == (item.commit,) else "undo_brought"
            return [Command(label, self.undo(item.undo)), dismiss] if item.undo else [dismiss]
        request_id = item.request_id or ""
        if item.code == "missing_from_history":
            skip = shell_option("skip", request_id), "--remember", "--apply"
            return [
                Command(
                    "replay", self._line("replay", shell_option("only", request_id), "--apply")
                ),
                Command("give_up", self._line("replay", *skip)),
            ]
        if item.code == "altered":
            return [Command("status", self._naming(request_id, "status"))]
        if item.kind == "undetermined":
            return [Command("sync", self._line("sync"))]
        dismiss = Command("give_up", self._naming(request_id, "dismiss"))
        if item.code in BLIND:
            return [dismiss]
        if item.kind == "conflict":
            return [
                Command("save", self._line("sync", shell_option("request", request_id))),
                dismiss,
            ]
        return [Command("sync", self._line("sync")), dismiss]

    def _line(self, *words: str) -> str:
        return hint(self._settings, " ".join(["journal", *words]), anywhere=True)

    def _naming(self, request_id: str, command: str) -> str:
        return hint(self._settings, command_on(request_id, command), anywhere=True)
