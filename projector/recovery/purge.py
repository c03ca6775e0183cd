"""Removes from this machine the text of commits that were rewritten out of the branch."""

from dataclasses import dataclass, field

from journal import erasure
from journal.errors import VaultError
from journal.events import Concluded, Purged
from journal.request import Frozen
from journal.state import State
from journal.store import Transaction
from journal.text import folded, one_line
from projector.launch import Launch
from projector.mirror.authors import authorship
from projector.mirror.history import touches_of
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import RECEIPT_PATH, Receipt
from projector.plumbing.progress import Progress, batches
from projector.plumbing.wording import counted
from projector.status.carries import carry_group
from projector.status.checker import Checker, Fetch
from projector.status.reconcile import Case, Verdict


class Dropped(Frozen):
    commit: str
    by: str
    reason: str


class Purge(Frozen):
    vault: str
    head: str
    applied: bool
    commits: tuple[Dropped, ...]
    """Those that the mirror has and the branch has not."""
    requests: tuple[str, ...]
    """The writes that can no longer be replayed or resent."""
    failed: tuple[str, ...]
    """Requests for the same notes that were never saved, and whose text goes too."""
    kept: tuple[str, ...]
    """Undetermined and unsaved requests, whose text stays."""
    remaining: tuple[str, ...]
    """Those of `kept` that are for the purged notes, and so may hold what was to go."""
    message: str


@dataclass
class _Sorted:
    dropped: list[str] = field(default_factory=list)
    rewritten: list[str] = field(default_factory=list)
    """Still on the branch, in another commit."""
    failed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    remaining: list[str] = field(default_factory=list)
    planned: list[str] = field(default_factory=list)
    """Those of `kept` that are over, and were planned on the same notes."""


def purge(
    launch: Launch,
    apply: bool,
    progress: Progress,
) -> Purge:
    journal, mirror = launch.journal, launch.mirror
    checker = Checker(launch)
    fetch = checker.fetch()
    if fetch.failure:
        raise fetch.failure
    if fetch.head is None:
        raise VaultError("branch_not_found", "The remote lacks the branch, so nothing is purged.")
    commits = list(
        dict.fromkeys(
            c for old in mirror.displaced() for c in mirror.commits_beyond(old, fetch.head)
        )
    )
    paths, receipts = _contents(mirror, fetch.head, commits)
    with journal.reading() as transaction:
        request_ids = transaction.request_ids()
    for batch in batches(progress, "Checking requests", request_ids):
        checker.check_all(batch, fetch)
    made = [authorship(mirror, commit) for commit in commits]
    with erasure.erasing(journal) if apply else journal.reading() as transaction:
        found = _sort(transaction, checker, mirror, fetch, paths)
        unknown = {c: r for c, r in receipts.items() if not transaction.state(r.request_id).seq}
        if apply:
            _erase(transaction, found, unknown)
    if apply:
        erasure.scrub(journal)
        launch.close_index()
        _forget_displaced(mirror)
    requests = (*found.dropped, *(one_line(receipt.request_id) for receipt in unknown.values()))
    return Purge(
        vault=mirror.remote.name,
        head=fetch.head,
        applied=apply,
        commits=tuple(Dropped(commit=m.commit, by=m.by, reason=m.reason) for m in made),
        requests=requests,
        failed=tuple(found.failed),
        kept=tuple(found.kept),
        remaining=tuple(found.remaining),
        message=_message(apply, len(commits), len(requests) + len(found.failed), len(found.kept)),
    )


def _contents(mirror: Mirror, head: str, commits: list[str]) -> tuple[set[str], dict[str, Receipt]]:
    """The notes that lost a version with these commits, and the receipts that `head` lacks."""
    paths, receipts = set(), {}
    for commit in commits:
        for touch in touches_of(mirror.store, mirror.store.commit(commit)):
            remaining = {kept.after for kept in mirror.history.touches(head, touch.path)}
            if not RECEIPT_PATH.fullmatch(touch.path):
                paths |= set() if touch.after in remaining else {folded(touch.path)}
        for _, path, receipt, _ in mirror.landings_in(commit):
            if receipt and not mirror.history.touches(head, path):
                receipts[receipt.request_id] = commit, receipt
    return paths, dict(receipts.values())


