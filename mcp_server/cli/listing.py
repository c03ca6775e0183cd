from typing import Annotated

from typer import Argument

from mcp_server.cli.command import Commit, Json, open_vault
from mcp_server.settings import Settings


def list_notes(
    settings: Settings,
    folder: Annotated[str | None, Argument(help="Only the notes under this folder.")] = None,
    commit: Commit = None,
    as_json: Json = False,
) -> int:
    """List notes with their titles and descriptions.

    \b
    Examples:
      journal list
      journal list decisions --json
    """
    from mcp_server.cli.show import show_reply, show_table

    with open_vault(settings) as vault:
        listing = vault.list(folder, commit=commit)

    def body() -> None:
        show_table(["folder", "notes"], ([f"{f.path}/", f.notes] for f in listing.folders))
        rows = ([note.path, note.title, note.description] for note in listing.notes)
        show_table(["path", "title", "description"], rows)

    return show_reply(listing, as_json, body)
