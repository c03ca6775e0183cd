"""Ranked notes, with the sentences around each hit."""

from bisect import bisect
from dataclasses import dataclass
from typing import Self

from journal.errors import VaultError
from journal.request import Frozen
from journal.text import UNPRINTABLE, counted, one_line
from projector.index.index import Index
from projector.mirror.snapshot import Snapshot, misnamed_remark
from projector.notes.excerpts import excerpts
from projector.notes.facts import tag_key
from projector.notes.terms import Query, parse_query
from projector.views.listing import no_folder, title_of, under
from projector.views.pin import Pin
from projector.views.reply import Reply, Result, framed, paged, remarks

DEFAULT_LIMIT = 10
MAX_LIMIT = 50
_UNSEARCHED = "Not UTF-8, or over 1 MiB."


@dataclass(frozen=True)
class Search:
    query: Query | None
    folder: str
    tag: str
    limit: int

    @classmethod
    def of(cls, query: str, folder: str, tag: str | None, limit: int | None) -> Self:
        limit = DEFAULT_LIMIT if limit is None else limit
        if not 1 <= limit <= MAX_LIMIT:
            raise VaultError("invalid_request", f"limit must be from 1 to {MAX_LIMIT}.")
        if tag and not tag_key(tag):
            raise VaultError("invalid_request", "tag has no name. Give one, or leave it out.")
        return cls(parse_query(query), UNPRINTABLE.sub(" ", folder), tag_key(tag or ""), limit)


class Excerpt(Frozen):
    line: int
    heading: str | None
    text: str


class Hit(Frozen):
    path: str
    title: str
    description: str
    excerpts: tuple[Excerpt, ...]

    @property
    def text(self) -> str:
        lines = [f"{self.path} | {self.title}"]
        for excerpt in self.excerpts:
            section = f", under {excerpt.heading}" if excerpt.heading else ""
            lines.append(f"  line {excerpt.line}{section}: {excerpt.text}")
        return "\n".join(lines if self.excerpts else [*lines, f"  {self.description}"]).rstrip()


class Hits(Reply):
    hits: tuple[Hit, ...]

    def body(self) -> list[str]:
        return [framed("\n".join(hit.text for hit in self.hits))] if self.hits else []


def search(pin: Pin, snapshot: Snapshot, index: Index, wanted: Search, page: int) -> Hits:
    query = wanted.query
    if query is None and not wanted.tag:
        return Hits(**pin.heading, result="no_hits", hits=(), note="The query has no words.")
    found = index.search(query, wanted.folder, wanted.tag, wanted.limit + 1)
    left_out = misnamed_remark(index.misnamed(), wanted.folder)
    if not found and not left_out and wanted.folder and not under(snapshot, wanted.folder):
        return Hits(
            **pin.heading, result="not_found", hits=(), note=no_folder(snapshot, wanted.folder)
        )
    unreadable = index.unreadable()

    def hit(path: str, blob: str) -> Hit:
        facts = index.facts_at(path)
        text = "" if path in unreadable else snapshot.store.get(blob).data.decode()
        found = []
        for line, words in excerpts(text, query.marks) if query else ():
            above = bisect(facts.headings, line, key=lambda heading: heading[0])
            heading = one_line(facts.headings[above - 1][1], 100) if above else None
            found.append(Excerpt(line=line, heading=heading, text=words))
        return Hit(
            path=path,
            title=title_of(path, facts),
            description=_UNSEARCHED if path in unreadable else facts.description,
            excerpts=tuple(found),
        )

    hits, _ = paged(pin.place, (hit(*row) for row in found[: wanted.limit]), page)
    result: Result = "cut" if len(hits) < len(found) else "complete" if hits else "no_hits"
    notes = []
    if result == "cut":
        notes.append(
            f"These are the best {len(hits)}. For others, keep this commit and narrow by folder, "
            f"tag or a quoted phrase, or raise limit (at most {MAX_LIMIT})."
        )
    if unreadable:
        notes.append(
            f"Only the names of {counted(len(unreadable), 'note')} were searched: "
            "not UTF-8, or over 1 MiB."
        )
    return Hits(**pin.heading, result=result, hits=tuple(hits), note=remarks(*notes, left_out))
