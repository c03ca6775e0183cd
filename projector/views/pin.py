"""Chooses the one commit that a read answers from."""

import re
import zlib
from dataclasses import dataclass

from journal.errors import VaultError
from journal.request import INVALID_TEXT
from projector.launch import Launch
from projector.mirror.revisions import is_head
from projector.mirror.view import Heading, View
from projector.views.reply import Cursor


@dataclass(frozen=True)
class Pin:
    """The view that a read answers from, and where in the reply it goes on."""

    view: View
    place: Cursor

    @property
    def commit(self) -> str:
        return self.view.commit

    @property
    def heading(self) -> Heading:
        return self.view.heading


def pin(launch: Launch, commit: str | None, cursor: str | None = None, *call: str) -> Pin:
    """`call` is whatever must stay the same from one page to the next."""
    if any(re.search(r"[\ud800-\udfff]", argument) for argument in call):
        raise VaultError("invalid_text", INVALID_TEXT)
    tag = f"{zlib.crc32(ascii(call).encode()):08x}"
    if not cursor:
        view = launch.view(commit)
        return Pin(view, Cursor(view.commit, tag))
    place = Cursor.parse(cursor, tag)
    if commit and not is_head(commit) and launch.view(commit).commit != place.commit:
        raise VaultError("invalid_request", "cursor belongs to another commit. Leave one out.")
    return Pin(launch.view(place.commit), place)


def path_of(path: str | None) -> str:
    """Keeps a closing slash, which tells a folder from a note of the same name."""
    path = (path or "").replace("\\", "/").removeprefix("./").lstrip("/")
    return "" if path == "." else path


def folder_of(path: str | None) -> str:
    return path_of(path).rstrip("/")
