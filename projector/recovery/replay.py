"""Brings lost writes back: the original commits where it can, else new ones from the journal."""

from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass

from journal import upkeep
from journal.errors import VaultError
from journal.events import ReplayAttempted
from journal.paths import is_note
from journal.request import COMMIT_PREFIX, Frozen
from journal.store import Journal
from journal.text import counted, quoted
from projector.git.walk import new_object_ids, new_objects
from projector.mirror.history import touches_of
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import receipt_path
from projector.plumbing.progress import Progress, batches, silent, tracked
from projector.recovery.intake import readable_receipt, take_in, take_in_lost
from projector.recovery.original import before_skipped, original_head, own_edits
from projector.recovery.run import Run, Step
from projector.recovery.saved import Write, saved_writes
from projector.recovery.scratch import scratch
from projector.recovery.stack import Stack
from projector.recovery.target import head_of, push_once
from projector.status.checker import Checker, Fetch
from projector.status.reconcile import Case, Verdict, consequence
from projector.status.reverted import is_reverted
from projector.status.unsettled import needing_check


@dataclass(frozen=True)
class Side:
    journal: Journal
    mirror: Mirror


class Replay(Frozen):
    vault: str
    applied: bool
    head: str | None
    restored_commits: int
    """Original commits, people's own among them, brought back with their IDs unchanged."""
    partial: bool
    steps: tuple[Step, ...]
    message: str

    @property
    def held(self) -> int:
        return sum(step.action == "hold" for step in self.steps)


def replay(
    source: Side,
    target: Side,
    timeout: float,
    *,
    only: Collection[str] = (),
    skip: Collection[str] = (),
    apply: bool = False,
    progress: Progress = silent,
) -> Replay:
    """`target` is `source`, or another remote. Without `apply`, the remote is only read.

    A preview works on a copy of the journal and deletes it, so it keeps no purged commit's text.
    """
    if apply:
        return _replay(source, target, timeout, only, skip, True, progress)
    with scratch(source.mirror) as folder:
        upkeep.snapshot(source.journal, folder / "journal.db")
        with closing(source.journal.beside(folder / "journal.db")) as journal:
            copy = Side(journal, source.mirror)
            other = copy if target is source else target
            return _replay(copy, other, timeout, only, skip, False, progress)


def _replay(
    source: Side,
    target: Side,
    timeout: float,
    only: Collection[str],
    skip: Collection[str],
    apply: bool,
    progress: Progress,
) -> Replay:
    mirror = target.mirror
    source.mirror.recall_branch()
    # Another remote's source may be alive. Then what it dropped is not carried over unasked.
    checker = Checker(source.journal, source.mirror)
    alive = checker.fetch(timeout).head if target is not source and source.mirror.heads() else None
    head = head_of(mirror, timeout)
    mirror.branch.learn(source.mirror.branch.name or "main")
    take_in_lost(source.journal, source.mirror, progress)
    _settle_by_the_mirror(source)

    writes = saved_writes(source.journal, source.mirror, progress)
    skipped_commits = _commits_named(source.mirror, writes, only, skip)
    missing = [w for w in writes if not _has(mirror, head, w)]
    left_out = {
        i for w in missing if (i := w.receipt.request_id) in skip or (only and i not in only)
    }
    heads = [] if only else [alive] if alive else source.mirror.heads()
    if original := original_head(source.mirror, heads, head):
        touches = (source.mirror.history.touches(original, receipt_path(i)) for i in left_out)
        skipped_commits += [found[0].commit for found in touches if found]
        original = before_skipped(source.mirror, original, head, skipped_commits)
    restored = _copy_history(source.mirror, mirror, head, original) if original else 0

    base, indexed = original or head, source.mirror if original else mirror
    run = Run(
        source.journal, Stack(mirror.store, base), not original and _holds_no_work(mirror, base)
    )
    for edit, paths in own_edits(source.mirror, original, head) if original else ():
        run.restore_edit(edit, paths)
    wanted = [w for w in missing if w.receipt.request_id not in left_out]
    for write in tracked(progress, "Replaying", missing):
        if original and _has(indexed, original, write):
            run.restore(write, original)
        elif write.receipt.request_id in left_out:
            run.leave_out(write, "skip")
        elif base and indexed.first_receipt(base, write.receipt.request_id):
            run.leave_out(write, "hold", "Another request has landed under its ID.")
        elif not (only or run.partial) and (
            why := _undone(source.mirror, indexed, base, write, wanted)
        ):
            run.leave_out(write, "hold", f"{why} To bring it back anyway, name it with --only.")
        else:
            run.project(write)

    stranded = next((h for h in source.mirror.heads() if own_edits(source.mirror, h, base)), None)
    new = run.stack.head
    pushing = bool(apply and new and new != head)
    if new and pushing:
        run.stack.flush()
        for batch in batches(progress, "Journaling the replay", list(run.commits.items())):
            with source.journal.deciding() as transaction:
                for request_id, commit in batch:
                    event = ReplayAttempted(vault=mirror.remote.name, commit=commit)
                    transaction.append(request_id, event)
        older = mirror.commits_beyond(base, head) if base else []
        ids = list(dict.fromkeys([*new_object_ids(mirror.store, older), *run.stack.made]))
        run.stack.forget()
        head = push_once(mirror, head, new, timeout, progress, ids)
    if apply and head:
        _verify(target, head, run.steps if pushing else [], timeout, progress)
    partial = run.partial and any(step.action == "project" for step in run.steps)
    return Replay(
        vault=mirror.remote.name,
        applied=pushing,
        head=head,
        restored_commits=restored,
        partial=partial,
        steps=tuple(run.steps),
        message=_message(run.steps, restored, pushing, partial, stranded),
    )


