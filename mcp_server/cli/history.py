from typing import Annotated

from typer import Argument, Option

from mcp_server.cli.command import Commit, Json, open_vault
from mcp_server.settings import Settings


def history(
    settings: Settings,
    path: Annotated[
        str | None, Argument(help="A note, followed through moves, or a folder.")
    ] = None,
    limit: Annotated[int, Option("--limit", "-n", min=1, max=10**9, help="Commits to show.")] = 50,
    since: Annotated[str | None, Option(help="2026-03-01, today, 7d or a commit.")] = None,
    by: Annotated[str | None, Option(help="Part of a client's or author's name.")] = None,
    commit: Commit = None,
    as_json: Json = False,
) -> int:
    """Show the vault's commits, newest first, with who made them and why.

    \b
    Examples:
      journal history
      journal history --since 7d --by codex
      journal history decisions/db.md -n 200
    """
    from mcp_server.cli.show import remark, show_reply, show_table

    with open_vault(settings) as vault:
        found = vault.history(path, since=since, by=by, commit=commit, limit=limit)

    def body() -> None:
        show_table(
            ["commit", "time", "reason", "by", "request", "lines", "notes"],
            (
                [
                    r.commit[:10],
                    r.time,
                    r.reason,
                    r.client or r.author,
                    r.request_id or r.problem,
                    r.lines,
                    r.summary,
                ]
                for r in found.commits
            ),
        )
        if found.cursor:
            remark("There are older commits; raise --limit to see them.")

    return show_reply(found, as_json, body)
