"""Which commit last changed each line of a note, through moves."""

from datetime import datetime
from functools import cache, lru_cache, partial

from journal.request import Frozen
from journal.text import quoted
from projector.diff.kept import Run, bare_text, kept_runs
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
        when = cache(moment)
        rows = (f"{r.line} | {when(r.time)} | {r.by} | {r.reason} | {r.text}" for r in self.lines)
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
    made = {commit: authorship(mirror, commit) for commit in set(commits)}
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


def _origins(mirror: Mirror, head: str, path: str, count: int) -> tuple[list[str], set[str]]:
    """Each line is handed to the first parent that has it, until a commit has no such parent.

    Also returns the commits that could not be compared with a parent.
    """
    history, origins, unsure = mirror.history, [head] * count, set[str]()
    touches = cache(lambda path: history.touches(head, path))
    text = lru_cache(2)(partial(_text, mirror))
    # A run pairs lines of the commit's version with the head's.
    pending = [(head, path, [(0, 0, count)])]
    while pending:
        commit, path, runs = pending.pop()
        blob = mirror.blob(commit, path)
        making = (t.commit for t in reversed(touches(path)) if t.after == blob)
        commit = next((c for c in making if history.reaches(commit, c)), commit)
        for parent in (*mirror.store.commit(commit).parents, *_before_undone(mirror, commit)):
            if runs and (old_path := moved_from(mirror, parent, commit, path)):
                new = text(blob)
                kept, exact = kept_runs(text(mirror.blob(parent, old_path)), new)
                if not exact:
                    unsure.add(commit)
                inherited, runs = _divided(runs, kept)
                if inherited:
                    pending.append((parent, old_path, inherited))
        for _, start, length in runs:
            origins[start : start + length] = [commit] * length
    return origins, unsure


def _divided(runs: list[Run], kept: list[Run]) -> tuple[list[Run], list[Run]]:
    """The parts of `runs` that a parent has too, at their places there; and the other parts."""
    inherited, own, place = [], [], 0
    for at, in_head, length in runs:
        end, shift = at + length, in_head - at
        while at < end:
            old, new, size = kept[place] if place < len(kept) else (0, end, 1)
            if new + size <= at:
                place += 1
                continue
            stop = min(end, new if at < new else new + size)
            if at < new:
                own.append((at, at + shift, stop - at))
            else:
                inherited.append((old + at - new, at + shift, stop - at))
            at = stop
    return inherited, own


def _before_undone(mirror: Mirror, commit: str) -> tuple[str, ...]:
    """If `commit` is an undo, where the lines that it brings back come from."""
    made = authorship(mirror, commit)
    receipt = mirror.receipt_in(commit, made.request_id) if made.request_id else None
    keys = receipt.undone_keys if receipt else ()
    targets = filter(None, (mirror.history.commit_of(commit, key) for key in keys))
    oldest_first = sorted(targets, key=mirror.history.age)
    return tuple(p for each in oldest_first for p in mirror.store.commit(each).parents[:1])


def _text(mirror: Mirror, blob: str | None) -> bytes:
    return bare_text((blob and readable_text(mirror.store, blob)) or "")
