"""What the owner reviews: the commits of a period with their diffs, and what needs attention."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from html import escape
from itertools import islice

from journal.request import Frozen
from journal.store import Journal
from journal.text import folded
from projector.diff.loss import losses
from projector.diff.unified import comparison
from projector.diff.words import Line, word_diff
from projector.launch import Launch
from projector.mirror.authors import authorship
from projector.mirror.mirror import Mirror
from projector.mirror.narrowing import narrowing
from projector.mirror.renames import Changed, changes_of, concerns, names, with_sent_moves
from projector.mirror.snapshot import readable_text
from projector.mirror.view import View
from projector.status.outcome import AtMost
from projector.status.overview import Summary, overview
from projector.status.reviewed import LastReview, remember, reviewed
from projector.views.needs_you import Item, is_new, needs_you
from projector.views.pin import folder_of

MAX_WRITES = 3000
# The diffs share this many bytes of the page, which keeps 1,000 writes under 5 MB.
_DIFFS_BYTES = 2_600_000
_ONE_WRITE_BYTES = 40_000
_LINE_BYTES, _PART_BYTES, _NOTE_BYTES = 60, 14, 260


class ReviewedNote(Frozen):
    path: str
    old_path: str | None
    kind: str
    added: int
    removed: int
    at_most: AtMost = False
    removes_much: bool
    readable: bool
    lines: tuple[Line, ...]
    cut: bool


class ReviewedWrite(Frozen):
    commit: str
    new: bool
    time: datetime
    by: str
    reason: str
    request_id: str | None
    outside: bool
    """It has no receipt: it was not made through a journal."""
    can_undo: bool
    url: str | None
    added: int
    removed: int
    at_most: AtMost = False
    removes_much: bool
    notes: tuple[ReviewedNote, ...]
    note_count: int

    @property
    def cut(self) -> bool:
        return len(self.notes) < self.note_count or any(note.cut for note in self.notes)


class Review(Frozen):
    commit: str
    vault: str
    freshness: str
    made: datetime
    since: str
    last_review: datetime | None
    needs_you: tuple[Item, ...]
    by: str | None
    folder: str | None
    requests: tuple[Summary, ...]
    """The unsaved and the undetermined, from whatever time."""
    writes: tuple[ReviewedWrite, ...]
    """Newest first."""
    older: bool
    """The period has more writes than a page holds."""
    file: str | None = None


def review(launch: Launch, within: str | None, since: str | None, by: str | None) -> Review:
    """Only a review of everything, at a head that was just checked, counts as the last one."""
    view, mirror, folder = launch.view(), launch.mirror, folder_of(within)
    seen, now, rows = reviewed(launch), mirror.clock.now(), overview(launch, None).requests
    wanted = narrowing(mirror, since or "7d", by)
    kept = wanted.commits(mirror, view.commit)
    if kept is not None and not since and seen.last:
        # A commit's date says little of when it reached the branch.
        stamps = mirror.history.stamps(view.commit, seen.last.time.timestamp())
        if mirror.knows(seen.last.head):
            stamps += map(mirror.history.stamp, mirror.commits_beyond(view.commit, seen.last.head))
        kept |= {stamp.commit for stamp in stamps if stamp.is_by(wanted.by)}
    is_long_ago = seen.last and now - seen.last.time > timedelta(days=7)
    items = needs_you(launch, view, rows, seen, wanted.by, folder)
    found = list(islice(_commits(launch.journal, view, kept, folder), MAX_WRITES + 1))
    shown, writes, room = found[:MAX_WRITES], [], _DIFFS_BYTES
    for number, (commit, changes) in enumerate(shown):
        share = _Room(min(room // (len(shown) - number), _ONE_WRITE_BYTES))
        room -= share.left
        writes.append(_write(mirror, commit, changes, share, is_new(view, commit, seen)))
        room += share.left
    if not (since or by or folder or view.stale):
        last = LastReview(time=now, head=view.commit, seq=launch.journal.last_mark()[0])
        remember(launch, lambda old: old.model_copy(update={"last": last}))
    return Review(
        **view.opening,
        made=now,
        since=since or ("the last review" if is_long_ago else "7d"),
        last_review=seen.last.time if seen.last else None,
        needs_you=tuple(items),
        by=wanted.by or None,
        folder=folder or None,
        requests=tuple(_waiting(launch, rows, wanted.by, folder)),
        writes=tuple(writes),
        older=len(found) > MAX_WRITES,
    )


class _Room:
    def __init__(self, size: int) -> None:
        self.left = size

    def takes(self, size: int) -> bool:
        fits = size <= self.left
        self.left -= size * fits
        return fits


def _commits(
    journal: Journal, view: View, kept: set[str] | None, folder: str
) -> Iterator[tuple[str, list[Changed]]]:
    mirror = view.mirror
    for commit in mirror.history.commits(view.commit):
        if (kept is None or commit in kept) and view.shows(commit):
            changes = changes_of(mirror.store, mirror.store.commit(commit))
            if {"added", "deleted"} <= {change.kind for change in changes}:
                request_id = authorship(mirror, commit).request_id
                changes = with_sent_moves(changes, journal.state(request_id or "").request)
            changes = [change for change in changes if concerns(change, folder)]
            # A commit to other files alone is news too, unless it only starts the vault.
            if changes or (not folder and len(mirror.store.commit(commit).parents) == 1):
                yield commit, changes


def _waiting(launch: Launch, rows: Sequence[Summary], by: str, folder: str) -> Iterator[Summary]:
    journal = launch.journal
    for row in rows:
        if (row.unsaved or row.status == "undetermined") and by in folded(row.client):
            paths = tuple(dict.fromkeys(journal.state(row.request_id).paths))
            if not folder or any(names(folder, path) for path in paths):
                yield row.model_copy(update={"paths": paths[:5]})


def _write(
    mirror: Mirror, commit: str, changes: list[Changed], room: _Room, new: bool
) -> ReviewedWrite:
    made, notes, listed = authorship(mirror, commit), list[ReviewedNote](), 0
    for change in changes:
        size = _NOTE_BYTES + _size(change.path + (change.old_path or ""))
        is_listed = listed == len(notes) and (room.takes(size) or not notes)
        notes.append(_note(mirror, change, room if is_listed else _Room(0)))
        listed += is_listed
    return ReviewedWrite(
        commit=commit,
        new=new,
        time=made.time,
        by=made.by,
        reason=made.reason,
        request_id=made.request_id,
        outside=made.client is None and made.problem is None,
        can_undo=bool(changes) and len(mirror.store.commit(commit).parents) < 2,
        url=mirror.remote.commit_url(commit),
        added=sum(note.added for note in notes),
        removed=sum(note.removed for note in notes),
        at_most=any(note.at_most for note in notes),
        removes_much=any(note.removes_much for note in notes),
        notes=tuple(notes[:listed]),
        note_count=len(notes),
    )


def _note(mirror: Mirror, change: Changed, room: _Room) -> ReviewedNote:
    old, new = (readable_text(mirror.store, b) if b else "" for b in (change.before, change.after))
    readable = old is not None and new is not None
    compared = comparison(old or "", new or "") if readable else comparison("", "")
    lines, cut = [], False
    for line in word_diff(compared):
        if not room.takes(_LINE_BYTES + sum(_size(text) + _PART_BYTES for text, _ in line.parts)):
            cut = True
            break
        lines.append(line)
    return ReviewedNote(
        path=change.path,
        old_path=change.old_path,
        kind=change.kind,
        added=compared.added,
        removed=compared.removed,
        at_most=not compared.exact,
        removes_much=losses([(old or "", new or "")])[0].is_much,
        readable=readable,
        lines=tuple(lines),
        cut=cut,
    )


def _size(text: str) -> int:
    return len(escape(text).encode(errors="replace"))
