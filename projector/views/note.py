"""One note of a read: its text, a part or its outline, with its status and its links."""

from urllib.parse import unquote

from pydantic import Field

from journal.errors import VaultError
from journal.paths import is_content
from journal.request import Frozen
from journal.text import one_line, quoted
from projector.diff.unified import lines_of
from projector.index.graph import Graph, IndexedGraph
from projector.markdown.links import link_key, target_in
from projector.markdown.parts import outline_of, part_of
from projector.markdown.suggest import suggestion
from projector.mirror.snapshot import UNREADABLE, misnamed_remark, note_text
from projector.mirror.view import View
from projector.plumbing.fitting import clip, size_of, within
from projector.plumbing.wording import named
from projector.views.links import Resolved, links_of
from projector.views.missing_note import missing_note
from projector.views.note_status import NoteStatus, status_of
from projector.views.reply import framed

NOT_FOUND = (
    "note_not_found",
    "not_a_note",
    "heading_not_found",
    "block_not_found",
    "line_not_found",
)
_REPORTED = (*NOT_FOUND, *UNREADABLE, "ambiguous_note", "ambiguous_heading")


class OutlineRow(Frozen):
    level: int
    title: str
    line: int
    last_line: int
    size: int

    @property
    def text(self) -> str:
        return f"L{self.line}-L{self.last_line} {'#' * self.level} {self.title} ({self.size:,} B)"


class Note(NoteStatus):
    path: str
    anchor: str | None = None
    content: str | None = None
    start: int = 0
    """Where `content` begins in the note or section, in characters."""
    length: int = 0
    links: tuple[Resolved, ...] = ()
    backlinks: tuple[str, ...] | None = ()
    """None without the index."""
    unlisted: int = 0
    """Links and backlinks that did not fit."""
    code: str | None = None
    message: str | None = None
    moved_to: str | None = None
    last_commit: str | None = None
    """The last commit that has a note which was deleted."""
    outline: tuple[OutlineRow, ...] | None = None
    """In place of `content` and links, like the whole note's `lines` and `size`."""
    lines: int | None = None
    size: int | None = None
    via: str | None = None
    """The note that led here, if this one was followed and not asked for."""
    blob: str = Field(default="", exclude=True)
    offset: int = Field(default=0, exclude=True)
    """Where the section begins in the whole note."""
    index_failed: bool = Field(default=False, exclude=True)

    @property
    def text(self) -> str:
        if self.code:
            return f"{self.code}: {quoted(self.path)}\n{framed(clip(self.message or '', 4000))}"
        name = named(self.path + (f"#{one_line(self.anchor, 200)}" if self.anchor else ""))
        if self.content and len(self.content) < self.length:
            end = self.start + len(self.content)
            name += f" (characters {self.start} to {end} of {self.length})"
        if self.superseded_by:
            name += " (superseded)"
        if self.via:
            name += f" (followed from {named(self.via)})"
        lines, rows = [f"note: {name}"], "\n".join(self.link_rows())
        if self.content is None:
            lines += [f"outline, of {self.lines:,} lines and {self.size:,} B:", framed(rows)]
        elif self.content or not self.length:
            lines.append(framed(self.content))
        if labels := self.labels:
            lines.append(framed(labels, "about"))
        if rows and self.content is not None:
            lines += ["links:", framed(rows)]
        if self.unlisted:
            what = "headings" if self.content is None else "links and backlinks"
            lines.append(f"{self.unlisted:,} more {what}: read this note alone to get them.")
        if self.backlinks is None:
            state = "cannot be used" if self.index_failed else "is being built"
            lines.append(f"Backlinks are not known yet: the index {state}.")
        return "\n".join(lines)

    def link_rows(self) -> list[str]:
        """The rows that follow the text. An outline has its headings in their place."""
        return [
            *(row.text for row in self.outline or ()),
            *(link.text for link in self.links),
            *(f"backlink: {path}" for path in self.backlinks or ()),
        ]

    def with_rows(self, skip: int, room: int) -> "Note":
        """Keeps the links and backlinks after the first `skip` that fit in `room` bytes."""
        rows = self.link_rows()
        end = skip + len(within(rows[skip:], room, size_of))
        if not skip and end == len(rows):
            return self
        first, last = max(skip - len(self.links), 0), max(end - len(self.links), 0)
        backlinks = self.backlinks and self.backlinks[first:last]
        return self.model_copy(
            update={
                "outline": self.outline and self.outline[skip:end],
                "links": self.links[skip:end],
                "backlinks": backlinks,
                "unlisted": len(rows) - end,
            }
        )


def note_of(graph: Graph, view: View, wanted: str, start: int, outline: bool) -> Note:
    path = wanted
    try:
        if not (found := find_note(graph, target_in(wanted))):
            return _missing(graph, view, wanted)
        path, blob, anchor = found
        text = note_text(path, graph.snapshot.store.get(blob).data)
        span = part_of(text, anchor) if anchor else None
    except VaultError as error:
        if error.code not in _REPORTED:
            raise
        return Note(path=path, code=error.code, message=error.message)
    about = {
        "path": path,
        "anchor": anchor or None,
        **status_of(graph, view.mirror, path),
    }
    if outline:
        rows = tuple(OutlineRow(**row._asdict()) for row in outline_of(text, span))
        return Note(**about, outline=rows, lines=len(lines_of(text)), size=len(text.encode()))
    part = text[slice(*span)] if span else text
    backlinks = graph.backlinks(path) if isinstance(graph, IndexedGraph) else None
    return Note(
        **about,
        content=part[start:],
        start=start,
        length=len(part),
        blob=blob,
        index_failed=bool(graph.index_fault),
        offset=span[0] if span else 0,
        links=tuple(links_of(graph, path, span)),
        backlinks=None if backlinks is None else tuple(backlinks),
    )


def find_note(graph: Graph, wanted: str) -> tuple[str, str, str] | None:
    """The path, blob and anchor that a path or a link's target names."""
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
    return None


def _missing(graph: Graph, view: View, wanted: str) -> Note:
    target = target_in(wanted)
    name = target.partition(".md#")[0].replace("\\", "/")
    if file := _other_file(graph, name.partition("#")[0]):
        message = f"{named(file)} exists, but it is not a note. Only .md files can be read."
        return Note(path=wanted, code="not_a_note", message=message)
    said = f"There is no note {quoted(target)}."
    for spelling in dict.fromkeys([name, name.partition("#")[0], unquote(name)]):
        if spelling and (gone := missing_note(view, spelling)):
            return Note(
                path=wanted,
                code="note_not_found",
                message=f"{said} {gone.message}",
                moved_to=gone.moved_to,
                last_commit=gone.last_commit,
            )
    aliases = "" if graph.complete else " Aliases are not known until the index is built."
    message = f"{said}{suggestion(name, graph.snapshot.notes)}{aliases}"
    left_out = misnamed_remark(graph.snapshot.misnamed)
    message = f"{message} {left_out}" if left_out else message
    return Note(path=wanted, code="note_not_found", message=message)


def _other_file(graph: Graph, name: str) -> str | None:
    """The attachment that a path or a link's target names."""
    if "." not in name or name.endswith(".md"):
        return None
    endings = tuple(link_key(f"/{form.strip('/ ')}") for form in (name, unquote(name)))
    files = (path for path, _ in graph.snapshot.attachments() if is_content(path))
    return min((p for p in files if link_key(f"/{p}").endswith(endings)), key=len, default=None)
