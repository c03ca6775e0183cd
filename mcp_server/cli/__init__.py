"""The `journal` command. Commands import what they need when they run, to keep starts short."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from mcp_server import __version__
from mcp_server.cli.command import register
from mcp_server.home.environment import restore_environment

# Each command's function, as MODULE:NAME in this package, under its heading in --help.
_JOBS = {
    "Find and save": {
        "sync": "sync:sync",
        "search": "find:search",
        "read": "find:read",
        "list": "find:list_notes",
        "write": "write:write",
    },
    "See what happened, and put it right": {
        "review": "correct:review",
        "undo": "correct:undo",
        "status": "requests:status",
        "history": "correct:history",
        "diff": "correct:diff",
        "blame": "correct:blame",
        "lint": "correct:lint",
    },
    "Settle requests": {
        "resume": "requests:resume",
        "retry": "requests:retry",
        "dismiss": "requests:dismiss",
        "log": "requests:log",
    },
    "Move notes in and out": {
        "export": "transfer:export",
        "checkin": "transfer:checkin",
        "import": "transfer:import_notes",
    },
    "Set up": {
        "init": "init:init",
        "login": "login:login",
        "logout": "login:logout",
        "install": "install:install",
        "uninstall": "install:uninstall",
        "doctor": "doctor:doctor",
        "serve": "serve:serve",
        "context": "context:context",
        "ask": "context:ask",
    },
    "Recover": {
        "backup": "recover:backup",
        "restore": "recover:restore",
        "replay": "recover:replay",
        "rebuild": "recover:rebuild",
        "verify": "recover:verify",
        "purge": "recover:purge",
    },
}
_COMMANDS = {name: function for job in _JOBS.values() for name, function in job.items()}
_YOUNG_OBJECTS = 100_000


class _ByJob(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for job, names in _JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(n, self.commands[n].get_short_help_str(150)) for n in names])


def _write_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would use its code page for a pipe, and turn every LF into CRLF.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def _version(asked: bool) -> None:
    if asked:
        print(f"vault-journal {__version__}")
        raise typer.Exit


def journal(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Markdown notes in a Git repository, saved exactly once.

    Exit codes: 0 committed or fine, 1 rejected or failed, 2 usage, 3 conflict, 4 undetermined,
    5 not found.
    """
    _write_utf8()  # Also for callers that run `app` with streams of their own.


def make_app(commands: Iterable[str] = _COMMANDS) -> typer.Typer:
    app = typer.Typer(
        cls=_ByJob,
        callback=journal,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        # A traceback with local variables could show a token.
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in commands:
        register(app, name, resolve_name(f"{__name__}.{_COMMANDS[name]}"))
    return app


def __getattr__(name: str) -> typer.Typer:
    """`app` has every command, for programs that run them in their own process."""
    if name != "app":
        raise AttributeError(name)
    return make_app()


def main() -> None:
    # Imports and parsing make many objects and few cycles, so looking for cycles as often as
    # Python does by default, and once more at the exit, takes much of a command's time.
    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(gc.freeze)
    # Pydantic would search every installed package for plugins, which could also see the notes.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    restore_environment()
    _write_utf8()
    app = make_app([name for name in sys.argv[1:2] if name in _COMMANDS] or _COMMANDS)
    # Click would expand `--protect "rules/*"` against the working folder on Windows.
    app(prog_name="journal", windows_expand_args=False)
