"""A tool may erase only text that a read on its connection has shown as the base holds it."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from journal.errors import VaultError
from journal.request import Change, Move, Request
from journal.text import composed
from projector.diff.alignment import aligned
from projector.diff.unified import lines_of
from projector.markdown.document import Span
from projector.mirror.mirror import Mirror
from projector.mirror.renames import Changed
from projector.mirror.snapshot import Snapshot, rough_text
from projector.write.erasing import ERASING, erased_spans
from projector.write.plan import LOCAL_FAULTS, Editor
from projector.write.workspace import Workspace

MAX_NOTES = 5000
_MAX_VERSIONS = 8


@dataclass(frozen=True)
class Version:
    """One version of a note that the connection has read or written."""

    blob: str
    commit: str
    depth: int
    shown: tuple[Span, ...]


@dataclass(frozen=True)
class Unread:
    """A change that would erase text which the connection was not shown."""

    code: Literal["stale_read", "partly_read", "not_read"]
    change: Change
    since: str | None = None
    missed: Changed | None = None
    """The difference from the commit `since` to the base, if seeing it is enough."""


class ReadGuard:
    """Holds blob IDs and offsets, never text. What it has forgotten must be read again."""

    def __init__(self, mirror: Mirror, earlier: "ReadGuard | None" = None) -> None:
        """`earlier` is the same connection's guard from before its settings changed."""
        self._mirror = mirror
        self._notes: dict[str, list[Version]] = earlier._notes if earlier else {}
        """Each note's versions, newest first."""
        self._lock: threading.RLock = earlier._lock if earlier else threading.RLock()

    def met(self, path: str, commit: str, blob: str, shown: Iterable[Span] = ()) -> None:
        """A version that the connection wrote has no `shown`. It only outdates earlier reads."""
        depth = self._mirror.depth(commit)
        with self._lock:
            versions = {v.blob: v for v in self._notes.pop(composed(path), ())}
            if same := versions.pop(blob, None):
                depth, commit = max((depth, commit), (same.depth, same.commit))
            new = Version(blob, commit, depth, _merged([*shown, *(same.shown if same else ())]))
            kept = sorted([new, *versions.values()], key=lambda version: -version.depth)
            # Many writes in a row must not push out the read that they rest on.
            kept = [v for number, v in enumerate(kept) if v.shown or not number]
            self._notes[composed(path)] = kept[:_MAX_VERSIONS]
            if len(self._notes) > MAX_NOTES:
                del self._notes[next(iter(self._notes))]

    def diffed(self, change: Changed, commit: str) -> None:
        """A whole difference was shown, so what had been read before it is read after it."""
        if change.after:
            new = self._text(change.after)
            shown = [] if change.before else [(0, len(new))]
            for version in self._versions(change.old_path or change.path):
                if version.blob == change.before:
                    shown = _mapped(self._text(version.blob), new, version.shown)
            self.met(change.path, commit, change.after, shown)

    def unread(self, request: Request) -> Iterator[Unread]:
        """The mirror must know the request's base."""
        changes = list(request.changes)
        while changes and not isinstance(changes[-1], ERASING):
            changes.pop()
        base = Snapshot(self._mirror.store, request.base_commit)
        workspace = Workspace(base)
        editor = Editor(self._mirror, workspace, request)
        origins: dict[str, str] = {}
        for number, change in enumerate(changes, 1):
            try:
                path = workspace.find(change.path) if isinstance(change, ERASING) else None
                if path and (note := base.note(origins.get(composed(path), path))):
                    now = rough_text(workspace.content(path))
                    yield from self._judge(change, *note, now)
                paths = workspace.paths() if isinstance(change, Move) else ()
                if number < len(changes):
                    editor.apply(change)
            except VaultError as error:
                if error.code in LOCAL_FAULTS:
                    raise
                continue  # The writer says why it does not apply.
            if isinstance(change, Move):
                # All at once, since one of a folder's notes may take another's place.
                moves = {
                    old: new for old in map(composed, paths) if (new := change.destination(old))
                }
                left = {old: "" for old in moves if not workspace.find(old)}
                origins |= left | {new: origins.get(old, old) for old, new in moves.items()}

    def _judge(self, change: Change, path: str, blob: str, now: str) -> Iterator[Unread]:
        """`now` is the note after the request's earlier changes."""
        text, versions = self._text(blob), self._versions(path)
        erased = _mapped(now, text, erased_spans(now, change))
        if not erased:
            return
        outdated: Version | None = None
        for version in versions:
            old = self._text(version.blob)
            spans = erased if version.blob == blob else erased_spans(old, change)
            if _parts(old, spans) != _parts(text, erased):
                outdated = version
                break
            if _covers(version.shown, old, spans):
                return
        if not outdated and _covers((), text, erased):
            return
        read = [version for version in versions if version.shown]
        if not read or not outdated:
            yield Unread("partly_read" if read else "not_read", change)
            return
        for version in read:
            old = self._text(version.blob)
            spans = erased_spans(old, change) or [(0, len(old))]
            if _covers(version.shown, old, spans):
                since = outdated if version.blob == blob else version
                yield Unread("stale_read", change, since.commit, Changed(path, since.blob, blob))
                return
        yield Unread("stale_read", change)

    def _versions(self, path: str) -> list[Version]:
        """Less those that a purge or a deleted cache has taken away."""
        with self._lock:
            versions = list(self._notes.get(composed(path), ()))
        return [version for version in versions if self._mirror.knows(version.commit)]

    def _text(self, blob: str) -> str:
        return rough_text(self._mirror.store.get(blob).data)


def _parts(text: str, spans: Iterable[Span]) -> list[str]:
    return [text[start:end].rstrip() for start, end in spans]


def _covers(shown: Iterable[Span], text: str, spans: Iterable[Span]) -> bool:
    """Whether nothing but white space in `spans` lies outside `shown`, which is in order."""
    for start, end in spans:
        for first, last in (*shown, (end, end)):
            if text[start : min(first, end)].strip("\ufeff \t\r\n"):
                return False
            start = max(start, last)
    return True


def _merged(spans: Iterable[Span]) -> tuple[Span, ...]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    return tuple(merged)


def _mapped(old: str, new: str, spans: Iterable[Span]) -> list[Span]:
    """The same parts in `new`, each widened to hold the changed lines that it touches."""
    if old == new:
        return list(spans)
    sides = lines_of(old), lines_of(new)
    was, now = (list(accumulate(map(len, lines), initial=0)) for lines in sides)
    edits = [(was[a], was[b], now[c], now[d]) for a, b, c, d in aligned(*sides).edits]

    def place(at: int, is_end: bool) -> int:
        shift = 0
        for start, end, new_start, new_end in edits:
            if at < start or (at == start and not (is_end and start == end)):
                break
            if at < end:
                return new_end if is_end else new_start
            shift = new_end - end
        return at + shift

    return [(place(start, False), place(end, True)) for start, end in spans]
