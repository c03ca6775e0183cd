"""The commits that were the branch's head in turn, as far as history can tell."""

from projector.mirror.mirror import Mirror


def main_parent(mirror: Mirror, commit: str) -> str | None:
    """The parent that was the branch's head. After a `git pull` that is the second, which shows
    in its having receipts that the first lacks."""
    parents = mirror.store.commit(commit).parents
    if len(parents) > 1 and not mirror.landings(parents[0], beyond=parents[1]):
        return next((p for p in parents[1:] if mirror.landings(p, beyond=parents[0])), parents[0])
    return next(iter(parents), None)


def last_before(mirror: Mirror, head: str, time: float) -> str | None:
    """The commit that held the vault just before that POSIX time, if it existed."""
    commit: str | None = head
    while commit and mirror.store.commit(commit).time.timestamp() >= time:
        commit = main_parent(mirror, commit)
    return commit
