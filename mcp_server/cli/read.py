from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from journal.errors import VaultError
from mcp_server.cli.command import EXIT_CODES, Commit, Json, open_vault
from mcp_server.settings import Settings

if TYPE_CHECKING:
    from projector.views.note import Note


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
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Save the text in this new file instead."),
    ] = None,
    as_json: Json = False,
) -> int:
    """Print notes. The text goes to stdout exactly as stored; links and all else to stderr.

    \b
    Examples:
      journal read decisions/db.md
      journal read "db#Reasons"
      journal read decisions/db.md --commit 4f2a91c --output old.md
    """
    from mcp_server.cli.show import remark, show_reply, show_text
    from projector.views.note import NOT_FOUND

    with open_vault(settings) as vault:
        reading = vault.read(paths, outline=outline, follow=follow, commit=commit)

    codes = {note.code for note in reading.notes if note.code}
    if output and not codes:
        _save(output, "".join(map(_text, reading.notes)))

    def body() -> None:
        for note in reading.notes:
            remark(note.message or f"note: {note.path}")
            if note.standing:
                remark(note.standing)
            if not output:
                show_text(_text(note))
            if note.outline is None and (rows := "\n".join(note.link_rows())):
                remark(f"\n{rows}")
        if output:
            remark(f"{output} was not written." if codes else f"Saved in {output}.")

    show_reply(reading, as_json, body)
    return EXIT_CODES["not_found"] if codes.intersection(NOT_FOUND) else int(bool(codes))


def _text(note: "Note") -> str:
    if note.outline is None:
        return note.content or ""
    return "".join(f"{row}\n" for row in note.link_rows())


def _save(file: Path, text: str) -> None:
    from projector.plumbing.files import write_atomically

    if file.exists():
        raise VaultError("file_error", f"{file} exists already. Name a new file.")
    write_atomically(file, text.encode(), private=True)
