from typing import Annotated

from typer import Argument, Option

from mcp_server.cli.command import EXIT_CODES, Commit, Json, open_vault
from mcp_server.settings import Settings


def read(
    settings: Settings,
    paths: Annotated[
        list[str], Argument(help="Paths or link targets; #Heading or #L10-L40 picks a part.")
    ],
    outline: Annotated[
        bool, Option("--outline", help="Only headings, with lines and sizes.")
    ] = False,
    follow: Annotated[int, Option(min=0, max=3, help="Add notes up to this many links away.")] = 0,
    commit: Commit = None,
    as_json: Json = False,
) -> int:
    """Print notes. The text goes to stdout exactly as stored; links and all else to stderr.

    \b
    Examples:
      journal read decisions/db.md
      journal read "db#Reasons"
      journal read decisions/db.md --commit 4f2a91c > old.md
    """
    from mcp_server.cli.show import remark, show_reply, show_text
    from projector.views.note import NOT_FOUND

    with open_vault(settings) as vault:
        reading = vault.read(paths, outline=outline, follow=follow, commit=commit)

    def body() -> None:
        for note in reading.notes:
            remark(note.message or f"note: {note.path}")
            if note.standing:
                remark(note.standing)
            show_text(note.content or "")
            if note.outline is not None:
                show_text("".join(f"{row}\n" for row in note.link_rows()))
            elif rows := "\n".join(note.link_rows()):
                remark(f"\n{rows}")

    show_reply(reading, as_json, body)
    codes = {note.code for note in reading.notes if note.code}
    return EXIT_CODES["not_found"] if codes.intersection(NOT_FOUND) else int(bool(codes))
