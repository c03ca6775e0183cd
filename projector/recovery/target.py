"""A remote that recovery fills: it may be empty, or on this machine and not there at all."""

from contextlib import suppress
from pathlib import Path

from journal.errors import VaultError
from journal.events import RATE_LIMITED, STALE_HEAD, Acknowledged, Refused, Unanswered
from projector.git.objects import Object
from projector.git.store import create_bare
from projector.git.walk import new_object_ids
from projector.launch import Launch
from projector.mirror.mirror import Mirror
from projector.plumbing.clock import outwait_lag
from projector.plumbing.progress import Progress
from projector.plumbing.wording import moment
from projector.remotes.local import LocalRemote
from projector.remotes.remote import Cargo, Unreachable


def head_of(mirror: Mirror) -> str | None:
    """None if there is nothing there yet."""
    if _missing_path(mirror):
        return None
    try:
        return mirror.fetch()
    except Unreachable as error:
        if error.code != "repository_not_found" or isinstance(mirror.remote, LocalRemote):
            raise
        advice = "If it was deleted, create it again, private and empty, with no README."
        raise Unreachable(f"{error.message} {advice}", error.code) from None


def push_once(
    launch: Launch,
    old: str | None,
    new: str,
    progress: Progress,
    ids: list[str] | None = None,
) -> str:
    """Moves the branch from exactly `old` to `new`, which the mirror's store holds.

    A caller that knows the `ids` of the objects to send saves a walk through every commit.
    Returns the head of a later fetch, which reaches `new`.
    """
    mirror = launch.mirror
    store, branch = mirror.store, mirror.branch.name
    assert branch is not None
    if until := mirror.remote.limited_until():
        wait = f"The remote is limiting requests until {moment(until)}. Run it again then."
        raise VaultError(RATE_LIMITED, f"Nothing was pushed. {wait}")
    ids = ids or list(new_object_ids(store, mirror.commits_beyond(new, old)))
    places = {object_id: done for done, object_id in enumerate(ids, 1)}

    def send(object_id: str) -> Object:
        progress("Pushing objects", places[object_id], len(ids))
        return store.get(object_id)

    if path := _missing_path(mirror):
        create_bare(path, branch)
    # A host is silent for long while it takes in a whole history.
    answer = mirror.remote.push(branch, old, new, Cargo(ids, send, store), launch.timeout)

    def fetched() -> str | None:
        with suppress(Unreachable):
            head = mirror.fetch()
            return head if head and mirror.history.reaches(head, new) else None
        return None

    # Whatever the answer, only a fetch says what happened.
    if isinstance(answer, Acknowledged | Unanswered):
        if head := outwait_lag(mirror.clock, fetched, lambda head: head is None):
            return head
        raise VaultError(
            "in_doubt",
            "The push was sent, but no fetch shows it yet. Run the same command again: it "
            "repeats nothing.",
        )
    if isinstance(answer, Refused) and answer.cause == STALE_HEAD:
        raise VaultError(
            "stale_base", "The branch moved meanwhile, so nothing changed. Run it again."
        )
    cause = answer.cause if isinstance(answer, Refused) else "unreachable"
    raise VaultError(cause, f"Nothing was pushed. {answer.detail}")


def _missing_path(mirror: Mirror) -> Path | None:
    remote = mirror.remote
    return (
        remote.path if isinstance(remote, LocalRemote) and not any(remote.path.glob("*")) else None
    )
