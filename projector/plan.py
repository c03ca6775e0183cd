"""Applies a request's changes to its base, in memory."""

from dataclasses import dataclass

from journal.errors import VaultError
from journal.events import FileChange
from journal.request import Change, Create, Replace, Request
from projector.mirror import Mirror
from projector.snapshot import Snapshot
from projector.workspace import Workspace

# Faults of this machine, which say nothing of whether the changes apply.
LOCAL_FAULTS = ("repository_damaged", "cache_unavailable", "disk_full")


@dataclass(frozen=True)
class Plan:
    files: tuple[FileChange, ...]
    contents: dict[str, bytes]
    """By blob ID."""


def make_plan(mirror: Mirror, request: Request) -> Plan:
    """Raises VaultError if the changes cannot apply. The mirror must know the base."""
    workspace = Workspace(Snapshot(mirror.store, request.base_commit))
    for change in request.changes:
        _apply(workspace, change)
    plan = Plan(*workspace.result())
    if not plan.files:
        raise VaultError("no_change", "At base_commit the notes already read that way.")
    return plan


def _apply(workspace: Workspace, change: Change) -> None:
    match change:
        case Create():
            workspace.put(workspace.vacant(change.path), change.content.encode())
        case Replace():
            workspace.put(workspace.existing(change.path), change.content.encode())
