from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from journal.text import counted
from mcp_server.cli.command import CLIENT, EXIT_CODES, Apply, Json, exit_code, open_vault
from mcp_server.cli.progress import ProgressLine
from mcp_server.settings import Settings


def import_notes(
    settings: Settings,
    folder: Annotated[Path, Argument(metavar="DIR", help="The Obsidian vault's root.")],
    exclude: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Leave these out. Repeatable.")
    ] = None,
    attachments: Annotated[
        bool, Option("--attachments", help="Also bring images and other files, up to 8 MiB each.")
    ] = False,
    apply: Apply = False,
    as_json: Json = False,
) -> int:
    """Bring a folder's notes into the vault, byte for byte. Previews unless --apply is given.

    It never replaces a file, so it is safe to run again.
    With --apply, it exits 1 if it refused a file.

    \b
    Examples:
      journal import C:/Users/me/Obsidian
      journal import C:/Users/me/Obsidian --exclude Templates --attachments --apply
    """
    from mcp_server.cli.show import say, show_json, show_outcome, show_table

    with open_vault(settings) as vault:
        result = vault.import_folder(
            folder,
            exclude=exclude or (),
            attachments=attachments,
            apply=apply,
            client=CLIENT,
            progress=ProgressLine(),
        )
    refused = sum(item.failed for item in result.left_out)
    if as_json:
        show_json(result)
    else:
        taken = dict.fromkeys([*result.notes, *result.attachments])
        show_table(["to import"], ([path] for path in (() if apply else taken)))
        show_table(["left out", "why"], ([item.path, item.why] for item in result.left_out))
        risky = ([item.path, item.message] for item in result.secrets if item.path in taken)
        show_table(["has a secret", "why it should be left out"], risky)
        notes = counted(len(result.notes), "note")
        if attachments:
            so_far = f"{result.attached:,} of " if apply else ""
            notes += f" and {so_far}{counted(len(result.attachments), 'attachment')}"
        done = f"Imported and read back {result.imported:,} of" if apply else "This would import"
        say(f"{done} {notes}; {result.present:,} already there, {len(result.left_out):,} left out.")
        if refused:
            say(
                (f"Refused: {refused:,} of those left out.", "yellow"),
                " Correct or --exclude them.",
            )
        if result.stopped_by:
            show_outcome(result.stopped_by, as_json)
            say("Run the same import again to go on.")
        elif taken and not apply:
            say("Add --apply to go ahead.")
        if result.hint:
            say((result.hint, "yellow"))
    if result.stopped_by:
        return EXIT_CODES[result.stopped_by.status]
    return exit_code(missing=apply and refused)
