"""The vault at one commit, with its past, as one launch may see it. Nothing hidden is in it."""

from dataclasses import dataclass
from typing import TypedDict

from journal.paths import is_note
from projector.mirror.history import Touch
from projector.mirror.mirror import Mirror
from projector.mirror.revisions import (
    Wait,
    at_date,
    find_commit,
    find_head,
    is_date,
    is_head,
    unambiguous,
)
from projector.mirror.snapshot import Snapshot


class Opening(TypedDict):
    commit: str
    vault: str
    freshness: str


@dataclass(frozen=True)
class View:
    mirror: Mirror
    snapshot: Snapshot
    freshness: str
    """Says how the commit was chosen, and when the remote was last asked."""
    stale: bool = False
    """It stands in for a head that could not be fetched."""
    is_past: bool = False
    """A date chose it, and the vault has changed since."""

    @property
    def commit(self) -> str:
        return self.snapshot.commit

    @property
    def opening(self) -> Opening:
        """What every reply starts with."""
        name = self.mirror.remote.name
        return {"commit": self.commit, "vault": name, "freshness": self.freshness}

    def shows(self, commit_id: str) -> bool:
        """False for a commit that changes hidden files and no note that is shown."""
        store = self.snapshot.store
        if not store.hide:
            return True
        commit = store.commit(commit_id)
        parent = store.commit(commit.parents[0]).tree if commit.parents else None
        shown = [path for path, _, _ in store.changes(parent, commit.tree)]
        every = sum(1 for _ in store.hiding(()).changes(parent, commit.tree))
        return len(shown) == every or any(map(is_note, shown))

    def touches(self, path: str, until: str | None = None) -> list[Touch]:
        """What happened to a file up to this commit or an earlier one, oldest first."""
        touches = self.mirror.history.touches(until or self.commit, path)
        return [touch for touch in touches if not touch.is_hidden(self.snapshot.store)]

    def past_notes(self) -> list[str]:
        """The paths that notes have, or once had."""
        return list(filter(self.snapshot.store.shows, self.mirror.history.paths()))


def view_of(mirror: Mirror, name: str | None, fresh: bool, wait: Wait | None) -> View:
    date = name.strip() if name and is_date(mirror, name) else None
    if name and not date and not is_head(name):
        return View(mirror, mirror.snapshot(find_commit(mirror, name)), "pinned, head not checked")
    head, failure = find_head(mirror, fresh, wait)
    if date and (commit := at_date(mirror, head, date)) != head:
        said = f"THE PAST: the vault as it was at the end of {date}, not as it is now"
        return View(mirror, mirror.snapshot(commit), said, is_past=True)
    snapshot = mirror.snapshot(unambiguous(mirror, name.strip(), head) if name else head)
    if not failure:
        return View(mirror, snapshot, "head checked just now")
    seen = f"{mirror.fetched_at():%Y-%m-%d %H:%M} UTC"
    said = f"remote unreachable, so this is the last known head, of {seen}. {failure.message}"
    return View(mirror, snapshot, said, stale=True)
