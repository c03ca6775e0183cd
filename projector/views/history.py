"""Commits, newest first: the journal's writes and people's own edits alike."""

from datetime import datetime
from functools import partial
from itertools import islice

from journal.request import Frozen
from journal.text import folded, quoted
from projector.git.store import Store
from projector.launch import Launch
from projector.markdown.suggest import suggestion
from projector.mirror.authors import authorship
from projector.mirror.lineage import moved_from
from projector.mirror.mirror import Mirror
from projector.mirror.narrowing import Narrowing, narrowing
from projector.mirror.renames import (
    changes_at,
    full_path,
    names,
)
from projector.mirror.snapshot import (
    attachment_remark,
    line_counts,
    misnamed_changes,
    misnamed_remark,
)
from projector.mirror.view import View
from projector.plumbing.wording import moment
from projector.status.outcome import AtMost
from projector.views.pin import Pin, path_of, pin
from projector.views.reply import Reply, framed, paged
from projector.views.text_history import TextChange, TextSearch

_CHANGES_SHOWN = 3


class NoteChange(Frozen):
    kind: str
    path: str
    old_path: str | None

    @property
    def text(self) -> str:
        origin = f"{self.old_path} -> " if self.old_path else ""
        return f"{self.kind} {origin}{self.path}"


class Row(Frozen):
    commit: str
    time: datetime
    reason: str
    author: str
    client: str | None
    """From the commit's receipt, like `request_id`; None for an edit made outside the journal."""
    request_id: str | None
    conversation: str | None = None
    machine: str | None = None
    changes: tuple[NoteChange, ...]
    change_count: int
    added: int = 0
    removed: int = 0
    """Lines, in all of those changes."""
    at_most: AtMost = False
    problem: str | None = None
    """Why the client and the request ID cannot be told."""
    matches: tuple[TextChange, ...] = ()
    """The lines in which it added or removed the text that was asked for."""

    @property
    def summary(self) -> str:
        more = self.change_count - len(self.changes)
        shown = ", ".join(change.text for change in self.changes)
        return f"{shown}, {more} more" if more else shown

    @property
    def lines(self) -> str:
        counts = f"{'at most ' * self.at_most}+{self.added:,} -{self.removed:,}"
        return counts if self.change_count else ""

    @property
    def text(self) -> str:
        when = f"{self.commit} {moment(self.time)}"
        who = (
            f"{self.client}, request {self.request_id}"
            if self.request_id
            else f"{self.client or self.author}, {self.problem or 'no receipt'}"
        )
        where = self.conversation and f"conversation {self.conversation}"
        where = f"{where} on {self.machine}" if self.machine else where
        row = " | ".join(filter(None, [when, self.reason, who, where, self.summary, self.lines]))
        return "\n".join([row, *(match.text for match in self.matches)])


class Commits(Reply):
    commits: tuple[Row, ...]

    def body(self) -> list[str]:
        return [framed("\n".join(row.text for row in self.commits))] if self.commits else []


def history(
    launch: Launch,
    path: str | None,
    since: str | None,
    by: str | None,
    text: str | None,
    commit: str | None,
    cursor: str | None,
    limit: int,
) -> Commits:
    """With a path, the commits that touch that note, followed through moves, or that folder."""
    narrowed = [since or "", by or "", text or ""] if since or by or text else []
    at = pin(launch, commit, cursor, "history", path_of(path), *narrowed)
    wanted = narrowing(launch.mirror, since, by)
    search = TextSearch(launch.mirror, text) if text and text.strip() else None
    return at.fitted(partial(_page, at, path_of(path), wanted, search, limit))


def _page(
    at: Pin, path: str, wanted: Narrowing, search: TextSearch | None, limit: int, page: int
) -> Commits:
    snapshot, mirror, start = at.view.snapshot, at.view.mirror, at.place.item
    everything = ((commit, "") for commit in mirror.history.commits(at.commit))
    touching = _of_path(at.view, path) if path else everything
    kept = wanted.commits(mirror, at.commit)
    found = (step for step in touching if kept is None or step[0] in kept)
    found = (step for step in found if at.view.shows(step[0]))
    found = (step for step in found if not search or search.changes(*step))
    steps = list(islice(found, start, start + limit + 1))
    rows, cursor = paged(at.place, (_row(mirror, *step, search) for step in steps[:limit]), page)
    if len(steps) > len(rows):
        cursor = at.place.to(start + len(rows))
    if not rows and (kept is not None or search) and touching:
        return Commits(**at.opening, result="no_hits", commits=())
    if not rows:
        note = f"No commit touches {quoted(path)}.{suggestion(path, snapshot.notes)}"
        note = attachment_remark(snapshot, path) or note
        return Commits(**at.opening, result="not_found", commits=(), note=note)
    return Commits(
        **at.opening,
        result="cut" if cursor else "complete",
        cursor=cursor,
        commits=tuple(rows),
        note=None if path else misnamed_remark(_misnamed(mirror.store, rows)),
    )


def _misnamed(store: Store, rows: list[Row]) -> set[str]:
    found: set[str] = set()
    for commit in (store.commit(row.commit) for row in rows):
        parent = store.commit(commit.parents[0]).tree if commit.parents else None
        found.update(misnamed_changes(store, parent, commit.tree))
    return found


def _of_path(view: View, path: str) -> list[tuple[str, str]]:
    """Commits, newest first, each with the path to show of it."""
    path = full_path(view.snapshot, path)
    if found := view.snapshot.note(path):
        steps = _following(view, [found[0]])
    else:
        notes = [note for note in view.past_notes() if names(path, note)]
        inside = [n for n in notes if folded(n).startswith(folded(path).rstrip("/") + "/")]
        steps = {touch.commit: path for note in inside for touch in view.touches(note)}
        steps = steps or _following(view, notes)
    return sorted(steps.items(), key=lambda step: view.mirror.history.age(step[0]), reverse=True)


def _following(view: View, paths: list[str]) -> dict[str, str]:
    """All that happened at the paths, and at each earlier path until the note left it."""
    mirror, steps = view.mirror, dict[str, str]()
    pending = [(view.commit, path) for path in paths]
    seen = set(pending)
    while pending:
        until, path = pending.pop()
        for touch in view.touches(path, until):
            steps.setdefault(touch.commit, touch.path)
            for parent in mirror.store.commit(touch.commit).parents:
                origin = moved_from(mirror, parent, touch.commit, touch.path)
                if origin and origin != touch.path and (parent, origin) not in seen:
                    pending.append((parent, origin))
                    seen.add((parent, origin))
    return steps


def _row(mirror: Mirror, commit_id: str, path: str, search: TextSearch | None) -> Row:
    commit = mirror.store.commit(commit_id)
    changes = changes_at(mirror.store, commit, path)
    counts = [line_counts(mirror.store, change.before, change.after) for change in changes]
    return Row(
        **vars(authorship(mirror, commit_id)),
        changes=tuple(
            NoteChange(kind=c.kind, path=c.path, old_path=c.old_path)
            for c in changes[:_CHANGES_SHOWN]
        ),
        matches=tuple(search.changes(commit_id, path)) if search else (),
        change_count=len(changes),
        added=sum(added for added, _, _ in counts),
        removed=sum(removed for _, removed, _ in counts),
        at_most=not all(exact for _, _, exact in counts),
    )
