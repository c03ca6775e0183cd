"""The queries of Bases, Dataview and Tasks that name a folder or a note which has moved."""

import re
from collections.abc import Iterator, Sequence

from journal.text import composed, one_line
from projector.checks.findings import Revision
from projector.index.graph import Graph
from projector.markdown.document import parse
from projector.mirror.snapshot import rough_text
from projector.plumbing.wording import named
from projector.status.finding import Finding

# A note with such a query has one of these.
_SIGNS = (
    "dataview",
    "dataviewjs",
    "infolder",
    "file folder",
    "file path",
    "includes",
    "query",
    "filters",
)
_MOST_NOTES = 2_000

_LANGUAGE = re.compile(r"[^`~\n]*+(?:`{3,}+|~{3,}+)[ \t]*+(\w++)")
_QUOTED = r"""\\?["']{1,2}+([^"\\\n]{1,300}?)\\?["']"""
_BASE = rf"\b(?:inFolder\((?:file\.file, ?)?|file\.(?:folder|path)(?: ?[=!]= ?|\.\w++\()){_QUOTED}"
# By language: the part of a query that names places, and each place in it.
_PLACES = {
    "base": (r"(?s).+", _BASE),
    "dataview": (r'(?i)\bfrom\s((?:"[^"]*+"|(?!\b(?:where|sort|group|flatten)\b)[^"])*+)', _QUOTED),
    "dataviewjs": (r"\bpages\((.*)", _QUOTED),
    "tasks": (r"(?s).+", r"(?im)\b(?:path|folder|root) includes ([^\r\n)]++)"),
    "query": (r"(?s).+", r'\bpath:(?:"([^"\n]++)"|([^\s()]++))'),
}
# A move does not rewrite these, since they stand in code.
_LINK = re.compile(rf"\[\[([^\[\]|#\n]++)|\b(?:link|hasLink)\({_QUOTED}")


def broken_queries(revisions: Sequence[Revision], before: Graph, after: Graph) -> Iterator[Finding]:
    moved = {
        composed(r.old_path): r.new_path
        for r in revisions
        if r.old_path and r.new_path and r.old_path != r.new_path
    }
    if not moved:
        return
    went = {place: _new_place(place, old, moved[old]) for old in moved for place in _places_of(old)}
    for path in after.paths():
        for place in _places_of(composed(path)):
            went.pop(place, None)
    for path, queries in _queries(after):
        places = {composed(p).strip("/ ") for query in queries for p in _places_in(*query)}
        lost = {place: went[place] for place in went.keys() & places}
        for target in {"".join(k).strip() for _, query in queries for k in _LINK.findall(query)}:
            was = before.resolve(path, target)
            if was and composed(was[0]) in moved and not after.resolve(path, target):
                lost[target] = moved[composed(was[0])]
        if lost:
            name, new = min(lost.items())
            who = "Only the user can mend a base" if path.endswith(".base") else "Correct it"
            message = f"Its query names {named(name)}, which has moved to {named(new)}. {who}."
            yield Finding("query_broken", one_line(path), message)


def _places_of(path: str) -> Iterator[str]:
    """The names by which a query reaches a note: its path, and each folder above it."""
    yield path.removesuffix(".md")
    while path:
        yield path
        path = path.rpartition("/")[0]


def _new_place(place: str, old: str, new: str) -> str:
    """The folder that `place` has become. If the note's way below it changed too, the note."""
    below = old.removeprefix(place)
    return composed(new).removesuffix(below) if below.startswith("/") else new


def _queries(graph: Graph) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each file that may have queries, with the language and the text of each."""
    for path, blob in graph.snapshot.attachments():
        if path.endswith(".base") and "/." not in f"/{path}":
            yield path, [("base", rough_text(graph.snapshot.store.get(blob).data))]
    for path in sorted(graph.containing(_SIGNS, (), _MOST_NOTES)):
        yield path, list(_queries_in(graph.text(path)))


def _queries_in(text: str) -> Iterator[tuple[str, str]]:
    has_query = re.search(rf"(?:```|~~~)[ \t]*+(?:{'|'.join(_PLACES)})", text)
    for start, end in parse(text).code if has_query else ():
        if (language := _LANGUAGE.match(text, start, end)) and language[1] in _PLACES:
            yield language[1], text[language.end() : end]


def _places_in(language: str, query: str) -> Iterator[str]:
    clause, place = _PLACES[language]
    return ("".join(each) for part in re.findall(clause, query) for each in re.findall(place, part))
