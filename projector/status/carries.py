"""A request together with all that carried its changes. At most one of them is ever saved."""

import re
import uuid
from collections.abc import Mapping
from dataclasses import dataclass

from journal.events import Carried, Carries, Told
from journal.state import State
from journal.store import Journal, Transaction
from projector.status.reconcile import Case, Verdict, last_known


@dataclass(frozen=True)
class CarryGroup:
    members: tuple[Verdict, ...]
    """As the journal last knew them; the origin first."""

    @property
    def request_ids(self) -> list[str]:
        return [member.state.request_id for member in self.members]

    @property
    def live(self) -> Verdict | None:
        """The member that is saved, or may be."""
        return next((member for member in self.members if not member.failed), None)

    @property
    def is_saved(self) -> bool:
        return bool(self.live and self.live.settled)

    def carried_by(self, request_id: str) -> str | None:
        """The live member's ID, unless that is the request itself."""
        live = self.live.state.request_id if self.live else None
        return live if live != request_id else None

    @property
    def untold(self) -> State | None:
        """The first member that failed without its sender's knowing.

        Dismissing a member gives up all that had come by then and was not sent again since.
        Purging the saved one gives up all.
        """
        if any(member.case is Case.PURGED for member in self.members):
            return None
        dismissed = max((member.state.dismissed_seq for member in self.members), default=0)
        failed = (m.state for m in self.members if m.failed and m.state.request)
        # A failure that a fetch has just shown is not recorded yet, and nobody knows of it.
        untold = (state for state in failed if state.untold or not state.has_ended)
        return next((s for s in untold if max(s.first_seq, s.last_attempt) > dismissed), None)

    @property
    def unsaved(self) -> State | None:
        return None if self.live else self.untold

    @property
    def needs_watching(self) -> bool:
        """Whether it is unsaved, or will be if the member under way fails."""
        return self.untold is not None and not self.is_saved


def carry_group(
    transaction: Transaction, state: State, fresh: Mapping[str, Verdict] | None = None
) -> CarryGroup:
    """`fresh` has verdicts, by ID, that are newer than what the journal has recorded."""
    origin = transaction.state(state.origin) if state.carries else state
    members = [origin, *map(transaction.state, origin.successors)]
    return CarryGroup(
        tuple((fresh or {}).get(m.request_id) or last_known(m) for m in members if m.seq)
    )


def read_group(journal: Journal, request_id: str, digest: str | None = None) -> CarryGroup:
    """For a caller that holds no transaction."""
    with journal.reading() as transaction:
        return carry_group(transaction, transaction.state(request_id, digest))


def join(transaction: Transaction, successor: State, first: State) -> State:
    """Records that `successor` carries the changes of `first`."""
    assert first.base
    since = first.carries.since if first.carries else first.base
    transaction.record(transaction.state(first.origin), Carried(by=successor.request_id))
    carries = Carries(first=first.request_id, origin=first.origin, since=since, undoes=first.undoes)
    return transaction.record(successor, carries)


def tell(transaction: Transaction, state: State) -> str | None:
    """Records that the sender learns of the failure, or gives the request to name to it instead.

    A carry is admitted in a transaction too, so only one of the two happens. The sender may now
    save the changes anew, so the failed requests that carried them on leave the list with it. A
    client's rival carry of the same request stays, since that client still counts on it.
    """
    group = carry_group(transaction, state)
    if group.live:
        return group.carried_by(state.request_id)
    ended = {state.request_id}
    for member in (m.state for m in group.members if m.state.first_seq >= state.first_seq):
        if (member.carries and member.carries.first in ended) or is_retry(member.request_id):
            ended.add(member.request_id)
        if member.untold and member.request_id in ended:
            transaction.record(member, Told())
    return None


def retry_id() -> str:
    """For a carry that the product makes, which has no sender of its own."""
    return f"retry-{uuid.uuid4()}"


def is_retry(request_id: str) -> bool:
    return bool(re.fullmatch(r"retry-[0-9a-f-]{36}", request_id))
