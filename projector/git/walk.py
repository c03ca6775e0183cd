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


def new_object_ids(
    store: Store, commits: Iterable[str], beneath: Store | None = None
) -> Iterator[str]:
    """The objects of `new_versions`."""
    return (new for _, added in new_versions(store, commits, beneath) for new, _ in added)


def new_versions(
    store: Store, commits: Iterable[str], beneath: Store | None = None
) -> Iterator[tuple[str, list[tuple[str, str | None]]]]:
    """Each commit, with itself and the objects that it adds to its first parent's tree, without
    repeats. Beside each object is the one that it replaces.

    `beneath` has the commits' other parents, and has probably just read them.
    """
    seen: set[str] = set()
    for commit in map(store.commit, commits):
        parent = commit.parents[0] if commit.parents else None
        holder = store if parent in seen else beneath or store
        parent_tree = holder.commit(parent).tree if parent else None
        changed = compare(store.tree, parent_tree, commit.tree, folders=True, older=holder.tree)
        added = (
            (after[1], before[1] if before else None)
            for _, before, after in changed
            if after and after[0] != SUBMODULE
        )
        versions = []
        for version in ((commit.id, None), (commit.tree, parent_tree), *added):
            if version[0] not in seen:
                seen.add(version[0])
                versions.append(version)
        yield commit.id, versions


def copy_history(source: Store, target: Store, head: str, known: Callable[[str], bool]) -> None:
    target.copy(source, new_object_ids(source, new_commits(source, head, known), target))
