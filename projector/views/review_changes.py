"""What a write or a conversation changed, note by note, as the review shows it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from typing import NamedTuple

from journal.errors import VaultError
from journal.request import Frozen
from journal.text import UNPRINTABLE, composed
from projector.diff.merge import bare_lines
from projector.diff.unified import Comparison, comparison
from projector.diff.words import Line, Part, word_diff
from projector.mirror.renames import Changed
from projector.mirror.snapshot import note_text, rough_text
from projector.status.erasures import ErasedNote
from projector.status.outcome import AtMost

# About how many bytes of markup the page has around a line, a part of one, and a file's name.
_LINE_BYTES, _PART_BYTES, _TITLE_BYTES = 44, 10, 260
# A line that does not fit is begun if at least this many bytes are left for it.
_WORTH_BEGINNING = 200

Content = Callable[[str], bytes]
"""Gives a blob."""
Reader = Callable[[Comparison | None], object]
"""Is given each note's whole comparison, or None if the note is too large to have one."""


class ReviewedFile(Frozen):
    path: str
    old_path: str | None
    kind: str
    old_size: int | None
    size: int | None
    """In bytes. None on the side where it does not exist."""


class ReviewedNote(ReviewedFile):
    added: int
    removed: int
    at_most: AtMost = False
    removes_much: bool
    """It is a reason for its commit to need the owner, or was until that was settled."""
    erased_percent: int | None
    dropped_lines: int | None
    readable: bool
    old_fault: str | None
    fault: str | None
    """The code that reading it gives, before and after the change."""
    only_endings: bool
    """It differs in nothing but line endings or a BOM, so it has no `lines`."""
    lines: tuple[Line, ...]
    cut: bool


class Changes(Frozen):
    added: int
    removed: int
    at_most: AtMost = False
    notes: tuple[ReviewedNote, ...]
    note_count: int
    files: tuple[ReviewedFile, ...]
    """Attachments, and whatever else is no note."""
    file_count: int

    @property
    def cut(self) -> bool:
        return len(self.notes) < self.note_count or any(note.cut for note in self.notes)


class _Version(NamedTuple):
    text: str = ""
    size: int | None = None
    fault: str | None = None


def described(
    content: Content,
    notes: Sequence[Changed],
    files: Sequence[Changed],
    room: int,
    erased: Mapping[str, ErasedNote],
    read: Reader = lambda compared: None,
) -> Changes:
    """Has more than `room` bytes of the page can show, but not many times more.

    `erased` is by path; those notes come first.
    """
    found, left = list[ReviewedNote](), room
    for change in sorted(notes, key=lambda change: change.path not in erased):
        own = max(room // len(notes), left // 2)
        found.append(_note(content, change, own, erased.get(change.path), read))
        left -= lines_size(found[-1].lines)
    most = room // _TITLE_BYTES + 1
    return Changes(
        added=sum(note.added for note in found),
        removed=sum(note.removed for note in found),
        at_most=any(note.at_most for note in found),
        notes=tuple(found[:most]),
        note_count=len(notes),
        files=tuple(_file(content, change) for change in files[:most]),
        file_count=len(files),
    )


def lines_within(lines: Iterable[Line], room: int) -> tuple[tuple[Line, ...], bool]:
    """The first lines, the last of them perhaps in part, and whether anything was left out."""
    kept: list[Line] = []
    for line in lines:
        if (size := lines_size([line])) > room:
            if room >= _WORTH_BEGINNING:
                kept.append(line._replace(parts=_beginning(line.parts, room - _LINE_BYTES)))
            return tuple(kept), True
        kept.append(line)
        room -= size
    return tuple(kept), False


def lines_size(lines: Sequence[Line]) -> int:
    texts = [text for line in lines for text, _ in line.parts]
    return _LINE_BYTES * len(lines) + _PART_BYTES * len(texts) + _size("".join(texts))


def title_size(file: ReviewedFile) -> int:
    return _TITLE_BYTES + _size(file.path + (file.old_path or ""))


def printable(text: str) -> str:
    """A direction override in a note must not reorder the page around it."""
    text = text.replace("\r\n", "\n")
    return UNPRINTABLE.sub(lambda found: found[0] if found[0] in "\t\n" else "\ufffd", text)


def _note(
    content: Content,
    change: Changed,
    room: int,
    erased: ErasedNote | None,
    read: Reader,
) -> ReviewedNote:
    old, new = (_version(content, blob) for blob in (change.before, change.after))
    is_comparable = "too_large" not in (old.fault, new.fault)
    compared = comparison(old.text, new.text) if is_comparable else comparison("", "")
    read(compared if is_comparable else None)
    only_endings = compared.added == compared.removed > 0 and (
        bare_lines(old.text) == bare_lines(new.text)
    )
    lines, cut = lines_within(() if only_endings else word_diff(compared), room)
    return ReviewedNote(
        path=change.path,
        old_path=change.old_path,
        kind=change.kind,
        old_size=old.size,
        size=new.size,
        added=compared.added,
        removed=compared.removed,
        at_most=not compared.exact,
        removes_much=erased is not None,
        erased_percent=erased.loss.percent if erased and erased.kind == "erased" else None,
        dropped_lines=len(erased.dropped) if erased and erased.dropped else None,
        readable=not (old.fault or new.fault),
        old_fault=old.fault,
        fault=new.fault,
        only_endings=only_endings,
        lines=lines,
        cut=cut,
    )


def _version(content: Content, blob: str | None) -> _Version:
    """Text in another encoding is compared as far as it can be read. Binary data has no lines."""
    if blob is None:
        return _Version()
    data = content(blob)
    try:
        return _Version(note_text("", data), len(data))
    except VaultError as error:
        has_lines = error.code != "too_large" and b"\0" not in data
        return _Version(rough_text(data) if has_lines else "", len(data), error.code)


def _file(content: Content, change: Changed) -> ReviewedFile:
    old, new = (len(content(blob)) if blob else None for blob in (change.before, change.after))
    return ReviewedFile(
        path=printable(composed(change.path)),
        old_path=change.old_path and printable(composed(change.old_path)),
        kind=change.kind,
        old_size=old,
        size=new,
    )


def _beginning(parts: Iterable[Part], room: int) -> tuple[Part, ...]:
    kept: list[Part] = []
    for text, marked in parts:
        room -= _PART_BYTES
        start = text[: max(room, 0)]
        while start and (size := _size(start)) > room:
            start = start[: len(start) * room // size]
        kept.append((start, marked))
        room -= _size(start)
        if start != text:
            break
    return *kept, (" […]", False)


def _size(text: str) -> int:
    return len(escape(text).encode(errors="replace"))
