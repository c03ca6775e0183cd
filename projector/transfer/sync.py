"""An ordinary day's one command: settles requests, checks the folder in, and refreshes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from journal.errors import VaultError, explained
from journal.folder import make_folder
from journal.request import check_request_id
from journal.text import one_line, quoted
from projector.corrections.proposal import Submitter
from projector.corrections.retry import Retried, settle_again, settle_requests
from projector.launch import Launch
from projector.mirror.view import View
from projector.plumbing.progress import Progress
from projector.remotes.remote import Unreachable
from projector.status.waiting import waiting
from projector.transfer.adoption import Doubt, check_folder, doubt_about, is_ahead
from projector.transfer.checkin import Checkin, named_paths, save_changes, settle
from projector.transfer.checkin_plan import Choices
from projector.transfer.folder import Folder
from projector.transfer.folder_case import renamed_here, take_vault_spellings
from projector.transfer.home_record import HomeRecord
from projector.transfer.ledger import LEDGER, Entries, Ledger, is_export
from projector.transfer.matching import match
from projector.transfer.refresh import Refreshed, refresh
from projector.transfer.sync_report import Sync, with_files
from projector.write.plan import LOCAL_FAULTS


@dataclass(frozen=True)
class Wishes:
    folder: Path | None
    mine: Sequence[str]
    discard: Sequence[str]
    requests: Sequence[str]
    """Conflicts to carry although their senders know of them."""
    apply: bool
    dry_run: bool
    confirm: Callable[[Sequence[str]], bool]
    ours: Sequence[Path]
    """Places that no synced folder may overlap."""


def sync(launch: Launch, wishes: Wishes, client: str, progress: Progress) -> Sync:
    if wishes.apply and wishes.dry_run:
        raise VaultError("usage", "Give --apply or --dry-run, not both.")
    for request_id in wishes.requests:
        check_request_id(request_id)
    if not wishes.dry_run:
        launch.permissions.check_paths([])
    run = _Run(launch, wishes, client, progress)
    try:
        with HomeRecord(launch).alone():
            run.run()
    except Unreachable as error:
        run.note(unreachable=error.message)
        if not run.result.requests and launch.mirror.head():
            run.note(requests=_waiting(launch))
    return run.result


class _Run:
    def __init__(self, launch: Launch, wishes: Wishes, client: str, progress: Progress) -> None:
        self._launch, self._wishes, self._progress = launch, wishes, progress
        self._client, self._record = client, HomeRecord(launch)
        # A rename deletes a name. Which deletions are saved is up to `Choices`.
        self._renaming = replace(launch, granted=replace(launch.granted, allow_restructure=True))
        self.result = Sync(vault=launch.name)

    def note(self, **fields: Any) -> None:
        self.result = self.result.model_copy(update=fields)

    def run(self) -> None:
        view, wishes = self._launch.view(), self._wishes
        self._may_write = not (wishes.dry_run or view.stale)
        self.note(head=view.commit, unreachable=view.freshness if view.stale else None)
        root = wishes.folder.expanduser().resolve() if wishes.folder else self._record.folder
        if root is None and (wishes.mine or wishes.discard):
            raise VaultError("usage", "No folder is synced yet. Run `journal sync DIR` first.")
        self.note(folder=root and str(root))
        try:
            folder = root and self._open(root, view)
        except (VaultError, OSError) as error:
            if explained(error).code in LOCAL_FAULTS or (wishes.folder and not view.stale):
                raise
            folder = None
            self.note(folder_fault=explained(error).message)
        if folder:
            self._sync(folder, view)
            folder.close()
        else:
            self._send_again(self._send_requests(view))
            self.note(applied=self._may_write, head=self._launch.mirror.head())

    def _open(self, root: Path, view: View) -> Folder:
        launch, is_remembered = self._launch, root == self._record.folder
        check_folder(root, self._wishes.ours, is_remembered)
        # A synced folder has no marker, so one that is found there is a note like any other.
        self._is_adopting = not ((root / LEDGER).is_file() if is_remembered else is_export(root))
        entries = Entries(format=2, commit=view.commit, hide=view.snapshot.store.hide)
        ledger = Ledger(root, launch.mirror, entries if self._is_adopting else None)
        doubt: Doubt | None = "ledger_lost" if self._is_adopting else None
        if not is_remembered and ledger.entries.keeper != self._record.keeper(root, create=False):
            doubt = "new"
            self._may_write &= self._wishes.apply
        writable = self._may_write and (self._wishes.apply or not doubt)
        if writable:
            make_folder(root)
        folder = Folder(launch, ledger, writable)
        if (doubt := doubt or doubt_about(folder, view)) and not self._wishes.apply:
            folder.writable = False
            self.note(needs_apply=doubt)
        return folder

    def _sync(self, folder: Folder, view: View) -> None:
        ledger, wishes = folder.ledger, self._wishes
        own = ledger.entries.sending.request_id if ledger.entries.sending else None
        # This comes first, or the request would be carried, and its files be planned again.
        if own and not view.stale:
            unsettled = settle(ledger, self._submitter(self._renaming, self._may_write).settle)
            if unsettled and unsettled.code == "missing_from_history":
                if not wishes.apply:
                    folder.writable = False
                    self.note(needs_apply="rewritten")
            elif unsettled and self._may_write:
                self.note(stopped_by=unsettled, requests=_waiting(self._launch))
                return
        ledger.update(sending=None, keeper=ledger.entries.keeper or folder.keeper)
        view = self._latest(view)
        match(folder, view, self._progress, self._is_adopting)
        mine = named_paths(folder, wishes.mine, "--mine")
        discarded = named_paths(folder, wishes.discard, "--discard")
        for path in mine & discarded:
            raise VaultError("usage", f"Give --mine or --discard for {quoted(path)}, not both.")
        if folder.writable:
            ledger.save()
            self._record.remember(folder.root)

        rows = self._send_requests(view, without=own)
        view = self._latest(view)
        take_vault_spellings(folder, view.snapshot)
        checked_in = self._check_in(folder, view, mine, discarded)
        # A host that has just stopped the check-in is sent nothing more. The next sync goes on.
        if not checked_in.stopped_by:
            self._send_again(rows, without=own, checked_in=bool(checked_in.commits))
        refreshed = Refreshed()
        # A request that the host turned away keeps nothing from coming in.
        if not (checked_in.stopped_by and (ledger.entries.sending or renamed_here(folder))):
            head = self._launch.mirror.head() if folder.writable else view.commit
            assert head
            if folder.writable and is_ahead(folder, head) and not wishes.apply:
                self.note(needs_apply="rewritten")
            else:
                snapshot = self._launch.mirror.snapshot(head)
                refreshed = refresh(folder, snapshot, discarded, self._progress)
            self.note(head=head)
        self.result = with_files(self.result, folder, checked_in, refreshed)

    def _send_requests(self, view: View, without: str | None = None) -> Sequence[Retried]:
        # Most syncs find none, and then need neither the journal nor another fetch.
        rows = _waiting(self._launch)
        if (rows or self._wishes.requests) and not view.stale:
            submitter = self._submitter(self._launch, self._may_write)
            rows = settle_requests(submitter, self._wishes.requests)
        self.note(requests=tuple(row for row in rows if row.request_id != without))
        return rows

    def _send_again(
        self, rows: Sequence[Retried], without: str | None = None, checked_in: bool = False
    ) -> None:
        if not rows:
            return
        submitter, known = self._submitter(self._launch, self._may_write), {}
        try:
            for row in settle_again(submitter, rows, self._wishes.requests, checked_in):
                known[row.request_id] = row
        except Unreachable as error:  # What was saved is still reported, and the folder refreshed.
            self.note(unreachable=error.message)
            known = {row.request_id: _left_waiting(row) for row in rows} | known
        shown = (row.request_id for row in rows if row.request_id != without)
        self.note(requests=tuple(known[each] for each in shown if each in known))

    def _check_in(self, folder: Folder, view: View, mine: set[str], discarded: set[str]) -> Checkin:
        confirmed, allowed = set(mine), self._launch.permissions.allow_restructure
        choices = Choices(
            mine,
            may_rename=True,
            may_delete=lambda path: allowed or path in confirmed,
            discarded=discarded,
            foresees=self._wishes.dry_run and not self._is_adopting,
        )
        submitter = self._submitter(self._renaming, folder.writable)
        first = save_changes(submitter, folder, view, choices)
        may_ask = folder.writable and first.needs_restructure and not first.stopped_by
        if not (may_ask and self._wishes.confirm(first.needs_restructure)):
            return first
        confirmed.update(first.needs_restructure)
        second = save_changes(submitter, folder, self._latest(view), choices)
        both = ("notes", "commits", "warnings")
        return second.model_copy(update={k: getattr(first, k) + getattr(second, k) for k in both})

    def _latest(self, view: View) -> View:
        """At the head that the last exchange with the remote showed."""
        mirror = self._launch.mirror
        return replace(view, snapshot=mirror.snapshot(mirror.head() or view.commit))

    def _submitter(self, launch: Launch, apply: bool) -> Submitter:
        return Submitter(launch, apply=apply, client=self._client, progress=self._progress)


def _waiting(launch: Launch) -> tuple[Retried, ...]:
    return tuple(
        Retried(
            request_id=state.request_id,
            action="undetermined",
            reason=one_line(state.reason, 120),
            paths=tuple(dict.fromkeys(state.request.paths if state.request else ())),
            outcome=None,
        )
        for state in waiting(launch)
    )


def _left_waiting(row: Retried) -> Retried:
    """The request that this one was held for may have been saved since."""
    waits = {"action": "undetermined", "code": None, "why": None}
    return row.model_copy(update=waits) if row.code == "held" else row
