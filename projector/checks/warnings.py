"""What a committed outcome says of its commit: the diff, the stats and the warnings.

All come from the commit itself, so a resend or a status query gives them too.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from itertools import islice, tee
from typing import TypeVar

from pydantic_core import to_json

from journal.errors import VaultError
from journal.paths import place_fault
from journal.request import Request
from journal.text import one_line
from projector.checks.canvas import broken_canvas
from projector.checks.copies import stale_copies
from projector.checks.duplicates import created_duplicates
from projector.checks.findings import Revision, added_secrets, shrank
from projector.checks.link_checks import added_links, alias_links, broken_links, links_broken
from projector.checks.one_note import conflict_markers, invalid_frontmatter, long_path
from projector.checks.queries import broken_queries
from projector.checks.secrets import find_secrets
from projector.checks.undone import undone_again
from projector.git.store import Store
from projector.index.graph import Graph
from projector.index.index import Index
from projector.markdown.suggest import LikelyNames
from projector.mirror.diffs import assemble_diff
from projector.mirror.mirror import Mirror
from projector.mirror.renames import Changed, with_moves, with_sent_moves
from projector.mirror.snapshot import Snapshot, readable_text
from projector.plumbing.fitting import within
from projector.plumbing.wording import counted, named
from projector.status.finding import Finding
from projector.status.outcome import MAX_DIFF_BYTES, LineStats, Outcome

log = logging.getLogger(__name__)

MAX_WARNINGS_BYTES = 2_500
MAX_STATS_BYTES = 6_000
# If more notes than this differ from the index, their aliases and links are not checked.
MAX_UNINDEXED = 2_000

_Row = TypeVar("_Row")


def reviewed(mirror: Mirror, outcome: Outcome, request: Request | None) -> Outcome:
    commit = outcome.commit
    if outcome.status != "committed":
        return outcome
    outcome = outcome.model_copy(update={"warnings": (), "stats": ()})
    if not commit or not mirror.knows(commit):
        return outcome
    receipt = mirror.receipt_in(commit, outcome.request_id or "")
    parent = next(iter(mirror.store.commit(commit).parents), None)
    changes = [
        Changed(file.path, parent and mirror.blob(parent, file.path), file.after)
        for file in (receipt.files if receipt else ())
        if file.path.endswith(".md")
    ]
    changes = with_moves(mirror.store, with_sent_moves(changes, request))
    try:
        with _index_as_it_is(mirror) as index:
            before, after = (
                Graph(Snapshot(mirror.store, at), index, MAX_UNINDEXED)
                for at in (parent or commit, commit)
            )
            reason = receipt.reason if receipt else ""
            is_undo = bool(receipt and receipt.undone_keys)
            outcome = _checked(
                outcome, changes, reason, request, before, after, None if is_undo else mirror
            )
    except Exception as error:
        # The write is saved. Any error that left here would make the caller think otherwise.
        # Only our own messages are known to hold no note's text.
        cause = error.message if isinstance(error, VaultError) else f"{type(error).__name__}."
        log.warning("The checks of %s failed: %s", commit, type(error).__name__)
        outcome = _remarked(outcome, f"The checks for warnings could not run. {cause}")
    room = MAX_DIFF_BYTES - len(outcome.model_dump_json().encode())
    return outcome.model_copy(update={"diff": _diff(mirror.store, changes, commit, room)})


def foreseen(mirror: Mirror, head: str, revisions: Sequence[Revision]) -> list[Finding]:
    """The warnings that saving these changes on `head` would give."""
    snapshot = Snapshot(mirror.store, head)
    unsaved: dict[str, bytes | None] = {r.old_path: None for r in revisions if r.old_path}
    unsaved |= {r.new_path: r.new.encode() for r in revisions if r.new_path}
    with _index_as_it_is(mirror) as index:
        before, after = (Graph(snapshot, index, MAX_UNINDEXED, each) for each in (None, unsaved))
        return list(_findings(revisions, before, after, mirror))


@contextmanager
def _index_as_it_is(mirror: Mirror) -> Iterator[Index | None]:
    """Through a connection of its own, which no read or build can keep busy."""
    with closing(Index(mirror.folder, mirror.store)) as index:
        yield index if index.path.exists() else None


def _checked(
    outcome: Outcome,
    changes: list[Changed],
    reason: str,
    request: Request | None,
    before: Graph,
    after: Graph,
    past: Mirror | None,
) -> Outcome:
    revisions = [_revision(after.snapshot.store, change) for change in changes]
    stats, all_stats = _fitting(map(_stats, revisions), MAX_STATS_BYTES)
    findings = _findings(revisions, before, after, past, reason, request)
    warnings, all_warnings = _fitting(findings, MAX_WARNINGS_BYTES)
    outcome = outcome.model_copy(update={"stats": stats}).warned(warnings)
    if not all_warnings:
        outcome = _remarked(outcome, "More warnings were left out.")
    if not all_stats:
        outcome = _remarked(outcome, f"stats has {len(stats)} of {len(revisions):,} paths.")
    if not (before.complete and after.complete):
        unchecked = "Aliases and other notes were not all checked: the index is behind."
        outcome = _remarked(outcome, unchecked)
    return outcome


def _findings(
    revisions: Sequence[Revision],
    before: Graph,
    after: Graph,
    past: Mirror | None,
    reason: str = "",
    request: Request | None = None,
) -> Iterator[Finding]:
    """The gravest first, since only the first few are shown or even computed.

    `past` is None for an undo, which is the owner's own word on what should stand.
    """
    for secret in find_secrets(reason)[:1]:
        message = f"The reason holds {secret!r}. Tell the user to revoke it."
        yield Finding("secret_detected", revisions[0].path if revisions else "", message)
    yield from added_secrets(revisions)
    yield from _left_behind(after.snapshot, request)
    yield from shrank(revisions)
    if past:
        yield from undone_again(past, before.snapshot.commit, revisions)
        yield from stale_copies(revisions, before, after)
        yield from created_duplicates(revisions, after)
    for revision in revisions:
        if revision.edits:
            yield from invalid_frontmatter(revision.path, revision.new)
            yield from conflict_markers(revision.path, revision.new)
        if revision.new_path not in (None, revision.old_path):
            yield from long_path(revision.path)
    yield from links_broken(revisions, before, after)
    if any(revision.old_path not in (None, revision.new_path) for revision in revisions):
        for path, blob in after.snapshot.attachments():
            if path.endswith(".canvas") and "/." not in f"/{path}":
                content = after.snapshot.store.get(blob).data
                yield from broken_canvas(one_line(path), content, revisions, before, after)
    yield from broken_queries(revisions, before, after)
    names = cache(lambda: LikelyNames(after.paths()))
    for revision in revisions:
        added = added_links(revision, before, after)
        yield from broken_links(revision.path, added, after, names)
        yield from alias_links(revision.path, added, after)


def _left_behind(after: Snapshot, request: Request | None) -> Iterator[Finding]:
    for move in (move for move in (request.moves if request else ()) if move.of_folder):
        files = (*after.notes, *(path for path, _ in after.attachments()))
        if left := sorted(p for p in files if (to := move.destination(p)) and place_fault(to)):
            some = ", ".join(named(one_line(path, 200)) for path in left[:5])
            more = f" and {len(left) - 5:,} more" if len(left) > 5 else ""
            message = (
                f"It keeps {counted(len(left), 'file')}, since only those with writable names "
                f"move: {some}{more}. The user can move them with Git."
            )
            yield Finding("left_behind", move.path, message)


def _stats(revision: Revision) -> LineStats:
    return LineStats(
        path=revision.path,
        added=len(revision.added),
        removed=len(revision.removed),
        at_most=not revision.alignment.exact,
    )


def _revision(store: Store, change: Changed) -> Revision:
    old, new = (blob and readable_text(store, blob) for blob in (change.before, change.after))
    old_path = (change.old_path or change.path) if change.before else None
    return Revision(old_path, old or "", change.path if change.after else None, new or "")


def _fitting(rows: Iterable[_Row], room: int) -> tuple[tuple[_Row, ...], bool]:
    """The first rows that fit, and whether those are all."""
    rows, made = tee(rows)
    kept = within(rows, room, lambda row: len(to_json(row)) + 1, at_least=1)
    return tuple(kept), next(islice(made, len(kept), None), None) is None


def _remarked(outcome: Outcome, remark: str) -> Outcome:
    return outcome.model_copy(update={"message": f"{outcome.message} {remark}"})


def _diff(store: Store, changes: list[Changed], commit: str, room: int) -> str:
    diff, whole, _ = assemble_diff(store.content, changes, max(room, 500), renames=True)
    cut = f"\n\\ Cut here; vault_diff shows all of commit {commit}.\n"
    return diff if whole == len(changes) else diff.removesuffix("\n") + cut
