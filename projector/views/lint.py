"""What is wrong in the notes of one commit, by the checks that a write's warnings use."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from journal.errors import VaultError
from journal.paths import windows_fault
from journal.request import Frozen
from journal.text import folded, named
from projector.mirror.snapshot import UNREADABLE, Snapshot, misnamed_remark, note_text
from projector.notes.checks import Finding, invalid_frontmatter
from projector.notes.facts import Facts, facts_of
from projector.notes.link_checks import ambiguous_links, broken_links
from projector.notes.resolve import resolve_link
from projector.notes.secrets import find_secrets
from projector.views.listing import no_folder, under
from projector.views.pin import Pin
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


class _AllNotes:
    """Every note, parsed once. What is wrong with a note on its own is found on the way."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._facts: dict[str, Facts] = {}
        self._aliased: defaultdict[str, list[str]] = defaultdict(list)
        self.findings: list[Finding] = []
        for path, blob in snapshot.notes.items():
            try:
                self._add(path, note_text(path, snapshot.store.get(blob).data))
            except VaultError as error:
                if error.code not in UNREADABLE:
                    raise
                self.findings.append(Finding(error.code, path, error.message))

    def _add(self, path: str, text: str) -> None:
        self._facts[path] = facts = facts_of(text)
        for alias in set(map(folded, facts.aliases)):
            self._aliased[alias].append(path)
        self.findings += invalid_frontmatter(path, text)
        for secret in find_secrets(text):
            message = f"It holds {secret!r}. Revoke it: history keeps it."
            self.findings.append(Finding("secret_detected", path, message))

    def paths(self) -> Iterable[str]:
        return self._snapshot.notes

    def named(self, name: str) -> Sequence[str]:
        return self._snapshot.names.get(name, ())

    def aliased(self, alias: str) -> Sequence[str]:
        return self._aliased.get(folded(alias), ())

    def facts(self, path: str) -> Facts | None:
        return self._facts.get(path)


def lint(pin: Pin, snapshot: Snapshot, folder: str) -> Lint:
    paths = set(under(snapshot, folder))
    if folder and not paths:
        return Lint(**pin.heading, result="not_found", note=no_folder(snapshot, folder))
    notes = _AllNotes(snapshot)
    findings = [*notes.findings, *_cycles(notes), *_names(snapshot.notes)]
    for path in paths:
        facts = notes.facts(path) or Facts()
        findings += broken_links(path, facts.links, notes)
        findings += ambiguous_links(path, facts.references, notes)
    problems = [Problem(**finding._asdict()) for finding in findings if finding.path in paths]
    if left_out := misnamed_remark(snapshot.misnamed, folder):
        problems.append(Problem(code="windows_name", path="", message=left_out))
    problems.sort(key=lambda problem: problem.path)
    return Lint(**pin.heading, result="complete", checked=len(paths), problems=tuple(problems))


def _cycles(notes: _AllNotes) -> Iterator[Finding]:
    older: defaultdict[str, set[str]] = defaultdict(set)
    for path in notes.paths():
        for link in (notes.facts(path) or Facts()).succession:
            for other in resolve_link(path, link, notes.named, notes.aliased)[:1]:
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
    spellings: dict[str, str] = {}
    for path in paths:
        parts = path.split("/")
        if fault := next(filter(None, map(windows_fault, parts)), None):
            yield Finding("windows_name", path, f"Rename it: {fault}.")
        for above in ("/".join(parts[:end]) for end in range(1, len(parts) + 1)):
            if (first := spellings.setdefault(folded(above), above)) != above:
                message = f"Rename it: Windows or macOS takes {named(above)} for {named(first)}."
                yield Finding("windows_name", path, message)
                break
