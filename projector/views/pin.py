"""Chooses the one commit that a read answers from."""

import zlib
from dataclasses import dataclass
from typing import TypedDict

from journal.errors import VaultError
from projector.mirror.mirror import Mirror
from projector.mirror.revisions import find_commit, find_head, is_head, unambiguous
from projector.views.reply import Cursor


class Heading(TypedDict):
    commit: str
    vault: str
    freshness: str


@dataclass(frozen=True)
class Pin:
    commit: str
    vault: str
    freshness: str
    place: Cursor

    @property
    def heading(self) -> Heading:
        return {"commit": self.commit, "vault": self.vault, "freshness": self.freshness}


def pin(
    mirror: Mirror,
    timeout: float,
    commit: str | None,
    cursor: str | None = None,
    call: object = None,
) -> Pin:
    """The remote's head, or with no network the commit that was asked for.

    `call` is whatever must stay the same from one page to the next.
    """
    tag = f"{zlib.crc32(ascii(call).encode()):08x}"
    place = Cursor.parse(cursor, tag) if cursor else None
    if head_name := commit.strip() if commit and is_head(commit) else None:
        commit = None
    if place and commit and find_commit(mirror, timeout, commit) != place.commit:
        raise VaultError("invalid_request", "cursor belongs to another commit. Leave one out.")
    if wanted := place.commit if place else commit:
        found, freshness = find_commit(mirror, timeout, wanted), "pinned, head not checked"
    else:
        found, freshness = find_head(mirror, timeout)
        if head_name:
            unambiguous(mirror, head_name, found)
    return Pin(found, mirror.remote.name, freshness, place or Cursor(found, tag))
