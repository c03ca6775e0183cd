import shlex
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from journal.errors import VaultError
from mcp_server.cli.command import Json, open_vault
from mcp_server.settings import Settings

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
        bool, Option("--context", help="Also give Claude Code the standing context at each start.")
    ] = False,
    force: Annotated[bool, Option("--force", help="Replace another server named vault.")] = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> int:
    """Register the server with Claude Code and Codex, for their apps and their CLIs.

    The home, remote and permissions in effect now are written into the registration. No token is.
    The server gets --strict, unless JOURNAL_STRICT or config.toml turns that off.

    \b
    Examples:
      journal install
      journal install claude --context
      journal install codex --read-only --dry-run
      journal install claude --protect "rules/*" --project .
    """
    from mcp_server.hosts import claude, codex
    from mcp_server.hosts.launch import command_line
    from mcp_server.hosts.project import add_instructions

    open_vault(settings).close()  # Settings that cannot work are not registered.
    if "strict" not in settings.model_fields_set:
        settings = settings.model_copy(update={"strict": True})
    command = command_line(settings)
    files = add_instructions(project) if project else []
    chosen = clients or list(Client)
    if Client.claude in chosen:
        files += claude.register(
            command, force, [*command_line(settings, "context"), "--hook"], context
        )
    elif context:
        raise VaultError("usage", "--context is for Claude Code: journal install claude --context")
    if Client.codex in chosen:
        files += codex.register(command, force)
    closing = (
        f"Command: {shlex.join(command)}\nRestart the clients, then check with: journal doctor"
    )
    return _finish(files, dry_run, as_json, closing, command)


def uninstall(
    settings: Settings,
    clients: Clients = None,
    project: Project = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> int:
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
    return _finish(files, dry_run, as_json, "Running clients keep the server until they restart.")


def _finish(
    files: list["ConfigFile"],
    dry_run: bool,
    as_json: bool,
    closing: str,
    command: list[str] | None = None,
) -> int:
    """All new contents are computed before this point, so an error in one file changes no file."""
    from mcp_server.cli.show import say, show_json

    for file in files:
        if file.changed and not dry_run:
            file.save()
    if as_json:
        listed = [{"path": file.path, "changed": file.changed} for file in files]
        show_json({"dry_run": dry_run, "command": command, "files": listed})
        return 0
    for file in files:
        verb = "unchanged" if not file.changed else "would change" if dry_run else "changed"
        say((f"{verb:<14}", "dim"), str(file.path))
    say(closing)
    return 0
