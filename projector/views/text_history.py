"""The commits that added or removed a text, and the lines in which they did."""

import re
from collections.abc import Iterator
from functools import lru_cache

from journal.request import Frozen
from journal.text import folded, one_line
from projector.diff.alignment import aligned
from projector.mirror.mirror import Mirror
from projector.mirror.renames import changes_at
from projector.mirror.snapshot import readable_text

_SHOWN = 6


class TextChange(Frozen):
    sign: str
    """+ or -."""
    path: str
    line: str

    @property
    def text(self) -> str:
        return f"  {self.sign} {self.path}: {self.line}"


class TextSearch:
    """Letter case, normalisation, spacing and the commas in numbers do not count."""

    def __init__(self, mirror: Mirror, text: str) -> None:
        self._mirror = mirror
        self._wanted = _plain(text)
        # One commit's new version is the next one's old.
        self._count = lru_cache(4096)(self._occurrences)

    def changes(self, commit: str, path: str) -> list[TextChange]:
        """Empty unless the commit changes how often a note has it. Else the first few lines, with
        those that took their place."""
        touches = self._mirror.history.notes_touched(commit)
        if all(self._count(before) == self._count(after) for before, after in touches):
            return []
        found: list[TextChange] = []
        for change in changes_at(self._mirror.store, self._mirror.store.commit(commit), path):
            if self._count(change.before) != self._count(change.after):
                found += self._lines(change.path, change.before, change.after)
        return found[:_SHOWN]

    def _lines(self, path: str, before: str | None, after: str | None) -> Iterator[TextChange]:
        old, new = (self._text(blob).splitlines() for blob in (before, after))
        edits = [(old[a:b], new[c:d]) for a, b, c, d in aligned(old, new).edits]
        # A text that runs over several lines is in none of them.
        own = [e for e in edits if any(self._wanted in _plain(k) for k in (*e[0], *e[1]))] or edits
        for removed, added in own[:_SHOWN]:
            for sign, lines in (("-", removed), ("+", added)):
                having = [line for line in lines if self._wanted in _plain(line)]
                for line in having or (lines if len(lines) < 3 else ()):
                    yield TextChange(sign=sign, path=path, line=self._around(line))

    def _around(self, line: str) -> str:
        line = one_line(line)
        start = max(_plain(line).find(self._wanted) - 80, 0) if len(line) > 240 else 0
        return "…" * bool(start) + one_line(line[start:], 240)

    def _occurrences(self, blob: str | None) -> int:
        return _plain(self._text(blob)).count(self._wanted)

    def _text(self, blob: str | None) -> str:
        return (blob and readable_text(self._mirror.store, blob)) or ""


def _plain(text: str) -> str:
    return " ".join(re.sub(r"(?<=[0-9]),(?=[0-9]{3})", "", folded(text)).split())
