from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from journal.text import counted
from mcp_server.cli.command import Commit, Json, exit_code, open_vault
from mcp_server.cli.progress import ProgressLine
from mcp_server.settings import Settings


def export(
    settings: Settings,
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    refresh: Annotated[
        bool, Option("--refresh", help="Update an earlier export, keeping your changes.")
    ] = False,
    discard: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="With --refresh, give up your changes to this. Repeatable."),
    ] = None,
    commit: Commit = None,
    as_json: Json = False,
) -> int:
    """Copy one commit's notes and attachments into a folder, to open in Obsidian.

    Exits 1 if a file could not be copied, and 4 if the remote could not be read.

    \b
    Examples:
      journal export C:/Users/me/vault-copy
      journal export C:/Users/me/vault-copy --refresh
      journal export old-copy --commit 4f2a91c
    """
    from mcp_server.cli.show import say, show_json, show_lfs_pointers, show_table

    with open_vault(settings) as vault:
        result = vault.export(
            folder, commit=commit, refresh=refresh, discard=discard or (), progress=ProgressLine()
        )
    if as_json:
        show_json(result)
    else:
        show_table(["left out", "why"], ([item.path, item.why] for item in result.left_out))
        show_table(["kept", "why"], ([item.path, item.why] for item in result.kept))
        removed = f" Removed {result.removed:,}." if result.removed else ""
        say(f"Copied {counted(result.files, 'file')} to {result.folder}.{removed}")
        show_lfs_pointers(result.lfs_pointers)
        if result.kept:
            say("Your changes were kept, and so was .obsidian. `journal checkin` saves notes.")
        say(f"commit: {result.commit} ({result.freshness})")
    missing = result.lfs_pointers or any(item.failed for item in result.left_out)
    return exit_code(missing=missing, unchecked=result.stale)
