from typing import Annotated

from typer import Argument, Option

from mcp_server.cli.command import Json, open_vault
from mcp_server.settings import Settings


def diff(
    settings: Settings,
    commit: Annotated[
        str | None, Argument(help="A commit or a request's ID; add ^ for its parent [the head].")
    ] = None,
    since: Annotated[
        str | None, Option(help="The older commit, or a time like 2026-03-01 or 7d [its parent].")
    ] = None,
    path: Annotated[str | None, Option(help="Only this note or folder.")] = None,
    as_json: Json = False,
) -> int:
    """Show what a commit changed in the notes, as a unified diff.

    \b
    Examples:
      journal diff 4f2a91c
      journal diff --since 2026-03-01 --path decisions
    """
    from mcp_server.cli.show import show_diff, show_reply

    with open_vault(settings) as vault:
        found = vault.diff(commit or "", since=since, path=path)
    return show_reply(found, as_json, lambda: show_diff(found.diff))
