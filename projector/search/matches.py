"""Which notes a search finds, and in what order. `Selection` filters them and `Ranking` ranks."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple, Self, get_args

from journal.errors import VaultError
from journal.text import UNPRINTABLE, one_line
from projector.index.graph import IndexedGraph
from projector.markdown.facts import tag_key
from projector.mirror.history import History
from projector.plumbing.wording import named
from projector.search.absent_words import absent_remark
from projector.search.conditions import AllOf, Condition, Filter
from projector.search.filters import parse_filter
from projector.search.priors import Priors
from projector.search.query import Query, asks_nothing, parse_query
from projector.search.ranking import Ranking
from projector.search.selection import Selection

DEFAULT_LIMIT = 10
MAX_LIMIT = 50
# A note moves up to its replacement only within a block of ranks, so that pages fit together.
_BLOCK = 60

Sort = Literal["relevance", "changed", "path"]


@dataclass(frozen=True)
class Search:
    query: Query | None
    filter: Filter | None
    folder: str
    sort: str
    limit: int
    wordless: bool
    """A query was given, but nothing in it can be searched for."""

    @classmethod
    def of(
        cls,
        query: str,
        filter: str,
        folder: str,
        tag: str | None,
        sort: str | None,
        limit: int | None,
        now: datetime,
        also: Sequence[str] = (),
    ) -> Self:
        limit = DEFAULT_LIMIT if limit is None else limit
        if not 1 <= limit <= MAX_LIMIT:
            raise VaultError("invalid_request", f"limit must be from 1 to {MAX_LIMIT}.")
        if tag and not tag_key(tag):
            raise VaultError("invalid_request", "tag has no name. Give one, or leave it out.")
        if sort and sort not in get_args(Sort):
            raise VaultError("invalid_request", "sort is relevance, changed or path.")
        parts = [
            part for part in (parse_filter(filter, now), tag and Condition("tag", tag)) if part
        ]
        parsed, folder = parse_query(query, also), UNPRINTABLE.sub(" ", folder)
        blank = all(map(asks_nothing, (query, *also)))
        wordless = parsed is None and not (blank and (parts or sort))
        kept = AllOf(tuple(parts)) if parts else None
        return cls(parsed, kept, folder, sort or "relevance", limit, wordless)


class Found(NamedTuple):
    paths: list[str]
    total: int
    """How many notes match."""
    tail: int | None
    """Where in `paths` the weak matches start, if any are weak."""
    weak: int


class Matches:
    def __init__(
        self, graph: IndexedGraph, history: History, wanted: Search, now: datetime
    ) -> None:
        self._priors = Priors(graph, history, now)
        self._graph = graph
        self._history = history
        self._wanted = wanted
        self.ranking = Ranking(graph.index, wanted.query, self._priors) if wanted.query else None
        narrowed = wanted.filter or wanted.folder or wanted.sort != "relevance"
        matching = self.ranking.matching() if self.ranking and narrowed else None
        self.selection = Selection(graph, history, matching)
        self._keep = self._kept(self.selection, matching)

    def first(self, count: int) -> Found:
        """At least the first `count` paths, if there are so many."""
        ranking, keep, depth = self.ranking, self._keep, -(-count // _BLOCK) * _BLOCK
        if not ranking or self._wanted.sort != "relevance":
            paths = self._sorted()
            return Found(self._with_replacements(paths[:depth]), len(paths), None, 0)
        paths, total = ranking.best(keep, depth), ranking.total() if keep is None else len(keep)
        strong = depth if ranking.strong is None else min(ranking.strong, depth)
        rows = self._with_replacements(paths[:strong])
        tail = dict.fromkeys([*rows, *self._with_replacements(paths[strong:depth])])
        if ranking.strong is None:
            return Found(rows, total, None, 0)
        return Found(list(tail), total, len(rows), total - len(set(rows).intersection(paths)))

    def query_remarks(self, total: int) -> list[str]:
        """What of the query was not searched for or not found, given the `total` of matches."""
        query, index = self._wanted.query, self._graph.index
        if not query or not self.ranking:
            return []
        found = []
        if query.unsearched:
            symbols = named(one_line(" ".join(query.unsearched), 100))
            found.append(f"Symbols are not indexed, so {symbols} was left out.")
        is_narrowed = self._wanted.filter or self._wanted.folder
        found.append(absent_remark(index, self.ranking, query, self._keep if is_narrowed else None))
        if not total and any(w.phrases for w in query.wordings) and (words := query.unquoted()):
            keep = self._kept(Selection(self._graph, self._history), None)
            if best := ", ".join(map(named, Ranking(index, words, self._priors).best(keep, 3))):
                found.append(f"Without the quotes, the best notes are {best}.")
        return found

    def _kept(self, selection: Selection, matching: set[int] | None) -> set[int] | None:
        """Those of `matching` that the filter and folder keep. None stands for all."""
        sets = [] if matching is None else [matching]
        sets += [selection.keep(self._wanted.filter)] if self._wanted.filter else []
        sets += [selection.under(self._wanted.folder)] if self._wanted.folder else []
        return set.intersection(*sets) if sets else None

    def _sorted(self) -> list[str]:
        """Every match, by path or by its last change."""
        snapshot = self._graph.snapshot
        paths = list(snapshot.notes) if self._keep is None else self.selection.paths(self._keep)
        if self._wanted.sort == "changed":
            stamps = self._history.stamps(snapshot.commit)
            last, times = self._history.changed_in(stamps), {s.n: s.time for s in stamps}
            paths.sort(key=lambda path: (-times.get(last.get(path, 0), 0), -last.get(path, 0)))
        return paths

    def _with_replacements(self, paths: list[str]) -> list[str]:
        """Puts a superseded note directly below its replacement, at the better rank of the two."""
        rows: dict[str, None] = {}
        for start in range(0, len(paths), _BLOCK):
            groups: dict[tuple[str, ...], list[str]] = {}
            for path in paths[start : start + _BLOCK]:
                found = self._graph.replacements(path)
                ends = [each.path for each in found if each.exists]
                groups.setdefault(tuple(ends or [path]), []).append(path)
            for current, members in groups.items():
                rows |= dict.fromkeys([*current, *members])
        return list(rows)
