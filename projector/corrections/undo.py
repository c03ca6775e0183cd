"""Takes writes back in one new commit, as an ordinary request."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count, filterfalse
from typing import Literal

from journal.errors import VaultError
from journal.paths import is_content, is_note
from journal.request import REQUEST_ID, Frozen
from journal.state import State
from journal.text import one_line
from projector.checks.secrets import without_secrets
from projector.corrections.proposal import Obstacle, Proposal, Submitter
from projector.corrections.reversal import Reversal
from projector.launch import Launch
from projector.mirror.authors import Authorship, authorship
from projector.mirror.history import hides_part_of, names_conversation, touches_of
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import receipt_path, undo_id
from projector.mirror.renames import attachments_of, changes_of, with_sent_moves
from projector.mirror.revisions import NamesNothing, commit_of_request, find_commit, two_meanings
from projector.mirror.view import View
from projector.plumbing.wording import counted
from projector.status.carries import carry_group
from projector.status.erasures import erased_notes
from projector.status.outcome import Outcome
from projector.status.reverted import undo_in_force

Action = Literal["undo", "undone", "already_undone", "hold", "undetermined"]


class Target(Frozen):
    commit: str
    request_id: str | None
    by: str
    reason: str


class Undo(Frozen):
    action: Action
    """`undo` in a preview, `undone` once it is committed."""
    vault: str
    target: str
    """The commit that is taken back; of several, the newest. The next three fields are its own."""
    request_id: str | None
    by: str
    reason: str
    targets: tuple[Target, ...]
    """All that were named, newest first."""
    commit: str | None = None
    """The commit that takes them back."""
    diff: str = ""
    overlaps: tuple[Obstacle, ...] = ()
    attachments: tuple[str, ...] = ()
    """Those that it adds, changes or removes. `diff` has only the notes."""
    outcome: Outcome | None = None
    message: str


def undo(
    launch: Launch, names: Sequence[str], conversation: str | None, apply: bool, client: str
) -> Undo:
    if bool(names) == bool(conversation):
        raise VaultError("usage", "Name the writes to undo, or one --conversation.")
    view, mirror = launch.view(fresh=True), launch.mirror
    named = (
        _of_conversation(view, conversation)
        if conversation
        else [_target(launch, view, name) for name in names]
    )
    writes = sorted(set(named), key=lambda made: mirror.history.age(made.commit), reverse=True)
    # It is the owner's own, previewed act, and history keeps what it deletes or moves.
    launch = replace(launch, granted=replace(launch.granted, allow_restructure=True))
    submitter = Submitter(launch, apply=apply, client=client)
    submitter.start_at(view.commit)
    submitted = submitter.submit("undo", partial(_propose, launch, writes))
    submitted.raise_if_failed()
    proposal, outcome = submitted
    action, commit, message = _ending(mirror, writes, proposal, outcome)
    targets = [
        Target(commit=w.commit, request_id=w.request_id, by=w.by, reason=w.reason) for w in writes
    ]
    return Undo(
        action=action,
        vault=launch.name,
        target=writes[0].commit,
        request_id=writes[0].request_id,
        by=writes[0].by,
        reason=writes[0].reason,
        targets=tuple(targets),
        commit=commit,
        diff=proposal.diff if proposal.changes else "",
        overlaps=tuple(proposal.obstacles),
        attachments=tuple(filterfalse(is_note, proposal.paths)) if proposal.changes else (),
        outcome=outcome,
        message=message,
    )


def _of_conversation(view: View, name: str) -> list[Authorship]:
    """Its commits that can be undone: no merges, and none without notes or attachments."""
    mirror, wanted = view.mirror, name.strip().lower()
    store, stamps = mirror.store, mirror.history.stamps(view.commit)
    own = [stamp for stamp in stamps if names_conversation(wanted, stamp.conversation)]
    if len({stamp.conversation for stamp in own}) > 1:
        raise VaultError("invalid_request", "Several conversations start so. Give the whole ID.")
    commits = [
        commit.id
        for commit in (store.commit(stamp.commit) for stamp in own)
        if len(commit.parents) < 2
        and any(is_content(touch.path) for touch in touches_of(store, commit, attachments=True))
    ]
    if not any(map(view.shows, commits)):
        raise VaultError(
            "request_not_found",
            f"No conversation {one_line(name, 60)} has a write to undo. `journal history` and "
            "`journal review` give each write's conversation.",
        )
    return [authorship(mirror, commit) for commit in commits]


def _target(launch: Launch, view: View, name: str) -> Authorship:
    mirror = launch.mirror
    with launch.journal.reading() as transaction:
        state = transaction.state(name) if REQUEST_ID.fullmatch(name) else State("")
        carrier = carry_group(transaction, state).live
    saved_in = commit_of_request(mirror, view.commit, state.request_id)
    if carrier and not saved_in:
        saved_in = commit_of_request(mirror, view.commit, carrier.state.request_id)
    try:
        commit = find_commit(mirror, name, dates=False)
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


def _propose(launch: Launch, writes: Sequence[Authorship], proposal: Proposal) -> None:
    """`writes` are newest first."""
    mirror, undone, wanted = launch.mirror, set[str](), list[Authorship]()
    for made in writes:
        if not mirror.history.reaches(proposal.head, made.commit):
            raise VaultError("commit_not_found", f"Commit {made.commit[:10]} is not on the branch.")
        # If a write's undo is taken back here too, the write is in force again.
        if undo_in_force(mirror, proposal.head, made.write) in (None, *undone):
            _take_back(launch, made, proposal, undone)
            undone.add(made.commit)
            wanted.append(made)
    if not wanted:
        return
    proposal.reason, proposal.undoes = _reason(wanted), [made.write for made in wanted]
    proposal.request_id = _open_id(launch, proposal.head, proposal.undoes)
    # An earlier run may have been cut off. Its request is settled before another is made.
    if launch.journal.state(proposal.request_id).request:
        proposal.earlier = proposal.request_id
    if proposal.obstacles or not proposal.paths:
        proposal.changes.clear()


def _take_back(launch: Launch, made: Authorship, proposal: Proposal, undone: set[str]) -> None:
    mirror = launch.mirror
    commit = mirror.store.commit(made.commit)
    sent = launch.journal.state(made.request_id).request if made.request_id else None
    if is_merge := len(commit.parents) > 1:
        # What else it brought is somebody's work, so only the notes that lost text go back.
        changes, attachments = [note.change for note in erased_notes(mirror, commit.id)], []
    else:
        changes = with_sent_moves(changes_of(mirror.store, commit), sent)
        attachments = with_sent_moves(attachments_of(mirror.store, commit), sent)
    if hides_part_of(mirror.store, commit):
        raise VaultError("not_writable", "It changes a path that this launch may not write.")
    if not (changes or attachments):
        why = "is a merge that erased nothing" if is_merge else "changes no note"
        raise VaultError("nothing_to_undo", f"Commit {commit.id[:10]} {why}. Name another.")
    held, count = {obstacle.path for obstacle in proposal.obstacles}, len(proposal.obstacles)
    Reversal(mirror, commit.id, proposal, undone).take_back(
        changes, attachments, sent.moves if sent else ()
    )
    # Beneath a write that is held, the earlier ones to that note would only repeat its overlap.
    proposal.obstacles[count:] = [o for o in proposal.obstacles[count:] if o.path not in held]


def _reason(writes: Sequence[Authorship]) -> str:
    if len(writes) == 1:
        said = f"Undo {writes[0].commit[:10]}: {without_secrets(writes[0].reason)}"
        return said.removesuffix(": ")
    conversations = {made.conversation for made in writes}
    only = conversations.pop() if len(conversations) == 1 else None
    return f"Undo {counted(len(writes), 'write')}" + (f" of conversation {only}" if only else "")


def _open_id(launch: Launch, head: str, writes: Sequence[str]) -> str:
    """The first ID for undoing these writes that no finished try has used up."""

    def has_landed(state: State) -> bool:
        in_history = launch.mirror.history.touches(head, receipt_path(state.request_id))
        return bool(in_history or state.observed or state.purged)

    def is_open(request_id: str) -> bool:
        state = launch.journal.state(request_id)
        told = state.concluded and not state.untold
        tries = (state, *map(launch.journal.state, state.successors))
        return not (told or any(map(has_landed, tries)))

    return next(filter(is_open, (undo_id(writes, number) for number in count(1))))


def _ending(
    mirror: Mirror, writes: Sequence[Authorship], proposal: Proposal, outcome: Outcome | None
) -> tuple[Action, str | None, str]:
    """The action, the undo's commit and the message."""
    if outcome and outcome.status == "committed" and outcome.commit:
        short = outcome.commit[:10]
        said = f"Undone in commit {short}. `journal undo {short} --apply` brings it back."
        return "undone", outcome.commit, said
    if outcome:
        said = "It may not be undone yet. Run the same command again."
        return "undetermined", outcome.commit, said
    if proposal.obstacles:
        said = "A later change overlaps it, so nothing is saved. Undo that one first "
        return "hold", None, f"{said}(`journal history PATH` lists it), or edit the note."
    undos = [undo_in_force(mirror, proposal.head, made.write) for made in writes]
    if not proposal.changes and all(undos) and (commit := undos[0]):
        return "already_undone", commit, f"It was already undone, in commit {commit[:10]}."
    if not proposal.changes:
        return "already_undone", None, "The notes already read that way."
    return "undo", None, "Nothing is saved yet: add --apply."
