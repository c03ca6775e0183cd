"""What the owner should look at: changes that were not saved, and commits that erased text."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal

from journal.events import BLIND
from journal.request import Frozen
from journal.state import State
from journal.text import one_line
from projector.launch import Launch
from projector.mirror.authors import authorship
from projector.mirror.history import client_name, is_by
from projector.mirror.main_line import main_parent
from projector.mirror.receipts import is_of_owners_command
from projector.mirror.renames import concerns, names
from projector.mirror.view import View
from projector.plumbing.wording import counted, named
from projector.status.carries import carry_group
from projector.status.erasures import ErasedNote, Erasure, erased_notes, erasures
from projector.status.overview import Summary
from projector.status.reviewed import Reviewed
from projector.status.spelled_out import spelled_out

_TEXT_BYTES = 4_000
_PATHS = 20
_CAUSES = {
    "stale_base": "The vault had changed since its client last read it.",
    "base_not_in_history": "It was made for a commit that the branch does not have.",
    "pending": "It has not been sent yet.",
    "in_doubt": "It was sent, and no clear answer came.",
    "unverified": "The remote accepted it, and no fetch shows it yet.",
    "missing_from_history": "It was saved, and history was rewritten without it.",
    "not_rechecked": "The remote could not be checked.",
    "altered": "A commit has its receipt, but other contents.",
    **dict.fromkeys(BLIND, "It would have erased text that its client had not read."),
}

Kind = Literal["unsaved", "undetermined", "conflict", "erased", "dropped"]


class Item(Frozen):
    kind: Kind
    commit: str | None = None
    request_id: str | None = None
    time: datetime | None
    by: str
    """A client without its version, or an author."""
    machine: str | None
    conversation: str | None
    reason: str
    paths: tuple[str, ...]
    """The first few."""
    code: str | None = None
    cause: str
    would_write: str | None = None
    new: bool
    """It has come since the last review."""
    undo: tuple[str, ...] = ()
    """The commits to undo: those that it merged, if they did the erasing, and else its own."""


def needs_you(
    launch: Launch, view: View, rows: Sequence[Summary], seen: Reviewed, by: str, folder: str
) -> list[Item]:
    """`rows` are the overview's. `by` is folded. Requests come first, each part newest first."""
    listed: list[tuple[Kind, State, str | None]] = [
        (
            "unsaved" if row.unsaved else "undetermined",
            launch.journal.state(row.request_id),
            row.code,
        )
        for row in rows
        if row.unsaved or row.status == "undetermined"
    ]
    listed += [
        ("conflict", state, state.concluded.code if state.concluded else None)
        for state in _abandoned(launch, view)
    ]
    items = [
        _of_request(kind, state, code, seen)
        for kind, state, code in listed
        if is_by(by, state.client, state.machine, state.conversation)
        and (not folder or any(names(folder, path) for path in state.paths))
    ]
    found = list(erasures(view))
    known = {*seen.dismissed, *(erasure.commit for erasure in found)}
    for commit, notes in found:
        notes = [note for note in notes if concerns(note.change, folder)]
        if notes and commit not in seen.dismissed and view.mirror.history.stamp(commit).is_by(by):
            item = _of_erasure(view, Erasure(commit, notes), seen)
            # A pull may merge a commit that was on the branch already, and has its own item.
            items += [item] if commit in item.undo or not known.issuperset(item.undo) else []
    return items


def is_new(view: View, commit: str, seen: Reviewed) -> bool:
    mirror, last = view.mirror, seen.last
    return not (last and mirror.knows(last.head) and mirror.history.reaches(last.head, commit))


