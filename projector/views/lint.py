"""What is wrong in the notes of one commit, by the checks that a write's warnings use."""

from collections.abc import Iterable, Iterator
from functools import cache
from threading import TIMEOUT_MAX

from journal.errors import VaultError
from journal.paths import is_content
from journal.text import folded
from projector.checks.duplicates import duplicates
from projector.checks.link_checks import ambiguous_links, broken_links
from projector.checks.one_note import conflict_markers, invalid_frontmatter, long_path
from projector.checks.secrets import find_secrets
from projector.checks.whole_vault import supersedes_cycles, windows_names
from projector.index.graph import Graph
from projector.launch import Launch
from projector.markdown.suggest import LikelyNames
from projector.mirror.snapshot import UNREADABLE, Snapshot, misnamed_remark, note_text
from projector.status.finding import Finding
from projector.views.listing import no_folder, under
from projector.views.pin import folder_of, pin
from projector.views.reply import Reply, framed


class Lint(Reply):
    checked: int = 0
    problems: tuple[Finding, ...] = ()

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
    findings += windows_names(snapshot.notes)
    findings = [finding for finding in findings if finding.path in paths]
    files = (path for path, _ in snapshot.attachments() if is_content(path))
    inside = (path for path in files if not folder or folded(path).startswith(folded(f"{folder}/")))
    findings += [finding for path in (*paths, *inside) for finding in long_path(path)]
    if left_out := misnamed_remark(snapshot.misnamed, folder):
        findings.append(Finding("windows_name", "", left_out))
    findings.sort(key=lambda finding: finding.path)
    return Lint(**at.opening, result="complete", checked=len(paths), problems=tuple(findings))


def _in_text(snapshot: Snapshot, path: str) -> Iterator[Finding]:
    try:
        text = note_text(path, snapshot.store.get(snapshot.notes[path]).data)
    except VaultError as error:
        if error.code not in UNREADABLE:
            raise
        yield Finding(error.code, path, error.message)
        return
    yield from invalid_frontmatter(path, text)
    yield from conflict_markers(path, text)
    for secret in find_secrets(text):
        yield Finding("secret_detected", path, f"It holds {secret!r}. Revoke it: history keeps it.")


def _in_links(graph: Graph, paths: Iterable[str]) -> Iterator[Finding]:
    yield from supersedes_cycles(graph)
    yield from duplicates(graph, paths)
    names = cache(lambda: LikelyNames(graph.paths()))
    for path in paths:
        yield from broken_links(path, graph.facts(path).links, graph, names)
        yield from ambiguous_links(path, graph.facts(path).references, graph)
