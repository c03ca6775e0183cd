"""The notes as MCP resources: their addresses, their list and the completion of their paths."""

from bisect import bisect_right
from collections.abc import Sequence
from urllib.parse import quote, unquote

from mcp.types import Completion, ListResourcesResult, Resource, ResourceTemplate

from journal.errors import VaultError
from journal.paths import MAX_PATH_BYTES
from journal.text import folded, quoted
from projector.plumbing.fitting import within

_PREFIX = "note:///"
_COMPLETIONS = 100  # The protocol's limit.
# Claude Code stops after 20 pages. The rest are spare, for a vault that grows between two pages.
_PAGES = 16
_AROUND_ROWS = 500
_CURSOR_BYTES = 3 * MAX_PATH_BYTES  # A cursor holds its page's last address.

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
    repeats nor skips another note. A page passes `limit` only if the list would take too many."""
    rest = paths[bisect_right(paths, path_of(cursor)) if cursor else 0 :]
    every = (Resource(uri=_PREFIX + quote(path), name=path) for path in rest)
    share = len(paths) // _PAGES + 1
    rows = within(every, limit - _AROUND_ROWS - _CURSOR_BYTES, _size, at_least=share)
    if len(rows) == len(rest):
        return ListResourcesResult(resources=rows)
    return ListResourcesResult(resources=rows, next_cursor=rows[-1].uri)


def _size(row: Resource) -> int:
    return len(row.model_dump_json(exclude_none=True).encode()) + 1


def completion(paths: Sequence[str], typed: str) -> Completion:
    """The paths that start with what was typed, then those that hold it elsewhere."""
    wanted = folded(unquote(typed))
    found = [path for path in paths if wanted in folded(path)]
    found.sort(key=lambda path: not folded(path).startswith(wanted))
    return Completion(
        values=found[:_COMPLETIONS], total=len(found), has_more=len(found) > _COMPLETIONS
    )
