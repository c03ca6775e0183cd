"""A note's links as a read lists them: where each leads, or what is wrong with it."""

from journal.request import Frozen
from journal.text import one_line
from projector.index.graph import Graph
from projector.markdown.links import Link
from projector.markdown.resolve import is_attachment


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

    @property
    def text(self) -> str:
        parts = ["embed:" if self.embed else "link:", self.written]
        if self.path:
            parts += ["->", _anchored(self.path, self.anchor)]
        if self.problem:
            parts.append(f"({', or '.join([self.problem, *self.others])})")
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
    return list(dict.fromkeys(found.values()))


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
    )
