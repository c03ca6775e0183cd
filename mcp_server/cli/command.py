"""What every command shares: its flags, and how a function becomes a command."""

import copy
import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from contextvars import copy_context
from inspect import Parameter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer
from typer import Option

from journal.errors import VaultError, explained
from mcp_server.cli.progress import ProgressLine
from mcp_server.cli.result import Meanwhile, Result, of_error, of_hook, report
from mcp_server.home.logs import start_logging
from mcp_server.home.settings import Settings, load_settings
from projector.plumbing.progress import downloads

if TYPE_CHECKING:
    from mcp_server.vault import Vault

CLIENT = "journal-cli"

_Json = Annotated[bool, Option("--json", help="Print JSON.")]
Apply = Annotated[bool, Option("--apply", help="Do it, instead of previewing.")]
AllowPublic = Annotated[
    bool, Option("--allow-public", help="From now on, send to this remote even if it is public.")
]
Commit = Annotated[
    str | None,
    Option("--commit", metavar="COMMIT", help="A commit, request or date [the head]."),
]


def _settings_flags(
    *,
    home: Annotated[
        Path | None, Option(metavar="DIR", help="Journals, cache and config [~/.vault-journal].")
    ] = None,
    remote: Annotated[
        str | None,
        Option(help="github:OWNER/REPO, a Git URL or a bare repository [the embedded vault]."),
    ] = None,
    branch: Annotated[str | None, Option(help="[the remote's default at first use]")] = None,
    github_api: Annotated[
        str | None, Option(metavar="URL", help="GraphQL endpoint, for GitHub on another host.")
    ] = None,
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="Time allowed on a silent remote [45].")
    ] = None,
    reply_limit: Annotated[
        int | None, Option(metavar="BYTES", help="The size of a tool's longest reply [32000].")
    ] = None,
    read_only: Annotated[bool | None, Option("--read-only", help="Refuse every write.")] = None,
    allow_restructure: Annotated[
        bool | None, Option("--allow-restructure", help="Allow deleting and moving notes.")
    ] = None,
    strict: Annotated[
        bool | None,
        Option("--strict/--no-strict", help="Refuse to save credentials [on].", show_default=False),
    ] = None,
    writable: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Write only here. Repeatable.")
    ] = None,
    protect: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Never write here. Repeatable.")
    ] = None,
    hide: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Act as if these were not there. Repeatable.")
    ] = None,
) -> None:
    """The flags that every command takes. `register` copies this signature; nothing calls it."""


def register(
    app: typer.Typer, name: str, command: Callable[..., Result | None], listed: Collection[str]
) -> None:
    """Makes a command of a function that takes `settings`, and then its own arguments.

    If it returns a `Result`, the command gets --json. An argument named `meanwhile` is given a
    `Meanwhile`, and one named `remote_argument` stands in for --remote. Its help shows the
    `listed` settings.
    """
    flags = inspect.signature(_settings_flags).parameters
    signature = inspect.signature(command)
    own = [p for p in signature.parameters.values() if p.name not in ("settings", "meanwhile")]
    if signature.return_annotation is Result:
        own.append(Parameter("as_json", Parameter.KEYWORD_ONLY, default=False, annotation=_Json))

    @functools.wraps(command, assigned=("__name__", "__doc__"), updated=())
    def run(as_json: bool = False, **arguments: Any) -> None:
        given = {flag: arguments.pop(flag) for flag in flags}
        given["remote"] = arguments.get("remote_argument") or given["remote"]
        if "meanwhile" in signature.parameters:
            arguments["meanwhile"] = Meanwhile(as_json)
        settings = None
        try:
            settings = load_settings(given)
            start_logging(settings.home)
            (context := copy_context()).run(downloads.set, ProgressLine())
            result = context.run(command, settings, **arguments)
            code = report(result, as_json) if result else 0
        except BrokenPipeError:
            raise  # Typer ends quietly when the reader has gone.
        except (VaultError, OSError) as error:
            code = report(_failure(explained(error), settings, arguments), as_json)
        raise typer.Exit(code)

    parameters = [*own, *(p if p.name in listed else _unlisted(p) for p in flags.values())]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app.command(name)(run)


def _unlisted(flag: Parameter) -> Parameter:
    kind, option = get_args(flag.annotation)
    option = copy.copy(option)
    option.hidden = True
    return flag.replace(annotation=Annotated[kind, option])


def open_vault(settings: Settings) -> "Vault":
    """Opens the vault without paging, so that replies are never cut."""
    from mcp_server.vault.wiring import wire

    return wire(settings, paged=False)


def _failure(error: VaultError, settings: Settings | None, arguments: Mapping[str, Any]) -> Result:
    if arguments.get("hook"):  # The model is told, and the conversation starts all the same.
        return of_hook(
            f"The user's standing context could not be loaded from their vault: {error.message}"
        )
    return of_error(error, settings)
