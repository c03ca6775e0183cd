"""Gives an empty remote its first commit, since every write needs a base."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from journal.errors import VaultError
from journal.events import STALE_HEAD, Acknowledged, Refused, Unanswered, Unsent
from projector.git.store import Store, create_bare
from projector.launch import Launch
from projector.mirror.mirror import Mirror
from projector.remotes.local import LocalRemote
from projector.remotes.remote import Cargo, Declined, Draft, Remote, Unreachable

_README = b"""This folder belongs to vault-journal. Each file under receipts/ proves one write, and
stops that write from being repeated. Leave them as they are.
"""


def start(launch: Launch) -> tuple[str, bool]:
    """The head, and whether the branch had to be started."""
    mirror = launch.mirror
    branch, head = mirror.remote.fetch(mirror.branch.name, mirror.open()[0], [], mirror.patience)
    if head is None:
        if was_used(launch):
            raise VaultError("vault_lost", _lost(mirror.remote))
        default, other = mirror.remote.fetch(None, mirror.store, [], mirror.patience)
        if other and default != branch:
            raise VaultError(
                "branch_not_found",
                f"{mirror.remote.name} has no branch {branch}; its default is {default}. "
                "Correct --branch, or create the branch first.",
            )
        _push_first(mirror.remote, branch, mirror.store, mirror.patience)
    fetched = mirror.fetch()
    if fetched is None:
        raise Unreachable("The first commit was pushed, but no fetch shows it yet. Try again.")
    return fetched, head is None


def was_used(launch: Launch) -> bool:
    """Whether this home ever saw a commit on the remote."""
    return bool(launch.mirror.heads()) or launch.journal.has_landed()


def check_push_access(mirror: Mirror, head: str) -> None:
    """Raises Declined if the token may not push. Branch rules show only on a real write."""
    # The host checks the token first, and no branch stands at this ID, so nothing is pushed.
    answer = mirror.remote.push(
        mirror.branch.name or "", "f" * 40, head, Cargo.of([]), mirror.patience
    )
    if isinstance(answer, Refused) and answer.cause != STALE_HEAD:
        raise Declined(answer.detail, answer.cause)
    if isinstance(answer, Unsent | Unanswered):
        raise Unreachable(answer.detail)


def embedded_vault(path: Path, branch: str | None, was_used: Callable[[], bool]) -> LocalRemote:
    """Created on first use, but never in place of one that was lost."""
    name = f"embedded vault at {path} (this machine only)"

    def prepare() -> None:
        if path.exists():
            return
        if was_used() and not path.exists():
            raise Unreachable(_lost(remote), "vault_lost", lasting=True)

        def fill(draft: Path) -> None:
            _push_first(LocalRemote(draft, name), branch or "main", Store(draft, ""), 30)

        create_bare(path, branch or "main", fill)

    remote = LocalRemote(path, name, prepare)
    return remote


def first_draft(time: datetime) -> Draft:
    return Draft(None, "Start the vault", "", {".journal/README.md": _README}, time)


def _push_first(remote: Remote, branch: str, store: Store, patience: float) -> None:
    answer = remote.write(branch, first_draft(datetime.now(UTC)), store, patience)
    cause = answer.cause if isinstance(answer, Refused) else "unreachable"
    # A stale head means that someone else started it first, which is as good.
    if not isinstance(answer, Acknowledged) and cause != STALE_HEAD:
        raise VaultError(cause, f"The first commit could not be pushed. {answer.detail}")


def _lost(remote: Remote) -> str:
    return (
        f"The notes are gone from {remote.name}, but this home still has a copy. "
        "Bring them back with `journal replay`."
    )
