"""The lines that the review offers for pasting. Each has one spelling for PowerShell and for sh,
since whoever makes the page cannot know which of them it will be pasted into."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from journal.events import BLIND
from mcp_server.home.settings import Settings
from projector.remotes.address import parse_address
from projector.views.needs_you import Item
from projector.views.review_writes import ReviewedWrite

_DIGITS = 12
# Windows takes 32,767 characters for a whole command.
_COMMITS_CHARACTERS = 30_000
_PLAIN = re.compile(r"[A-Za-z0-9_/][A-Za-z0-9_./:-]*")
# PowerShell takes curly quotes for straight ones.
_APOSTROPHES = re.compile("(['\u2018-\u201b]+)")


class Command(NamedTuple):
    label: str
    """A key of `STRINGS`."""
    line: str


class Commands:
    """All name the vault as the review's own flags and variables did."""

    def __init__(self, settings: Settings) -> None:
        self._vault = [_option(name, value) for name, value in _vault_of(settings).items()]

    def undo(self, commits: Sequence[str]) -> str:
        """`--conversation` would also take back what it writes after the page is made."""
        digits = min(_DIGITS, _COMMITS_CHARACTERS // len(commits) - 1)
        return self._line("undo", "--apply", *(commit[:digits] for commit in commits))

    def diff(self, write: ReviewedWrite) -> str:
        since = ["--since", write.parent[:_DIGITS]] if write.merge and write.parent else []
        return self._line("diff", write.commit[:_DIGITS], *since)

    def whole_text(self, request_id: str) -> str:
        return self._naming(request_id, "log", "--json")

    def settling(self, item: Item) -> list[Command]:
        """The likeliest comes first."""
        if item.commit:
            dismiss = Command("dismiss", self._line("dismiss", item.commit[:_DIGITS]))
            label = "undo" if item.undo == (item.commit,) else "undo_brought"
            return [Command(label, self.undo(item.undo)), dismiss] if item.undo else [dismiss]
        request_id = item.request_id or ""
        if item.code == "missing_from_history":
            skip = _option("skip", request_id), "--remember", "--apply"
            return [
                Command("replay", self._line("replay", _option("only", request_id), "--apply")),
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
            return [Command("save", self._line("sync", _option("request", request_id))), dismiss]
        return [Command("sync", self._line("sync")), dismiss]

    def _line(self, *words: str) -> str:
        return " ".join(["journal", *words, *self._vault])

    def _naming(self, request_id: str, command: str, *flags: str) -> str:
        if request_id.startswith("-"):
            return f"{self._line(command, *flags)} -- {_word(request_id)}"
        return self._line(command, _word(request_id), *flags)


def _vault_of(settings: Settings) -> dict[str, str]:
    """Paths are absolute and have forward slashes. An address that parses holds no token."""
    address = parse_address(settings.remote, settings.github_api) if settings.remote else None
    path = Path(address.path).as_posix() if address and address.scheme == "file" else None
    usual = settings.home == Path("~/.vault-journal").expanduser().resolve()
    values = {
        "home": None if usual and not os.environ.get("JOURNAL_HOME") else settings.home.as_posix(),
        "remote": path or (settings.remote or "").strip(),
        "branch": settings.branch,
        "github_api": settings.github_api if address and not path else None,
    }
    given = settings.given
    return {name.replace("_", "-"): v for name, v in values.items() if v and name in given}


def _option(name: str, value: str) -> str:
    if not (value.startswith("-") or _APOSTROPHES.search(value)):
        return f"--{name} {_word(value)}"
    # The two shells escape an apostrophe differently, but both join quoted pieces into a word that
    # begins unquoted.
    pieces = filter(None, _APOSTROPHES.split(value))
    return f"--{name}=" + "".join(f'"{p}"' if _APOSTROPHES.match(p) else f"'{p}'" for p in pieces)


def _word(text: str) -> str:
    """`text` has no apostrophe."""
    return text if _PLAIN.fullmatch(text) else f"'{text}'"
