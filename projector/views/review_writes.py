"""One commit as the review shows it: what it changed on the branch, and what became of it."""

from datetime import datetime
from typing import NamedTuple

from pydantic import Field

from journal.paths import is_content, is_note
from journal.store import Journal
from journal.text import composed
from projector.diff.unified import Comparison
from projector.mirror.authors import authorship
from projector.mirror.history import hides_part_of
from projector.mirror.main_line import main_parent
from projector.mirror.receipts import RECEIPT_PATH
from projector.mirror.renames import (
    Changed,
    changed_notes,
    changes_of,
    concerns,
    paired,
    with_sent_moves,
)
from projector.mirror.view import View
from projector.status.erasures import erased_notes
from projector.status.reverted import is_reverted, undo_in_force
from projector.views.review_changes import Changes, described, printable


class ReviewedWrite(Changes):
    commit: str
    parent: str | None
    """The branch's head before it."""
    new: bool
    in_period: bool
    """If not, it is here only because it needs the owner."""
    time: datetime
    by: str
    client: str
    """`by` without a version."""
    machine: str | None
    conversation: str
    reason: str
    request_id: str | None
    outside: bool
    """It has no receipt: it was not made through a journal."""
    merge: bool
    is_undo: bool
    can_undo: bool
    undone: bool
    undone_in: str | None
    """The commit, if it was `journal undo` that took it back."""
    url: str | None
    removes_much: bool
    elsewhere: int
    """How many notes and attachments it changes outside the review's folder."""
    paths: str = Field(exclude=True)
    words: str = Field(exclude=True)
    """For the page's filter: all its paths, and each word of the lines that it changes, also
    where the diff is cut."""
    lacks_words: bool = Field(exclude=True)


class Landed(NamedTuple):
    """What a commit changed on the branch, in the review's folder."""

    commit: str
    parent: str | None
    notes: list[Changed]
    files: list[Changed]
    elsewhere: int


def landed(journal: Journal, view: View, commit_id: str, folder: str) -> Landed | None:
    """None for a commit that the review leaves out."""
    mirror, store = view.mirror, view.mirror.store
    commit, parent = store.commit(commit_id), main_parent(mirror, commit_id)
    is_merge = len(commit.parents) > 1
    if not (is_merge or view.shows(commit_id)):
        return None
    notes = changed_notes(store, parent, commit_id) if is_merge else changes_of(store, commit)
    if {"added", "deleted"} <= {change.kind for change in notes}:
        request_id = authorship(mirror, commit_id).request_id
        notes = with_sent_moves(notes, journal.state(request_id or "").request)
    differing = store.changes(store.commit(parent).tree if parent else None, commit.tree)
    others = [Changed(*each) for each in differing if not is_note(each[0])]
    files = paired([c for c in others if not RECEIPT_PATH.fullmatch(c.path)], lambda blob: b"")
    if not (notes or files):  # Adding a receipt is routine, and tampering with one is not.
        files = [change for change in others if change.before]
    elsewhere = sum(is_content(c.path) and not concerns(c, folder) for c in (*notes, *files))
    notes, files = ([c for c in part if concerns(c, folder)] for part in (notes, files))
    if not parent:  # The first commit of an empty vault is no news.
        files = [change for change in files if is_content(change.path)]
    # A later commit is news even if it changes nothing, unless it may have merged hidden notes.
    if notes or files or (parent and not folder and not (is_merge and store.hide)):
        return Landed(commit_id, parent, notes, files, elsewhere)
    return None


def reviewed_write(
    view: View, found: Landed, room: int, *, new: bool, in_period: bool
) -> ReviewedWrite:
    """`room` is as for `described`."""
    mirror, commit, changes = view.mirror, found.commit, (*found.notes, *found.files)
    made, stamp = authorship(mirror, commit), mirror.history.stamp(commit)
    receipt = mirror.receipt_in(commit, made.request_id) if made.request_id else None
    erased = {note.change.path: note for note in erased_notes(mirror, commit)}
    for change in found.notes:  # A move that only its request tells of was taken for a deletion.
        if change.old_path in erased:
            erased[change.path] = erased[change.old_path]
    words = _Words()
    diff = described(mirror.store.content, found.notes, found.files, room, erased, words.read)
    is_merge = len(mirror.store.commit(commit).parents) > 1
    undone_in = undo_in_force(mirror, view.commit, made.write)
    return ReviewedWrite(
        **dict(diff),
        commit=commit,
        parent=found.parent,
        new=new,
        in_period=in_period,
        time=made.time,
        by=made.by,
        client=stamp.client or stamp.who,
        machine=stamp.machine,
        conversation=stamp.conversation,
        reason=made.reason,
        request_id=made.request_id,
        outside=made.client is None and made.problem is None,
        merge=is_merge,
        is_undo=bool(receipt and receipt.undone_keys),
        can_undo=not is_merge
        and any(is_content(change.path) for change in changes)
        and not hides_part_of(mirror.store, mirror.store.commit(commit)),
        undone=bool(undone_in or (receipt and is_reverted(mirror, view.commit, receipt))),
        undone_in=undone_in,
        url=mirror.remote.commit_url(commit),
        removes_much=any(change.path in erased for change in found.notes),
        elsewhere=found.elsewhere,
        paths=printable(composed(" ".join(f"{c.path} {c.old_path or ''}" for c in changes))),
        words=printable(composed(" ".join(words.found))),
        lacks_words=words.lacks_some,
    )


class _Words:
    def __init__(self) -> None:
        self.found: set[str] = set()
        self.lacks_some = False

    def read(self, compared: Comparison | None) -> None:
        if compared is None:
            self.lacks_some = True
            return
        for i1, i2, j1, j2 in compared.edits:
            self.found.update(" ".join(compared.old[i1:i2] + compared.new[j1:j2]).split())
