"""The command that saves a note."""

import json
import os
import sys
from codecs import BOM_UTF8
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from journal.errors import VaultError, not_utf8
from journal.request import MAX_NOTE_BYTES, MAX_REQUEST_BYTES
from mcp_server.cli.command import CLIENT, open_vault
from mcp_server.cli.result import Result, of_outcome
from mcp_server.home.settings import Settings

_PIPED = (
    "The piped text holds ??, which Windows PowerShell 5.1 pipes in place of Korean, so nothing "
    "was saved. Give it with --text, or in a file with --file or --request, which also save real "
    "question marks."
)


def write(
    settings: Settings,
    path: Annotated[str | None, Argument(help="The note, relative to the vault's root.")] = None,
    text: Annotated[str | None, Option("--text", "--content", "-t", help="The text.")] = None,
    file: Annotated[Path | None, Option("--file", "-f", help="Take the text from a file.")] = None,
    append: Annotated[bool, Option("--append", "-a", help="Add the text at the end.")] = False,
    replace: Annotated[
        bool, Option("--replace", help="Erase the note or section that is there.")
    ] = False,
    heading: Annotated[
        str | None, Option(help="The section to --append to or to --replace.")
    ] = None,
    reason: Annotated[str | None, Option("--reason", "-m", help="The commit's subject.")] = None,
    request_id: Annotated[
        str | None, Option("--id", help="The request's ID. Repeat it to resend.")
    ] = None,
    base: Annotated[
        str | None, Option(metavar="COMMIT", help="Save, and replace, only if this is the head.")
    ] = None,
    request: Annotated[
        Path | None, Option(help="vault_write's arguments as JSON, instead; - is stdin.")
    ] = None,
) -> Result:
    """Save a new note, or add to one. Without --text or --file, the text comes from stdin.

    The ID is printed before anything is sent. The same command with that --id is a resend: it
    never saves twice.

    \b
    Examples:
      journal write decisions/db.md --text "We use SQLite." -m "Record the database"
      journal write daily/today.md --append --heading Log -t "- Met the team"
      journal write inbox/meeting.md --file meeting.md --replace
      journal write --request change.json --json
    """
    if (path is None) == (request is None):
        raise VaultError("usage", "Give either a note's PATH or --request FILE.")
    others = text, file, reason, request_id, base, heading, append or None, replace or None
    if request and any(value is not None for value in others):
        raise VaultError("usage", "--request holds the whole request. Leave the other flags out.")
    if append and replace:
        raise VaultError("usage", "Give --append or --replace, not both.")
    if text is not None and file:
        raise VaultError("usage", "Give --text or --file, not both.")
    with open_vault(settings) as vault:
        if path is None:
            return of_outcome(vault.write(_read_request(request), client=CLIENT), settings)
        content = _read_note(file) if text is None else text
        outcome = vault.save(
            path,
            content,
            request_id=request_id,
            reason=reason,
            base=base,
            append=append,
            replace=replace,
            heading=heading,
            source=file if file and str(file) != "-" else None,
            client=CLIENT,
            before_sending=lambda chosen: print(f"request {chosen}", file=sys.stderr, flush=True),
        )
    return of_outcome(outcome, settings)


def _read_note(file: Path | None) -> str:
    content = _read(file, MAX_NOTE_BYTES, "utf-8")
    if not content:
        raise VaultError("usage", f"{file or 'stdin'} is empty. For an empty note, give `--text=`.")
    return content


def _read_request(file: Path | None) -> Any:
    try:
        return json.loads(_read(file, 6 * MAX_REQUEST_BYTES, "utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise VaultError("invalid_request", f"The request is not valid JSON: {error}.") from None


def _read(file: Path | None, limit: int, encoding: str) -> str:
    piped = file is None or str(file) == "-"
    if file is None or piped:
        if sys.stdin.isatty():
            raise VaultError("usage", "Give the text with --text or --file, or pipe it in.")
        name, data = "stdin", sys.stdin.buffer.read(limit + 1)
    else:
        with file.open("rb") as source:
            name, data = str(file), source.read(limit + 1)
    if len(data) > limit:
        raise VaultError("too_large", f"{name} is over the limit of {limit >> 20} MiB. Split it.")
    # If any character outside ASCII came through, the pipe lost none and ?? was typed.
    # A BOM proves nothing, since the console adds it.
    if piped and os.name == "nt" and data.removeprefix(BOM_UTF8).isascii() and b"??" in data:
        raise VaultError("lost_characters", _PIPED)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        raise not_utf8(name) from None
