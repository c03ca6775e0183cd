"""What one connection has been shown of each note, so that it cannot erase what it has not."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from journal.errors import VaultError
from journal.events import FileChange
from journal.request import Change, Create, Edit, Move, Replace, Request, Restore, Section
from journal.text import composed
from projector.mirror.mirror import Mirror
from projector.mirror.renames import Changed
from projector.mirror.snapshot import Snapshot
from projector.notes.document import Span
from projector.notes.edits import replace_passage
from projector.notes.known import Known, within, without
from projector.notes.sections import section_to_edit

MAX_NOTES = 5000
_WHOLE_VERSIONS = 4


@dataclass(frozen=True)
class Unseen:
    """Text that a request would erase."""

    code: Literal["stale_read", "partly_read"]
    path: str
    heading: str | None
    lines: tuple[int, int]
    """The first and the last that it concerns."""
    since: str
    """The last commit at which the connection had missed nothing of the note."""
    change: Changed
    """From then to the request's base."""


@dataclass(frozen=True)
class _Version:
    """One that was known in full."""

    blob: str
    commit: str
    outdated_by: str | None = None
    """A later commit at which the connection met another version. To come back to this one after
    that is a change like any other."""


@dataclass(frozen=True)
class _Memory:
    blob: str
    known: Known
    since: str
    since_blob: str
    whole: tuple[_Version, ...] = ()
    """The latest few."""


