"""Groups the review's writes by conversation, and works out what each one changed in all."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from journal.request import Frozen
from projector.diff.merge import merge
from projector.mirror.renames import Changed
from projector.mirror.snapshot import text_if_readable
from projector.mirror.view import View
from projector.views.review_changes import Changes, Content, described
from projector.views.review_writes import Landed, ReviewedWrite

# Merging reads the whole note, and clients that take turns need one merge for each write.
_LARGEST_MERGED = 200_000


class Conversation(Frozen):
    conversation: str
    by: str
    """A client without its version, or an author."""
    machine: str | None
    start: datetime
    end: datetime
    commits: tuple[str, ...]
    """Those among the review's writes, newest first."""
    left_out: int
    """How many more it has, which the folder, the period or the limit keeps off the page."""
    net: Changes | None
    """What `commits` changed together, without the work of others. None if there is only one."""


def conversations(
    view: View, writes: Sequence[ReviewedWrite], found: Mapping[str, Landed], room: int
) -> Iterator[Conversation]:
    """Newest first. A merge stands alone, since it repeats the changes of what it brought.

    `found` is by commit, and `room` is for each, as for `described`.
    """
    groups: dict[str, list[ReviewedWrite]] = {}
    for write in writes:
        groups.setdefault(write.commit if write.merge else write.conversation, []).append(write)
    store = view.mirror.store
    left_out = Counter(
        stamp.conversation
        for stamp in view.mirror.history.stamps(view.commit)
        if stamp.conversation in groups
        and stamp.commit not in found
        and (stamp.client is not None or len(store.commit(stamp.commit).parents) == 1)
        and view.shows(stamp.commit)
    )
    for key, own in groups.items():
        oldest_first = [found[write.commit] for write in reversed(own)]
        yield Conversation(
            conversation=own[0].conversation,
            by=own[0].client,
            machine=own[0].machine,
            start=min(write.time for write in own),
            end=max(write.time for write in own),
            commits=tuple(write.commit for write in own),
            left_out=left_out[key],
            net=_net(store.content, oldest_first, room) if len(own) > 1 else None,
        )


def _net(content: Content, commits: Sequence[Landed], room: int) -> Changes:
    notes, files = _Sum(content), _Sum(content)
    for commit in commits:
        for total, changes in ((notes, commit.notes), (files, commit.files)):
            for change in changes:
                total.add(change)
    return described(notes.content, notes.changes(), files.changes(), room, {})


class _Sum:
    """Joins each file's changes into one. Where another's overlaps them, it has several."""

    def __init__(self, content: Content) -> None:
        self._stored = content
        self._merged: dict[str, bytes] = {}
        self._latest: dict[str, Changed] = {}
        self._closed: list[Changed] = []

    def content(self, blob: str) -> bytes:
        """Also gives the texts that `add` made up."""
        return self._merged[blob] if blob in self._merged else self._stored(blob)

    def add(self, change: Changed) -> None:
        earlier = self._latest.pop(change.old_path or change.path, None)
        joined = earlier and self._joined(earlier, change)
        if earlier and not joined:
            self._closed.append(earlier)
        change = joined or change
        if replaced := self._latest.pop(change.path, None):
            self._closed.append(replaced)
        self._latest[change.path] = change

    def changes(self) -> list[Changed]:
        every = sorted([*self._closed, *self._latest.values()], key=lambda change: change.path)
        return [change for change in every if change.old_path or not self._is_void(change)]

    def _is_void(self, change: Changed) -> bool:
        if change.before in self._merged and change.before and change.after:
            return self.content(change.before) == self.content(change.after)
        return change.before == change.after

    def _joined(self, earlier: Changed, later: Changed) -> Changed | None:
        before = earlier.before
        if earlier.after != later.before and not (before := self._taken_back(earlier, later)):
            return None
        origin = earlier.old_path or earlier.path
        if before and not later.after:
            return Changed(origin, before, None)
        return Changed(
            later.path, before, later.after, origin if before and origin != later.path else None
        )

    def _taken_back(self, earlier: Changed, later: Changed) -> str | None:
        """A name for the note that `later` found, with the others' work but without `earlier`."""
        if not (later.path.endswith(".md") and earlier.before and earlier.after and later.before):
            return None
        blobs = [self.content(blob) for blob in (earlier.after, later.before, earlier.before)]
        written, found, first = map(text_if_readable, blobs)
        if written is None or found is None or first is None or len(found) > _LARGEST_MERGED:
            return None
        if (text := merge(written, found, first, join_at_end=True).text) is None:
            return None
        name = earlier.before if earlier.before in self._merged else f"merged {len(self._merged)}"
        self._merged[name] = text.encode()
        return name
