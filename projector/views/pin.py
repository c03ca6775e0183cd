"""Chooses the one commit that a read answers from."""

import zlib
from dataclasses import dataclass
from typing import TypedDict

from journal.errors import VaultError
from journal.request import COMMIT_PREFIX
from journal.text import quoted
from projector.mirror.mirror import Mirror
from projector.remotes.remote import Unreachable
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
    if place and commit and not place.commit.startswith(commit.strip().lower()):
        raise VaultError("invalid_request", "cursor belongs to another commit. Leave one out.")
    if wanted := place.commit if place else commit:
        found, freshness = find_commit(mirror, timeout, wanted), "pinned, head not checked"
    else:
        found, freshness = _head(mirror, timeout)
    return Pin(found, mirror.remote.name, freshness, place or Cursor(found, tag))


def find_commit(mirror: Mirror, timeout: float, prefix: str) -> str:
    """Fetches only if the mirror does not know the commit."""
    prefix = prefix.strip().lower()
    if not COMMIT_PREFIX.fullmatch(prefix):
        raise VaultError(
            "invalid_request", f"{quoted(prefix)} is not a commit ID. Give 7 to 40 hex digits."
        )
    history = mirror.open()[1]
    if not history.starting_with(prefix):
        mirror.fetch(timeout)
    match history.starting_with(prefix):
        case [commit]:
            return commit
        case []:
            raise VaultError(
                "commit_not_found", f"The vault has no commit {prefix}. Leave it out for the head."
            )
    raise VaultError("invalid_request", f"Several commits start with {prefix}. Give more digits.")


def _head(mirror: Mirror, timeout: float) -> tuple[str, str]:
    try:
        head = mirror.fetch(timeout)
    except Unreachable as error:
        if (head := mirror.head()) is None:
            raise
        seen = f"{mirror.fetched_at():%Y-%m-%d %H:%M} UTC"
        return (
            head,
            f"remote unreachable, so this is the last known head, of {seen}. {error.message}",
        )
    if head is None:
        branch = f"the branch {mirror.branch.name}" if mirror.branch.name else "any commit"
        cure = "Bring it back with `journal replay`" if mirror.displaced() else "Run `journal init`"
        raise VaultError(
            "branch_not_found", f"{mirror.remote.name} does not have {branch}. {cure}."
        )
    return head, "head checked just now"
