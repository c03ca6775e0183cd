from pathlib import Path
from typing import Annotated

from typer import Argument

from journal.text import counted
from mcp_server.cli.command import Commit, Json, open_vault
from mcp_server.cli.progress import ProgressLine
from mcp_server.settings import Settings


def export(
    settings: Settings,
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    commit: Commit = None,
    as_json: Json = False,
) -> int:
    """Copy one commit's notes and attachments into a folder, to open in Obsidian.

    \b
    Examples:
      journal export C:/Users/me/vault-copy
      journal export old-copy --commit 4f2a91c
    """
    from mcp_server.cli.show import say, show_json, show_table

    with open_vault(settings) as vault:
        result = vault.export(folder, commit=commit, progress=ProgressLine())
    if as_json:
        show_json(result)
    else:
        show_table(["left out", "why"], ([item.path, item.why] for item in result.left_out))
        say(f"Copied {counted(result.files, 'file')} to {result.folder}.")
        say(f"commit: {result.commit} ({result.freshness})")
    return 0
