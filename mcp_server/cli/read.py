import sys
from typing import Annotated

from typer import Argument

from mcp_server.cli.command import EXIT_CODES, Commit, Json, open_vault
from mcp_server.settings import Settings


def read(
    settings: Settings,
    paths: Annotated[list[str], Argument(help="Notes, relative to the vault's root.")],
    commit: Commit = None,
    as_json: Json = False,
) -> int:
    """Print notes. The text goes to stdout exactly as it is stored, all else to stderr.

    \b
    Examples:
      journal read decisions/db.md
      journal read decisions/db.md --commit 4f2a91c > old.md
    """
    from mcp_server.cli.show import printable, show_json, show_text
    from projector.snapshot import Snapshot
    from projector.views import read as view
    from projector.views.pin import pin

    with open_vault(settings) as vault:
        at = pin(vault.mirror, vault.patience, commit)
        paths = [path.replace("\\", "/") for path in paths]
        reading = view.read(Snapshot(vault.mirror.store, at.commit), at, paths, sys.maxsize)
    if as_json:
        show_json(reading)
    else:
        print(f"commit: {reading.commit} ({reading.freshness})", file=sys.stderr)
        for note in reading.notes:
            print(printable(note.message or f"note: {note.path}"), file=sys.stderr)
            show_text(note.content or "")
            sys.stdout.flush()
    codes = {note.code for note in reading.notes} - {None}
    return EXIT_CODES["not_found"] if "note_not_found" in codes else int(bool(codes))
