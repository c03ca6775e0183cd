"""Commands that find and print notes."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Argument, Option

from journal.errors import VaultError
from mcp_server.cli.command import Commit, open_vault
from mcp_server.cli.result import (
    Result,
    of_reply,
)
from mcp_server.cli.show import (
    remark,
    say,
    show_table,
    show_text,
)
from mcp_server.home.hints import hinted
from mcp_server.home.settings import Settings

if TYPE_CHECKING:
    from projector.views.note import Note


def search(
    settings: Settings,
    query: Annotated[list[str] | None, Argument(help="Any of these words may match.")] = None,
    phrase: Annotated[
        list[str] | None,
        Option("--phrase", "-p", metavar="TEXT", help="Only notes with this phrase. Repeatable."),
    ] = None,
    also: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="Another wording or a translation. Up to five times."),
    ] = None,
    filter: Annotated[
        str | None, Option("--filter", "-f", help="Such as: tag:x [status:active] changed:7d")
    ] = None,
    sort: Annotated[str | None, Option(help="relevance, changed or path [relevance].")] = None,
    cursor: Annotated[str | None, Option(help="From a search that was cut.")] = None,
    folder: Annotated[str | None, Option(help="Only notes under this folder.")] = None,
    tag: Annotated[str | None, Option(help="Only notes with this tag.")] = None,
    limit: Annotated[int, Option("--limit", "-n", min=1, max=50, help="Notes to show.")] = 10,
    commit: Commit = None,
) -> Result:
    """Find notes, and show the sentences around each hit.

    \b
    Examples:
      journal search 충돌 해결 --also "merge conflict"
      journal search --phrase "exactly once" --tag decision
      journal search --filter "task-todo: path:'old notes'" --sort changed
    """
    # Windows PowerShell 5.1 drops double quotes within an argument, so they are added here.
    phrases = ['"' + " ".join(re.split('["“”]', each)) + '"' for each in phrase or ()]
    with open_vault(settings) as vault:
        found = vault.search(
            " ".join([*phrases, *(query or ())]),
            also=[" ".join([*phrases, wording]) for wording in also or ()],
            filter=filter,
            sort=cast(Any, sort),
            cursor=cursor,
            folder=folder,
            tag=tag,
            limit=limit,
            commit=commit,
        )

    def as_text() -> None:
        for hit in found.hits:
            say((hit.path, "bold"), (f"  {hit.title}", "dim"))
            say((f"        {hit.labels}", "yellow" if hit.superseded_by else "dim"))
            for excerpt in hit.excerpts:
                say((f"{excerpt.line:>6}  ", "dim"), excerpt.text)
            if hit.more:
                say((f"        and {hit.more:,} more", "dim"))
        if found.cursor:
            remark(f"{found.total:,} notes match. For the next ones, add --cursor {found.cursor}")

    return of_reply(found, settings, as_text)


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
) -> Result:
    """Print notes. The text goes to stdout exactly as stored; links and all else to stderr.

    \b
    Examples:
      journal read decisions/db.md
      journal read "db#Reasons"
      journal read decisions/db.md --commit 4f2a91c --output old.md
    """
    from projector.views.note import NOT_FOUND

    with open_vault(settings) as vault:
        reading = vault.read(paths, outline=outline, follow=follow, commit=commit)

    codes = {note.code for note in reading.notes if note.code}
    if output and not codes:
        _save(output, "".join(map(_text, reading.notes)))

    def as_text() -> None:
        for note in reading.notes:
            remark(hinted(settings, note.message or "") or f"note: {note.path}")
            if note.labels:
                remark(note.labels)
            if not output:
                show_text(_text(note))
            if note.outline is None and (rows := "\n".join(note.link_rows())):
                remark(f"\n{rows}")
        for each in reading.unsaved:
            remark(f"\nNot saved yet. Request {each.request_id} would:\n{each.changes}")
        if output:
            remark(f"{output} was not written." if codes else f"Saved in {output}.")

    if codes.intersection(NOT_FOUND):
        return of_reply(reading, settings, as_text, "not_found")
    if codes == {"not_saved"}:
        return of_reply(reading, settings, as_text, "undetermined")
    return of_reply(reading, settings, as_text, "failed" if codes else "fine")


def list_notes(
    settings: Settings,
    folder: Annotated[str | None, Argument(help="Only the notes under this folder.")] = None,
    depth: Annotated[
        int | None, Option(min=1, help="At a glance, with this many folder levels.")
    ] = None,
    commit: Commit = None,
) -> Result:
    """List notes with their titles and descriptions.

    \b
    Examples:
      journal list
      journal list --depth 1
      journal list decisions --json
    """
    from projector.views.summary import Summary

    with open_vault(settings) as vault:
        listing = vault.list(folder, depth=depth, commit=commit)

    def as_text() -> None:
        if isinstance(listing, Summary):
            say("\n".join(listing.rows()))
            return
        show_table(["folder", "notes"], ([f"{f.path}/", f.notes] for f in listing.folders))
        rows = (
            [
                n.path,
                n.title,
                f"superseded by {n.superseded_by}" if n.superseded_by else n.description,
            ]
            for n in listing.notes
        )
        show_table(["path", "title", "description"], rows)

    return of_reply(listing, settings, as_text)


def _text(note: "Note") -> str:
    if note.outline is None:
        return note.content or ""
    return "".join(f"{row}\n" for row in note.link_rows())


def _save(file: Path, text: str) -> None:
    from projector.plumbing.files import write_atomically

    if file.exists():
        raise VaultError("file_error", f"{file} exists already. Name a new file.")
    write_atomically(file, text.encode(), private=True)
