"""What every read starts with: the one commit that it answers from, and its page."""

import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from journal.errors import VaultError
from journal.request import INVALID_TEXT
from projector.launch import Launch
from projector.mirror.revisions import is_head
from projector.mirror.view import Opening, View
from projector.plumbing.fitting import size_of
from projector.views.reply import Cursor, Reply
from projector.views.waiting import Backlog, Waiting, backlog

_Reply = TypeVar("_Reply", bound=Reply)
_SMALLEST_PAGE = 2_000


class _Opening(Opening):
    waiting: Waiting | None


@dataclass(frozen=True)
class Pin:
    """The view that a read answers from, and where in the reply it goes on."""

    view: View
    place: Cursor
    limit: int | None
    backlog: Backlog

    @property
    def commit(self) -> str:
        return self.view.commit

    @property
    def opening(self) -> _Opening:
        return {**self.view.opening, "waiting": self.backlog.line}

    def fitted(self, make: Callable[[int], _Reply]) -> _Reply:
        """The reply that `make` gives for a page of so many bytes, within the limit as a whole.

        An eighth of the limit is nearly always enough for the lines around the data.
        """
        if self.limit is None:
            return make(1 << 60)
        page = self.limit * 7 // 8
        while page >= _SMALLEST_PAGE:
            if size_of((reply := make(page)).text) <= self.limit:
                return reply
            page = page * 3 // 4
        raise VaultError(
            "reply_too_large",
            f"One item of this reply is over reply_limit, {self.limit:,} bytes. Ask for something "
            "else, or have the user raise that setting.",
        )


def pin(launch: Launch, commit: str | None, cursor: str | None = None, *call: str) -> Pin:
    """`call` is whatever must stay the same from one page to the next."""
    if any(re.search(r"[\ud800-\udfff]", argument) for argument in call):
        raise VaultError("invalid_text", INVALID_TEXT)
    tag = f"{zlib.crc32(ascii(call).encode()):08x}"
    if not cursor:
        view = launch.view(commit)
        return Pin(view, Cursor(view.commit, tag), launch.reply_limit, backlog(launch))
    place = Cursor.parse(cursor, tag)
    named = launch.view(commit) if commit and not is_head(commit) else None
    if named and named.commit != place.commit:
        raise VaultError("invalid_request", "cursor belongs to another commit. Leave one out.")
    return Pin(named or launch.view(place.commit), place, launch.reply_limit, backlog(launch))


def path_of(path: str | None) -> str:
    """Keeps a closing slash, which tells a folder from a note of the same name."""
    path = (path or "").replace("\\", "/").removeprefix("./").lstrip("/")
    return "" if path == "." else path


def folder_of(path: str | None) -> str:
    return path_of(path).rstrip("/")
