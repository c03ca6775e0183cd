"""What one connection has been shown of each note, so that it cannot erase what it has not."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from journal.errors import VaultError
from journal.events import FileChange
from journal.request import Create, Move, Replace, Request, Restore, Section
from journal.text import composed
from projector.mirror.mirror import Mirror
from projector.mirror.renames import Changed
from projector.mirror.snapshot import Snapshot
from projector.notes.document import Span, parse
from projector.notes.known import Known, within, without
from projector.notes.sections import find_section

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
class _Memory:
    blob: str
    known: Known
    since: str
    since_blob: str
    whole: tuple[str, ...] = ()
    """The latest versions that were known in full."""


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
            known = self._at(memory, blob) if memory and span != (0, length) else Known()
            self._keep(path, commit, blob, known.shown(span), length)

    def diffed(self, change: Changed, commit: str) -> None:
        """The whole difference between the change's two blobs was shown."""
        with self._lock:
            memory = self._notes.get(composed(change.old_path or change.path))
            if memory and change.after and change.before == memory.since_blob:
                known = self._at(memory, change.after).caught_up()
                self._keep(change.path, commit, change.after, known, len(self._text(change.after)))

    def wrote(self, request: Request, files: tuple[FileChange, ...], commit: str) -> None:
        """The connection's own request was committed."""
        origins = {composed(c.to): composed(c.path) for c in request.changes if isinstance(c, Move)}
        befores = {composed(file.path): file.before for file in files}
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
                    known = self._at(memory, before).after(self._text(before), text, own=True)
                    self._keep(path, commit, file.after, known, len(text))

    def unseen(self, request: Request) -> list[Unseen]:
        """The mirror must know the request's base."""
        base, found = Snapshot(self._mirror.store, request.base_commit), []
        with self._lock:
            for source, heading in _erasing(request):
                memory, note = self._notes.get(source), base.note(source)
                if memory and note and note[1] not in memory.whole:
                    with suppress(VaultError):  # No such heading: nothing is erased.
                        found += self._unseen(memory, *note, heading)
        return found

    def _unseen(self, memory: _Memory, path: str, blob: str, heading: str | None) -> list[Unseen]:
        text = self._text(blob)
        region, known = _region(text, heading), None
        if heading is not None and self._mirror.store.has(memory.blob):
            # A diff could blame the section for a change just beside it.
            with suppress(VaultError):
                old = self._text(memory.blob)
                was = _region(old, heading)
                if old[slice(*was)].rstrip() == text[slice(*region)].rstrip():
                    text, region, known = old, was, memory.known
        known = known or self._at(memory, blob)
        missed = within(known.missed, region)
        gaps = [span for span in without([region], known.seen) if text[slice(*span)].strip()]
        stale = missed and (heading is None or within(known.seen, region))
        if not (spans := missed if stale else gaps):
            return []
        lines = text.count("\n", 0, spans[0][0]) + 1, text.count("\n", 0, spans[-1][1] - 1) + 1
        change = Changed(path, memory.since_blob, blob)
        code: Literal["stale_read", "partly_read"] = "stale_read" if stale else "partly_read"
        return [Unseen(code, path, heading, lines, memory.since, change)]

    def _at(self, memory: _Memory, blob: str) -> Known:
        if memory.blob == blob:
            return memory.known
        text = self._text(blob)
        if blob in memory.whole:
            return Known().shown((0, len(text)))
        # The version that was shown can be gone, with a deleted cache or a purge.
        old = self._text(memory.blob) if self._mirror.store.has(memory.blob) else ""
        return memory.known.after(old, text)

    def _keep(self, path: str, commit: str, blob: str, known: Known, length: int) -> None:
        old = self._notes.pop(composed(path), None)
        new = _Memory(blob, known, commit, blob, old.whole if old else ())
        if known.missed and old:
            new = replace(new, since=old.since, since_blob=old.since_blob)
        elif blob not in new.whole and not without([(0, length)], known.seen):
            new = replace(new, whole=(*new.whole, blob)[-_WHOLE_VERSIONS:])
        self._notes[composed(path)] = new
        if len(self._notes) > MAX_NOTES:
            del self._notes[next(iter(self._notes))]

    def _text(self, blob: str) -> str:
        return self._mirror.store.get(blob).data.decode(errors="replace")


_WHOLE = (Create, Replace, Restore)


def _erasing(request: Request) -> Iterator[tuple[str, str | None]]:
    """Each note that a `replace` or `section` erases text of, by its path in the base."""
    sources: dict[str, str | None] = {}
    for change in request.changes:
        path = composed(change.path)
        source = sources.get(path, path)
        if isinstance(change, Move):
            sources[composed(change.to)], sources[path] = source, None
        elif source and isinstance(change, Replace | Section):
            yield source, change.heading if isinstance(change, Section) else None
        if isinstance(change, _WHOLE):
            sources[path] = None


def _region(text: str, heading: str | None) -> Span:
    if heading is None:
        return 0, len(text)
    section = find_section(parse(text), heading, loose=False)
    return section.heading.start, section.end