def _settle_by_the_mirror(side: Side) -> None:
    """A write whose reply was lost may have landed, with the remote now gone."""
    if head := side.mirror.head():
        checker = Checker(side.journal, side.mirror)
        unsettled = needing_check(side.journal, side.mirror, head)
        with side.journal.deciding() as transaction:
            for request_id in unsettled:
                state = transaction.state(request_id)
                verdict = checker.judge(Fetch(0, head), state)
                if (
                    verdict.case is Case.COMMITTED
                    and not state.first_commit
                    and (seen := consequence(verdict))
                ):
                    transaction.append(request_id, seen)


def _commits_named(
    mirror: Mirror, writes: list[Write], only: Collection[str], skip: Collection[str]
) -> list[str]:
    """What `skip` names that is no request. Raises for a name that is neither."""
    commits = []
    for name in sorted({*only, *skip} - {write.receipt.request_id for write in writes}):
        is_commit = name not in only and COMMIT_PREFIX.fullmatch(name)
        found = mirror.history.starting_with(name.lower()) if is_commit else []
        if len(found) != 1:
            raise VaultError(
                "request_not_found",
                f"The journal has no saved request {quoted(name)}. `journal replay` lists them; "
                "`journal rebuild` takes in other machines' requests.",
            )
        commits += found
    return commits


def _undone(
    source: Mirror, target: Mirror, head: str | None, write: Write, wanted: list[Write]
) -> str | None:
    """Why the write is unwanted, though its notes stand as they did just before it."""
    receipt = write.receipt
    lost = (h for h in source.displaced() if source.history.touches(h, receipt.path))
    reverted = write.reverted or any(is_reverted(source, lost_head, receipt) for lost_head in lost)
    if reverted and not _undone_by(wanted[wanted.index(write) + 1 :], write):
        return "It had been reverted."
    if head and target.knows(receipt.base_commit):
        for file in receipt.files:
            for last in target.history.touches(head, file.path)[-1:]:
                deleted = not file.before and not last.after
                if deleted and not target.history.reaches(receipt.base_commit, last.commit):
                    return f"{quoted(file.path)} has been deleted since."
    return None


def _undone_by(later: list[Write], write: Write) -> bool:
    """Whether it is the `later` writes that first put each of its notes back."""
    for file in write.receipt.files:
        changes = (f for w in later for f in w.receipt.files if f.path == file.path)
        first = next((f for f in changes if file.before in (f.before, f.after)), None)
        if first is None or first.after != file.before:
            return False
    return True


