"""What the owner reviews: what needs attention, and the commits of a period with their diffs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice

from journal.request import Frozen
from projector.launch import Launch
from projector.mirror.narrowing import Narrowing, narrowing
from projector.mirror.view import View
from projector.status.overview import Summary, overview
from projector.status.reviewed import LastReview, Reviewed, remember, reviewed
from projector.views.needs_you import Item, is_new, needs_you
from projector.views.pin import folder_of
from projector.views.review_conversations import Conversation, conversations
from projector.views.review_room import shared, size_of
from projector.views.review_writes import Landed, ReviewedWrite, landed, reviewed_write

MAX_WRITES = 3000
# The diffs share this many bytes of the page, which keeps 1,000 writes under 5 MB.
_DIFFS_BYTES = 2_200_000
_ONE_DIFF_BYTES = 400_000
# No diff gets more than this many even shares, which bounds what is worked out only to be cut.
_MOST_SHARES = 8
# How many characters of words are kept for the page's filter to choose from.
_WORDS = 30_000_000
# Windows has no local time before this, in seconds since 1970.
_EARLIEST = 2 * 86_400


class Review(Frozen):
    commit: str
    vault: str
    freshness: str
    last_fetch: datetime | None
    """Given only if the remote could not be reached now."""
    made: datetime
    since: str
    start: datetime | None
    """Of the period, unless `since` names a commit."""
    last_review: datetime | None
    needs_you: tuple[Item, ...]
    by: str | None
    folder: str | None
    requests: tuple[Summary, ...]
    """The unsaved and the undetermined, from whatever time."""
    conversations: tuple[Conversation, ...]
    writes: tuple[ReviewedWrite, ...]
    """Newest first. Those that `needs_you` names are among them, from whatever time."""
    older: bool
    """The period has more writes than a page holds."""
    file: str | None = None


def review(
    launch: Launch,
    within: str | None,
    since: str | None,
    by: str | None,
    show: Callable[[Review], object],
) -> Review:
    """It counts as the last review once `show` has returned, and only if it is of everything, at a
    head that was just checked."""
    view, mirror, folder = launch.view(), launch.mirror, folder_of(within)
    since = (since or "").strip()
    seen, now, rows = reviewed(launch), mirror.clock.now(), overview(launch, None).requests
    this = LastReview(time=now, head=view.commit, seq=launch.journal.last_mark()[0])
    wanted, last = narrowing(mirror, since or "7d", by), None if since else seen.last
    items = needs_you(launch, view, rows, seen, wanted.by, folder)

    kept = _period(view, wanted, last)
    commits = (c for c in mirror.history.commits(view.commit) if kept is None or c in kept)
    changed = filter(None, (landed(launch.journal, view, commit, folder) for commit in commits))
    found = {each.commit: each for each in islice(changed, MAX_WRITES)}
    flagged = {commit for item in items for commit in (item.commit, *item.undo) if commit}
    older = any(each.commit not in flagged for each in changed)
    for commit in flagged - found.keys():
        if each := landed(launch.journal, view, commit, folder):
            found[commit] = each
    writes = list(_writes(view, found, flagged, kept, seen))
    room = _draft_room(len({write.conversation for write in writes}))
    writes, groups = _fitted(writes, list(conversations(view, writes, found, room)), flagged)

    start = datetime.fromtimestamp(max(wanted.start, _EARLIEST), UTC)
    is_long_ago = last and now - last.time > timedelta(days=7)
    result = Review(
        **view.opening,
        last_fetch=mirror.fetched_at() if view.stale else None,
        made=now,
        since=since or ("the last review" if is_long_ago else "7d"),
        start=None if wanted.after else min(start, last.time) if last else start,
        last_review=seen.last.time if seen.last else None,
        needs_you=tuple(items),
        by=wanted.by or None,
        folder=folder or None,
        requests=tuple(_waiting(rows, items)),
        conversations=tuple(groups),
        writes=tuple(writes),
        older=older,
    )
    show(result)
    if not (since or wanted.by or folder or view.stale):
        remember(launch, lambda old: old.model_copy(update={"last": this}))
    return result


def _period(view: View, wanted: Narrowing, last: LastReview | None) -> set[str] | None:
    """The commits that are wanted, and those since the `last` review. None stands for all."""
    mirror = view.mirror
    kept = wanted.commits(mirror, view.commit)
    if kept is not None and last:
        # A commit's date says little of when it reached the branch.
        stamps = mirror.history.stamps(view.commit, last.time.timestamp())
        if mirror.knows(last.head):
            stamps += map(mirror.history.stamp, mirror.commits_beyond(view.commit, last.head))
        kept |= {stamp.commit for stamp in stamps if stamp.is_by(wanted.by)}
    return kept


def _waiting(rows: Sequence[Summary], items: Sequence[Item]) -> Iterator[Summary]:
    paths = {i.request_id: i.paths for i in items if i.kind in ("unsaved", "undetermined")}
    for row in rows:
        if row.request_id in paths:
            yield row.model_copy(update={"paths": paths[row.request_id][:5]})


def _writes(
    view: View,
    found: Mapping[str, Landed],
    flagged: set[str],
    kept: set[str] | None,
    seen: Reviewed,
) -> Iterator[ReviewedWrite]:
    words = _WORDS
    for commit in sorted(found, key=view.mirror.history.age, reverse=True):
        room = _draft_room(len(flagged if commit in flagged else found))
        new, in_period = is_new(view, commit, seen), kept is None or commit in kept
        write = reviewed_write(view, found[commit], room, new=new, in_period=in_period)
        words -= len(write.words)
        yield write if words >= 0 else write.model_copy(update={"words": "", "lacks_words": True})


def _draft_room(count: int) -> int:
    return min(_MOST_SHARES * _DIFFS_BYTES // max(count, 1), _ONE_DIFF_BYTES)


def _fitted(
    writes: Sequence[ReviewedWrite], groups: Sequence[Conversation], flagged: set[str]
) -> tuple[list[ReviewedWrite], list[Conversation]]:
    """The net diffs may take a third, and the flagged writes at least half of what is left."""
    nets = shared([group.net for group in groups if group.net], _DIFFS_BYTES // 3, _ONE_DIFF_BYTES)
    room = _DIFFS_BYTES - sum(map(size_of, nets))
    first = [write for write in writes if write.commit in flagged]
    first = shared(first, max(room // 2, room * len(first) // (len(writes) or 1)), _ONE_DIFF_BYTES)
    room -= sum(map(size_of, first))
    rest = shared([w for w in writes if w.commit not in flagged], room, _ONE_DIFF_BYTES)
    by_commit, net = {write.commit: write for write in (*first, *rest)}, iter(nets)
    return (
        [by_commit[write.commit] for write in writes],
        [group.model_copy(update={"net": group.net and next(net)}) for group in groups],
    )
