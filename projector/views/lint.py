"""What is wrong in the notes of one commit, by the checks that a write's warnings use."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from threading import TIMEOUT_MAX

from journal.errors import VaultError
from journal.paths import windows_fault
from journal.request import Frozen
from journal.text import folded
from projector.checks.duplicates import duplicates
from projector.checks.findings import Finding, invalid_frontmatter
from projector.checks.link_checks import ambiguous_links, broken_links
from projector.checks.secrets import find_secrets
from projector.index.graph import Graph
from projector.launch import Launch
from projector.mirror.snapshot import UNREADABLE, Snapshot, misnamed_remark, note_text
from projector.plumbing.wording import named
from projector.views.listing import no_folder, under
from projector.views.pin import folder_of, pin
from projector.views.reply import Reply, framed


class Problem(Frozen):
    code: str
    path: str
    message: str


class Lint(Reply):
    checked: int = 0
    problems: tuple[Problem, ...] = ()

    def body(self) -> list[str]:
        return [framed("\n".join(f"{p.path} ({p.code}): {p.message}" for p in self.problems))]


def lint(launch: Launch, within: str | None, commit: str | None) -> Lint:
    at = pin(launch, commit, None, "lint", folder := folder_of(within))
    snapshot, indexer = at.view.snapshot, launch.indexer
    paths = set(under(snapshot, folder))
    if folder and not paths:
        return Lint(**at.opening, result="not_found", note=no_folder(snapshot, folder))
    findings = [finding for path in paths for finding in _in_text(snapshot, path)]
    findings += indexer.with_index(snapshot, lambda graph: [*_in_links(graph, paths)], TIMEOUT_MAX)
    findings += _names(snapshot.notes)
    problems = [Problem(**finding._asdict()) for finding in findings if finding.path in paths]
    if left_out := misnamed_remark(snapshot.misnamed, folder):
        problems.append(Problem(code="windows_name", path="", message=left_out))
    problems.sort(key=lambda problem: problem.path)
    return Lint(**at.opening, result="complete", checked=len(paths), problems=tuple(problems))


def _in_text(snapshot: Snapshot, path: str) -> Iterator[Finding]:
    try:
        text = note_text(path, snapshot.store.get(snapshot.notes[path]).data)
    except VaultError as error:
        if error.code not in UNREADABLE:
            raise
        yield Finding(error.code, path, error.message)
        return
    yield from invalid_frontmatter(path, text)
    for secret in find_secrets(text):
        yield Finding("secret_detected", path, f"It holds {secret!r}. Revoke it: history keeps it.")


def _in_links(graph: Graph, paths: Iterable[str]) -> Iterator[Finding]:
    yield from _cycles(graph)
    yield from duplicates(graph, paths)
    for path in paths:
        yield from broken_links(path, graph.facts(path).links, graph)
        yield from ambiguous_links(path, graph.facts(path).references, graph)


def _cycles(graph: Graph) -> Iterator[Finding]:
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


def _names(paths: Iterable[str]) -> Iterator[Finding]:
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
