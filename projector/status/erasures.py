"""The commits that erased much, or dropped what a client had saved, and are not made good.

What a commit did never changes, so a bookmark in the cache keeps those that were found. The search
starts at the vault's first receipt, or a week ago if that is earlier.
"""

import hashlib
from bisect import bisect
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from pydantic import ValidationError

from journal.paths import is_note
from journal.request import Frozen
from projector.diff.loss import Loss, losses, worded_lines
from projector.mirror.authors import authorship
from projector.mirror.history import touches_of
from projector.mirror.lineage import present_path
from projector.mirror.main_line import main_parent
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import Receipt, is_of_owners_command
from projector.mirror.renames import Changed, changed_notes, changes_at
from projector.mirror.snapshot import rough_text
from projector.mirror.view import View
from projector.plumbing.files import write_atomically
from projector.status.reverted import undo_in_force

_WEEK_SECONDS = 7 * 86_400
# Dropping fewer lines than this counts only if they are most of what one write added.
_MANY_LINES = 3
# How many of a note's earlier and later versions are looked at.
_EARLIER, _LATER = 200, 20


class ErasedNote(NamedTuple):
    kind: Literal["erased", "dropped"]
    change: Changed
    loss: Loss
    dropped: tuple[str, ...] = ()
    """The lines among `loss.lines` that clients had saved."""


class Erasure(NamedTuple):
    commit: str
    notes: list[ErasedNote]


class _Bookmark(Frozen):
    head: str | None = None
    commits: tuple[str, ...] = ()


def erasures(view: View) -> Iterator[Erasure]:
    """Newest first."""
    mirror, head = view.mirror, view.commit
    for commit in sorted(_found(view), key=mirror.history.age, reverse=True):
        if not undo_in_force(mirror, head, authorship(mirror, commit).write):
            notes = [n for n in erased_notes(mirror, commit) if not _is_back(view, commit, n)]
            if notes:
                yield Erasure(commit, notes)


def erased_notes(mirror: Mirror, commit: str) -> list[ErasedNote]:
    """A merge answers for all that it changes on the branch, whichever commit did that."""
    receipt, parent = _receipt(mirror, commit), main_parent(mirror, commit)
    if parent is None or (receipt and receipt.undone_keys):
        return []
    changes = changed_notes(mirror.store, parent, commit)
    if not any(change.before for change in changes) or _is_revert(mirror, commit):
        return []
    found = []
    texts = [(_text(mirror, c.before), _text(mirror, c.after)) for c in changes]
    for change, loss in zip(changes, losses(texts), strict=True):
        by_client = receipt and not is_of_owners_command(receipt.request_id)
        if receipt and not by_client and not change.after:
            continue  # The owner has confirmed that deletion.
        if loss.is_much or (by_client and not change.after and loss.is_most):
            found.append(ErasedNote("erased", change, loss))
        elif not receipt and loss.lines and (lines := _of_clients(mirror, parent, change, loss)):
            found.append(ErasedNote("dropped", change, loss, lines))
    return found


def _found(view: View) -> list[str]:
    mirror, head, store = view.mirror, view.commit, view.snapshot.store
    hidden = hashlib.sha256(ascii(store.hide).encode()).hexdigest()[:12]
    file, old = mirror.folder / f"erasures-2-{hidden}.json", _Bookmark()
    with suppress(OSError, ValidationError):
        old = _Bookmark.model_validate_json(file.read_bytes())
    if not (old.head and mirror.knows(old.head) and mirror.history.reaches(head, old.head)):
        old = _Bookmark()
    new = [commit for commit in _to_judge(mirror, head, old.head) if erased_notes(mirror, commit)]
    bookmark = _Bookmark(head=head, commits=(*old.commits, *new))
    if bookmark != old:
        with suppress(OSError):  # The old bookmark is still true.
            write_atomically(file, bookmark.model_dump_json().encode())
    return list(bookmark.commits)


