"""Notes that are near copies of each other."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from heapq import nsmallest
from itertools import pairwise

from projector.checks.findings import Revision
from projector.checks.records import is_current
from projector.diff.loss import words_of
from projector.index.graph import Graph
from projector.language.terms import normalised
from projector.markdown.frontmatter import frontmatter_end
from projector.plumbing.wording import named
from projector.status.finding import Finding

# Two notes are near copies if they share this much of their pairs of adjacent words.
_ALIKE = 0.7
_LEAST_PAIRS = 8
_CHARACTERS = 20_000
_NEW_NOTES, _PHRASES, _CANDIDATES = 5, 6, 4
# Lint compares the notes that share one of their smallest hashes, as near copies nearly always do.
_HASHES, _COMPARED = 6, 5
_TEMPLATES = re.compile(r"(?i)templates?/|템플릿/")
_PHRASE = re.compile(r"(?<!\S)[^\W_]{2,} [^\W_]{2,} [^\W_]{2,}|[^\W_]{5,}")


def created_duplicates(revisions: Sequence[Revision], after: Graph) -> Iterator[Finding]:
    """Of a bulk of new notes it looks at the first few, and lint finds the rest."""
    for revision in [r for r in revisions if r.old_path is None][:_NEW_NOTES]:
        for twin in near_copies(after, revision.path)[:1]:
            if is_current(after, revision.path):
                yield _finding(revision.path, twin)


def near_copies(graph: Graph, path: str) -> list[str]:
    """The current notes that are near copies of this one."""
    body = _body(graph.text(path))
    if not (pairs := _pairs(path, body)):
        return []
    found = _PHRASE.findall(normalised(body))
    found = [phrase for phrase in found if " " in phrase] or found
    phrases = found[:: len(found) // _PHRASES + 1]
    candidates = graph.containing(phrases, (), _CANDIDATES + 1) if phrases else []
    return [
        other
        for other in candidates
        if other != path
        and _is_alike(pairs, _pairs(other, _body(graph.text(other))))
        and is_current(graph, other)
    ]


def duplicates(graph: Graph, paths: Iterable[str]) -> Iterator[Finding]:
    """For each of `paths` that has a near copy, one of its copies. Of two, only one is named."""
    wanted, met = set(paths), dict[int, list[str]]()

    def pairs_of(path: str) -> set[int]:
        return _pairs(path, _body(graph.text(path)))

    for path in sorted(graph.paths(), key=lambda path: (path in wanted, len(path), path)):
        pairs = pairs_of(path)
        groups = [met.setdefault(each, []) for each in nsmallest(_HASHES, pairs)]
        earlier = [other for group in groups for other in group]
        likely = sorted(set(earlier), key=lambda other: (-earlier.count(other), other))[:2]
        twins = (o for o in likely if path in wanted and _is_alike(pairs, pairs_of(o)))
        twin = next((other for other in twins if is_current(graph, other)), None)
        if twin and is_current(graph, path):
            yield _finding(path, twin)
        for group in groups:
            group += [path] * (len(group) < _COMPARED and not twin)


def _finding(path: str, twin: str) -> Finding:
    said = f"It is a near copy of {named(twin)}. Keep one, or have one supersede the other."
    return Finding("duplicate", path, said)


def _body(text: str) -> str:
    start = frontmatter_end(text)
    return text[start : start + _CHARACTERS]


def _pairs(path: str, body: str) -> set[int]:
    """None for a template, which its notes are meant to resemble, or for very little text."""
    words = words_of(body).split()
    pairs = {zlib.crc32(f"{one} {other}".encode()) for one, other in pairwise(words)}
    return pairs if len(pairs) >= _LEAST_PAIRS and not _TEMPLATES.search(path) else set()


def _is_alike(one: set[int], other: set[int]) -> bool:
    return 2 * len(one & other) >= _ALIKE * (len(one) + len(other))
