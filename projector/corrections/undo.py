"""Takes one write back in a new commit, as an ordinary request."""

from dataclasses import replace
from itertools import count, filterfalse
from typing import Literal

from journal.errors import VaultError
from journal.paths import is_note
from journal.request import REQUEST_ID, RESTRUCTURING, Frozen
from journal.state import State
from journal.text import one_line
from projector.checks.secrets import without_secrets
from projector.corrections.proposal import Obstacle, Proposal, Submitter
from projector.corrections.reversal import Reversal
from projector.launch import Launch
from projector.mirror.authors import Authorship, authorship
from projector.mirror.history import hides_part_of
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import receipt_path, undo_id
from projector.mirror.renames import attachments_of, changes_of, with_sent_moves
from projector.mirror.revisions import NamesNothing, commit_of_request, find_commit, two_meanings
from projector.mirror.view import View
from projector.status.carries import carry_group
from projector.status.outcome import Outcome
from projector.status.reverted import undo_in_force

Action = Literal["undo", "undone", "already_undone", "hold", "undetermined"]


class Undo(Frozen):
    action: Action
    """`undo` in a preview, `undone` once it is committed."""
    vault: str
    target: str
    """The commit that is taken back."""
    request_id: str | None
    by: str
    reason: str
    commit: str | None = None
    """The commit that takes it back."""
    diff: str = ""
    overlaps: tuple[Obstacle, ...] = ()
    needs_restructure: bool = False
    attachments: tuple[str, ...] = ()
    """Those that it adds, changes or removes. `diff` has only the notes."""
    outcome: Outcome | None = None
    message: str


def undo(launch: Launch, name: str, apply: bool, client: str) -> Undo:
    view = launch.view(fresh=True)
    made = _target(launch, view, name)
    # A preview shows a deletion or a move, and says that saving it needs the permission.
    allowed = launch.granted.allow_restructure
    launch = replace(launch, granted=replace(launch.granted, allow_restructure=True))
    submitter = Submitter(launch, apply=apply, client=client)
    submitter.start_at(view.commit)

    def propose(proposal: Proposal) -> None:
        _propose(launch, made, proposal)
        if apply and not allowed and not proposal.earlier and _restructures(proposal):
            raise VaultError(
                "restructure_not_allowed",
                "Undoing it deletes or moves a note. Add --allow-restructure.",
            )

    submitted = submitter.submit("undo", propose)
    submitted.raise_if_failed()
    proposal, outcome = submitted
    action, commit, message = _ending(launch.mirror, made, proposal, outcome)
    return Undo(
        action=action,
        vault=launch.name,
        target=made.commit,
        request_id=made.request_id,
        by=made.by,
        reason=made.reason,
        commit=commit,
        diff=proposal.diff if proposal.changes else "",
        overlaps=tuple(proposal.obstacles),
        needs_restructure=_restructures(proposal),
        attachments=tuple(filterfalse(is_note, proposal.paths)) if proposal.changes else (),
        outcome=outcome,
        message=message,
    )


def _target(launch: Launch, view: View, name: str) -> Authorship:
    mirror = launch.mirror
    with launch.journal.reading() as transaction:
        state = transaction.state(name) if REQUEST_ID.fullmatch(name) else State("")
        carrier = carry_group(transaction, state).live
    saved_in = commit_of_request(mirror, view.commit, state.request_id)
    if carrier and not saved_in:
        saved_in = commit_of_request(mirror, view.commit, carrier.state.request_id)
    try:
        commit = find_commit(mirror, name)
    except VaultError as error:
        if saved_in and (isinstance(error, NamesNothing) or error.code == "commit_not_found"):
            return authorship(mirror, saved_in)
        if not isinstance(error, NamesNothing):
            raise
        raise VaultError(
            "request_not_found",
            f"{one_line(name, 130)} names no commit and no saved request, so there is nothing "
            "to undo. `journal history` lists both.",
        ) from None
    if (state.seq or saved_in) and commit != saved_in:
        raise two_meanings(name, commit, saved_in)
    return authorship(mirror, commit)


def _propose(launch: Launch, made: Authorship, proposal: Proposal) -> None:
    mirror, short = launch.mirror, made.commit[:10]
    if not mirror.history.reaches(proposal.head, made.commit):
        raise VaultError("commit_not_found", f"Commit {short} is not on the branch.")
    if undo_in_force(mirror, proposal.head, made.write):
        return
    commit = mirror.store.commit(made.commit)
    sent = launch.journal.state(made.request_id).request if made.request_id else None
    changes = with_sent_moves(changes_of(mirror.store, commit), sent)
    attachments = with_sent_moves(attachments_of(mirror.store, commit), sent)
    if (changes or attachments) and hides_part_of(mirror.store, commit):
        raise VaultError("not_writable", "It changes a path that this launch may not write.")
    if len(commit.parents) > 1 or not (changes or attachments):
        why = "is a merge" if len(commit.parents) > 1 else "changes no note"
        raise VaultError("nothing_to_undo", f"Commit {short} {why}. Name another.")
    proposal.reason = f"Undo {short}: {without_secrets(made.reason)}".removesuffix(": ")
    proposal.request_id = _open_id(launch, proposal.head, made.write)
    # An earlier run may have been cut off. Its request is settled before another is made.
    if launch.journal.state(proposal.request_id).request:
        proposal.earlier = proposal.request_id
    Reversal(mirror, commit.id, proposal).take_back(
        changes, attachments, sent.moves if sent else ()
    )
    if proposal.obstacles or not proposal.paths:
        proposal.changes.clear()


def _open_id(launch: Launch, head: str, write: str) -> str:
    """The first ID for undoing the write that no finished try has used up."""

    def is_open(request_id: str) -> bool:
        state = launch.journal.state(request_id)
        told = state.concluded and not state.untold
        landed = launch.mirror.history.touches(head, receipt_path(request_id))
        return not (landed or state.observed or state.purged or told)

    return next(filter(is_open, (undo_id(write, number) for number in count(1))))


def _restructures(proposal: Proposal) -> bool:
    return any(isinstance(change, RESTRUCTURING) for change in proposal.changes)


def _ending(
    mirror: Mirror, made: Authorship, proposal: Proposal, outcome: Outcome | None
) -> tuple[Action, str | None, str]:
    """The action, the undo's commit and the message."""
    if outcome and outcome.status == "committed" and outcome.commit:
        short = outcome.commit[:10]
        said = f"Undone in commit {short}. `journal undo {short}` brings it back."
        return "undone", outcome.commit, said
    if outcome:
        said = "It may not be undone yet. Run the same command again."
        return "undetermined", outcome.commit, said
    if proposal.obstacles:
        said = "A later change overlaps it, so nothing is saved. Undo that one first "
        return "hold", None, f"{said}(`journal history PATH` lists it), or edit the note."
    if commit := undo_in_force(mirror, proposal.head, made.write):
        return "already_undone", commit, f"It was already undone, in commit {commit[:10]}."
    if not proposal.changes:
        return "already_undone", None, "The notes already read that way."
    if _restructures(proposal):
        said = (
            "This deletes or moves a note. Nothing is saved yet: add --apply --allow-restructure."
        )
        return "undo", None, said
    return "undo", None, "Nothing is saved yet: add --apply."
