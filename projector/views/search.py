"""Ranked or filtered notes, with the sentences around each hit."""

from bisect import bisect
from collections.abc import Sequence
from functools import cache, partial

from journal.request import Frozen
from journal.text import counted, one_line, size_of
from projector.index.graph import IndexedGraph
from projector.index.search import Matches, Search
from projector.launch import Launch
from projector.mirror.snapshot import misnamed_remark
from projector.notes.document import LONE_CR
from projector.notes.excerpts import excerpts
from projector.views.listing import no_folder, title_of, under
from projector.views.pin import Pin, pin
from projector.views.reply import Reply, Result, framed, paged, remarks
from projector.views.standing import Standing, standing_of

_EXCERPTS, _EXCERPTS_OF_ONE_NOTE, _TASKS = 2, 50, 20
# Bytes kept for what a hit says of its note, and for the reply's remarks.
_AROUND_EXCERPTS = 4_000
_UNSEARCHED = "Not UTF-8, or over 1 MiB."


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


def search(
    launch: Launch, wanted: Search, call: Sequence[str], commit: str | None, cursor: str | None
) -> Hits:
    """`call` is what must stay the same from one page to the next."""
    at = pin(launch, commit, cursor, "search", ascii(call))
    return launch.indexer.with_index(
        at.view.snapshot, lambda graph: at.fitted(partial(_page, at, graph, wanted)), launch.timeout
    )


def _page(at: Pin, graph: IndexedGraph, wanted: Search, page: int) -> Hits:
    history = at.view.mirror.history
    if wanted.wordless:
        note = "The query has no words, and symbols are not indexed. Give words, or only a filter."
        return Hits(**at.heading, result="no_hits", hits=(), note=note)
    snapshot, index, start = graph.snapshot, graph.index, at.place.item
    matches = Matches(graph, history, wanted)
    ranking, selection = matches.ranking, matches.selection
    paths, total = matches.first(start + wanted.limit + 1)
    left_out = misnamed_remark(index.misnamed(), wanted.folder)
    if not paths and not left_out and wanted.folder and not under(snapshot, wanted.folder):
        note = no_folder(snapshot, wanted.folder)
        return Hits(**at.heading, result="not_found", hits=(), note=note)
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

    rows = paths[start:]
    hits, _ = paged(at.place, map(hit, rows[: wanted.limit]), page)
    cursor = at.place.to(start + len(hits)) if len(hits) < len(rows) else None
    result: Result = "cut" if cursor else "complete" if hits else "no_hits"
    notes = list(selection.remarks)
    if not start:
        notes += matches.query_remarks(total)
    if unreadable:
        notes.append(
            f"Only the names of {counted(len(unreadable), 'note')} were searched: "
            "not UTF-8, or over 1 MiB."
        )
    note_text = remarks(*notes, left_out)
    return Hits(
        **at.heading, result=result, cursor=cursor, hits=tuple(hits), total=total, note=note_text
    )
