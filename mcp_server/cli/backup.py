from pathlib import Path
from typing import Annotated

from typer import Argument

from journal.text import counted
from mcp_server.cli.command import Json, exit_code, open_vault
from mcp_server.cli.progress import ProgressLine
from mcp_server.settings import Settings


def backup(
    settings: Settings,
    file: Annotated[Path, Argument(help="A new file; it is a zip.")],
    as_json: Json = False,
) -> int:
    """Save the vault's whole history and the journal in one file, proved by a trial restore.

    It is safe while clients write. It holds no token, and is not encrypted.
    If the remote cannot be read, it saves what was last fetched, and exits 4.

    \b
    Examples:
      journal backup D:/backups/vault-2026-03.zip
    """
    from mcp_server.cli.show import say, show_json, show_lfs_pointers

    with open_vault(settings) as vault:
        made = vault.backup(file, progress=ProgressLine())
    if as_json:
        show_json(made)
    else:
        holds = f"{counted(made.commits, 'commit')} and {counted(made.requests, 'request')}"
        say(f"{made.file} holds {holds}, and passed a trial restore.")
        say(f"commit: {made.head} ({made.freshness})")
        if made.stale:
            say(
                ("It may lack newer notes.", "yellow"),
                " Back up again once the remote can be read.",
            )
        show_lfs_pointers(made.lfs_pointers)
        if made.lost_commits:
            lost = counted(made.lost_commits, "commit")
            say(f"It lacks {lost} that the branch has dropped. See `journal replay`.")
    return exit_code(missing=made.lfs_pointers, unchecked=made.stale)
