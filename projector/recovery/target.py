"""A remote that recovery fills: it may be empty, or on this machine and not there at all."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from journal.errors import VaultError
from journal.events import RATE_LIMITED, STALE_HEAD, Acknowledged, Refused, Unanswered
from projector.corrections.pace import Pace
from projector.git.pack_file import PackEntry
from projector.git.store import create_bare
from projector.launch import Launch
from projector.mirror.mirror import Mirror
from projector.plumbing.clock import outwait_lag
from projector.plumbing.progress import Progress
from projector.plumbing.wording import moment
from projector.recovery.parts import next_part
from projector.remotes.local import LocalRemote
from projector.remotes.remote import Cargo, Unreachable

_PARTLY = "Only a part was pushed; the same command goes on from there."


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


def push_history(
    launch: Launch,
    old: str | None,
    new: str,
    progress: Progress,
    ids: list[str] | None = None,
) -> str:
    """Moves the branch from exactly `old` to `new`, which the mirror's store holds.

    A large history goes in parts, each of which leaves the branch at an ancestor of `new`. A caller
    that knows the `ids` of the objects to send may save a walk through every commit. Returns the
    head of a later fetch, which reaches `new`.
    """
    pace, at = Pace(launch, progress), old
    while True:
        try:
            with next_part(launch.mirror, at, new, progress, ids) as (tip, cargo):
                pace.rest()
                head = _push(launch, at, tip, _shown(cargo, progress))
        except VaultError as error:
            if error.code == "in_doubt":
                raise
            sent = "Nothing was pushed." if at == old else _PARTLY
            raise VaultError(error.code, f"{sent} {error.message}") from error
        if tip == new:
            return head
        pace.pushed()
        at = tip


def _shown(cargo: Cargo, progress: Progress) -> Cargo:
    def entries() -> Iterator[PackEntry]:
        for done, entry in enumerate(cargo.entries(), 1):
            progress("Pushing objects", done, cargo.count)
            yield entry

    return Cargo(cargo.count, entries)


def _push(launch: Launch, old: str | None, new: str, cargo: Cargo) -> str:
    mirror = launch.mirror
    branch = mirror.branch.name
    assert branch is not None
    if until := mirror.remote.limited_until():
        wait = f"The remote is limiting requests until {moment(until)}. Run it again then."
        raise VaultError(RATE_LIMITED, wait)
    if path := _missing_path(mirror):
        create_bare(path, branch)
    # A host is silent for long while it takes in a whole history.
    answer = mirror.remote.push(branch, old, new, cargo, launch.timeout)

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
        raise VaultError("stale_base", "The branch moved meanwhile. Run it again.")
    cause = answer.cause if isinstance(answer, Refused) else "unreachable"
    raise VaultError(cause, answer.detail)


def _missing_path(mirror: Mirror) -> Path | None:
    remote = mirror.remote
    return (
        remote.path if isinstance(remote, LocalRemote) and not any(remote.path.glob("*")) else None
    )
