"""Notes, whole or by section, with their links."""

import re
from collections.abc import Sequence
from itertools import accumulate, takewhile
from urllib.parse import unquote

from pydantic import Field

from journal.errors import VaultError
from journal.request import Frozen
from journal.text import clip, named, one_line, quoted, size_of
from projector.index.graph import Graph, Resolved
from projector.mirror.snapshot import UNREADABLE, misnamed_remark, note_text
from projector.notes.document import Span, parse
from projector.notes.facts import block_span
from projector.notes.near import suggestion
from projector.notes.sections import find_section
from projector.views.pin import Pin
from projector.views.reply import Reply, Result, framed

NOT_FOUND = ("note_not_found", "heading_not_found", "block_not_found")
_REPORTED = (*NOT_FOUND, *UNREADABLE, "ambiguous_note", "ambiguous_heading")


class Note(Frozen):
    path: str
    anchor: str | None = None
    content: str | None = None
    start: int = 0
    """Where `content` begins in the note or section, in characters."""
    length: int = 0
    links: tuple[Resolved, ...] = ()
    backlinks: tuple[str, ...] | None = ()
    """None while the index is being built."""
    unlisted: int = 0
    """Links and backlinks that did not fit."""
    code: str | None = None
    message: str | None = None
    blob: str = Field(default="", exclude=True)
    offset: int = Field(default=0, exclude=True)
    """Where the section begins in the whole note, which has `note_length` characters."""
    note_length: int = Field(default=0, exclude=True)

    @property
    def text(self) -> str:
        if self.content is None:
            return f"{self.code}: {quoted(self.path)}\n{framed(clip(self.message or '', 4000))}"
        name = named(self.path + (f"#{one_line(self.anchor, 200)}" if self.anchor else ""))
        end = self.start + len(self.content)
        if 0 < len(self.content) < self.length:
            name += f" (characters {self.start} to {end} of {self.length})"
        lines = [f"note: {name}"]
        if self.content or not self.length:
            lines.append(framed(self.content))
        if rows := self.link_rows():
            lines += ["links:", framed("\n".join(rows))]
        if self.unlisted:
            lines.append(
                f"{self.unlisted:,} more links and backlinks: read this note alone to get them."
            )
        if self.backlinks is None:
            lines.append("Backlinks are not known yet: the index is being built.")
        return "\n".join(lines)

    def link_rows(self) -> list[str]:
        return [
            *(link.text for link in self.links),
            *(f"backlink: {path}" for path in self.backlinks or ()),
        ]

    def with_rows(self, skip: int, room: int) -> "Note":
        """Keeps the links and backlinks after the first `skip` that fit in `room` bytes."""
        rows = self.link_rows()
        sizes = accumulate(map(size_of, rows[skip:]))
        end = skip + sum(1 for _ in takewhile(lambda size: size <= room, sizes))
        first, last = max(skip - len(self.links), 0), max(end - len(self.links), 0)
        backlinks = self.backlinks and self.backlinks[first:last]
        return self.model_copy(
            update={
                "links": self.links[skip:end],
                "backlinks": backlinks,
                "unlisted": len(rows) - end,
            }
        )


class Reading(Reply):
    notes: tuple[Note, ...]

    def body(self) -> list[str]:
        return [note.text for note in self.notes]


def read(pin: Pin, graph: Graph, paths: Sequence[str], page: int) -> Reading:
    """A cursor's offset counts the note's characters, and then its links and backlinks."""
    notes: list[Note] = []
    cursor, start, links_room = None, pin.place.offset, page // 4
    for index, wanted in list(enumerate(paths))[pin.place.item :]:
        note = _note(graph, wanted, start)
        skip = max(start - note.length, 0)
        note = note.with_rows(skip, page if skip else links_room)
        size = size_of(note.text)
        if size > page and notes:
            cursor = pin.place.to(index)
            break
        part = clip(note.content, page - links_room) if size > page and note.content else None
        if part and part != note.content:
            # The links come with the last part.
            notes.append(
                note.model_copy(
                    update={"content": part, "links": (), "backlinks": (), "unlisted": 0}
                )
            )
            cursor = pin.place.to(index, start + len(part))
            break
        notes.append(note)
        if note.unlisted and len(paths) == 1:
            cursor = pin.place.to(index, note.length + skip + len(note.link_rows()))
        page, start = page - size, 0
    return Reading(**pin.heading, result=_result(notes, cursor), cursor=cursor, notes=tuple(notes))


def _result(notes: list[Note], cursor: str | None) -> Result:
    if cursor:
        return "cut"
    if all(note.code in NOT_FOUND for note in notes):
        return "not_found"
    whole = all(not (note.code or note.unlisted or note.backlinks is None) for note in notes)
    return "complete" if whole else "partial"


def _note(graph: Graph, wanted: str, start: int) -> Note:
    path = wanted
    try:
        path, blob, anchor = _find(graph, wanted)
        text = note_text(path, graph.snapshot.store.get(blob).data)
        span = _span(text, anchor) if anchor else None
    except VaultError as error:
        if error.code not in _REPORTED:
            raise
        return Note(path=path, code=error.code, message=error.message)
    note_length, text = len(text), text[slice(*span)] if span else text
    backlinks = graph.backlinks(path)
    return Note(
        path=path,
        anchor=anchor or None,
        content=text[start:],
        start=start,
        length=len(text),
        blob=blob,
        offset=span[0] if span else 0,
        note_length=note_length,
        links=tuple(graph.links(path, span)),
        backlinks=None if backlinks is None else tuple(backlinks),
    )


def _find(graph: Graph, wanted: str) -> tuple[str, str, str]:
    """The path, blob and anchor that a path or a link's target names."""
    if link := re.fullmatch(r"!?\[\[([^|]+?)(\|.*)?\]\]", wanted.strip()):
        wanted = link[1].removesuffix("\\")
    # A file name may hold a # itself, as in "C#.md", so the longest name is tried first.
    marks = [len(wanted), *(i for i in range(len(wanted) - 1, 0, -1) if wanted[i] == "#")]
    for mark in marks:
        name, anchor = wanted[:mark], wanted[mark + 1 :]
        if found := graph.snapshot.note(name):
            return *found, anchor
        for target in dict.fromkeys([name.strip().replace("\\", "/"), unquote(name)]):
            paths = graph.resolve("", target) if target else []
            if len(paths) > 1:
                listing = ", ".join(paths[:10]) + (", ..." if len(paths) > 10 else "")
                raise VaultError("ambiguous_note", f"Several notes fit. Name one: {listing}.")
            if found := (paths and graph.snapshot.note(paths[0])) or None:
                return *found, anchor
    near = suggestion(wanted.partition(".md#")[0], graph.snapshot.notes)
    aliases = "" if graph.ready else " Aliases are not known until the index is built."
    message = f"There is no note {quoted(wanted)}.{near}{aliases}"
    left_out = misnamed_remark(graph.snapshot.misnamed)
    raise VaultError("note_not_found", f"{message} {left_out}" if left_out else message)


def _span(text: str, anchor: str) -> Span:
    document = parse(text)
    if anchor.startswith("^"):
        if span := block_span(document, anchor[1:]):
            return span
        raise VaultError("block_not_found", f"The note has no block {quoted(anchor)}.")
    section = find_section(document, anchor)
    return section.heading.start, section.end
