from typing import Annotated, Any, cast

from typer import Argument, Option

from mcp_server.cli.command import Commit, Json, open_vault
from mcp_server.settings import Settings


def search(
    settings: Settings,
    query: Annotated[
        list[str] | None, Argument(help='Any word may match; "quoted phrases" must.')
    ] = None,
    also: Annotated[
        list[str] | None, Option(help="Another wording or a translation. Up to five times.")
    ] = None,
    filter: Annotated[
        str | None, Option("--filter", "-f", help="Such as: tag:x [status:active] changed:7d")
    ] = None,
    sort: Annotated[str | None, Option(help="relevance, changed or path [relevance].")] = None,
    cursor: Annotated[str | None, Option(help="From a search that was cut.")] = None,
    folder: Annotated[str | None, Option(help="Only notes under this folder.")] = None,
    tag: Annotated[str | None, Option(help="Only notes with this tag.")] = None,
    limit: Annotated[int, Option("--limit", "-n", min=1, max=50, help="Notes to show.")] = 10,
    commit: Commit = None,
    as_json: Json = False,
) -> int:
    """Find notes, and show the sentences around each hit.

    \b
    Examples:
      journal search 충돌 해결 --also 'merge conflict'
      journal search '"exactly once"' --tag decision
      journal search --filter 'task-todo:"" changed:7d' --sort changed
    """
    from mcp_server.cli.show import remark, say, show_reply

    with open_vault(settings) as vault:
        found = vault.search(
            " ".join(query or ()),
            also=also,
            filter=filter,
            sort=cast(Any, sort),
            cursor=cursor,
            folder=folder,
            tag=tag,
            limit=limit,
            commit=commit,
        )

    def body() -> None:
        for hit in found.hits:
            say((hit.path, "bold"), (f"  {hit.title}", "dim"))
            say((f"        {hit.standing}", "yellow" if hit.superseded_by else "dim"))
            for excerpt in hit.excerpts:
                say((f"{excerpt.line:>6}  ", "dim"), excerpt.text)
            if hit.more:
                say((f"        and {hit.more:,} more", "dim"))
        if found.cursor:
            remark(f"{found.total:,} notes match. For the next ones, add --cursor {found.cursor}")

    return show_reply(found, as_json, body)
