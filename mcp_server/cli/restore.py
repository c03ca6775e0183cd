import zipfile
from pathlib import Path
from typing import Annotated

from typer import Argument

from journal.errors import VaultError
from journal.text import counted
from mcp_server.cli.command import AllowPublic, Json, open_vault
from mcp_server.cli.progress import ProgressLine
from mcp_server.settings import Settings


def restore(
    settings: Settings,
    file: Annotated[Path, Argument(help="Made by `journal backup`.")],
    allow_public: AllowPublic = False,
    as_json: Json = False,
) -> int:
    """Fill an empty remote and this home's empty journal from a backup.

    To take back a change to a note, use `journal undo`.

    \b
    Examples:
      journal restore vault-2026-03.zip --remote github:me/new-vault
      journal restore vault-2026-03.zip --home D:/scratch
    """
    from mcp_server import wiring
    from mcp_server.cli.show import say, show_json

    if file.suffix.lower() == ".md" and not zipfile.is_zipfile(file):
        raise VaultError(
            "backup_damaged" if file.exists() else "file_error",
            f"`journal restore` restores backups, not notes. To take back a change to "
            f"{file.as_posix()}, find it with `journal history PATH`, then run `journal undo ID`.",
        )
    with open_vault(settings) as vault:
        if allow_public:
            wiring.allow_public(settings)
        made = vault.restore(file, progress=ProgressLine())
    configured = settings.config_file.exists()
    if settings.remote and not configured:
        wiring.store_remote(settings)
    if as_json:
        show_json(made)
    else:
        holds = f"{counted(made.commits, 'commit')} and {counted(made.requests, 'request')}"
        say(f"Restored {holds} to {made.vault}, and fetched back its head, {made.head}.")
        if settings.remote and configured:
            say(f"If it is not this home's vault yet, run: journal init {settings.remote}")
    return 0