class Shown:
    """Holds blob IDs and offsets, never text. The notes least recently met are forgotten."""

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._notes: dict[str, _Memory] = {}
        self._lock = threading.RLock()

    def __contains__(self, path: str) -> bool:
        return composed(path) in self._notes

    def read(self, path: str, commit: str, blob: str, span: Span, length: int) -> None:
        """`span` of the note's `length` characters was shown."""
        with self._lock:
            memory = self._notes.get(composed(path))
            known = self._at(memory, blob, commit) if memory and span != (0, length) else Known()
            self._keep(path, commit, blob, known.shown(span), length)

    def diffed(self, change: Changed, commit: str) -> None:
        """The whole difference between the change's two blobs was shown."""
        with self._lock:
            memory = self._notes.get(composed(change.old_path or change.path))
            if memory and change.after and change.before == memory.since_blob:
                known = self._at(memory, change.after, commit).caught_up()
                self._keep(change.path, commit, change.after, known, len(self._text(change.after)))

    def wrote(self, request: Request, files: tuple[FileChange, ...], commit: str) -> None:
        """The connection's own request was committed."""
        befores = {composed(file.path): file.before for file in files}
        origins = {to: p for move in request.moves for p in befores if (to := move.destination(p))}
        ops = {composed(c.path): c for c in request.changes if isinstance(c, _WHOLE)}
        with self._lock:
            sources = {path: origins.get(path, path) for path in befores}
            memories = {path: self._notes.get(source) for path, source in sources.items()}
            for file in files:
                path = composed(file.path)
                memory, before = memories[path], befores.get(sources[path])
                if file.after is None:
                    self._notes.pop(path, None)
                elif isinstance(ops.get(path), Create | Replace):
                    length = len(self._text(file.after))
                    self.read(path, commit, file.after, (0, length), length)
                elif memory and before and path not in ops:  # What a restore brings was not sent.
                    self._notes[path], text = memory, self._text(file.after)
                    known = self._at(memory, before, request.base_commit)
                    known = known.after(self._text(before), text, own=True)
                    self._keep(path, commit, file.after, known, len(text))

    def unseen(self, request: Request) -> list[Unseen]:
        """The mirror must know the request's base."""
        base, found = Snapshot(self._mirror.store, request.base_commit), []
        with self._lock:
            for source, heading, edits in _erasing(request):
                memory, note = self._notes.get(source), base.note(source)
                if memory and note and not self._knows_whole(memory, note[1], base.commit):
                    with suppress(VaultError):  # No such heading: nothing is erased.
                        found += self._unseen(memory, *note, base.commit, heading, edits)
        return found

    def _unseen(
        self,
        memory: _Memory,
        path: str,
        blob: str,
        base: str,
        heading: str | None,
        edits: list[Edit],
    ) -> list[Unseen]:
        text, known = self._text(blob), self._at(memory, blob, base)
        # An earlier edit of the request may rename the heading, or move the section's end.
        for edit in edits:
            with suppress(VaultError):
                edited = replace_passage(text, edit.old, edit.content)
                text, known = edited, known.after(text, edited, own=True)
        region = _region(text, heading)
        # Whoever saw all of the note saw a version of each section, if only its absence.
        met = heading is None or any(v.blob == memory.since_blob for v in memory.whole)
        if heading is not None and self._mirror.store.has(memory.blob):
            with suppress(VaultError):
                old = self._text(memory.blob)
                was = _region(old, heading)
                met = met or bool(within(memory.known.seen, was))
                # A diff could blame the section for a change just beside it.
                if old[slice(*was)].rstrip() == text[slice(*region)].rstrip():
                    text, region, known = old, was, memory.known
        missed = within(known.missed, region)
        gaps = [span for span in without([region], known.seen) if text[slice(*span)].strip()]
        stale = missed and (met or within(known.seen, region))
        if not (spans := missed if stale else gaps):
            return []
        lines = text.count("\n", 0, spans[0][0]) + 1, text.count("\n", 0, spans[-1][1] - 1) + 1
        change = Changed(path, memory.since_blob, blob)
        code: Literal["stale_read", "partly_read"] = "stale_read" if stale else "partly_read"
        return [Unseen(code, path, heading, lines, memory.since, change)]

    def _at(self, memory: _Memory, blob: str, commit: str) -> Known:
        if memory.blob == blob:
            return memory.known
        text = self._text(blob)
        if self._knows_whole(memory, blob, commit):
            return Known().shown((0, len(text)))
        # The version that was shown can be gone, with a deleted cache or a purge.
        old = self._text(memory.blob) if self._mirror.store.has(memory.blob) else ""
        return memory.known.after(old, text)

    def _keep(self, path: str, commit: str, blob: str, known: Known, length: int) -> None:
        old = self._notes.pop(composed(path), None)
        whole = tuple(
            replace(v, outdated_by=commit)
            if v.blob != blob and not v.outdated_by and self._reaches(commit, v.commit)
            else v
            for v in (old.whole if old else ())
        )
        new = _Memory(blob, known, commit, blob, whole)
        if known.missed and old:
            new = replace(new, since=old.since, since_blob=old.since_blob)
        elif not without([(0, length)], known.seen) and not self._knows_whole(new, blob, commit):
            new = replace(new, whole=(*whole, _Version(blob, commit))[-_WHOLE_VERSIONS:])
        self._notes[composed(path)] = new
        if len(self._notes) > MAX_NOTES:
            del self._notes[next(iter(self._notes))]

    def _knows_whole(self, memory: _Memory, blob: str, commit: str) -> bool:
        return any(
            v.blob == blob and not (v.outdated_by and self._reaches(commit, v.outdated_by))
            for v in memory.whole
        )

    def _reaches(self, head: str, commit: str) -> bool:
        return self._mirror.knows(head) and self._mirror.history.reaches(head, commit)

    def _text(self, blob: str) -> str:
        return self._mirror.store.get(blob).data.decode(errors="replace")


_WHOLE = (Create, Replace, Restore)


def _erasing(request: Request) -> Iterator[tuple[str, str | None, list[Edit]]]:
    """What each `replace` or `section` erases: its path in the base, heading and earlier edits."""
    edits: dict[str, list[Edit]] = {}
    for number, change in enumerate(request.changes):
        for source in _sources(composed(change.path), request.changes[:number]):
            if isinstance(change, Edit):
                edits[source] = [*edits.get(source, ()), change]
            elif isinstance(change, Section):
                yield source, change.heading, edits.get(source, [])
            elif isinstance(change, Replace):
                yield source, None, []


def _sources(path: str, earlier: Sequence[Change]) -> list[str]:
    """Where the base may have the note: a folder can move into one that has notes already."""
    paths = {path}
    for change in reversed(earlier):
        if isinstance(change, Move):
            came = set(filter(None, map(change.back.destination, paths)))
            stayed = paths if change.of_folder else paths - {composed(change.to)}
            paths = came | {path for path in stayed if not change.destination(path)}
        elif isinstance(change, _WHOLE):
            paths.discard(composed(change.path))
    return sorted(paths)


def _region(text: str, heading: str | None) -> Span:
    if heading is None:
        return 0, len(text)
    section = section_to_edit(text, heading)
    return section.heading.start, section.end
