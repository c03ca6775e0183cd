"""Which of the mirror's original commits can go back onto a target, with their IDs."""

from collections.abc import Collection

from projector.git.objects import Commit
from projector.git.trees import compare
from projector.mirror.history import touches_of
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import RECEIPT_PATH


def original_head(mirror: Mirror, heads: list[str], target: str | None) -> str | None:
    """The latest of `heads` that only adds to the target's history."""
    best = target
    for head in heads:
        if best is None or mirror.history.reaches(head, best):
            best = head
    return None if best == target else best


def before_skipped(
    mirror: Mirror, original: str, target: str | None, skipped: Collection[str]
) -> str | None:
    """The part of that history before the skipped commits, if it has work that no journal has."""
    head: str | None = original
    while head and any(mirror.history.reaches(head, commit) for commit in skipped):
        head = next(iter(mirror.store.commit(head).parents), None)
    if head is None or (target and not mirror.history.reaches(head, target)):
        return None
    return head if head == original or own_edits(mirror, head, target) else None


def own_edits(mirror: Mirror, head: str, base: str | None) -> list[tuple[Commit, list[str]]]:
    """The commits beyond `base` that bring no receipt, with the paths that they change."""
    store, edits = mirror.store, []
    for commit in map(store.commit, mirror.commits_beyond(head, base)):
        if any(t.after and RECEIPT_PATH.fullmatch(t.path) for t in touches_of(store, commit)):
            continue
        parent = store.commit(commit.parents[0]).tree if commit.parents else None
        changed = compare(store.tree, parent, commit.tree)
        if paths := [d.path for d in changed if not d.path.startswith(".journal/")]:
            edits.append((commit, paths))
    return edits
