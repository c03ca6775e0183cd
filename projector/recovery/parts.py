"""Cuts a history into pushes that a host takes."""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from projector.git.history_packer import HistoryPacker
from projector.git.pack_file import PackEntry
from projector.git.store import Store
from projector.git.walk import new_object_ids, new_versions
from projector.mirror.mirror import Mirror
from projector.plumbing.progress import Progress, tracked
from projector.remotes.remote import Cargo

_HEADER_BYTES = 30
"""The most that a pack adds to one entry."""


@contextmanager
def next_part(
    mirror: Mirror, old: str | None, new: str, progress: Progress, ids: list[str] | None = None
) -> Iterator[tuple[str, Cargo]]:
    """The furthest commit on the way from `old` to `new` that one push can bring, and its objects.

    It is over the remote's limit only if there is no earlier commit to stop at.
    """
    store, limit = mirror.store, mirror.remote.push_limit
    if limit is None:
        every = ids or list(new_object_ids(store, mirror.commits_beyond(new, old)))
        yield new, Cargo(len(every), lambda: store.entries(every))
        return
    commits = mirror.commits_beyond(new, old)
    stops, packer = _stops(store, commits, old), HistoryPacker(store.get)
    tip, count, packed, size = None, 0, 0, 0
    # A pack starts with its count, and a host will not wait while that is found. So the entries
    # wait in a file, which has no name and goes with the process.
    with tempfile.TemporaryFile(dir=mirror.folder) as file:
        for commit, versions in new_versions(store, tracked(progress, "Packing commits", commits)):
            for version in versions:
                pickle.dump(entry := packer.entry(*version), file)
                packed, size = packed + 1, size + len(entry.compressed) + _HEADER_BYTES
            if tip and size > limit:
                break
            if commit in stops:
                tip, count = commit, packed

        def entries() -> Iterator[PackEntry]:
            file.seek(0)
            return (pickle.load(file) for _ in range(count))

        yield tip or new, Cargo(count, entries)


def _stops(store: Store, commits: list[str], old: str | None) -> set[str]:
    """Where the branch may stand meanwhile: on the line of first parents, and above `old`."""
    above, first_parents = {old}, {}
    for commit in map(store.commit, commits):
        first_parents[commit.id] = next(iter(commit.parents), None)
        if old is None or not above.isdisjoint(commit.parents):
            above.add(commit.id)
    stops, at = set(), commits[-1] if commits else None
    while at and at in first_parents and at in above:
        stops.add(at)
        at = first_parents[at]
    return stops
