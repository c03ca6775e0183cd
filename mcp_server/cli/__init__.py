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

# The settings that affect a command. Its help lists only those, and it accepts all.
_LOCAL = frozenset({"home", "remote", "branch", "github_api"})
_REMOTE = _LOCAL | {"timeout"}
_READ = _REMOTE | {"hide"}
_SAVE = _READ | {"read_only", "strict", "writable", "protect"}
_WRITE = _SAVE | {"allow_restructure"}
_SERVE = _WRITE | {"reply_limit"}

# Under its heading in --help: each command's function, as MODULE:NAME in this package, and its
# settings.
_JOBS: dict[str, dict[str, tuple[str, frozenset[str]]]] = {
    "Set up once, in this order": {
        "init": ("init:init", _SAVE - {"writable", "read_only"}),
        "login": ("login:login", _REMOTE | {"read_only"}),
        "install": ("install:install", _SERVE),
    },
    "Every day": {
        "sync": ("sync:sync", _WRITE),
        "review": ("correct:review", _READ),
    },
    "Find and save": {
        "search": ("find:search", _READ),
        "read": ("find:read", _READ),
        "list": ("find:list_notes", _READ),
        "write": ("write:write", _WRITE),
    },
    "See what happened, and put it right": {
        "undo": ("correct:undo", _SAVE),
        "status": ("requests:status", _READ),
        "history": ("correct:history", _READ),
        "diff": ("correct:diff", _READ),
        "blame": ("correct:blame", _READ),
        "lint": ("correct:lint", _READ),
    },
    "Handle waiting and unsaved requests": {
        "resume": ("requests:resume", _WRITE - {"strict"}),
        "retry": ("requests:retry", _WRITE),
        "dismiss": ("requests:dismiss", _READ),
        "log": ("requests:log", _LOCAL | {"hide"}),
    },
    "Move notes in and out": {
        "export": ("transfer:export", _READ),
        "checkin": ("transfer:checkin", _WRITE),
        "import": ("transfer:import_notes", _SAVE),
    },
    "Look after the clients": {
        "doctor": ("doctor:doctor", _SAVE),
        "logout": ("login:logout", _LOCAL - {"branch"} | {"read_only"}),
        "uninstall": ("install:uninstall", frozenset()),
        "serve": ("serve:serve", _SERVE),
        "context": ("context:context", _READ),
        "ask": ("context:ask", _SERVE),
    },
    "Recover": {
        "backup": ("recover:backup", _REMOTE),
        "restore": ("recover:restore", _REMOTE | {"read_only"}),
        "replay": ("recover:replay", _REMOTE | {"read_only", "strict"}),
        "rebuild": ("recover:rebuild", _REMOTE),
        "verify": ("recover:verify", _REMOTE),
        "purge": ("recover:purge", _REMOTE | {"read_only"}),
    },
}
_COMMANDS = {name: entry for job in _JOBS.values() for name, entry in job.items()}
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

    You need five commands: init, login and install once, and then sync and review.
    """
    _write_utf8()  # Also for callers that run `app` with streams of their own.


def make_app(commands: Iterable[str] = _COMMANDS) -> typer.Typer:
    app = typer.Typer(
        cls=_ByJob,
        callback=journal,
        epilog="Exit codes: 0 committed or fine, 1 rejected or failed, 2 usage, 3 conflict, "
        "4 undetermined, 5 not found.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        # A traceback with local variables could show a token.
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in commands:
        function, settings = _COMMANDS[name]
        register(app, name, resolve_name(f"{__name__}.{function}"), settings)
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
