"""What every command shares: the settings flags, clear errors and the exit codes."""

import functools
import inspect
import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from journal.errors import VaultError, file_error
from mcp_server.logs import start_logging
from mcp_server.settings import Settings, load_settings

if TYPE_CHECKING:
    from mcp_server.vault import Vault

EXIT_CODES = {"committed": 0, "rejected": 1, "conflict": 3, "undetermined": 4, "not_found": 5}
_ERROR_EXIT_CODES = {
    "usage": 2,
    "invalid_settings": 2,
    "stale_base": 3,
    "in_doubt": 4,
    "commit_not_found": 5,
    "request_not_found": 5,
}

CLIENT = "journal-cli"

Json = Annotated[bool, Option("--json", help="Print JSON.")]
Apply = Annotated[bool, Option("--apply", help="Do it, instead of previewing.")]
AllowPublic = Annotated[
    bool, Option("--allow-public", help="From now on, send to this remote even if it is public.")
]
Commit = Annotated[
    str | None, Option("--commit", metavar="COMMIT", help="A commit or a request's ID [the head].")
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
    """Only its signature is used."""


def register(app: typer.Typer, name: str, command: Callable[..., int]) -> None:
    """Adds a function of (settings, its own arguments) that returns the exit code.

    An argument named `remote_argument` stands in for `--remote`.
    """
    flags = inspect.signature(_settings_flags).parameters
    own = list(inspect.signature(command).parameters.values())[1:]

    @functools.wraps(command, assigned=("__name__", "__doc__"), updated=())
    def run(**arguments: Any) -> None:
        try:
            given = {flag: arguments.pop(flag) for flag in flags}
            given["remote"] = arguments.get("remote_argument") or given["remote"]
            settings = load_settings(given)
            start_logging(settings.home)
            code = command(settings, **arguments)
        except BrokenPipeError:
            raise  # Typer ends quietly when the reader has gone.
        except VaultError as error:
            code = _report(error, arguments)
        except OSError as error:
            code = _report(file_error(error), arguments)
        raise typer.Exit(code)

    parameters = [*own, *flags.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app.command(name)(run)


def open_vault(settings: Settings) -> "Vault":
    """Opens the vault without paging, so that replies are never cut."""
    from mcp_server.wiring import wire

    return wire(settings, paged=False)


def exit_code(*, missing: object = False, unchecked: object = False) -> int:
    """Of a job that may be partly done: something is `missing`, or the remote went `unchecked`."""
    return 1 if missing else EXIT_CODES["undetermined"] if unchecked else 0


def answer_hook(text: str) -> None:
    output = {"hookEventName": "SessionStart", "additionalContext": text}
    print(json.dumps({"hookSpecificOutput": output}), flush=True)


def _report(error: VaultError, arguments: Mapping[str, Any]) -> int:
    if arguments.get("hook"):  # The model is told, and the conversation starts all the same.
        answer_hook(
            f"The user's standing context could not be loaded from their vault: {error.message}"
        )
        return 0
    if arguments.get("as_json"):
        print(json.dumps({"code": error.code, "message": error.message}))
    else:
        print(f"error: {error.message}", file=sys.stderr)
    return _ERROR_EXIT_CODES.get(error.code, 1)
