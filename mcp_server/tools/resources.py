"""The notes as MCP resources: their addresses, their list and the completion of their paths."""

from bisect import bisect_right
from collections.abc import Sequence
from urllib.parse import quote, unquote

from mcp.types import Completion, ListResourcesResult, Resource, ResourceTemplate

from journal.errors import VaultError
from journal.text import folded, quoted

_PREFIX = "note:///"
_COMPLETIONS = 100  # The protocol's limit.
_AROUND_ROWS = 500

TEMPLATE = ResourceTemplate(
    uri_template=_PREFIX + "{+path}", name="note", description="A note in the vault, by its path."
)


def path_of(uri: str) -> str:
    if not uri.startswith(_PREFIX) or uri == _PREFIX:
        raise VaultError(
            "invalid_request", f"{quoted(uri)} names no note. Use {_PREFIX}folder/name.md."
        )
    return unquote(uri.removeprefix(_PREFIX))


def page(paths: Sequence[str], cursor: str | None, limit: int) -> ListResourcesResult:
    """`paths` are sorted. A cursor is the last note listed, so a commit between two pages neither
    repeats nor skips another note."""
    rows: list[Resource] = []
    room = limit - _AROUND_ROWS
    for path in paths[bisect_right(paths, path_of(cursor)) if cursor else 0 :]:
        row = Resource(uri=_PREFIX + quote(path), name=path)
        room -= len(row.model_dump_json(exclude_none=True).encode()) + 1
        if room < len(row.uri) and rows:  # The cursor repeats the last address.
            return ListResourcesResult(resources=rows, next_cursor=rows[-1].uri)
        rows.append(row)
    return ListResourcesResult(resources=rows)


def completion(paths: Sequence[str], typed: str) -> Completion:
    """The paths that start with what was typed, then those that hold it elsewhere."""
    wanted = folded(unquote(typed))
    found = [path for path in paths if wanted in folded(path)]
    found.sort(key=lambda path: not folded(path).startswith(wanted))
    return Completion(
        values=found[:_COMPLETIONS], total=len(found), has_more=len(found) > _COMPLETIONS
    )
