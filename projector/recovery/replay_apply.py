"""Carries out a replay's plan: builds the commits, pushes them, and checks each write."""

from dataclasses import replace

from journal.errors import VaultError
from journal.events import ReplayAttempted
from journal.store import Journal
from projector.git.objects import Object
from projector.git.store import Store
from projector.git.trees import cached_trees
from projector.git.walk import copy_history, new_object_ids
from projector.launch import Launch
from projector.plumbing.progress import Progress, batches, tracked
from projector.recovery.intake import take_in, take_in_lost
from projector.recovery.landed_writes import landed_unheard
from projector.recovery.replay_plan import Replayed
from projector.recovery.replay_survey import Losses
from projector.recovery.target import push_history
from projector.remotes.remote import Draft
from projector.status.checker import Checker, Fetch
from projector.status.reconcile import Case, consequence
from projector.write.start import first_draft
from projector.write.writer import draft_of

_HELD_BYTES = 8 << 20


class _CommitBuilder:
    """Makes a run of commits. They are stored a pack at a time, so memory does not grow."""

    def __init__(self, store: Store, head: str | None) -> None:
        self.head = head
        self.made: list[str] = []
        """The IDs of the new objects."""
        self._store = store
        self._root = store.commit(head).tree if head else None
        self._held: dict[str, Object] = {}
        self._size = 0
        self._tree = cached_trees(lambda tree: (self._held.get(tree) or store.get(tree)).data)

    def commit(self, draft: Draft) -> str:
        """Commits `draft` on the last commit, whatever its own base."""
        objects = replace(draft, base=self.head).build(self._tree, self._root)
        self._root, self.head = objects[-2].id, objects[-1].id
        self._held |= {item.id: item for item in objects}
        self.made += (item.id for item in objects)
        self._size += sum(len(item.data) for item in objects)
        if self._size > _HELD_BYTES:
            self._flush()
        return self.head

    def finish(self) -> str | None:
        """Stores the last objects, and gives the head."""
        self._flush()
        return self.head

    def _flush(self) -> None:
        self._store.add(self._held.values())
        self._held, self._size = {}, 0


def apply_replay(
    source: Launch, target: Launch, found: Losses, steps: list[Replayed], progress: Progress
) -> str | None:
    """Returns the target's head. `steps` has one step for each of `found.lost`."""
    journal, mirror, head = source.journal, target.mirror, found.head
    take_in_lost(journal, source.mirror, progress)
    unheard = landed_unheard(source)
    with journal.deciding() as transaction:
        for verdict in unheard:
            if seen := consequence(verdict):
                transaction.record(verdict.state, seen)
    if found.original:
        copy_history(source.mirror.store, mirror.store, found.original, mirror.store.has)
    base = found.original or head
    new, made, commits = _build(journal, _CommitBuilder(mirror.store, base), found, steps, progress)
    if new and new != head:
        for batch in batches(progress, "Journaling the replay", list(commits.items())):
            with journal.deciding() as transaction:
                for request_id, commit in batch:
                    event = ReplayAttempted(vault=mirror.remote.name, commit=commit)
                    transaction.append(request_id, event)
        older = mirror.commits_beyond(base, head) if base else []
        ids = list(dict.fromkeys([*new_object_ids(mirror.store, older), *made]))
        head = push_history(target, head, new, progress, ids)
    if head:
        _verify(target, head, steps, progress)
    return head


def _build(
    journal: Journal,
    builder: _CommitBuilder,
    found: Losses,
    steps: list[Replayed],
    progress: Progress,
) -> tuple[str | None, list[str], dict[str, str]]:
    """The new head, the new objects, and by request ID the commit that brings its receipt back."""
    commits = {}
    for write, step in zip(tracked(progress, "Replaying", found.lost), steps, strict=True):
        receipt = write.receipt.model_copy(update={"replay_of": write.commit})
        if found.original and step.action == "restore":
            commits[receipt.request_id] = found.original
        elif step.action == "project":
            with journal.reading() as transaction:
                contents = transaction.contents(receipt.files)
            if builder.head is None:
                builder.commit(first_draft(journal.now()))
            draft = draft_of(receipt, contents, receipt.base_commit, journal.now())
            commits[receipt.request_id] = builder.commit(draft)
    return builder.finish(), builder.made, commits


def _verify(target: Launch, head: str, steps: list[Replayed], progress: Progress) -> None:
    """Also finishes a replay that was interrupted after its push."""
    journal = target.journal
    with journal.reading() as transaction:
        unheard = set(transaction.ending_in(ReplayAttempted))
    take_in(journal, target.mirror, head, progress, own=unheard)
    # An original commit comes back as it was, even if someone had altered it.
    cases = {"project": [Case.COMMITTED], "restore": [Case.COMMITTED, Case.ALTERED]}
    pushed = {s.request_id: cases[s.action] for s in steps if s.request_id and s.action in cases}
    with journal.reading() as transaction:
        fetch = Fetch(transaction.last_seq(), head)
    checker, seen = Checker(target), []
    for batch in batches(progress, "Verifying", [*pushed, *sorted(unheard.difference(pushed))]):
        for verdict in checker.check_all(batch, fetch):
            request_id = verdict.state.request_id
            if verdict.case not in pushed.get(request_id, [verdict.case]):
                raise VaultError(
                    "in_doubt", f"{request_id} did not come back. Run `journal verify`."
                )
            if verdict.case is Case.COMMITTED and verdict.state.observed:
                seen.append((request_id, verdict.state.branch, verdict.state.observed))
    # A commit restored with its ID looks unchanged to a check, which then records nothing.
    with journal.deciding() as transaction:
        unheard = set(transaction.ending_in(ReplayAttempted))
        for request_id, branch, observed in seen:
            if request_id in unheard:
                again = observed.model_copy(update={"head": head})
                transaction.append(request_id, again, branch=branch)
