"""How likely a note is to be wanted, whatever the query: its own story, not its words."""

import json
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property, lru_cache
from math import log

from projector.index.graph import IndexedGraph
from projector.markdown.resolve import name_of
from projector.mirror.history import History

# What a note's score is multiplied by. Between the two sizes of commit it falls evenly.
_LAPSED, _BULK, _LINKS_TO_HIT = 0.6, 0.6, 1.15
_FEW_NOTES, _MANY_NOTES = 5, 50
_LATELY = 1_000  # Commits.


class Priors:
    def __init__(self, graph: IndexedGraph, history: History, now: datetime) -> None:
        self._graph, self._history, self._now = graph, history, now

    @cached_property
    def lapsed(self) -> set[int]:
        """The notes that are stale, or whose status says that they no longer hold."""
        query = "SELECT note FROM labels WHERE kind = 'lapses' AND label <= ?"
        return self._graph.index.ids(query, [f"{self._now.astimezone():%Y-%m-%d}"])

    def own(self) -> set[int]:
        """The notes that were lately written or changed alone."""
        paths = _changed_alone(self._history, self._graph.snapshot.commit)
        query = "SELECT id FROM notes WHERE path IN (SELECT value FROM json_each(?))"
        return self._graph.index.ids(query, [paths])

    def ownership(self, notes: dict[int, str]) -> dict[int, float]:
        """1 for a note that was written or changed alone, and less for one that came in bulk."""
        sizes = self._history.smallest_commits(self._graph.snapshot.commit, list(notes.values()))
        return {note: _by_size(sizes[path] or 1) for note, path in notes.items()}

    def currency(self, note: int) -> float:
        return _LAPSED if note in self.lapsed else 1

    def linking(self, path: str, best: Sequence[str]) -> float:
        """For a note that links to one of the best hits. Names are enough to tell."""
        names = {name_of(other) for other in best if other != path}
        targets = (name_of(link.target) for link in self._graph.facts(path).links[:200])
        return 1 if names.isdisjoint(targets) else _LINKS_TO_HIT


@lru_cache(2)
def _changed_alone(history: History, head: str) -> str:
    return json.dumps(history.changed_alone(head, _FEW_NOTES, _LATELY), ensure_ascii=False)


def _by_size(notes: int) -> float:
    share = log(min(max(notes, _FEW_NOTES), _MANY_NOTES) / _FEW_NOTES, _MANY_NOTES / _FEW_NOTES)
    return 1 - (1 - _BULK) * share