def _abandoned(launch: Launch, view: View) -> Iterator[State]:
    """The conflicts whose clients knew of them, and then wrote nothing more to those notes."""
    with launch.journal.reading() as transaction:
        states = list(transaction.states(transaction.last_seq(), transaction.concluded()))
        conflicts = [s for s in states if s.concluded and s.concluded.status == "conflict"]
        groups = [(state, carry_group(transaction, state)) for state in conflicts if state.request]
    later: set[tuple[str, str]] = set()  # Clients, and the changes that they sent again.
    for state, group in sorted(groups, key=lambda pair: pair[0].first_seq, reverse=True):
        origin = group.members[0].state
        own = client_name(state.client), repr(state.request and state.request.changes)
        followed, settled = own in later, group.live or group.untold
        later.add(own)
        if followed or settled or any(member.state.dismissed for member in group.members):
            continue
        of_client = not is_of_owners_command(origin.request_id)
        if of_client and launch.shows(state) and not _was_followed(view, state):
            yield state


def _was_followed(view: View, state: State) -> bool:
    mirror, client = view.mirror, client_name(state.client)
    then = (state.concluded.head if state.concluded else None) or state.base
    known = then if then and mirror.knows(then) else None
    paths = (found[0] if (found := view.snapshot.note(path)) else path for path in state.paths)

    def is_later_write(commit: str) -> bool:
        if (stamp := mirror.history.stamp(commit)).client != client:
            return False
        if known:
            return not mirror.history.reaches(known, commit)
        return bool(state.time and stamp.time >= int(state.time.timestamp()))

    return all(any(is_later_write(t.commit) for t in view.touches(p)[::-1]) for p in set(paths))


def _of_request(kind: Kind, state: State, code: str | None, seen: Reviewed) -> Item:
    ending = state.concluded or state.refusal
    cause = _CAUSES.get(code or "") or (ending.detail if ending else "")
    trouble = state.trouble if kind == "undetermined" else ""
    changes = state.request.changes if state.request else None
    return Item(
        kind=kind,
        request_id=state.request_id,
        time=state.time,
        by=client_name(state.client),
        machine=state.machine,
        conversation=state.conversation,
        reason=one_line(state.reason, 120),
        paths=tuple(dict.fromkeys(state.paths))[:_PATHS],
        code=code,
        cause=one_line(f"{cause} {trouble}", 500),
        would_write=spelled_out(state.request_id, changes, _TEXT_BYTES) if changes else None,
        new=not seen.last or state.first_seq > seen.last.seq,
    )


def _of_erasure(view: View, erasure: Erasure, seen: Reviewed) -> Item:
    mirror, (commit, notes) = view.mirror, erasure
    made, stamp = authorship(mirror, commit), mirror.history.stamp(commit)
    first = min(notes, key=lambda note: (note.kind != "erased", -note.loss.size))
    path = named(first.change.path)
    if first.dropped:
        cause = (
            f"It dropped {counted(len(first.dropped), 'line')} that a client had saved in {path}"
        )
    elif first.change.after:
        cause = f"It erased {first.loss.percent}% of the text of {path}"
    else:
        cause = f"It deleted {path}"
    more = f", and text of {counted(len(notes) - 1, 'more note')}" * (len(notes) > 1)
    paths = [note.change.path for note in notes]
    return Item(
        kind=first.kind,
        commit=commit,
        request_id=made.request_id,
        time=made.time,
        by=stamp.client or stamp.who,
        machine=stamp.machine,
        conversation=stamp.conversation,
        reason=made.reason,
        paths=tuple(paths[:_PATHS]),
        cause=f"{cause}{more}.",
        new=is_new(view, commit, seen),
        undo=tuple(_brought(view, commit, notes) or [commit]),
    )


def _brought(view: View, commit: str, notes: Sequence[ErasedNote]) -> list[str]:
    """The merged commits that did all of the erasing. None if the merge itself had a part in it."""
    mirror, lost = view.mirror, {note.change for note in notes}
    if len(mirror.store.commit(commit).parents) < 2:
        return []
    by_commit = {
        brought: lost.intersection(note.change for note in erased_notes(mirror, brought))
        for brought in mirror.commits_beyond(commit, main_parent(mirror, commit))
        if len(mirror.store.commit(brought).parents) == 1
    }
    is_all = lost.issubset(change for changes in by_commit.values() for change in changes)
    return [brought for brought, changes in by_commit.items() if changes and is_all]
