"""What may be wrong with the notes together, though no one write need have caused it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter

from journal.paths import windows_fault
from journal.text import folded
from projector.index.graph import Graph
from projector.plumbing.wording import named
from projector.status.finding import Finding


def supersedes_cycles(graph: Graph) -> Iterator[Finding]:
    older: defaultdict[str, set[str]] = defaultdict(set)
    for path in graph.paths():
        for link in graph.facts(path).succession:
            for other in graph.targets(path, link)[:1]:
                new, old = (path, other) if link.role == "supersedes" else (other, path)
                older[new].add(old)
    while True:
        try:
            return TopologicalSorter({path: sorted(older[path]) for path in older}).prepare()
        except CycleError as error:
            cycle = error.args[1]
        chain = " is superseded by ".join(map(named, cycle[:10]))
        yield Finding("supersedes_cycle", min(cycle), f"{chain}. Remove one of these links.")
        older[cycle[1]].remove(cycle[0])


def windows_names(paths: Iterable[str]) -> Iterator[Finding]:
    met: dict[str, str] = {}
    for path in paths:
        parts = path.split("/")
        if fault := next(filter(None, map(windows_fault, parts)), None):
            yield Finding("windows_name", path, f"Rename it: {fault}.")
        for above in ("/".join(parts[:end]) for end in range(1, len(parts) + 1)):
            if (first := met.setdefault(folded(above), above)) != above:
                message = f"Rename it: Windows or macOS takes {named(above)} for {named(first)}."
                yield Finding("windows_name", path, message)
                break
