"""Where a note went that a commit no longer has."""

from typing import NamedTuple

from journal.text import moment, named
from projector.mirror.authors import authorship
from projector.mirror.lineage import moved_to
from projector.mirror.mirror import Mirror
from projector.mirror.snapshot import Snapshot
from projector.notes.resolve import by_name, resolve


class Whereabouts(NamedTuple):
    message: str
    moved_to: str | None = None
    last_commit: str | None = None


def whereabouts(mirror: Mirror, snapshot: Snapshot, wanted: str) -> Whereabouts | None:
    """`wanted` is a path or a link's target. A note is followed through all of its moves."""
    names = by_name(filter(mirror.store.shows, mirror.history.paths()))
    for first in resolve("", wanted, True, lambda name: names.get(name, ())):
        path, met = first, {first}
        while left := _last_left(mirror, snapshot.commit, path):
            commit, parent, went = left
            made = authorship(mirror, commit)
            when = f"in commit {commit[:10]}, {moment(made.time)}, by {made.by}"
            if went and snapshot.note(went):
                return Whereabouts(f"{named(first)} was moved to {named(went)} {when}.", went)
            if not went or went in met:
                way = "" if path == first else f"moved to {named(path)}, and "
                cure = f"Read {named(path)} with commit {parent}."
                return Whereabouts(f"{named(first)} was {way}deleted {when}. {cure}", None, parent)
            met.add(path := went)
    return None


def _last_left(mirror: Mirror, head: str, path: str) -> tuple[str, str, str | None] | None:
    """The last commit that removed the path, a parent that has it, and where it was moved."""
    for touch in reversed(mirror.history.touches(head, path)):
        for parent in () if touch.after else mirror.store.commit(touch.commit).parents:
            if (blob := mirror.blob(parent, path)) and mirror.store.shows(path, blob):
                return touch.commit, parent, moved_to(mirror, touch.commit, path)
    return None
