"""Brings lost writes back: the original commits where it can, else new ones from the journal."""

from collections.abc import Collection
from dataclasses import dataclass

from journal.errors import VaultError
from journal.events import Observed, ReplayAttempted
from journal.paths import is_note
from journal.request import Frozen
from journal.store import Journal
from journal.text import counted, quoted
from projector.evidence import commit_in, first_receipt
from projector.git.walk import new_object_ids, new_objects
from projector.history import touches_of
from projector.mirror import Mirror
from projector.receipts import receipt_path
from projector.recovery.landed import Write, landed_writes
from projector.recovery.progress import Progress, batches, silent, tracked
from projector.recovery.rebuild import take_in
from projector.recovery.run import Run, Step
from projector.recovery.stack import Stack
from projector.recovery.target import head_of, push_once
from projector.snapshot import Snapshot
from projector.status import Checker, Finding, Look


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
    """`target` is `source`, or another remote. Without `apply`, the remote is only read."""
    mirror = target.mirror
    source.mirror.recall_branch()
    if target is not source and source.mirror.heads():
        Checker(source.journal, source.mirror).look(timeout)  # It may be alive, and have moved on.
    head = head_of(mirror, timeout)
    mirror.branch.learn(source.mirror.branch.name or "main")
    _record_what_the_mirror_saw(source)

    writes = landed_writes(source.journal, source.mirror, progress)
    if unknown := sorted({*only, *skip} - {write.receipt.request_id for write in writes}):
        raise VaultError(
            "request_not_found",
            f"The journal has no saved request {quoted(unknown[0])}. `journal replay` lists them; "
            "`journal rebuild` takes in other machines' requests.",
        )
    missing = [w for w in writes if not _has(mirror, head, w)]
    left_out = {
        i for w in missing if (i := w.receipt.request_id) in skip or (only and i not in only)
    }
    original = None if left_out or only else _original_head(source.mirror, head)
    restored = _copy_history(source.mirror, mirror, head, original) if original else 0

    base = original or head
    run = Run(
        source.journal, Stack(mirror.store, base), not original and _has_no_notes(mirror, base)
    )
    indexed = source.mirror if original else mirror
    for write in tracked(progress, "Replaying", missing):
        if original and _has(indexed, original, write):
            run.restore(write, original)
        elif write.receipt.request_id in left_out:
            run.leave_out(write, "skip")
        elif base and first_receipt(indexed, base, write.receipt.request_id):
            run.leave_out(write, "hold", "Another request has landed under its ID.")
        else:
            run.project(write)

    stranded = _stranded(source.mirror, base)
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
        head = push_once(mirror, head, new, timeout, progress, ids)
    if apply and head:
        _verify(target, head, list(run.commits) if pushing else [], timeout, progress)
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


def _record_what_the_mirror_saw(side: Side) -> None:
    """A write whose reply was lost may have landed in history that is now gone."""
    mirror = side.mirror
    head, heads = mirror.head(), mirror.heads()
    with side.journal.deciding() as transaction:
        for request_id in transaction.possibly_unsettled():
            state = transaction.state(request_id)
            if state.first_commit or not (commit := commit_in(mirror, heads, request_id, state)):
                continue
            if not (head and mirror.history.reaches(head, commit)):
                seen = Observed(code="missing_from_history", commit=commit, head=head)
            elif mirror.blob(head, receipt_path(request_id)):
                seen = Observed(code=None, commit=commit, head=head)
            else:
                seen = Observed(code="reverted", commit=commit, head=head)
            transaction.append(request_id, seen)


def _has(mirror: Mirror, head: str | None, write: Write) -> bool:
    """An unreadable receipt counts, since it may be this write's."""
    touches = mirror.history.touches(head, write.receipt.path) if head else []
    receipts = (mirror.receipt(touch) for touch in touches if touch.after)
    return any(receipt is None or receipt.digest == write.receipt.digest for receipt in receipts)


def _original_head(mirror: Mirror, head: str | None) -> str | None:
    """The latest head in the mirror that only adds to the target's."""
    best = head
    for known in mirror.heads():
        if best is None or mirror.history.reaches(known, best):
            best = known
    return None if best == head else best


def _copy_history(source: Mirror, target: Mirror, head: str | None, original: str) -> int:
    """Returns how many commits the target's remote lacks."""
    target.store.add(new_objects(source.store, original, target.store.has))
    return len(source.commits_beyond(original, head))


def _has_no_notes(mirror: Mirror, head: str | None) -> bool:
    """Hosts start a new repository with a README."""
    return head is None or all(p == "README.md" for p, _ in Snapshot(mirror.store, head).walk())


def _verify(target: Side, head: str, pushed: list[str], timeout: float, progress: Progress) -> None:
    """Also finishes a replay that was interrupted after its push."""
    journal = target.journal
    take_in(journal, target.mirror, head, progress)
    with journal.reading() as transaction:
        look = Look(transaction.last_seq(), head)
        unsettled = [
            i for i in transaction.possibly_unsettled() if transaction.state(i).first_commit
        ]
    checker, expected = Checker(journal, target.mirror), set(pushed)
    for batch in batches(progress, "Verifying", list(dict.fromkeys([*pushed, *unsettled]))):
        findings = checker.check_all(batch, timeout, look)
        _close_attempts(journal, findings, head)
        for finding in findings:
            if finding.request_id in expected and finding.verdict.row > 2:
                raise VaultError(
                    "in_doubt", f"{finding.request_id} did not come back. Run `journal verify`."
                )


def _close_attempts(journal: Journal, findings: list[Finding], head: str) -> None:
    """A commit restored with its ID looks unchanged to a check, which then records nothing."""
    with journal.deciding() as transaction:
        for finding in findings:
            seen, request_id = finding.state.observed, finding.request_id
            if not seen or finding.verdict.row != 1:
                continue
            if isinstance(transaction.entries(request_id)[-1].event, ReplayAttempted):
                transaction.append(request_id, seen.model_copy(update={"head": head}))


def _stranded(mirror: Mirror, base: str | None) -> str | None:
    """A lost head that holds edits which no journal has."""
    for lost in mirror.heads():
        for commit in mirror.commits_beyond(lost, base):
            paths = [touch.path for touch in touches_of(mirror.store, mirror.store.commit(commit))]
            if paths and all(map(is_note, paths)):
                return lost
    return None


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
            "--skip what was removed. Add --apply to go ahead."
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
