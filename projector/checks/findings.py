"""What may be wrong with a change to a note, as far as its two texts tell."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from journal.text import folded, quoted
from projector.checks.secrets import find_secrets
from projector.diff.alignment import Alignment, LineEdit, aligned
from projector.diff.loss import Loss, losses
from projector.diff.unified import lines_of
from projector.markdown.document import Heading, parse
from projector.plumbing.wording import counted
from projector.status.finding import Finding

_MARKS = re.compile(r"[#^]|^[ \t>]*(?:-+|=+)\s*$", re.M)
_FENCES = re.compile(r"```|~~~|%%|\$\$|<")


@dataclass(frozen=True)
class Revision:
    """One note before and after a write. A path is None on the side that lacks the note."""

    old_path: str | None
    old: str
    new_path: str | None
    new: str

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""

    @cached_property
    def old_lines(self) -> list[str]:
        return lines_of(self.old)

    @cached_property
    def new_lines(self) -> list[str]:
        return lines_of(self.new)

    @cached_property
    def alignment(self) -> Alignment:
        return aligned(self.old_lines, self.new_lines)

    @property
    def edits(self) -> list[LineEdit]:
        return self.alignment.edits

    @cached_property
    def added(self) -> list[str]:
        return [line for _, _, start, end in self.edits for line in self.new_lines[start:end]]

    @cached_property
    def removed(self) -> list[str]:
        return [line for start, end, _, _ in self.edits for line in self.old_lines[start:end]]

    @cached_property
    def may_lose_anchors(self) -> bool:
        """A quick test. If it is False, no heading or block ID has gone, and nothing is parsed."""
        # The line after a removed one may be its underline.
        around = "".join("".join(self.old_lines[i : j + 1]) for i, j, _, _ in self.edits if j > i)
        fenced = _FENCES.search("".join([*self.removed, *self.added]))
        return bool(self.old and (fenced or _MARKS.search(around)))


def shrank(revisions: Sequence[Revision]) -> Iterator[Finding]:
    undo = "If that was not meant, op restore, or the owner's `journal undo`, brings it back."
    for revision, loss in zip(revisions, losses([(r.old, r.new) for r in revisions]), strict=True):
        if revision.new_path and revision.removed:
            yield from _shrank(revision, loss, undo)


def _shrank(revision: Revision, loss: Loss, undo: str) -> Iterator[Finding]:
    if loss.is_much:
        lines = f"{len(revision.old_lines):,} lines to {len(revision.new_lines):,}"
        message = f"{loss.percent}% of its text is gone; it went from {lines}. {undo}"
        yield Finding("shrank", revision.path, message)
    elif revision.may_lose_anchors and (gone := _lost_subsections(revision)):
        names = ", ".join(quoted(title, 60) for title in gone[:3])
        message = f"It lost {counted(len(gone), 'subsection')}, such as {names}. {undo}"
        yield Finding("shrank", revision.path, message)


def added_secrets(revisions: Sequence[Revision]) -> Iterator[Finding]:
    """A credential that one of these notes held before is not added."""
    suspect = [r for r in revisions if find_secrets("".join(r.added))]
    held = {secret.value for r in revisions for secret in find_secrets(r.old)} if suspect else ()
    for revision in suspect:
        if added := [s for s in find_secrets(revision.new) if s.value not in held]:
            message = f"It adds {added[0]!r}, which history now keeps. Tell the user to revoke it."
            yield Finding("secret_detected", revision.path, message)


def _lost_subsections(revision: Revision) -> list[str]:
    """Headings under another one that are gone. A renamed one keeps some of its text."""
    old, new = _parts(revision.old), _parts(revision.new)
    kept = Counter(folded(heading.title) for heading, _ in new)
    fresh = kept - Counter(folded(heading.title) for heading, _ in old)
    under_fresh = {line for heading, lines in new if fresh[folded(heading.title)] for line in lines}
    gone, top, renames = [], 7, fresh.total()
    for heading, lines in old:
        top = min(top, heading.level)
        if kept[folded(heading.title)]:
            kept[folded(heading.title)] -= 1
        elif renames and (not lines or lines & under_fresh):
            renames -= 1
        elif heading.level > top:
            gone.append(heading.title)
    return gone


def _parts(text: str) -> list[tuple[Heading, set[str]]]:
    """Each heading, with the lines of text from there to the next."""
    headings = [heading for heading in parse(text).headings if not heading.nested]
    ends = [*(heading.start for heading in headings[1:]), len(text)]
    return [
        (
            heading,
            {folded(line.strip()) for line in text[heading.body_start : end].split("\n")} - {""},
        )
        for heading, end in zip(headings, ends, strict=False)
    ]
