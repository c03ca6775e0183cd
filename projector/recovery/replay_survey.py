"""Reads from the journal and the mirrors what a replay's plan needs. It stores nothing."""

from collections.abc import Collection
from dataclasses import dataclass

from journal.errors import VaultError
from journal.request import COMMIT_PREFIX
from journal.text import one_line, quoted
from projector.checks.secrets import without_secrets
from projector.git.objects import Commit
from projector.git.overlay import Overlay
from projector.git.trees import compare
from projector.launch import Launch
from projector.mirror.history import touches_of
from projector.mirror.mirror import Mirror
from projector.mirror.receipts import Receipt, receipt_path
from projector.plumbing.progress import Progress, tracked
from projector.recovery.landed_writes import Write, saved_writes
from projector.recovery.leaks import Leaks
from projector.recovery.replay_plan import Lost, Replayed
from projector.recovery.target import head_of
from projector.status.checker import Checker
from projector.status.reverted import is_reverted

_REVOKE = "Revoke that, and run `journal purge`."


@dataclass(frozen=True)
class Losses:
    head: str | None
    """The target's."""
    original: str | None
    """The last of the original commits that can go back, if any can."""
    edits: list[Replayed]
    """People's own commits among those, and the ones that are held."""
    lost: list[Lost]
    files: Overlay
    """The target's, once the original commits are back."""
    partial: bool
    replayed: set[str]
    """If `partial`, the paths that an interrupted replay has written."""


def survey(
    source: Launch,
    target: Launch,
    only: Collection[str],
    skip: Collection[str],
    progress: Progress,
) -> Losses:
    mirror = source.mirror
    mirror.recall_branch()
    # The source of a replay to another remote may be alive. What it dropped is then left behind.
    may_live = target is not source and mirror.heads()
    alive = Checker(source).fetch().head if may_live else None
    head = head_of(target.mirror)
    target.mirror.branch.learn(mirror.branch.name or "main")

    writes = saved_writes(source, progress)
    skipped_commits = _commits_named(mirror, writes, only, skip)
    missing = [write for write in writes if not _has(target.mirror, head, write)]
    skipped = {
        request_id
        for write in missing
        if (request_id := write.receipt.request_id) in skip
        or write.commit in skipped_commits
        or (request_id not in only if only else write.dismissed)
    }
    heads = [] if only else [alive] if alive else mirror.heads()
    leaks, held = Leaks(source, target, head), list[Replayed]()
    # Without `strict` too, a credential does not return by itself to a branch that dropped it.
    screened = source.strict or bool(head and target is source and not only)
    allow = f"name it with --only{' and add --no-strict' * source.strict}"
    if original := _original_head(mirror, heads, head):
        own = {commit.id: paths for commit, paths in own_edits(mirror, original, head)}
        for commit in mirror.commits_beyond(original, head) if screened else ():
            if leak := leaks.of_commit(commit):
                skipped_commits.append(commit)
                if commit in own:
                    held.append(_own_step(mirror.store.commit(commit), own[commit], leak))
        touches = (mirror.history.touches(original, receipt_path(i)) for i in skipped)
        skipped_commits += [found[0].commit for found in touches if found]
        original = _before_skipped(mirror, original, head, skipped_commits)

    base, holder = original or head, mirror if original else target.mirror
    displaced = mirror.displaced()

    def was_reverted(receipt: Receipt) -> bool:
        heads = (lost for lost in displaced if mirror.history.touches(lost, receipt.path))
        return any(is_reverted(mirror, lost, receipt) for lost in heads)

    def leak_of(receipt: Receipt) -> str | None:
        leak = screened and leaks.of_write(receipt)
        return f"{leak} {_REVOKE} To bring it back anyway, {allow}." if leak else None

    lost = [
        Lost(
            write.receipt,
            write.commit,
            original=_has(mirror, original, write),
            skipped=write.receipt.request_id in skipped,
            id_taken=bool(base and holder.history.touches(base, write.receipt.path)),
            reverted=write.reverted or was_reverted(write.receipt),
            deleted=_deleted_since(holder, base, write.receipt),
            leak=leak_of(write.receipt),
        )
        for write in tracked(progress, "Comparing with history", missing)
    ]
    edits = [_own_step(*edit) for edit in (own_edits(mirror, original, head) if original else ())]
    files = Overlay(holder.store.tree, holder.store.commit(base).tree if base else None)
    partial = not original and _holds_no_work(holder, base)
    replayed = _replayed_so_far(writes, missing, files) if partial else set()
    return Losses(head, original, [*edits, *held], lost, files, partial, replayed)


