"""Ranked or filtered notes, with the sentences around each hit."""

from bisect import bisect
from collections.abc import Sequence
from functools import cache, partial
from itertools import starmap

from journal.request import Frozen
from journal.text import one_line
from projector.index.graph import IndexedGraph
from projector.launch import Launch
from projector.markdown.document import LONE_CR
from projector.mirror.snapshot import misnamed_remark
from projector.plumbing.fitting import size_of, within
from projector.plumbing.wording import counted
from projector.search.excerpts import excerpts, table_header
from projector.search.matches import Matches, Search
from projector.views.listing import no_folder, title_of, under
from projector.views.note_status import NoteStatus, status_of
from projector.views.pin import Pin, pin
from projector.views.reply import Reply, Result, framed, paged, remarks

# The excerpts of the first hits. Each later hit has one.
_EXCERPTS = (5, 3, 2, 2)
_EXCERPTS_OF_ONE_NOTE, _TASKS = 50, 20
_SHORT_NOTE_BYTES = 500
# Bytes kept for what a hit says of its note, and for the reply's remarks.
_AROUND_EXCERPTS = 4_000
_UNSEARCHED = "Not UTF-8, or over 1 MiB."


class Excerpt(Frozen):
    line: int
    heading: str | None
    text: str
    header: str | None = None
    """Of the table that the line is a row of."""

    @property
    def row(self) -> str:
        section = f", under {self.heading}" if self.heading else ""
        header = f" (header: {self.header})" if self.header else ""
        return f"  line {self.line}{section}: {self.text}{header}"


class Hit(NoteStatus):
    path: str
    title: str
    description: str
    excerpts: tuple[Excerpt, ...]
    more: int = 0
    """Tasks or matches that are not among the excerpts."""
    whole: str | None = None
    """All the text of a short note."""

    @property
    def text(self) -> str:
        lines = [f"{self.path} | {self.title} | {self.labels}"]
        if self.whole:
            numbered = enumerate(map(one_line, self.whole.split("\n")), 1)
            rows = (f"  {number}: {line}" for number, line in numbered if line)
            return "\n".join([f"{lines[0]} | whole note:", *rows])
        lines += [excerpt.row for excerpt in self.excerpts]
        if self.more:
            lines.append(f"  and {self.more:,} more")
        return "\n".join(lines if self.excerpts else [*lines, f"  {self.description}"]).rstrip()


class Hits(Reply):
    hits: tuple[Hit, ...]
    total: int = 0
    """How many notes match. A replacement that is shown without matching does not count."""
    weaker: int = 0
    """How many of them match so weakly that they come only after the cursor."""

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
        return Hits(**at.opening, result="no_hits", hits=(), note=note)
    snapshot, index, start = graph.snapshot, graph.index, at.place.item
    matches = Matches(graph, history, wanted, at.view.mirror.clock.now())
    ranking, selection = matches.ranking, matches.selection
    paths, total, tail, weak = matches.first(start + wanted.limit + 1)
    left_out = misnamed_remark(index.misnamed(), wanted.folder)
    if not paths and not left_out and wanted.folder and not under(snapshot, wanted.folder):
        note = no_folder(snapshot, wanted.folder)
        return Hits(**at.opening, result="not_found", hits=(), note=note)
    unreadable = index.unreadable()
    has_lone_cr = cache(lambda path: bool(LONE_CR.search(index.text_at(path))))

    def heading_at(path: str, line: int) -> str | None:
        headings = graph.facts(path).headings
        above = bisect(headings, line, key=lambda heading: heading[0])
        # Lone CRs can put several sections on one line, which is then under none of them.
        if not above or (headings[above - 1][0] == line and has_lone_cr(path)):
            return None
        return one_line(headings[above - 1][1], 100)

    def hit(rank: int, path: str) -> Hit:
        facts, tasks = graph.facts(path), selection.tasks(path)
        alone = wanted.filter is not None and (total == 1 or selection.names(path))
        most = _EXCERPTS[rank] if rank < len(_EXCERPTS) else 1
        most = _EXCERPTS_OF_ONE_NOTE if alone else _TASKS if tasks else most
        text = ""
        found = [(t.line, one_line(f"[{t.mark}] {t.text}", 240)) for t in tasks]
        if ranking and not tasks:
            lines = ranking.lines(path)
            found, text = excerpts(lines, len(lines.hits) if alone else most), lines.text
        table = text.split("\n") if any("|" in words for _, words in found) else None
        located = (
            Excerpt(
                line=n,
                heading=heading_at(path, n),
                text=t,
                header=table_header(table, n - 1) if table and text else None,
            )
            for n, t in found[:most]
        )
        shown = within(located, page - _AROUND_EXCERPTS, lambda excerpt: size_of(excerpt.row))
        return Hit(
            path=path,
            title=title_of(path, facts),
            description=_UNSEARCHED if path in unreadable else facts.description,
            excerpts=tuple(shown),
            more=len(found) - len(shown),
            whole=text if text.strip() and _is_short(text) else None,
            **status_of(graph, at.view.mirror, path),
        )

    rows = paths[start:]
    # A page ends where the weak matches start. Their own first page has a cursor that says so.
    before_tail = tail is not None and start <= tail and not at.place.offset
    room = min(wanted.limit, tail - start) if tail is not None and before_tail else wanted.limit
    hits, _ = paged(at.place, starmap(hit, enumerate(rows[:room], start)), page)
    end = start + len(hits)
    weaker = weak if before_tail and end == tail else 0
    cursor = at.place.to(end, int(end == tail)) if len(hits) < len(rows) else None
    result: Result = "no_hits" if not hits else "cut" if cursor else "complete"
    notes = list(selection.remarks)
    if weaker:
        notes.append(f"Weaker matches left out: {weaker:,}.")
    if not (start or at.place.offset):
        notes += matches.query_remarks(total)
    if unreadable:
        notes.append(
            f"Only the names of {counted(len(unreadable), 'note')} were searched: "
            "not UTF-8, or over 1 MiB."
        )
    note_text = remarks(*notes, left_out)
    return Hits(
        **at.opening,
        result=result,
        cursor=cursor,
        hits=tuple(hits),
        total=total,
        weaker=weaker,
        note=note_text,
    )


def _is_short(text: str) -> bool:
    return len(text) <= _SHORT_NOTE_BYTES and len(text.encode()) <= _SHORT_NOTE_BYTES
