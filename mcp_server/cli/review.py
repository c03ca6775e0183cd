from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from journal.text import counted
from mcp_server.cli.command import Json, open_vault
from mcp_server.settings import Settings


def review(
    settings: Settings,
    folder: Annotated[str | None, Argument(help="Only this folder or note.")] = None,
    since: Annotated[str, Option(help="2026-03-01, today, 30d or a commit.")] = "7d",
    by: Annotated[str | None, Option(help="Part of a client's or author's name.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Only write the page, here.")
    ] = None,
    as_json: Json = False,
) -> int:
    """Open a page of what the clients wrote, and of what needs you.

    \b
    Examples:
      journal review
      journal review decisions --since 30d --by codex
      journal review --output review.html
    """
    import webbrowser

    from mcp_server.cli.show import say, show_json

    with open_vault(settings) as vault:
        # The page holds note text, so it is kept in the cache, where a purge reaches it.
        page = output or (None if as_json else vault.mirror.folder / "review.html")
        found = vault.review(folder, since=since, by=by, output=page)
    if as_json or page is None:
        show_json(found)
        return 0
    flagged = len(found.requests) + sum(w.removes_much or w.outside for w in found.writes)
    say(f"{counted(len(found.writes), 'write')} since {since}; {flagged:,} to look at first.")
    opened = output is None and webbrowser.open(page.resolve().as_uri())
    say(f"Opened {page}" if opened else f"Open {page} in a browser.")
    return 0
