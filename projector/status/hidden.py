"""Keeps other launches' requests for hidden notes out of a launch's answers."""

from journal.state import State
from projector.mirror.mirror import Mirror


def touches_hidden(mirror: Mirror, state: State) -> bool:
    store = mirror.store
    if not store.hide:
        return False
    base = state.base if state.base and mirror.knows(state.base) else None
    versions = [(path, base and mirror.blob(base, path)) for path in state.paths]
    versions += [(file.path, file.after) for file in state.files]
    return any(store.hides(*version) for version in versions)
