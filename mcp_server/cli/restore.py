from pathlib import Path
from typing import Annotated

from typer import Argument

from journal.text import counted
from mcp_server.cli.command import Json, open_vault
from mcp_server.cli.progress import ProgressLine
from mcp_server.settings import Settings


def restore(
    settings: Settings,
    file: Annotated[Path, Argument(help="Made by `journal backup`.")],
    as_json: Json = False,
) -> int:
    """Fill an empty remote and this home's empty journal from a backup.

    \b
    Examples:
      journal restore vault-2026-03.zip --remote github:me/new-vault
      journal restore vault-2026-03.zip --home D:/scratch
    """
    from mcp_server.cli.show import say, show_json
    from mcp_server.wiring import store_remote

    with open_vault(settings) as vault:
        made = vault.restore(file, progress=ProgressLine())
    configured = settings.config_file.exists()
    if settings.remote and not configured:
        store_remote(settings)
    if as_json:
        show_json(made)
    else:
        holds = f"{counted(made.commits, 'commit')} and {counted(made.requests, 'request')}"
        say(f"Restored {holds} to {made.vault}, and fetched back its head, {made.head}.")
        if settings.remote and configured:
            say(f"If it is not this home's vault yet, run: journal init {settings.remote}")
    return 0
