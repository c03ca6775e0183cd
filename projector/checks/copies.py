"""Other notes that still say what a write has corrected, or link to a note that it supersedes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from journal.text import folded, one_line
from projector.checks.duplicates import near_copies
from projector.checks.findings import Revision
from projector.checks.records import is_current, starts_with_date
from projector.checks.replaced import Replaced, replaced_by_successor, replaced_in, stated
from projector.index.graph import Graph
from projector.language import korean
from projector.language.english import STOP_WORDS
from projector.language.terms import normalised
from projector.language.values import Value
from projector.plumbing.wording import named
from projector.status.finding import Finding

# What one write has looked into: notes, values, and the other notes that have each value.
_NOTES, _VALUES, _HOLDERS = 20, 6, 30
_SHOWN = 5
# A distinctive value in no more notes than this is taken for a copy with no other sign.
_RARE = {"number": 6, "date": 4, "name": 5, "noun": 4}


class Copy(NamedTuple):
    nearness: float
    path: str
    line: int
    text: str


def stale_copies(revisions: Sequence[Revision], before: Graph, after: Graph) -> Iterator[Finding]:
    # A move rewrites the names in links, everywhere at once.
    if len(revisions) > _NOTES or any(r.old_path not in (None, r.path) for r in revisions):
        return
    edits = ((r.path, each) for r in revisions if r.old_path for each in replaced_in(r))
    first = {(each.old.kind, each.old.key): (path, each) for path, each in islice(edits, 50)}
    for path, each in sorted(first.values(), key=lambda e: not e[1].old.distinctive)[:_VALUES]:
        if copies := list(_copies(after, path, each)):
            said = f"It replaced {named(each.old.written)}, which other notes still have"
            yield Finding(
                "stale_copy", path, f"{said}: {_listed(copies)}. Correct the true copies."
            )
    for old, new in _superseded(revisions, before, after):
        if copies := [c for c in _left_by(after, old, new) if c.path != new]:
            said = f"It supersedes {named(old)}, which other notes still link to or repeat"
            yield Finding("stale_copy", new, f"{said}: {_listed(copies)}. Bring them up to date.")


def _listed(copies: Iterable[Copy]) -> str:
    """Each note once, with its nearest line."""
    best: dict[str, Copy] = {}
    for copy in sorted(copies, key=lambda copy: (-copy.nearness, copy.path, copy.line)):
        best.setdefault(copy.path, copy)
    rows = [f"{named(c.path)} line {c.line}: {named(c.text)}" for c in best.values()]
    return "; ".join([*rows[:_SHOWN], *[f"and {len(rows) - _SHOWN} more"] * (len(rows) > _SHOWN)])


def _superseded(revisions: Sequence[Revision], before: Graph, after: Graph) -> set[tuple[str, str]]:
    """The old and the new note of each succession that these changes bring."""

    def pairs(graph: Graph, path: str | None) -> set[tuple[str, str]]:
        return {
            (other, path) if link.role == "supersedes" else (path, other)
            for link in (graph.facts(path).succession if path else ())
            for other in graph.targets(path or "", link)[:1]
            if path and other != path
        }

    changed = (r for r in revisions if r.edits and "supersede" in r.new[:64_000].lower())
    return {p for r in changed for p in pairs(after, r.new_path) - pairs(before, r.old_path)}


def _left_by(graph: Graph, old: str, new: str) -> Iterator[Copy]:
    for source in graph.backlinks(old)[:_HOLDERS]:
        links = (k for k in graph.facts(source).links if graph.targets(source, k)[:1] == [old])
        if (link := next(links, None)) and is_current(graph, source):
            text = graph.text(source)
            line = text.count("\n", 0, link.start)
            yield Copy(4, source, line + 1, _around(text.split("\n")[line], folded(link.target)))
    replaced = replaced_by_successor(graph.text(old), graph.text(new))
    distinct = {each.old[:2]: each for each in replaced}
    for each in sorted(
        distinct.values(), key=lambda e: (e.is_guess, list(_RARE).index(e.old.kind))
    )[:_VALUES]:
        yield from _copies(graph, old, each)
    for twin in near_copies(graph, old):
        yield Copy(9, twin, 1, "(a near copy of it)")


def _copies(graph: Graph, path: str, replaced: Replaced) -> Iterator[Copy]:
    value = replaced.old
    own = _words(replaced.line) - _words(value.written)
    subject = own | _words(_stem(path)) | _words(graph.facts(path).title)
    holders = [p for p in graph.containing(value.forms, sorted(subject), _HOLDERS) if p != path]
    lines = {holder: list(_lines_with(graph.text(holder), replaced)) for holder in holders}
    is_rare = len(holders) < _HOLDERS - 1 and sum(map(bool, lines.values())) <= _RARE[value.kind]
    if any(lines.values()) and _is_vocabulary(graph, replaced, holders):
        return
    for holder in filter(lines.get, holders):
        linked = _links(graph, holder, path) or _links(graph, path, holder)
        about = _words(_stem(holder)) | _words(graph.facts(holder).title)
        for number, line, found in lines[holder]:
            words = _words(line)
            # What the two lines share says more than what their notes' names do.
            shared = len(own & words) + len(subject & (words | about) - (own & words)) / 2
            unit = value.kind == "number" and bool(value.detail) and found.detail == value.detail
            signs = min(shared, 3) + 1.5 * linked + unit
            if signs >= _needed(replaced, found, is_rare) and is_current(graph, holder):
                beside = holder.rpartition("/")[0] == path.rpartition("/")[0]
                yield Copy(signs + beside / 4, holder, number, _around(line, found.written.lower()))


def _is_vocabulary(graph: Graph, replaced: Replaced, holders: Sequence[str]) -> bool:
    """Whether the old word is an ordinary one: the vault also has it in lower case or, since
    Korean has no capitals, many notes use the word that replaced it."""
    old = replaced.old
    if old.kind == "name" and old.written.istitle():
        plain = re.compile(rf"(?<!\S){re.escape(old.key)}[ ,]")
        return sum(bool(plain.search(graph.text(each))) for each in holders) * 3 >= len(holders)
    new = replaced.new[0]
    return old.kind == "noun" == new.kind and len(graph.containing(new.forms, (), 6)) >= 6


def _needed(replaced: Replaced, found: Value, is_rare: bool) -> float:
    """How many signs of a common subject make another line a copy. A shared word is one."""
    value = replaced.old
    if value.kind == "name" and value.detail:
        return 1 if is_rare else 2.5
    distinctive = value.distinctive or (value.kind == "name" and found.distinctive)
    if distinctive and is_rare:
        return 1 if replaced.is_guess and value.kind in ("name", "noun") else 0
    if value.kind == "noun":
        return 2 if is_rare else 4
    return 1.5 if distinctive else 2 if value.detail else 2.5


def _lines_with(text: str, replaced: Replaced) -> Iterator[tuple[int, str, Value]]:
    """A line that has the new value too tells of the change, and a dated one is a record."""
    value = replaced.old
    pieces = {max(form.split(), key=len) for form in value.forms}
    lines = zip(text.split("\n"), normalised(text).split("\n"), strict=True)
    likely = (
        (n, line) for n, (line, plain) in enumerate(lines, 1) if any(p in plain for p in pieces)
    )
    for number, line in islice(likely, 40):
        values = stated([line])
        found = next(filter(value.is_same, values), None)
        tells_change = any(new.is_same(other) for new in replaced.new[:3] for other in values)
        if found and not tells_change and (value.kind == "date" or not starts_with_date(line)):
            yield number, line, found


def _links(graph: Graph, source: str, target: str) -> bool:
    links = graph.facts(source).links
    likely = (link for link in links if folded(_stem(link.target)) == folded(_stem(target)))
    return any(graph.targets(source, link)[:1] == [target] for link in likely)


def _stem(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".md")


def _words(text: str) -> set[str]:
    words = re.findall(r"[a-z]{3,}|[가-힣]{2,}", normalised(text[:2000]))
    return {korean.stem(word).removesuffix("s") for word in words if word not in STOP_WORDS}


def _around(line: str, written: str) -> str:
    line = one_line(line)
    start = max(line.lower().find(written) - 60, 0) if len(line) > 120 else 0
    return "…" * bool(start) + one_line(line[start:], 120)
