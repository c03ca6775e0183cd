"""The ways to name a commit: its ID, HEAD, a saved request's ID or a date, and any with ^."""

import re
import threading
from concurrent.futures import Future
from typing import NamedTuple

from journal.errors import VaultError
from journal.request import COMMIT_ID, COMMIT_PREFIX, DATE, REQUEST_ID
from journal.text import quoted
from projector.language.periods import period
from projector.mirror.main_line import last_before
from projector.mirror.mirror import Mirror
from projector.plumbing.progress import downloads
from projector.remotes.remote import Unreachable

_PARENTS = re.compile(r"(.+?)(?:(\^{1,99})|~([0-9]{0,4}))")


class NamesNothing(VaultError):
    """The name is no commit's and no saved request's."""


def find_commit(mirror: Mirror, name: str, dates: bool = True) -> str:
    """Fetches only for HEAD, or if the mirror does not know the name.

    A date names a state of the vault and no one write, so what acts on a write takes no `dates`.
    """
    name = name.strip()
    if len(name) < 200 and (found := _PARENTS.fullmatch(name)):
        commit = find_commit(mirror, found[1], dates)
        for _ in range(len(found[2]) if found[2] else int(found[3] or 1)):
            if not (parents := mirror.store.commit(commit).parents):
                raise VaultError("commit_not_found", f"{quoted(name)} is before the first commit.")
            commit = parents[0]
        return commit
    if is_head(name):
        return unambiguous(mirror, name, find_head(mirror)[0])
    mirror.head()  # What is hidden there is hidden in every commit.
    if dates and is_date(mirror, name):
        return at_date(mirror, find_head(mirror)[0], name)
    if REQUEST_ID.fullmatch(name) and not (known := _known(mirror, name)):
        mirror.fetch()
    if REQUEST_ID.fullmatch(name) and (known := known or _known(mirror, name)):
        return known
    if COMMIT_PREFIX.fullmatch(name):
        raise VaultError(
            "commit_not_found",
            f"The vault has no commit {name.lower()}. Leave it out for the head.",
        )
    raise NamesNothing(
        "invalid_request",
        f"{quoted(name)} is not a commit ID. Give 7 to 40 hex digits, HEAD, "
        f"{'a date like 2026-03-01, ' * dates}or the ID of a request that was saved.",
    )


def is_date(mirror: Mirror, name: str) -> bool:
    """A saved request keeps its ID, even if that looks like a date."""
    name = name.strip()
    is_one = DATE.fullmatch(name) or name.lower() in ("today", "yesterday")
    return bool(is_one) and not _known(mirror, name)


def at_date(mirror: Mirror, head: str, date: str) -> str:
    """The commit that held the vault at the end of that day or month."""
    try:
        end = period(date, mirror.clock.now())[1]
    except ValueError:
        raise VaultError("invalid_request", f"There is no date {quoted(date)}.") from None
    if commit := last_before(mirror, head, end):
        return commit
    raise VaultError("commit_not_found", f"The vault has no commit as old as {date}.")


def is_head(name: str) -> bool:
    return name.strip().upper() == "HEAD"


class Wait(NamedTuple):
    """How long a fetch may take in all."""

    seconds: float
    strict: bool = True
    """If not, a first download that has begun is waited for, as no known head can stand in."""


def find_head(
    mirror: Mirror, fresh: bool = False, wait: Wait | None = None
) -> tuple[str, Unreachable | None]:
    """The remote's head; or the last known one, and why the remote gave none."""
    try:
        head = mirror.fetch() if wait is None else _fetched_within(mirror, wait)
    except Unreachable as error:
        if fresh or (head := mirror.head()) is None:
            raise
        return head, error
    if head is None:
        branch = f"the branch {mirror.branch.name}" if mirror.branch.name else "any commit"
        cure = "Bring it back with `journal replay`" if mirror.displaced() else "Run `journal init`"
        raise VaultError(
            "branch_not_found", f"{mirror.remote.name} does not have {branch}. {cure}."
        )
    return head, None


def _fetched_within(mirror: Mirror, wait: Wait) -> str | None:
    """In a thread, because no socket timeout bounds a name lookup or a trickle of bytes."""
    fetched: Future[str | None] = Future()
    arriving, shown = threading.Event(), downloads.get()

    def progress(label: str, done: int, total: int) -> None:
        arriving.set()
        shown(label, done, total)

    def fetch() -> None:
        downloads.set(progress)
        try:
            fetched.set_result(mirror.fetch(wait.seconds))
        except Exception as error:
            fetched.set_exception(error)

    needed = not wait.strict and mirror.head() is None
    threading.Thread(target=fetch, daemon=True).start()
    try:
        return fetched.result(wait.seconds)
    except TimeoutError:  # To abandon a fetch is as safe as to crash in one.
        if not (needed and arriving.is_set()):
            raise Unreachable(f"{mirror.remote.name} did not answer in time.") from None
    return fetched.result()  # Silence still ends it.


def commit_of_request(mirror: Mirror, head: str, request_id: str) -> str | None:
    """The commit that first brought the request's receipt."""
    found = mirror.first_landing(head, request_id)
    return found.commit if found else None


def two_meanings(name: str, commit: str, saved_in: str | None) -> VaultError:
    """For a request's ID that also names a commit."""
    short = commit[: 13 if len(name) == 12 else 12]
    return VaultError(
        "invalid_request",
        f"{name} names both a commit and a request. Give {short} for that commit"
        + (
            f", or {saved_in[:12]} for the request's."
            if saved_in
            else "; the request is not saved."
        ),
    )


def unambiguous(mirror: Mirror, name: str, commit: str) -> str:
    """`commit`, which `name` names, unless a request of that ID was saved in another."""
    head = mirror.head()
    saved_in = commit_of_request(mirror, head, name) if head else None
    if saved_in not in (None, commit):
        raise two_meanings(name, commit, saved_in)
    return commit


def _known(mirror: Mirror, name: str) -> str | None:
    commits = mirror.history.starting_with(name.lower()) if COMMIT_PREFIX.fullmatch(name) else []
    if len(commits) > 1:
        raise VaultError("invalid_request", f"Several commits start with {name}. Give more digits.")
    if commits:
        # Replies and cursors name commits in full, so no request's ID may stand in their way.
        return commits[0] if COMMIT_ID.fullmatch(name) else unambiguous(mirror, name, commits[0])
    head = mirror.head()
    return commit_of_request(mirror, head, name) if head else None
