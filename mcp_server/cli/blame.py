from itertools import groupby
from typing import Annotated

from typer import Argument

from journal.text import moment
from mcp_server.cli.command import Commit, Json, open_vault
from mcp_server.settings import Settings


def blame(
    settings: Settings,
    path: Annotated[str, Argument(help="A note.")],
    commit: Commit = None,
    as_json: Json = False,
) -> int:
    """Show who wrote each line of a note, when and why, through moves.

    \b
    Examples:
      journal blame decisions/db.md
    """
    from mcp_server.cli.show import say, show_reply

    with open_vault(settings) as vault:
        found = vault.blame(path, commit=commit)

    def body() -> None:
        for _, run in groupby(found.lines, lambda row: row.commit):
            first, *rest = run
            write = first.request_id or first.commit[:10]
            say((f"{moment(first.time)}  {first.by}  {first.reason}  [{write}]", "cyan"))
            for row in (first, *rest):
                say((f"{row.line:>6}  ", "dim"), row.text)

    return show_reply(found, as_json, body)
