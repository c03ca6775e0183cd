"""The text that a request would write, for one that is not saved."""

import json
from collections.abc import Iterable

from journal.request import Attach, Change, Edit, Move, Properties, Restore
from journal.text import quoted
from projector.plumbing.fitting import clip
from projector.plumbing.wording import command_on


def spelled_out(request_id: str, changes: Iterable[Change], room: int) -> str:
    """Within `room` bytes, and a line that says so if it was cut."""
    text = "\n".join(_spelled(change).removesuffix("\n") for change in changes)
    if (shown := clip(text, room)) == text:
        return text
    whole = command_on(request_id, "log --json")
    return f"{shown.rstrip()}\n\\ Cut here; `{whole}` has all of it."


def _spelled(change: Change) -> str:
    title = f"{change.op} {change.path}"
    match change:
        case Attach():
            return title
        case Move():
            return f"{title} to {change.to}"
        case Restore():
            return f"{title} as of commit {change.commit}"
        case Edit():
            return f"{title}, in place of:\n{change.old}\nput:\n{change.content}"
        case Properties():
            values = change.model_dump(exclude={"op", "path"}, exclude_defaults=True)
            return f"{title}: {json.dumps(values, ensure_ascii=False)}"
    if heading := getattr(change, "heading", None):
        title += f", under {quoted(heading)}"
    content = getattr(change, "content", None)
    return title if content is None else f"{title}:\n{content}"