def _to_judge(mirror: Mirror, head: str, judged: str | None) -> set[str]:
    """Every write, and the other commits on the branch's own line."""
    history = mirror.history
    stamps = list(map(history.stamp, mirror.commits_beyond(head, judged)))
    writes = [stamp for stamp in stamps if stamp.client is not None]
    first = min((stamp.n for stamp in writes), default=float("inf"))
    start = mirror.clock.now().timestamp() - _WEEK_SECONDS
    new = {stamp.commit: stamp for stamp in stamps}
    found, commit = {stamp.commit for stamp in writes}, head
    while stamp := new.get(commit):
        if judged or stamp.n > first or stamp.time >= start:
            found.add(commit)
        commit = main_parent(mirror, commit) or ""
    return found


def _of_clients(mirror: Mirror, parent: str, change: Changed, loss: Loss) -> tuple[str, ...]:
    """The lost lines that clients had added, if they are worth an alarm."""
    path, unexplained = change.old_path or change.path, set(loss.lines)
    dropped: list[str] = []
    most_of_one = False
    for touch in reversed(mirror.history.touches(parent, path)[-_EARLIER:]):
        own = changes_at(mirror.store, mirror.store.commit(touch.commit), path)
        before = next((c.before for c in own if c.path == path), touch.before)
        old, new = (set(_text(mirror, blob).splitlines()) for blob in (before, touch.after))
        added = set(worded_lines("\n".join(new - old))) - set(worded_lines("\n".join(old - new)))
        receipt = _receipt(mirror, touch.commit) if added & unexplained else None
        if receipt and not is_of_owners_command(receipt.request_id):
            dropped += added & unexplained
            most_of_one |= 2 * len(added & unexplained) > len(added)
        if not (unexplained := unexplained - added):
            break
    return tuple(dropped) if most_of_one or len(dropped) >= _MANY_LINES else ()


def _is_back(view: View, commit: str, note: ErasedNote) -> bool:
    """Whether most of what was lost stands in the note now, or did in a later version."""
    mirror, change = view.mirror, note.change
    path = present_path(mirror, view.commit, commit, change.path)
    touches, age = view.touches(path), mirror.history.age
    later = touches[bisect(touches, age(commit), key=lambda touch: age(touch.commit)) :]
    # What an undo brought back counts only while that undo is in force.
    versions = [t.after for t in later[:_LATER] if not _is_undo(mirror, t.commit)]
    old, lost = _text(mirror, change.before), note.dropped or note.loss.lines
    for blob in filter(None, {mirror.blob(view.commit, path), *versions}):
        text = _text(mirror, blob)
        if 3 * len(text.encode()) < (0 if note.dropped else note.loss.size):
            continue  # It is too short to hold half of what was lost.
        [loss] = losses([(old, text)])
        if note.dropped and 2 * len(set(lost).intersection(loss.lines)) < len(lost):
            return True
        if not note.dropped and 2 * loss.size < note.loss.size:
            return True
    return False


def _is_revert(mirror: Mirror, commit: str) -> bool:
    """`git revert` of a write deletes its receipt, and changes no other files than that names.

    So does a commit of files that are one write out of date, and only the message tells them apart.
    """
    made = mirror.store.commit(commit)
    if "revert" not in made.message.lower():
        return False
    touches = list(touches_of(mirror.store, made)) if len(made.parents) == 1 else []
    gone = [t._replace(after=t.before) for t in touches if not t.after and not is_note(t.path)]
    receipt = mirror.read_landings(gone)[0].receipt if len(gone) == 1 else None
    named = {file.path for file in receipt.files} if receipt else set()
    return bool(named) and named.issuperset(t.path for t in touches if is_note(t.path))


def _is_undo(mirror: Mirror, commit: str) -> bool:
    return bool((receipt := _receipt(mirror, commit)) and receipt.undone_keys)


def _receipt(mirror: Mirror, commit: str) -> Receipt | None:
    if mirror.history.stamp(commit).client is None:
        return None
    return next((landing.receipt for landing in mirror.landings_in(commit)), None)


def _text(mirror: Mirror, blob: str | None) -> str:
    return rough_text(mirror.store.content(blob)) if blob else ""
