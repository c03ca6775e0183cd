"""Commands that register the server with the clients, and remove it."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from journal.errors import VaultError
from mcp_server.cli.command import open_vault
from mcp_server.cli.result import Result
from mcp_server.cli.show import say
from mcp_server.home.hints import hint, hinted
from mcp_server.home.settings import Settings

if TYPE_CHECKING:
    from mcp_server.hosts.config_file import ConfigFile


class Client(StrEnum):
    claude = "claude"
    codex = "codex"


Clients = Annotated[list[Client] | None, Argument(help="[both]")]
Project = Annotated[
    Path | None, Option(metavar="DIR", help="Also the instructions in this project's AGENTS.md.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would change, and change nothing.")]


def install(
    settings: Settings,
    clients: Clients = None,
    project: Project = None,
    context: Annotated[
        bool, Option("--context", help="Also give them the standing context at each start.")
    ] = False,
    force: Annotated[
        bool,
        Option(
            "--force",
            help="Accept a glob that matches nothing; replace another server named vault.",
        ),
    ] = False,
    reset: Annotated[
        bool, Option("--reset", help="Drop the earlier registration's limits, and enable it.")
    ] = False,
    dry_run: DryRun = False,
) -> Result:
    """Register the server with Claude Code and Codex, for their apps and their CLIs.

    The registration holds the flags and variables that you give here, and the limits that it had.
    For the rest, the remote too, the server follows config.toml. No token is written.
    The server gets the --reply-limit that is safe for each client, unless you set one.

    \b
    Examples:
      journal install
      journal install --context
      journal install codex --read-only --dry-run
      journal install claude --protect "rules/*" --project .
    """
    from mcp_server.hosts import claude, codex
    from mcp_server.hosts.keeping import changes, new_globs, to_register
    from mcp_server.hosts.launch import Earlier, command_line, shell_line
    from mcp_server.hosts.location import location_warnings
    from mcp_server.hosts.project import add_instructions, unread_by_codex

    open_vault(settings).close()  # Settings that cannot work are not registered.
    files = add_instructions(project) if project else []
    globs: list[str] = []
    remarks: list[str] = []
    commands: dict[str, list[str]] = {}
    for client in dict.fromkeys(clients or Client):
        host = claude if client == Client.claude else codex
        defaults = {"reply_limit": host.REPLY_LIMIT}
        defaults |= settings.model_dump(include=set(defaults), exclude_unset=True)
        earlier = host.earlier()
        own = to_register(settings, Earlier() if reset else earlier)
        globs += new_globs(own, earlier)
        remarks += changes(client, earlier, own, reset)
        commands[client] = command_line(own.model_copy(update=defaults))
        hook = [*command_line(own, "context"), "--hook"]
        files += host.register(commands[client], force, hook, context, reset)
    warnings = [*location_warnings(Path(hook[0])), *([] if force else _checked(settings, globs))]
    if Client.codex in commands:
        warnings += codex.reply_warnings(commands[Client.codex])
        if project:
            warnings += unread_by_codex(project, codex.instruction_limit(), files)
        if any(file.changed and file.path == codex.hooks_path() for file in files):
            warnings.append(codex.TRUST_HOOK)
    closing = [
        *(f"Command for {client}: {shell_line(words)}" for client, words in commands.items()),
        *remarks,
        *(f"warning: {hinted(settings, warning)}" for warning in warnings),
        f"Restart the clients, then check with: {hint(settings, 'journal doctor')}",
    ]
    first = next(iter(commands.values()))
    fields = {"command": first, "commands": commands, "warnings": warnings, "remarks": remarks}
    return _finish(files, dry_run, "\n".join(closing), fields)


def _checked(settings: Settings, new: list[str]) -> list[str]:
    """Refuses a new glob that matches nothing, and gives a warning for any other."""
    from mcp_server.setup.globs import check_globs, files_of, unmatched

    globs = [*settings.writable, *settings.protect, *settings.hide]
    if not globs:
        return []
    try:
        with open_vault(settings) as vault:
            paths = files_of(vault, vault.head())
    except VaultError as error:
        unchecked = f"The globs could not be checked against the vault. {error.message}"
        if new:
            raise VaultError(error.code, f"{unchecked} --force skips that.") from None
        return [unchecked]
    check_globs(new, paths)
    return unmatched(globs, paths)


def uninstall(
    settings: Settings,
    clients: Clients = None,
    project: Project = None,
    dry_run: DryRun = False,
) -> Result:
    """Remove what install added. Notes, the journal and tokens stay.

    \b
    Examples:
      journal uninstall
      journal uninstall codex --project .
    """
    from mcp_server.hosts import claude, codex
    from mcp_server.hosts.project import remove_instructions

    files = remove_instructions(project) if project else []
    for client in dict.fromkeys(clients or Client):
        files += (claude if client == Client.claude else codex).unregister()
    closing = "Running clients keep the server until they restart."
    return _finish(files, dry_run, closing, {"command": None})


def _finish(
    files: list["ConfigFile"], dry_run: bool, closing: str, fields: dict[str, Any]
) -> Result:
    """All new contents are computed before this point, so an error in one file changes no file."""
    for file in files:
        if file.changed and not dry_run:
            file.save()

    def as_text() -> None:
        for file in files:
            verb = "unchanged" if not file.changed else "would change" if dry_run else "changed"
            say((f"{verb:<14}", "dim"), str(file.path))
        say(closing)

    listed = [{"path": file.path, "changed": file.changed} for file in files]
    return Result({"dry_run": dry_run, **fields, "files": listed}, as_text)