def _sort(
    transaction: Transaction, checker: Checker, mirror: Mirror, fetch: Fetch, paths: set[str]
) -> _Sorted:
    assert fetch.head
    found, failed = _Sorted(), []
    for request_id in transaction.request_ids():
        state = transaction.state(request_id)
        if state.first_commit and mirror.history.reaches(fetch.head, state.first_commit):
            continue
        if state.purged:
            # A launch that did not yet know its branch's name may have journaled a resend.
            found.dropped += [request_id] * bool(state.request)
            continue
        verdict = checker.judge(fetch, state)
        if state.progress_seq > fetch.seq and not _was_checked(verdict):
            found.kept.append(request_id)  # Another process is still working on it.
        elif verdict.case is Case.COMMITTED:
            found.rewritten += [request_id] * bool(state.request and state.files)
        elif state.first_commit and verdict.case in (Case.MISSING, Case.ALTERED):
            found.dropped.append(request_id)
            paths = paths | _paths(state)
        elif verdict.failed:
            failed.append(state)
        else:
            found.kept.append(request_id)
    for state in failed:
        related = not paths.isdisjoint(_paths(state))
        if state.untold and carry_group(transaction, state).unsaved:
            found.kept.append(state.request_id)
            found.planned += [state.request_id] * (related and bool(state.concluded))
        elif related:
            found.failed.append(state.request_id)
    found.remaining = [i for i in found.kept if not paths.isdisjoint(_paths(transaction.state(i)))]
    return found


def _was_checked(verdict: Verdict) -> bool:
    """Whether the last thing recorded of the request is what this very fetch showed."""
    observed = verdict.state.observed
    return observed is not None and observed.head == verdict.evidence.head


def _paths(state: State) -> set[str]:
    return set(map(folded, state.paths))


def _erase(transaction: Transaction, found: _Sorted, unknown: dict[str, Receipt]) -> None:
    for request_id in found.failed:
        state = transaction.state(request_id)
        if state.refusal and not state.concluded:  # Without its text it cannot be sent again.
            transaction.record(state, Concluded(status="rejected", code=state.refusal.cause))
    for request_ids, erase in (
        ([*found.dropped, *found.failed], erasure.forget),
        (found.rewritten, erasure.forget_request),
        (found.planned, erasure.forget_plan),
    ):
        for request_id in request_ids:
            erase(transaction, transaction.state(request_id))
    for commit, receipt in unknown.items():
        stone = Purged(
            digest=receipt.digest,
            base_commit=receipt.base_commit,
            client=receipt.client,
            commit=commit,
        )
        transaction.append(receipt.request_id, stone)


def _forget_displaced(mirror: Mirror) -> None:
    try:
        mirror.forget_displaced()
    except PermissionError:
        raise VaultError(
            "cache_unavailable",
            f"{mirror.folder} is in use and still holds the text. Close the clients, and run "
            "`journal purge --apply` again.",
        ) from None


def _message(applied: bool, commits: int, requests: int, kept: int) -> str:
    what = f"the text of {counted(commits, 'commit')} and {counted(requests, 'request')}"
    if not commits and not requests:
        said = "Nothing was rewritten out of the branch, or it is purged already."
    elif applied:
        said = f"Removed {what} from this machine. Restart the clients. The remote, other "
        said += "machines, backups and exports may still hold it."
    else:
        said = f"This would remove {what} for good. Bring back what you want to keep with "
        said += "`journal replay --only ID`; then add --apply."
    if kept:
        said += f" The text of {counted(kept, 'request')} that may still be saved stays; see "
        said += "`journal status`."
    return said
