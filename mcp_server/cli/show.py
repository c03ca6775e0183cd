"""Terminal output. Users' text is printed as text: never as markup or as escape codes.

rich is imported on use, so that the server and --json do not wait for it.
"""

import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from journal.text import one_line
from mcp_server.home.hints import hint, hinted
from mcp_server.home.settings import Settings
from projector.plumbing.wording import counted, shell_option

if TYPE_CHECKING:
    from rich.console import Console

    from projector.corrections.proposal import Obstacle
    from projector.status.finding import Finding
    from projector.status.outcome import Outcome

_LINES_SHOWN = 12
_COLOURS = {"committed": "green", "undetermined": "yellow", "conflict": "red", "rejected": "red"}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(*parts: str | tuple[str, str]) -> None:
    """One line of plain strings and (text, style) pairs."""
    from rich.text import Text

    pairs = [(part, "") if isinstance(part, str) else part for part in parts]
    line = Text.assemble(*((printable(text), style) for text, style in pairs))
    _console().print(line, soft_wrap=True)


def printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def show_text(text: str) -> None:
    """Exact bytes into a pipe or a file; no control characters onto a terminal."""
    sys.stdout.write(printable(text) if sys.stdout.isatty() else text)


def show_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, header_style="dim")
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        cells = [_cell(value) for value in row]
        table.add_row(*(Text(cell, _COLOURS.get(cell, "")) for cell in cells))
    if table.row_count:
        with (console := _console()).capture() as capture:
            console.print(table)
        print("\n".join(line.rstrip() for line in capture.get().splitlines()))


def show_diff(diff: str) -> None:
    if not diff or not sys.stdout.isatty():
        sys.stdout.write(diff)
        return
    for line in diff.removesuffix("\n").split("\n"):
        say((line.removesuffix("\r"), _DIFF_COLOURS.get(line[:1], "")))


def show_outcome(outcome: "Outcome", settings: Settings) -> None:
    code = f" ({outcome.code})" if outcome.code else ""
    message = hinted(settings, outcome.message)
    say((outcome.status, f"bold {_COLOURS.get(outcome.status, '')}"), code, ": ", message)
    facts = {
        "request": outcome.request_id,
        "commit": outcome.commit,
        "head": outcome.head if outcome.head != outcome.commit else None,
        "url": outcome.url,
        "vault": outcome.vault,
        "changed": ", ".join(outcome.changed_since_base or ()),
    }
    for name, value in facts.items():
        if value:
            say((f"{name:<8}", "dim"), value)
    for row in outcome.stats or ():
        counts = f"{'at most ' * row.at_most}{row.added:,} added, {row.removed:,} removed"
        say((f"{'lines':<8}", "dim"), f"{row.path}: {counts}")
    show_warnings(outcome.warnings, settings)
    if outcome.code != "reverted" and any(row.removed for row in outcome.stats or ()):
        say((f"{'undo':<8}", "dim"), hint(settings, f"journal undo {(outcome.commit or '')[:10]}"))
    if outcome.code in ("pending", "in_doubt"):
        say((f"{'next':<8}", "dim"), hint(settings, "journal sync"))
    elif outcome.code == "stale_base" and not outcome.carried_by:
        carry = f"journal sync {shell_option('request', outcome.request_id or '')}"
        say((f"{'next':<8}", "dim"), hint(settings, carry))
    for each in outcome.requests or ():
        say(
            (f"{each.status:<8} ", "dim"),
            each.request_id,
            " ",
            hinted(settings, each.message or ""),
        )
    if outcome.would_write:
        say(("\nNot saved. It would:", "yellow"))
        for line in outcome.would_write.splitlines():
            say("  ", line)
    if diff := outcome.diff or outcome.their_diff:
        say()
        show_diff(diff)


def show_obstacles(obstacles: Iterable["Obstacle"], names: tuple[str, str, str]) -> None:
    """`names` are the labels of an overlap's three versions."""
    for obstacle in obstacles:
        place = f"{obstacle.path}, line {obstacle.line}" if obstacle.line else obstacle.path
        say((place, "red"), f": {obstacle.why}")
        versions = zip(names, (obstacle.before, obstacle.written, obstacle.now), strict=True)
        for name, lines in versions if obstacle.line else ():
            more = [f"... {len(lines) - _LINES_SHOWN:,} more"] * (len(lines) > _LINES_SHOWN)
            for line in [*lines[:_LINES_SHOWN], *more] or ["(nothing)"]:
                say((f"  {name:<9}", "dim"), line)


def show_warnings(warnings: Iterable["Finding"] | None, settings: Settings) -> None:
    for warning in warnings or ():
        message = hinted(settings, warning.message)
        say((f"{'warning':<8}", "yellow"), f"{warning.path} ({warning.code}): {message}")


def show_lfs_pointers(paths: Sequence[str]) -> None:
    if paths:
        lack = f"It lacks the contents of {counted(len(paths), 'file')} kept in Git LFS"
        cure = "Only pointers were copied; `git lfs fetch --all` in a clone gets the files."
        say((f"{lack}, such as {paths[0]}. {cure}", "yellow"))


def remark(text: str) -> None:
    """A line on stderr, after all that was printed before it."""
    sys.stdout.flush()
    print(printable(text), file=sys.stderr, flush=True)


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return value.astimezone().isoformat(" ", "seconds")
    return "" if value is None else one_line(str(value))


def _console() -> "Console":
    from rich.console import Console

    # A pipe gets whole lines, so that IDs can be searched for.
    return Console(highlight=False, width=None if sys.stdout.isatty() else 10_000)
