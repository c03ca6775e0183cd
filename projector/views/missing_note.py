"""Where a note went that a commit no longer has."""

from typing import NamedTuple

from projector.markdown.resolve import by_name, resolve
from projector.mirror.authors import authorship
from projector.mirror.lineage import moved_to
from projector.mirror.view import View
from projector.plumbing.wording import moment, named


class MissingNote(NamedTuple):
    message: str
    moved_to: str | None = None
    last_commit: str | None = None


def missing_note(view: View, wanted: str) -> MissingNote | None:
    """`wanted` is a path or a link's target. A note is followed through all of its moves."""
    mirror, snapshot, names = view.mirror, view.snapshot, by_name(view.past_notes())
    for first in resolve("", wanted, True, lambda name: names.get(name, ())):
        path, met = first, {first}
        while left := _last_left(view, path):
            commit, parent, went = left
            made = authorship(mirror, commit)
            when = f"in commit {commit[:10]}, {moment(made.time)}, by {made.by}"
            if went and snapshot.note(went):
                return MissingNote(f"{named(first)} was moved to {named(went)} {when}.", went)
            if not went or went in met:
                way = "" if path == first else f"moved to {named(path)}, and "
                cure = f"Read {named(path)} with commit {parent}."
                return MissingNote(f"{named(first)} was {way}deleted {when}. {cure}", None, parent)
            met.add(path := went)
    return None


def _last_left(view: View, path: str) -> tuple[str, str, str | None] | None:
    """The last commit that removed the path, a parent that has it, and where it was moved."""
    mirror = view.mirror
    for touch in reversed(view.touches(path)):
        for parent in () if touch.after else mirror.store.commit(touch.commit).parents:
            if mirror.blob(parent, path):
                return touch.commit, parent, moved_to(mirror, touch.commit, path)
    return None
