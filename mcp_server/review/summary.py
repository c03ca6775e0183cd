"""The few lines that `journal review` prints beside the page."""

from collections.abc import Iterator

from journal.text import one_line
from mcp_server.home.settings import Settings
from mcp_server.review.commands import Commands
from mcp_server.review.strings import english, nothing_key
from projector.plumbing.wording import counted, moment
from projector.views.review import Review

_ITEMS = 5


def summary(review: Review, settings: Settings) -> Iterator[list[str | tuple[str, str]]]:
    """Each line as `say` takes it."""
    values = {"in": review.folder, "by": review.by}
    scope = "".join(f" {english(key, value)}" for key, value in values.items() if value)
    count = sum(write.in_period for write in review.writes)
    period = english("since", moment(review.start)) if review.start else f"after {review.since}"
    yield [f"{'Over ' * review.older}{counted(count, 'write')}{scope} {period}."]
    if review.last_fetch:
        yield [(english("stale", moment(review.last_fetch)), "yellow")]
    if not (items := review.needs_you):
        yield [english(nothing_key(review.folder, review.by), review.folder, review.by)]
        return
    yield [(f"{len(items):,}{scope} {'needs' if len(items) == 1 else 'need'} you:", "bold")]
    commands, writes = Commands(settings), {write.commit: write for write in review.writes}
    for item in items[:_ITEMS]:
        when = f", {moment(item.time)}" if item.time else ""
        yield [(f"{item.kind:<13}", "yellow"), item.reason, (f" ({item.by}{when})", "dim")]
        paths = "" if item.commit else f"{one_line(', '.join(item.paths), 100)}: "
        yield [" " * 13, paths, item.cause]
        label, line = commands.settling(item)[0]
        if item.commit in writes and not item.undo:
            label, line = "diff", commands.diff(writes[item.commit])
        yield [" " * 13, (f"{english(label)}: ", "dim"), line]
    if len(items) > _ITEMS:
        yield [f"The page has {len(items) - _ITEMS:,} more."]