def _has(mirror: Mirror, head: str | None, write: Write) -> bool:
    """An unreadable receipt counts, since it may be this write's."""
    touches = mirror.history.touches(head, write.receipt.path) if head else []
    receipts = (readable_receipt(mirror, touch) for touch in touches if touch.after)
    return any(receipt is None or receipt.digest == write.receipt.digest for receipt in receipts)


def _copy_history(source: Mirror, target: Mirror, head: str | None, original: str) -> int:
    """Returns how many commits the target's remote lacks."""
    target.store.add(new_objects(source.store, original, target.store.has))
    return len(source.commits_beyond(original, head))


def _holds_no_work(mirror: Mirror, head: str | None) -> bool:
    """Whether history has only replays, and the README that hosts start a repository with."""
    for commit in mirror.history.commits(head) if head else ():
        touches = list(touches_of(mirror.store, mirror.store.commit(commit)))
        receipts = (readable_receipt(mirror, touch) for touch in touches if not is_note(touch.path))
        replayed = any(receipt and receipt.replay_of for receipt in receipts)
        if not replayed and any(touch.path != "README.md" for touch in touches):
            return False
    return True


def _verify(target: Side, head: str, steps: list[Step], timeout: float, progress: Progress) -> None:
    """Also finishes a replay that was interrupted after its push."""
    journal = target.journal
    take_in(journal, target.mirror, head, progress)
    candidates = needing_check(journal, target.mirror, head)
    with journal.reading() as transaction:
        fetch = Fetch(transaction.last_seq(), head)
        unsettled = [i for i in candidates if transaction.state(i).first_commit]
    checker = Checker(journal, target.mirror)
    # An original commit comes back as it was, even if someone had altered it.
    rows = {"project": [Case.COMMITTED], "restore": [Case.COMMITTED, Case.ALTERED]}
    pushed = {s.request_id: rows[s.action] for s in steps if s.request_id and s.action in rows}
    for batch in batches(progress, "Verifying", list(dict.fromkeys([*pushed, *unsettled]))):
        verdicts = checker.check_all(batch, timeout, fetch)
        _close_attempts(journal, verdicts, head)
        for verdict in verdicts:
            if verdict.case not in pushed.get(verdict.state.request_id, [verdict.case]):
                raise VaultError(
                    "in_doubt",
                    f"{verdict.state.request_id} did not come back. Run `journal verify`.",
                )


def _close_attempts(journal: Journal, verdicts: list[Verdict], head: str) -> None:
    """A commit restored with its ID looks unchanged to a check, which then records nothing."""
    with journal.deciding() as transaction:
        for verdict in verdicts:
            seen, request_id = verdict.state.observed, verdict.state.request_id
            if not seen or verdict.case is not Case.COMMITTED:
                continue
            if isinstance(transaction.entries(request_id)[-1].event, ReplayAttempted):
                transaction.append(request_id, seen.model_copy(update={"head": head}))


def _message(
    steps: list[Step], restored: int, pushed: bool, partial: bool, stranded: str | None
) -> str:
    projected, held = (
        sum(step.action == action for step in steps) for action in ("project", "hold")
    )
    work = [counted(restored, "original commit")] * bool(restored)
    work += [f"{counted(projected, 'request')} as new commits"] * bool(projected)
    if not work:
        parts = ["Nothing to replay."]
    elif pushed:
        parts = [f"Brought back {' and '.join(work)}, fetched back and checked."]
    else:
        parts = [
            f"This would bring back {' and '.join(work)}. If history was rewritten on purpose, "
            "--skip the request or commit that was removed. Add --apply to go ahead."
        ]
    if partial:
        parts.append(
            "The result is partial: it has each note that the journal wrote, as last journaled, "
            "but none of people's own edits since, and no other notes."
        )
    if held:
        parts.append(
            f"{counted(held, 'request')} held. `journal log ID --json` shows what each one wrote; "
            "save what you still want as a new write."
        )
    if stranded:
        parts.append(
            f"People's lost edits are in the mirror: `journal export DIR --commit {stranded[:12]}`."
        )
    return " ".join(parts)
