"""Turns a request with `changes_from` into an ordinary one, and admits it at most once."""

from journal.errors import VaultError
from journal.events import BLIND, Concluded
from journal.request import Request
from journal.state import State
from journal.store import Transaction
from projector.launch import Launch
from projector.status.carries import CarryGroup, carry_group, join, read_group
from projector.status.checker import Checker
from projector.status.reconcile import Case
from projector.write.arguments import Carry
from projector.write.writer import Admit, Inadmissible


class SavedElsewhere(Exception):
    """History has this very request, which this journal cannot spell."""


def expand(launch: Launch, carry: Carry) -> tuple[Request, Admit]:
    """Raises Inadmissible, SavedElsewhere, or another VaultError if nothing could be checked."""
    journal, mirror = launch.journal, launch.mirror
    first, own = journal.state(carry.changes_from), journal.state(carry.request_id)
    admit = carrying(carry.changes_from)
    if first.request and first.request.names_attachments:
        raise Inadmissible(
            "invalid_request", "That request holds attachments. `journal sync` saves those."
        )
    if first.request and own.seq:
        return carry.request(first.request), admit  # A resend, or a reused ID: nothing is admitted.

    checker = Checker(launch)
    fetch = checker.fetch()
    first = journal.state(carry.changes_from)  # The fetch may have named the default branch.
    if receipt := mirror.first_receipt(fetch.head, carry.request_id) if fetch.head else None:
        same = (receipt.changes_from, receipt.base_commit) == (
            carry.changes_from,
            carry.base_commit,
        )
        if same and carry.reason in (None, receipt.reason):
            raise SavedElsewhere
        raise Inadmissible("id_reused", "This ID belongs to a different request; use a new ID.")
    if first.request is None:
        if own.seq and own.base == carry.base_commit and not own.request:
            raise SavedElsewhere
        if fetch.failure:
            raise fetch.failure
        raise Inadmissible(
            "request_not_found",
            f"This machine's journal has no changes under the ID {carry.changes_from}. Send the "
            "changes themselves.",
        )
    members = read_group(journal, first.request_id).request_ids
    verdicts = checker.check_all(members or [first.request_id], fetch)
    checker.learn_successors(verdicts, fetch)
    status = next((v.status for v in verdicts if v.state.request_id == first.request_id), None)
    if status != "conflict":
        raise Inadmissible(
            "not_a_conflict",
            f"changes_from takes a conflict, and {first.request_id} is {status}.",
        )
    return carry.request(first.request), admit


def carrying(first_id: str, is_named: bool = True) -> Admit:
    def admit(transaction: Transaction, successor: State) -> State:
        first = transaction.state(first_id)
        group = carry_group(transaction, first)
        if live := group.live:
            raise Inadmissible(
                "already_carried",
                f"These changes are already in request {live.state.request_id}, which is "
                f"{live.status}. Ask for that one's status.",
            )
        if not is_named:
            check_still_unsaved(group)
        if refusal := blind_refusal(first):
            raise refusal
        for member in group.members:
            # A refused request could otherwise be sent again, and land beside its successor.
            if member.case is Case.REFUSED and member.code and member.state.refusal:
                detail = member.state.refusal.detail
                closed = Concluded(status="rejected", code=member.code, detail=detail)
                transaction.record(member.state, closed)
        return join(transaction, successor, first)

    return admit


def check_still_unsaved(group: CarryGroup) -> None:
    """For a request taken from the list of the unsaved, which it may have left since.

    A sender that has learned of the failure may have saved the changes under a new ID.
    """
    if not (group.live or group.untold):
        raise Inadmissible("not_unsaved", "It was dismissed, or its sender knows that it failed.")


def blind_refusal(first: State) -> VaultError | None:
    if first.concluded is None or first.concluded.code not in BLIND:
        return None
    return Inadmissible(
        "would_overwrite",
        f"{first.request_id} was made without seeing text that it erases ({first.concluded.code}), "
        "so it cannot be carried. Once you have read the note, send the changes themselves.",
    )
