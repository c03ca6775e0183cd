"""The `journal` command. Commands import what they need when they run, to keep starts short."""

import io
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from mcp_server import __version__
from mcp_server.cli import (
    ask,
    backup,
    blame,
    checkin,
    context,
    diff,
    dismiss,
    doctor,
    export,
    history,
    importing,
    init,
    install,
    lint,
    listing,
    log,
    login,
    purge,
    read,
    rebuild,
    replay,
    restore,
    resume,
    retry,
    review,
    search,
    serve,
    status,
    undo,
    verify,
    write,
)
from mcp_server.cli.command import name_of, register
from mcp_server.environment import restore_environment

_JOBS: dict[str, list[Callable[..., int]]] = {
    "Find and save": [search.search, read.read, listing.list_notes, write.write],
    "See what happened, and put it right": [
        review.review,
        undo.undo,
        status.status,
        history.history,
        diff.diff,
        blame.blame,
        lint.lint,
    ],
    "Settle requests": [resume.resume, retry.retry, dismiss.dismiss, log.log],
    "Move notes in and out": [export.export, checkin.checkin, importing.import_notes],
    "Set up": [
        init.init,
        login.login,
        login.logout,
        install.install,
        install.uninstall,
        doctor.doctor,
        serve.serve,
        context.context,
        ask.ask,
    ],
    "Recover": [
        backup.backup,
        restore.restore,
        replay.replay,
        rebuild.rebuild,
        verify.verify,
        purge.purge,
    ],
}


class _ByJob(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for job, commands in _JOBS.items():
            names = map(name_of, commands)
            with formatter.section(job):
                formatter.write_dl([(n, self.commands[n].get_short_help_str(150)) for n in names])


app = typer.Typer(
    cls=_ByJob,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # A traceback with local variables could show a token.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _write_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would use its code page for a pipe, and turn every LF into CRLF.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def _version(asked: bool) -> None:
    if asked:
        print(f"vault-journal {__version__}")
        raise typer.Exit


@app.callback()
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


for commands in _JOBS.values():
    for command in commands:
        register(app, command)


def main() -> None:
    restore_environment()
    _write_utf8()
    # Click would expand `--protect "rules/*"` against the working folder on Windows.
    app(prog_name="journal", windows_expand_args=False)
