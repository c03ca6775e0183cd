"""The text of a read: the commit, framed data, and a last line that says whether that was all."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, tee
from typing import Literal, Protocol, TypeVar

from journal.errors import VaultError
from journal.request import Frozen
from projector.plumbing.fitting import size_of, within
from projector.views.waiting import Waiting

Result = Literal["complete", "partial", "cut", "no_hits", "not_found"]


class Reply(Frozen):
    """What every read says about itself. `text` is the form that models get."""

    commit: str
    vault: str
    freshness: str
    result: Result
    cursor: str | None = None
    """Continues a cut reply at the same commit."""
    note: str | None = None
    """Further remarks about the result."""
    waiting: Waiting | None = None

    @cached_property
    def text(self) -> str:
        return self.worded("repeat the call")

    def worded(self, go_on: str) -> str:
        """`go_on` says what to do with the cursor."""
        ending = self.result.replace("_", " ")
        more = f'For the rest, {go_on} with cursor="{self.cursor}".' if self.cursor else None
        if said := remarks(more, self.note):
            ending += f". {said}"
        lines = [f"commit: {self.commit}", f"vault: {self.vault}; {self.freshness}"]
        lines += [self.waiting.text] if self.waiting else []
        return "\n".join([*lines, *self.body(), f"result: {ending}"])

    def body(self) -> list[str]:
        raise NotImplementedError


def remarks(*sentences: str | None) -> str | None:
    return " ".join(filter(None, sentences)) or None


def framed(data: str, kind: str = "data") -> str:
    """Fences the vault's text. The fence holds the text's own hash, so no note can contain it."""
    tag = hashlib.sha256(data.encode()).hexdigest()[:16]
    return f"<{kind}-{tag}>\n{data}\n</{kind}-{tag}>"


@dataclass(frozen=True)
class Cursor:
    """A place in a reply. It names its commit and its call, so that pages always fit together."""

    commit: str
    call: str
    item: int = 0
    offset: int = 0

    def to(self, item: int, offset: int = 0) -> str:
        return f"{self.commit}:{self.call}:{item}:{offset}"

    @classmethod
    def parse(cls, text: str, call: str) -> "Cursor":
        found = re.fullmatch(
            rf"([0-9a-f]{{40}}):{call}:([0-9]{{1,9}}):([0-9]{{1,9}})", text.strip()
        )
        if not found:
            raise VaultError(
                "invalid_request",
                "cursor must come from a cut reply of this tool, with its arguments unchanged.",
            )
        return cls(found[1], call, int(found[2]), int(found[3]))


class _HasText(Protocol):
    @property
    def text(self) -> str: ...


_Row = TypeVar("_Row", bound=_HasText)


def paged(place: Cursor, rows: Iterable[_Row], page: int) -> tuple[list[_Row], str | None]:
    """The rows that fit, of those that start at `place`, and the cursor for the rest."""
    rows, counted = tee(rows)
    kept = within(rows, page, lambda row: size_of(row.text), at_least=1)
    more = next(islice(counted, len(kept), None), None) is not None
    return kept, place.to(place.item + len(kept)) if more else None
