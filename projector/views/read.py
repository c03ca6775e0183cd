"""Notes, whole or by section, with their links."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from journal.errors import VaultError
from journal.request import Frozen
from journal.text import one_line, quoted
from projector.notes.document import Span, parse
from projector.notes.facts import block_span
from projector.notes.near import suggestion
from projector.notes.sections import find_section
from projector.snapshot import UNREADABLE, note_text
from projector.views.graph import Graph, Resolved
from projector.views.pin import Pin
from projector.views.reply import Cursor, Reply, Result, clip, framed, size_of

NOT_FOUND = ("note_not_found", "heading_not_found", "block_not_found")
_REPORTED = (*NOT_FOUND, *UNREADABLE, "ambiguous_note", "ambiguous_heading")
_LINKS_BYTES = 6000
_MAX_LINKS = 1000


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
    code: str | None = None
    message: str | None = None

    @property
    def text(self) -> str:
        if self.content is None:
            return f"{self.code}: {quoted(self.path)}\n{framed(clip(self.message or '', 4000))}"
        name = self.path + (f"#{one_line(self.anchor, 200)}" if self.anchor else "")
        end = self.start + len(self.content)
        part = f" (characters {self.start} to {end} of {self.length})"
        lines = [f"note: {name}{part * (len(self.content) < self.length)}", framed(self.content)]
        if rows := "\n".join(self.link_rows()):
            lines += ["links:", framed(rows)]
        return "\n".join(lines)

    def link_rows(self) -> Iterator[str]:
        backlinks = [f"backlink: {path}" for path in self.backlinks or ()]
        for rows, noun in (([link.text for link in self.links], "links"), (backlinks, "backlinks")):
            room = _LINKS_BYTES // 2
            for shown, row in enumerate(rows):
                if (room := room - size_of(row)) < 0:
                    yield f"{len(rows) - shown} more {noun} are not shown"
                    break
                yield row
        if self.backlinks is None:
            yield "backlinks are not known yet: the index is being built"


class Reading(Reply):
    notes: tuple[Note, ...]

    def body(self) -> list[str]:
        return [note.text for note in self.notes]


def read(pin: Pin, graph: Graph, paths: Sequence[str], page: int) -> Reading:
    notes: list[Note] = []
    cursor, start = None, pin.place.offset
    for index, wanted in list(enumerate(paths))[pin.place.item :]:
        note = _note(graph, wanted, start)
        size = size_of(note.text)
        if size > page and notes:
            cursor = Cursor(pin.commit, index)
            break
        if size > page and note.content:
            # The links come with the last part.
            part = clip(note.content, page - _LINKS_BYTES)
            if len(part) < len(note.content):
                notes.append(
                    note.model_copy(update={"content": part, "links": (), "backlinks": ()})
                )
                cursor = Cursor(pin.commit, index, start + len(part))
                break
        notes.append(note)
        page, start = page - size, 0
    return Reading(
        **pin.heading,
        result=_result(notes, cursor),
        cursor=str(cursor) if cursor else None,
        notes=tuple(notes),
    )


def _result(notes: list[Note], cursor: Cursor | None) -> Result:
    if cursor:
        return "cut"
    if all(note.code in NOT_FOUND for note in notes):
        return "not_found"
    return "partial" if any(note.code for note in notes) else "complete"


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
    text = text[slice(*span)] if span else text
    backlinks = graph.backlinks(path)
    return Note(
        path=path,
        anchor=anchor or None,
        content=text[start:],
        start=start,
        length=len(text),
        links=tuple(graph.links(path, span, _MAX_LINKS)),
        backlinks=None if backlinks is None else tuple(backlinks),
    )


def _find(graph: Graph, wanted: str) -> tuple[str, str, str]:
    """The path, blob and anchor that a path or a link's target names."""
    if link := re.fullmatch(r"!?\[\[([^|]+?)(\|.*)?\]\]", wanted.strip()):
        wanted = link[1]
    # A file name may hold a # itself, as in "C#.md", so the longest name is tried first.
    marks = [len(wanted), *(i for i in range(len(wanted) - 1, 0, -1) if wanted[i] == "#")]
    for mark in marks:
        name, anchor = wanted[:mark], wanted[mark + 1 :]
        if found := graph.snapshot.note(name):
            return *found, anchor
        for target in dict.fromkeys([name.strip().replace("\\", "/"), unquote(name)]):
            paths = graph.resolve("", target) if target else []
            if len(paths) > 1:
                listing = ", ".join(paths[:10]) + ", ..." * (len(paths) > 10)
                raise VaultError("ambiguous_note", f"Several notes fit. Name one: {listing}.")
            if found := (paths and graph.snapshot.note(paths[0])) or None:
                return *found, anchor
    near = suggestion(wanted.partition(".md#")[0], graph.snapshot.notes)
    aliases = "" if graph.ready else " Aliases are not known until the index is built."
    raise VaultError("note_not_found", f"There is no note {quoted(wanted)}.{near}{aliases}")


def _span(text: str, anchor: str) -> Span:
    document = parse(text)
    if anchor.startswith("^"):
        if span := block_span(document, anchor[1:]):
            return span
        raise VaultError("block_not_found", f"The note has no block {quoted(anchor)}.")
    section = find_section(document, anchor)
    return section.heading.start, section.end
