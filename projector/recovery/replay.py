"""Brings lost writes back: the original commits where it can, else new ones from the journal."""

from collections.abc import Collection

from journal.errors import VaultError
from journal.events import Dismissed, Refused
from journal.request import Frozen
from projector.launch import Launch
from projector.plumbing.progress import Progress, silent
from projector.plumbing.wording import counted
from projector.recovery.mend import damage_of
from projector.recovery.replay_apply import apply_replay
from projector.recovery.replay_plan import Replayed, plan_replay
from projector.recovery.replay_survey import own_edits, survey
from projector.remotes.remote import PUBLIC
from projector.status.checker import Checker
from projector.status.reconcile import Case


class Replay(Frozen):
    vault: str
    applied: bool
    head: str | None
    restored_commits: int
    """Original commits, people's own among them, brought back with their IDs unchanged."""
    restored_objects: int = 0
    """Git objects that a local remote lacked, though its history needs them."""
    partial: bool
    steps: tuple[Replayed, ...]
    message: str

    @property
    def held(self) -> int:
        return sum(step.action == "hold" for step in self.steps)


def replay(
    source: Launch,
    target: Launch,
    *,
    only: Collection[str] = (),
    skip: Collection[str] = (),
    remember: bool = False,
    apply: bool = False,
    progress: Progress = silent,
) -> Replay:
    """`target` is `source`, or another remote. Without `apply`, nothing is stored or pushed."""
    if remember and (only or not skip or target is not source):
        raise VaultError("usage", "--remember goes with --skip, and not with --only or --to.")
    vault = target.mirror.remote.name
    mending, objects = _mend(source, target, apply, progress)
    try:
        found = survey(source, target, only, skip, progress)
    except VaultError as error:
        if apply or not mending or error.code not in ("repository_damaged", "repository_not_found"):
            raise
        return Replay(
            vault=vault,
            applied=False,
            head=None,
            restored_commits=0,
            restored_objects=objects,
            partial=False,
            steps=(),
            message=f"{mending} Only then can it tell whether writes are lost.",
        )
    steps = plan_replay(found.lost, found.files, found.partial, bool(only), found.replayed)

    mirror, head, original = source.mirror, found.head, found.original
    restored = len(mirror.commits_beyond(original, head)) if original else 0
    stranded = next((h for h in mirror.heads() if own_edits(mirror, h, original or head)), None)
    partial = found.partial and any(step.action == "project" for step in steps)
    if apply:
        head = apply_replay(source, target, found, steps, progress)
    pushed = head != found.head
    message = _message([*found.edits, *steps], restored, pushed, partial, stranded, mending)
    if not apply and (restored or any(step.action == "project" for step in steps)):
        held = target.mirror.remote.held_back(target.mirror.patience)
        if isinstance(held, Refused) and held.cause == PUBLIC:
            message += f" Without --allow-public, that will be refused. {held.detail}"
    if remember:
        skipped = [step.request_id for step in steps if step.action == "skip" and step.request_id]
        count = counted(_dismiss(source, skipped) if apply else len(skipped), "request")
        will = "Later replays skip" if apply else "With --apply, later replays would skip"
        message += f" {will} {count}, which verify and status then leave out."
    return Replay(
        vault=vault,
        applied=pushed or (apply and bool(mending)),
        head=head,
        restored_commits=restored,
        restored_objects=objects,
        partial=partial,
        steps=(*found.edits, *steps),
        message=message,
    )


def _mend(source: Launch, target: Launch, apply: bool, progress: Progress) -> tuple[str, int]:
    """What to say of a damaged local remote, and how many objects go back into it."""
    with damage_of(target, source, progress) as damage:
        if not damage:
            return "", 0
        if apply:
            damage.mend(target.mirror.patience)
        if damage.found.lost:
            raise VaultError("repository_damaged", f"{damage.remote.path}: {damage.cure}")
        does = "was damaged. Replay had to" if apply else "is damaged. With --apply, this would"
        return f"The remote {does} {damage.work}.", len(damage.found.lacking)


def _dismiss(side: Launch, request_ids: list[str]) -> int:
    """How many are dismissed now. Each is first recorded as missing, which a dismissal needs."""
    checker = Checker(side)
    verdicts = checker.check_all(request_ids, checker.fetch())
    missing = [verdict.state for verdict in verdicts if verdict.case is Case.MISSING]
    with side.journal.deciding() as transaction:
        for state in missing:
            if not state.dismissed:
                transaction.record(state, Dismissed())
    return len(missing)


def _message(
    steps: list[Replayed],
    restored: int,
    pushed: bool,
    partial: bool,
    stranded: str | None,
    mending: str,
) -> str:
    projected, held = (
        sum(step.action == action for step in steps) for action in ("project", "hold")
    )
    work = [counted(restored, "original commit")] if restored else []
    work += [f"{counted(projected, 'request')} as new commits"] if projected else []
    if not work:
        parts = [] if mending else ["Nothing to replay."]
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
    return " ".join(filter(None, [mending, *parts]))