def _own_step(commit: Commit, paths: list[str], leak: str | None = None) -> Replayed:
    return Replayed(
        request_id=None,
        commit=commit.id,
        action="hold" if leak else "restore",
        reason=one_line(without_secrets(f"{commit.message} (by {commit.author})"), 120),
        paths=tuple(without_secrets(one_line(path)) for path in paths),
        why=leak and f"{leak} {_REVOKE}",
    )


def _deleted_since(mirror: Mirror, head: str | None, receipt: Receipt) -> str | None:
    if head and mirror.knows(receipt.base_commit):
        for file in receipt.files:
            for last in [] if file.before else mirror.history.touches(head, file.path)[-1:]:
                if not last.after and not _came_before(mirror, last.commit, receipt.base_commit):
                    return file.path
    return None


def _came_before(mirror: Mirror, commit: str, base: str) -> bool:
    """A replayed commit counts where its write first landed."""
    receipts = (landing.receipt for landing in mirror.landings_in(commit))
    firsts = (receipt.replay_of for receipt in receipts if receipt and receipt.replay_of)
    return any(mirror.history.reaches(base, each) for each in (commit, *firsts))


def _replayed_so_far(writes: list[Write], missing: list[Write], files: Overlay) -> set[str]:
    """The paths that stand as the writes before their first missing one left them."""
    absent = {write.receipt.request_id for write in missing}
    blobs, ended = dict[str, str | None](), set[str]()
    for receipt in (write.receipt for write in writes):
        if receipt.request_id in absent:
            ended.update(file.path for file in receipt.files)
        blobs |= {file.path: file.after for file in receipt.files if file.path not in ended}
    return {path for path, blob in blobs.items() if files.blob(path) == blob}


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


def _has(mirror: Mirror, head: str | None, write: Write) -> bool:
    """An unreadable receipt counts, since it may be this write's."""
    landings = mirror.landings(head, write.receipt.request_id) if head else []
    receipts = (landing.receipt for landing in landings)
    return any(receipt is None or receipt.digest == write.receipt.digest for receipt in receipts)


def _holds_no_work(mirror: Mirror, head: str | None) -> bool:
    """Whether history has only replays, and the README that hosts start a repository with."""
    for commit in mirror.history.commits(head) if head else ():
        touches = list(touches_of(mirror.store, mirror.store.commit(commit)))
        receipts = (landing.receipt for landing in mirror.read_landings(touches))
        replayed = any(receipt and receipt.replay_of for receipt in receipts)
        if not replayed and any(touch.path != "README.md" for touch in touches):
            return False
    return True


def _original_head(mirror: Mirror, heads: list[str], target: str | None) -> str | None:
    """The latest of `heads` that only adds to the target's history."""
    best = target
    for head in heads:
        if best is None or mirror.history.reaches(head, best):
            best = head
    return None if best == target else best


def _before_skipped(
    mirror: Mirror, original: str, target: str | None, skipped: Collection[str]
) -> str | None:
    """The part of that history before the skipped commits, if it has work that no journal has."""
    head: str | None = original
    while head and any(mirror.history.reaches(head, commit) for commit in skipped):
        head = next(iter(mirror.store.commit(head).parents), None)
    if head is None or (target and not mirror.history.reaches(head, target)):
        return None
    return head if head == original or own_edits(mirror, head, target) else None


def own_edits(mirror: Mirror, head: str, base: str | None) -> list[tuple[Commit, list[str]]]:
    """The commits beyond `base` that bring no receipt, with the paths that they change."""
    store, edits = mirror.store, []
    for commit in map(store.commit, mirror.commits_beyond(head, base)):
        if mirror.landings_in(commit.id):
            continue
        parent = store.commit(commit.parents[0]).tree if commit.parents else None
        changed = compare(store.tree, parent, commit.tree)
        if paths := [d.path for d in changed if not d.path.startswith(".journal/")]:
            edits.append((commit, paths))
    return edits
