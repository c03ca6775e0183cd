"""The queries of Bases, Dataview and Tasks that name a folder or a note which has moved."""

import re
from collections.abc import Iterable, Iterator, Sequence

from journal.text import composed, one_line
from projector.checks.findings import Revision
from projector.index.graph import Graph
from projector.markdown.document import parse
from projector.mirror.snapshot import rough_text
from projector.plumbing.wording import named
from projector.status.outcome import Finding

# A note with such a query has one of these.
_SIGNS = ("dataview", "dataviewjs", "infolder", "file folder", "file path", "includes", "query")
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


def broken_queries(revisions: Sequence[Revision], after: Graph) -> Iterator[Finding]:
    moved = {
        composed(r.old_path): r.new_path
        for r in revisions
        if r.old_path and r.new_path and r.old_path != r.new_path
    }
    if not moved:
        return
    went = {place: moved[path] for path in moved for place in _places_of(path)}
    for path in after.paths():
        for place in _places_of(composed(path)):
            went.pop(place, None)
    for path, places in _named_places(after):
        if lost := sorted(went.keys() & {composed(p).strip("/ ") for p in places}):
            who = "Only the user can mend a base" if path.endswith(".base") else "Correct it"
            message = (
                f"Its query names {named(lost[0])}, which has moved: see {named(went[lost[0]])}. "
                f"{who}."
            )
            yield Finding("query_broken", one_line(path), message)


def _places_of(path: str) -> Iterator[str]:
    """The names by which a query reaches a note: its path, and each folder above it."""
    yield path.removesuffix(".md")
    while path:
        yield path
        path = path.rpartition("/")[0]


def _named_places(graph: Graph) -> Iterator[tuple[str, Iterable[str]]]:
    for path, blob in graph.snapshot.attachments():
        if path.endswith(".base") and "/." not in f"/{path}":
            yield path, _places_in("base", rough_text(graph.snapshot.store.get(blob).data))
    for path in sorted(graph.containing(_SIGNS, (), _MOST_NOTES)):
        yield path, _places_in_note(graph.text(path))


def _places_in_note(text: str) -> Iterator[str]:
    has_query = re.search(rf"(?:```|~~~)[ \t]*+(?:{'|'.join(_PLACES)})", text)
    for start, end in parse(text).code if has_query else ():
        if (language := _LANGUAGE.match(text, start, end)) and language[1] in _PLACES:
            yield from _places_in(language[1], text[language.end() : end])


def _places_in(language: str, query: str) -> Iterator[str]:
    clause, place = _PLACES[language]
    return ("".join(each) for part in re.findall(clause, query) for each in re.findall(place, part))
