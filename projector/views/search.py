"""Ranked or filtered notes, with the sentences around each hit."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Literal, Self, get_args

from journal.errors import VaultError
from journal.request import Frozen
from journal.text import UNPRINTABLE, counted, named, one_line, size_of
from projector.index.graph import Graph
from projector.index.index import Index
from projector.index.ranking import Ranking
from projector.index.selection import Selection
from projector.index.spelling import absent_remark
from projector.index.succession import replacements
from projector.mirror.history import History
from projector.mirror.snapshot import misnamed_remark
from projector.notes.document import LONE_CR
from projector.notes.excerpts import excerpts
from projector.notes.facts import tag_key
from projector.notes.filters import AllOf, Filter, Term, parse_filter
from projector.notes.query import Query, asks_nothing, parse_query
from projector.views.listing import no_folder, title_of, under
from projector.views.pin import Pin
from projector.views.reply import Reply, Result, framed, paged, remarks
from projector.views.standing import Standing, standing_of

DEFAULT_LIMIT = 10
MAX_LIMIT = 50
# A note moves up to its replacement only within a block of ranks, so that pages fit together.
_BLOCK = 60
_EXCERPTS, _EXCERPTS_OF_ONE_NOTE, _TASKS = 2, 50, 20
# Bytes kept for what a hit says of its note, and for the reply's remarks.
_AROUND_EXCERPTS = 4_000
_UNSEARCHED = "Not UTF-8, or over 1 MiB."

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
        parts = [part for part in (parse_filter(filter, now), tag and Term("tag", tag)) if part]
        parsed, folder = parse_query(query, also), UNPRINTABLE.sub(" ", folder)
        blank = all(map(asks_nothing, (query, *also)))
        wordless = parsed is None and not (blank and (parts or sort))
        kept = AllOf(tuple(parts)) if parts else None
        return cls(parsed, kept, folder, sort or "relevance", limit, wordless)


class Excerpt(Frozen):
    line: int
    heading: str | None
    text: str


class Hit(Standing):
    path: str
    title: str
    description: str
    excerpts: tuple[Excerpt, ...]
    more: int = 0
    """Tasks or matches that are not among the excerpts."""

    @property
    def text(self) -> str:
        lines = [f"{self.path} | {self.title} | {self.standing}"]
        for excerpt in self.excerpts:
            section = f", under {excerpt.heading}" if excerpt.heading else ""
            lines.append(f"  line {excerpt.line}{section}: {excerpt.text}")
        if self.more:
            lines.append(f"  and {self.more:,} more")
        return "\n".join(lines if self.excerpts else [*lines, f"  {self.description}"]).rstrip()


class Hits(Reply):
    hits: tuple[Hit, ...]
    total: int = 0
    """How many notes match. A replacement that is shown without matching does not count."""

    def body(self) -> list[str]:
        rows = framed("\n".join(hit.text for hit in self.hits))
        return [f"{counted(self.total, 'note')} found", rows] if self.hits else []


def search(pin: Pin, graph: Graph, history: History, wanted: Search, page: int) -> Hits:
    if wanted.wordless:
        note = "The query has no words, and symbols are not indexed. Give words, or only a filter."
        return Hits(**pin.heading, result="no_hits", hits=(), note=note)
    snapshot, index = graph.snapshot, graph.index
    ranking, start = Ranking(index, wanted.query) if wanted.query else None, pin.place.item
    narrowed = wanted.filter or wanted.folder or wanted.sort != "relevance"
    matches = ranking.matching() if ranking and narrowed else None
    selection = Selection(index, graph, history, matches)
    keep = _kept(wanted, selection, matches)
    depth = -(-(start + wanted.limit + 1) // _BLOCK) * _BLOCK
    paths, total = _ordered(wanted, graph, ranking, history, selection, keep, depth)
    left_out = misnamed_remark(index.misnamed(), wanted.folder)
    if not paths and not left_out and wanted.folder and not under(snapshot, wanted.folder):
        note = no_folder(snapshot, wanted.folder)
        return Hits(**pin.heading, result="not_found", hits=(), note=note)
    unreadable = index.unreadable()
    has_lone_cr = cache(lambda path: bool(LONE_CR.search(index.text_at(path))))

    def hit(path: str) -> Hit:
        facts, tasks = graph.facts(path), selection.tasks(path)
        alone = wanted.filter is not None and (total == 1 or selection.names(path))
        most = _EXCERPTS_OF_ONE_NOTE if alone else _TASKS if tasks else _EXCERPTS
        found = [(t.line, one_line(f"[{'x' if t.done else ' '}] {t.text}", 240)) for t in tasks]
        if ranking and not tasks:
            lines = ranking.lines(path)
            found = excerpts(lines, len(lines.hits) if alone else most)
        shown, room = [], page - _AROUND_EXCERPTS
        for line, words in found[:most]:
            above = bisect(facts.headings, line, key=lambda heading: heading[0])
            heading = one_line(facts.headings[above - 1][1], 100) if above else None
            # Lone CRs can put several sections on one line, which is then under none of them.
            if above and facts.headings[above - 1][0] == line and has_lone_cr(path):
                heading = None
            if (room := room - size_of(f"  line {line}, under {heading}: {words}")) < 0:
                break
            shown.append(Excerpt(line=line, heading=heading, text=words))
        return Hit(
            path=path,
            title=title_of(path, facts),
            description=_UNSEARCHED if path in unreadable else facts.description,
            excerpts=tuple(shown),
            more=len(found) - len(shown),
            **standing_of(graph, history, path),
        )

    rows = _with_replacements(graph, paths)[start:]
    hits, _ = paged(pin.place, map(hit, rows[: wanted.limit]), page)
    cursor = pin.place.to(start + len(hits)) if len(hits) < len(rows) else None
    result: Result = "cut" if cursor else "complete" if hits else "no_hits"
    notes = list(selection.remarks)
    if ranking and wanted.query and not start:
        notes.append(_symbols_remark(wanted.query))
        notes.append(absent_remark(index, ranking, wanted.query))
        if not paths:
            notes.append(_unquoted_remark(index, wanted, Selection(index, graph, history)))
    if unreadable:
        notes.append(
            f"Only the names of {counted(len(unreadable), 'note')} were searched: "
            "not UTF-8, or over 1 MiB."
        )
    note_text = remarks(*notes, left_out)
    return Hits(
        **pin.heading, result=result, cursor=cursor, hits=tuple(hits), total=total, note=note_text
    )


def _kept(wanted: Search, selection: Selection, matches: set[int] | None) -> set[int] | None:
    """Those of `matches` that the filter and folder keep. None stands for all."""
    sets = [] if matches is None else [matches]
    sets += [selection.keep(wanted.filter)] if wanted.filter else []
    sets += [selection.under(wanted.folder)] if wanted.folder else []
    return set.intersection(*sets) if sets else None


def _symbols_remark(query: Query) -> str:
    listed = named(one_line(" ".join(query.unsearched), 100))
    return f"Symbols are not indexed, so {listed} was left out." if query.unsearched else ""


def _unquoted_remark(index: Index, wanted: Search, selection: Selection) -> str:
    quoted = wanted.query and any(wording.phrases for wording in wanted.query.wordings)
    words = wanted.query.unquoted() if wanted.query and quoted else None
    best = Ranking(index, words).best(_kept(wanted, selection, None), 3) if words else []
    return f"Without the quotes, the best notes are {', '.join(map(named, best))}." if best else ""


def _ordered(
    wanted: Search,
    graph: Graph,
    ranking: Ranking | None,
    history: History,
    selection: Selection,
    keep: set[int] | None,
    depth: int,
) -> tuple[list[str], int]:
    """The first `depth` matches, and how many there are."""
    if ranking and wanted.sort == "relevance":
        return ranking.best(keep, depth), ranking.total() if keep is None else len(keep)
    paths = list(graph.snapshot.notes) if keep is None else selection.paths(keep)
    if wanted.sort == "changed":
        stamps = history.stamps(graph.snapshot.commit)
        last, times = history.changed_in(stamps), {stamp.n: stamp.time for stamp in stamps}
        paths.sort(key=lambda path: (-times.get(last.get(path, 0), 0), -last.get(path, 0)))
    return paths[:depth], len(paths)


def _with_replacements(graph: Graph, paths: list[str]) -> list[str]:
    """Each superseded note comes directly below its replacement, at the better rank of the two."""
    rows: dict[str, None] = {}
    suspects = graph.may_be_superseded(paths)
    for start in range(0, len(paths), _BLOCK):
        groups: dict[tuple[str, ...], list[str]] = {}
        for path in paths[start : start + _BLOCK]:
            ends = (
                [r.path for r in replacements(graph, path) if r.exists] if path in suspects else []
            )
            groups.setdefault(tuple(ends or [path]), []).append(path)
        for current, members in groups.items():
            rows |= dict.fromkeys([*current, *members])
    return list(rows)
