from typing import Annotated

from typer import Argument, Option

from mcp_server.cli.command import Commit, Json, open_vault
from mcp_server.settings import Settings


def list_notes(
    settings: Settings,
    folder: Annotated[str | None, Argument(help="Only the notes under this folder.")] = None,
    depth: Annotated[
        int | None, Option(min=1, help="At a glance, with this many folder levels.")
    ] = None,
    commit: Commit = None,
    as_json: Json = False,
) -> int:
    """List notes with their titles and descriptions.

    \b
    Examples:
      journal list
      journal list --depth 1
      journal list decisions --json
    """
    from mcp_server.cli.show import say, show_reply, show_table
    from projector.views.glance import Glance

    with open_vault(settings) as vault:
        listing = vault.list(folder, depth=depth, commit=commit)

    def body() -> None:
        if isinstance(listing, Glance):
            say("\n".join(listing.rows()))
            return
        show_table(["folder", "notes"], ([f"{f.path}/", f.notes] for f in listing.folders))
        rows = (
            [
                n.path,
                n.title,
                f"superseded by {n.superseded_by}" if n.superseded_by else n.description,
            ]
            for n in listing.notes
        )
        show_table(["path", "title", "description"], rows)

    return show_reply(listing, as_json, body)
