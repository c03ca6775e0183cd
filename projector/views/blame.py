"""Which commit last changed each line of a note, through moves."""

from datetime import datetime
from functools import cache

from journal.request import Frozen
from journal.text import quoted
from projector.diff.alignment import aligned
from projector.diff.merge import bare_lines
from projector.launch import Launch
from projector.markdown.suggest import suggestion
from projector.mirror.authors import authorship
from projector.mirror.lineage import moved_from
from projector.mirror.mirror import Mirror
from projector.mirror.renames import full_path
from projector.mirror.snapshot import note_text, readable_text
from projector.plumbing.wording import moment
from projector.views.missing_note import missing_note
from projector.views.pin import path_of, pin
from projector.views.reply import Reply, framed


class Blamed(Frozen):
    line: int
    text: str
    commit: str
    time: datetime
    by: str
    client: str | None
    reason: str
    request_id: str | None


class Blame(Reply):
    path: str
    lines: tuple[Blamed, ...] = ()

    def body(self) -> list[str]:
        rows = (f"{r.line} | {moment(r.time)} | {r.by} | {r.reason} | {r.text}" for r in self.lines)
        return [framed("\n".join(rows))] if self.lines else []


def blame(launch: Launch, path: str, commit: str | None) -> Blame:
    at = pin(launch, commit, None, "blame", path)
    snapshot, mirror, wanted = at.view.snapshot, launch.mirror, path_of(path)
    if not (found := snapshot.note(full_path(snapshot, wanted))):
        gone = missing_note(at.view, wanted)
        hint = f" {gone.message}" if gone else suggestion(wanted, snapshot.notes)
        note = f"There is no note {quoted(wanted)}.{hint}"
        return Blame(**at.opening, result="not_found", path=wanted, note=note)
    path, blob = found
    lines = bare_lines(note_text(path, mirror.store.get(blob).data))
    commits, unsure = _origins(mirror, at.commit, path, len(lines))
    made = {commit: authorship(mirror, commit) for commit in set(commits.values())}
    rows = (
        Blamed(
            line=index + 1,
            text=text,
            commit=origin.commit,
            time=origin.time,
            by=origin.by,
            client=origin.client,
            reason=origin.reason,
            request_id=origin.request_id,
        )
        for index, text in enumerate(lines)
        for origin in [made[commits[index]]]
    )
    doubt = None
    if blamed := ", ".join(sorted(commit[:10] for commit in unsure & made.keys())):
        doubt = f"Lines given to {blamed} may be older: the change is too large to compare."
    return Blame(**at.opening, result="complete", path=path, lines=tuple(rows), note=doubt)


def _origins(mirror: Mirror, head: str, path: str, count: int) -> tuple[dict[int, str], set[str]]:
    """Each line is handed to the first parent that has it, until a commit has no such parent.

    Also returns the commits that could not be compared with a parent.
    """
    history, origins, unsure = mirror.history, dict[int, str](), set[str]()
    touches = cache(lambda path: history.touches(head, path))
    pending = [(head, path, {index: index for index in range(count)})]
    while pending:
        commit, path, lines = pending.pop()
        blob = mirror.blob(commit, path)
        making = (t.commit for t in reversed(touches(path)) if t.after == blob)
        commit = next((c for c in making if history.reaches(commit, c)), commit)
        for parent in (*mirror.store.commit(commit).parents, *_before_undone(mirror, commit)):
            if lines and (old_path := moved_from(mirror, parent, commit, path)):
                old = _lines(mirror, mirror.blob(parent, old_path))
                kept, exact = _kept(old, _lines(mirror, blob))
                if not exact:
                    unsure.add(commit)
                if inherited := {kept[at]: index for at, index in lines.items() if at in kept}:
                    pending.append((parent, old_path, inherited))
                lines = {at: index for at, index in lines.items() if at not in kept}
        origins |= dict.fromkeys(lines.values(), commit)
    return origins, unsure


def _before_undone(mirror: Mirror, commit: str) -> tuple[str, ...]:
    """If `commit` is an undo, where the lines that it brings back come from."""
    made = authorship(mirror, commit)
    receipt = mirror.receipt_in(commit, made.request_id) if made.request_id else None
    keys = receipt.undone_keys if receipt else ()
    targets = filter(None, (mirror.history.commit_of(commit, key) for key in keys))
    oldest_first = sorted(targets, key=mirror.history.age)
    return tuple(p for each in oldest_first for p in mirror.store.commit(each).parents[:1])


def _lines(mirror: Mirror, blob: str | None) -> list[str]:
    return bare_lines((blob and readable_text(mirror.store, blob)) or "")


def _kept(old: list[str], new: list[str]) -> tuple[dict[int, int], bool]:
    """The old index of each new line that is unchanged, and whether all of them were found."""
    edits, exact = aligned(old, new)
    kept: dict[int, int] = {}
    i = j = 0
    for start, end, first, last in [*edits, (len(old), 0, len(new), 0)]:
        kept.update(zip(range(j, first), range(i, start), strict=True))
        i, j = end, last
    return kept, exact
