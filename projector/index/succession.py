"""Which note holds now in place of one that was superseded."""

from typing import NamedTuple

from projector.index.graph import Graph


class Replacement(NamedTuple):
    path: str
    """The link as written, if no note has that name."""
    exists: bool = True


def replacements(graph: Graph, path: str) -> list[Replacement]:
    """The ends of all chains that start at the note; none if it is not superseded.

    In a cycle, the end is the last note before the chain comes round.
    """
    ends: list[Replacement] = []
    met, pending, last = {path}, [path], None
    while pending:
        note = pending.pop(0)
        found, broken = graph.successors(note)
        if note == path:
            ends += [Replacement(target, exists=False) for target in broken if not found]
        elif not found:
            ends.append(Replacement(note))
        last = note
        pending += [successor for successor in found if successor not in met]
        met.update(found)
    return ends or ([Replacement(last)] if last and last != path else [])
