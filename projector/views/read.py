"""Fits the notes that were asked for, and those that they lead to, into one reply."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from journal.errors import VaultError
from journal.text import one_line
from projector.index.graph import Graph
from projector.launch import Launch
from projector.markdown.links import target_in
from projector.markdown.resolve import by_name, resolve
from projector.plumbing.fitting import clip, size_of
from projector.plumbing.wording import counted, named
from projector.views.links import links_of
from projector.views.note import NOT_FOUND, Note, find_note, note_of
from projector.views.note_status import index_remark
from projector.views.pin import Pin, pin
from projector.views.reply import Reply, Result, framed
from projector.views.waiting import UnsavedText

_NAMES_BYTES = 1_500
# Once less than this is left, no followed note is opened to see whether it fits.
_SMALLEST_NOTE_BYTES = 300


@dataclass(frozen=True)
class Read:
    paths: Sequence[str]
    outline: bool = False
    follow: int = 0


class Reading(Reply):
    notes: tuple[Note, ...]
    following: tuple[str, ...] = ()
    """What was asked for and comes after the cursor."""
    left_out: tuple[str, ...] = ()
    """Followed notes that did not fit, nearest first."""
    unsaved: tuple[UnsavedText, ...] = ()

    def body(self) -> list[str]:
        lines = [note.text for note in self.notes]
        for each in self.unsaved:
            said = f"NOT SAVED, so not in {named(each.path)} yet; request {each.request_id} would:"
            lines += [said, framed(each.changes, "unsaved")]
        for paths, label in ((self.following, "still to come"), (self.left_out, "left out")):
            if paths:
                names = clip("".join(f"{one_line(path, 300)}\n" for path in paths), _NAMES_BYTES)
                lines += [
                    f"{label}, {counted(len(paths), 'note')}:",
                    framed(names.rstrip(), "paths"),
                ]
        return lines


def read(launch: Launch, wanted: Read, commit: str | None, cursor: str | None) -> Reading:
    if isinstance(wanted.paths, str) or not wanted.paths:
        raise VaultError("invalid_request", "paths must be a list of at least one path.")
    if not 0 <= wanted.follow <= 3:
        raise VaultError("invalid_request", "follow is 1, 2 or 3: how many links to go.")
    at = pin(launch, commit, cursor, "outline" if wanted.outline else "read", *wanted.paths)
    return launch.indexer.with_graph(
        at.view.snapshot, lambda graph: at.fitted(partial(_page, at, graph, wanted))
    )


def _page(at: Pin, graph: Graph, wanted: Read, page: int) -> Reading:
    # Unsaved text comes with a note's first part, and takes up to half of the page.
    names = wanted.paths[at.place.item + bool(at.place.offset) :] if at.backlog.states else ()
    meant = {name: _meant(at, graph, name) for name in names}
    unsaved = list(at.backlog.texts([*filter(None, meant.values())], page // 2))
    page -= sum(size_of(each.changes) + size_of(each.path) + 200 for each in unsaved)
    notes, cursor = _asked(at, graph, wanted, page)
    shown = {meant.get(name) for name in wanted.paths[: at.place.item + len(notes)]}
    unsaved = [each for each in unsaved if each.path in shown]
    notes = [_if_waiting(note, meant.get(note.path), unsaved) for note in notes]
    left_out: list[str] = []
    following = wanted.paths[at.place.item + len(notes) :]
    if wanted.follow and not cursor:
        earlier = wanted.paths[: at.place.item]
        origins = [*(note_of(graph, at.view, path, 0, False) for path in earlier), *notes]
        room = page - sum(size_of(note.text) for note in notes)
        for path, via in _linked(graph, origins, wanted.follow):
            if room > _SMALLEST_NOTE_BYTES:
                note = note_of(graph, at.view, path, 0, wanted.outline)
                note = note.model_copy(update={"via": via, "links": (), "backlinks": ()})
                if (size := size_of(note.text)) <= room:
                    notes.append(note)
                    room -= size
                    continue
            left_out.append(path)
    return Reading(
        **at.opening,
        result="partial" if left_out else _result(notes, cursor),
        cursor=cursor,
        note=index_remark(graph),
        notes=tuple(notes),
        following=tuple(following),
        left_out=tuple(left_out),
        unsaved=tuple(unsaved),
    )


def _meant(at: Pin, graph: Graph, name: str) -> str | None:
    """The saved note that a name stands for, else the one that a waiting request would make."""
    with suppress(VaultError):  # The note's own row says that the name is ambiguous.
        if found := find_note(graph, target_in(name)):
            return found[0]
    waiting, target = by_name(at.backlog.paths()), target_in(name).replace("\\", "/")
    for written in (target, target.partition("#")[0]):
        if paths := resolve("", written, True, lambda key: waiting.get(key, ())):
            return paths[0]
    return None


def _if_waiting(note: Note, path: str | None, unsaved: list[UnsavedText]) -> Note:
    if note.code != "note_not_found" or all(each.path != path for each in unsaved):
        return note
    said = "It is not in the vault yet. The text that waits to be saved follows."
    return Note(path=path or note.path, code="not_saved", message=said)


def _asked(at: Pin, graph: Graph, wanted: Read, page: int) -> tuple[list[Note], str | None]:
    """A cursor's offset counts the note's characters, and then its links and backlinks."""
    notes: list[Note] = []
    start, links_room = at.place.offset, page - 1000 if wanted.outline else page // 4
    for index, path in list(enumerate(wanted.paths))[at.place.item :]:
        note = note_of(graph, at.view, path, start, wanted.outline)
        skip = max(start - note.length, 0)
        note = note.with_rows(skip, page if skip else links_room)
        size = size_of(note.text)
        if size > page and notes:
            return notes, at.place.to(index)
        part = clip(note.content, page - links_room) if size > page and note.content else None
        if part and part != note.content:
            # The links come with the last part.
            update = {"content": part, "links": (), "backlinks": (), "unlisted": 0}
            return [note.model_copy(update=update)], at.place.to(index, start + len(part))
        notes.append(note)
        if note.unlisted and len(wanted.paths) == 1:
            return notes, at.place.to(index, note.length + skip + len(note.link_rows()))
        page, start = page - size, 0
    return notes, None


def _linked(graph: Graph, origins: list[Note], steps: int) -> Iterator[tuple[str, str]]:
    """Each note within `steps` links once, with the note that leads to it. Replacements lead."""
    # If only a section of a note was read, only the links in that section are followed.
    spans = {
        note.path: (note.offset, note.offset + note.length) if note.anchor and note.blob else None
        for note in origins
        if not note.code
    }
    met, sources = set(spans), list(spans)
    for _ in range(steps):
        replacing = [(r.path, s) for s in sources for r in graph.replacements(s) if r.exists]
        linked = [(k.path, s) for s in sources for k in links_of(graph, s, spans.get(s)) if k.path]
        sources = []
        for path, via in (*replacing, *linked):
            if path not in met:
                met.add(path)
                sources.append(path)
                yield path, via


def _result(notes: list[Note], cursor: str | None) -> Result:
    if cursor:
        return "cut"
    if all(note.code in NOT_FOUND for note in notes):
        return "not_found"
    whole = all(not (note.code or note.unlisted or note.backlinks is None) for note in notes)
    return "complete" if whole else "partial"
