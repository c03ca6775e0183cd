"""The text of a read: the commit, framed data, and a last line that says whether that was all."""

import hashlib
import re
from dataclasses import dataclass
from typing import Literal

from journal.errors import VaultError
from journal.request import Frozen

# Under 32 KB with room for the lines around the data.
PAGE_BYTES = 28_000

Result = Literal["complete", "cut", "no_hits", "not_found"]


class Reply(Frozen):
    """What every read says about itself. `text` is the form that models get."""

    commit: str
    vault: str
    freshness: str
    result: Result
    cursor: str | None = None
    """Continues a cut reply at the same commit."""

    @property
    def text(self) -> str:
        endings = {
            "complete": "complete",
            "cut": f'cut. For the rest, repeat the call with cursor="{self.cursor}".',
            "no_hits": "no hits",
            "not_found": "not found",
        }
        lines = [f"commit: {self.commit}", f"vault: {self.vault}; {self.freshness}", *self.body()]
        return "\n".join([*lines, f"result: {endings[self.result]}"])

    def body(self) -> list[str]:
        raise NotImplementedError


def framed(data: str) -> str:
    """Fences the vault's text. The fence holds the text's own hash, so no note can contain it."""
    tag = hashlib.sha256(data.encode()).hexdigest()[:16]
    return f"<data-{tag}>\n{data}\n</data-{tag}>"


def clip(text: str, size: int) -> str:
    """The start of `text` that fits in `size` bytes, ending at a line end where one is near."""
    part = text[:size].encode()[:size].decode(errors="ignore")
    end = part.rfind("\n") + 1
    return part[:end] if len(part) < len(text) and end > len(part) // 2 else part


@dataclass(frozen=True)
class Cursor:
    """A place in a reply. It names its commit, so that pages never mix two states of the vault."""

    commit: str
    item: int = 0
    offset: int = 0

    def __str__(self) -> str:
        return f"{self.commit}:{self.item}:{self.offset}"

    @classmethod
    def parse(cls, text: str) -> "Cursor":
        found = re.fullmatch(r"([0-9a-f]{40}):([0-9]{1,9}):([0-9]{1,9})", text.strip())
        if not found:
            raise VaultError("invalid_request", "cursor must be copied from a reply that was cut.")
        return cls(found[1], int(found[2]), int(found[3]))
