"""A note's links as a read lists them: where each leads, or what is wrong with it."""

from urllib.parse import unquote

from journal.request import Frozen
from journal.text import one_line
from projector.index.graph import Graph
from projector.markdown.links import Link
from projector.markdown.resolve import is_attachment
from projector.views.note_status import superseded_by


class Resolved(Frozen):
    written: str
    embed: bool
    path: str | None
    """None if the link is broken."""
    anchor: str
    problem: str | None = None
    """broken, ambiguous, missing heading, missing block or unreadable."""
    others: tuple[str, ...] = ()
    """What else an ambiguous link may mean."""
    superseded_by: str | None = None
    source: bool = False
    """It is a plain entry of the property `sources`."""

    @property
    def text(self) -> str:
        parts = ["source:" if self.source else "embed:" if self.embed else "link:", self.written]
        if self.path:
            parts += ["->", _anchored(self.path, self.anchor)]
        if self.problem:
            parts.append(f"({', or '.join([self.problem, *self.others])})")
        if self.superseded_by:
            parts.append(f"(superseded by {self.superseded_by})")
        return " ".join(parts)


def _anchored(target: str, anchor: str) -> str:
    return f"{target}#{anchor}" if anchor else target


def links_of(graph: Graph, source: str, span: tuple[int, int] | None) -> list[Resolved]:
    """Each distinct link once, in order; those within `span`, if one is given."""
    found: dict[tuple[str, str, bool, bool], Resolved] = {}
    for link in graph.facts(source).links:
        key = link.target, link.anchor, link.embed, bool(link.role)
        wanted = key not in found and (not span or span[0] <= link.at < span[1])
        if wanted and (resolved := _resolved(graph, source, link)):
            found[key] = resolved
    cited = () if span else (_cited(graph, source, each) for each in graph.facts(source).sources)
    return list(dict.fromkeys([*found.values(), *filter(None, cited)]))


def _cited(graph: Graph, source: str, written: str) -> Resolved | None:
    """None unless it names a note, since an entry may be any text."""
    target, _, anchor = unquote(written).partition("#")
    paths = target and (graph.resolve(source, target, False) or graph.resolve(source, target))
    if not paths:
        return None
    return Resolved(
        written=written,
        embed=False,
        source=True,
        path=paths[0],
        anchor=anchor,
        superseded_by=superseded_by(graph, paths[0]),
    )


def _resolved(graph: Graph, source: str, link: Link) -> Resolved | None:
    paths = graph.targets(source, link)
    problem = None
    if not paths:
        if is_attachment(link.target, link.wiki):
            return None
        problem = "broken" if graph.complete or not link.wiki else "broken, unless an alias"
    elif len(paths) > 1:
        problem = "ambiguous"
    elif link.anchor and not graph.facts(paths[0]).has_anchor(link.anchor):
        problem = "missing block" if link.anchor.startswith("^") else "missing heading"
        problem = problem if graph.is_readable(paths[0]) else "unreadable"
    anchor = one_line(link.anchor, 200)
    return Resolved(
        written=_anchored(one_line(link.target, 300), anchor),
        embed=link.embed,
        path=paths[0] if paths else None,
        anchor=anchor,
        problem=problem,
        others=tuple(paths[1:4]),
        superseded_by=superseded_by(graph, paths[0]) if paths and not link.role else None,
    )
