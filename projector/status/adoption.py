"""Journals a write that another journal sent, from its receipt."""

from collections.abc import Callable, Iterable, Iterator

from journal.events import Adopted, Entry
from journal.request import canonical, digest_of
from journal.state import State, advance
from journal.store import Transaction
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import Receipt
from projector.status.carries import join


def adopt(transaction: Transaction, mirror: Mirror, receipt: Receipt, commit: str) -> Entry:
    """The contents are stored too, so that this journal can replay the write."""
    event = Adopted(
        digest=receipt.digest,
        base_commit=receipt.base_commit,
        reason=receipt.reason,
        client=receipt.client,
        conversation=receipt.conversation,
        machine=receipt.machine,
        undoes=receipt.undoes,
        requested_at=receipt.time,
        files=receipt.files,
        commit=receipt.replay_of or commit,
        base_depth=mirror.depth(commit) - 1,
    )
    contents = {f.after: mirror.store.get(f.after).data for f in receipt.files if f.after}
    held = transaction.state(receipt.request_id, receipt.digest)
    branch = held.branch if held.seq else None
    entry = transaction.append(receipt.request_id, event, contents, branch=branch)
    # A journal restored from a backup may have the first request, and must not carry it again.
    first = transaction.state(receipt.changes_from) if receipt.changes_from else None
    if first and carried(receipt, first) and not held.carries:
        join(transaction, advance(held, entry), first)
    return entry


def carried(receipt: Receipt, first: State) -> bool:
    """The ID alone is not enough: another machine may have had its own request under it."""
    if first.request is None or receipt.changes_from != first.request_id:
        return False
    changes = map(dict, first.request.changes)
    return digest_of(canonical(receipt.base_commit, receipt.reason, changes)) == receipt.digest


def successors_in_history(
    mirror: Mirror, head: str, bases: Iterable[str | None], find: Callable[[str], State | None]
) -> Iterator[tuple[Receipt, str]]:
    """The receipts since `bases`, with their commits, that carried a request which `find` has."""
    known = {base if base and mirror.knows(base) else None for base in bases}
    commits = {commit for base in known for commit in mirror.commits_beyond(head, base)}
    for commit, _, receipt, _ in (found for c in commits for found in mirror.landings_in(c)):
        first = find(receipt.changes_from) if receipt and receipt.changes_from else None
        if receipt and first and carried(receipt, first):
            yield receipt, commit
