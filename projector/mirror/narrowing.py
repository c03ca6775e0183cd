"""Which commits `since` and `by` keep, for history and for the review page."""

from dataclasses import dataclass

from journal.errors import VaultError
from journal.text import folded, quoted
from projector.language.periods import EXAMPLES, period
from projector.mirror.main_line import last_before
from projector.mirror.mirror import Mirror
from projector.mirror.revisions import NamesNothing, find_commit


@dataclass(frozen=True)
class Narrowing:
    start: float = 0
    after: str | None = None
    """A commit which is left out, with its history."""
    by: str = ""

    def commits(self, mirror: Mirror, head: str) -> set[str] | None:
        """None if all are kept."""
        if self == Narrowing():
            return None
        stamps = mirror.history.stamps(head, self.start)
        kept = {stamp.commit for stamp in stamps if stamp.is_by(self.by)}
        return kept & set(mirror.commits_beyond(head, self.after)) if self.after else kept

    def last_before(self, mirror: Mirror, head: str) -> str | None:
        """The commit that holds the vault as it was when the period began, if there was one."""
        return self.after or last_before(mirror, head, self.start)


def narrowing(mirror: Mirror, since: str | None, by: str | None) -> Narrowing:
    """`since` is a time, or names a commit."""
    who = folded((by or "").strip())
    if not (since := (since or "").strip()):
        return Narrowing(by=who)
    try:
        return Narrowing(period(since, mirror.clock.now(), ">=")[0], None, who)
    except ValueError:
        pass
    try:
        return Narrowing(0, find_commit(mirror, since), who)
    except NamesNothing:
        raise VaultError(
            "invalid_request",
            f"{quoted(since)} is not a commit ID, a saved request's ID or a time like {EXAMPLES}.",
        ) from None
