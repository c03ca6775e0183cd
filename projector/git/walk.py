"""Walking the part of a history that the other side lacks."""

from collections.abc import Callable, Iterable, Iterator

from projector.git.objects import SUBMODULE
from projector.git.store import Store
from projector.git.trees import compare


def new_commits(store: Store, head: str, known: Callable[[str], bool]) -> list[str]:
    """The commits that `head` reaches without passing a known one, parents first."""
    order: list[str] = []
    seen: set[str] = set()
    pending = [(head, False)]
    while pending:
        commit, parents_done = pending.pop()
        if parents_done:
            order.append(commit)
        elif commit not in seen:
            seen.add(commit)
            if not known(commit):
                pending.append((commit, True))
                pending.extend((parent, False) for parent in store.commit(commit).parents[::-1])
    return order


def new_object_ids(store: Store, commits: Iterable[str]) -> Iterator[str]:
    """The given commits and the objects that each adds to its first parent's tree, without
    repeats."""
    seen: set[str] = set()
    for commit in map(store.commit, commits):
        parent_tree = store.commit(commit.parents[0]).tree if commit.parents else None
        changed = compare(store.tree, parent_tree, commit.tree, folders=True)
        added = (d.after[1] for d in changed if d.after and d.after[0] != SUBMODULE)
        for object_id in (commit.id, commit.tree, *added):
            if object_id not in seen:
                seen.add(object_id)
                yield object_id


def copy_history(source: Store, target: Store, head: str, known: Callable[[str], bool]) -> None:
    target.copy(source, new_object_ids(source, new_commits(source, head, known)))
