"""Keeps other launches' requests for hidden notes out of a launch's answers."""

from journal.state import State
from projector.mirror.mirror import Mirror


def touches_hidden(mirror: Mirror, state: State) -> bool:
    return any(map(mirror.store.hides, state.paths))
