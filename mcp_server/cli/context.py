import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from mcp_server.cli.command import EXIT_CODES, Commit, Json, answer_hook, open_vault
from mcp_server.settings import Settings

# Beyond this, Claude Code gives the model a file's path instead of the text.
HOOK_CHARACTERS = 10_000
HOOK_WAIT_SECONDS = 1.5

Notes = Annotated[
    list[str] | None,
    Option("--note", metavar="PATH", help="A path or glob, instead of the config's. Repeatable."),
]
Project = Annotated[
    str | None, Option(metavar="NAME", help="A project in the config [by the working folder].")
]
Budget = Annotated[int | None, Option(metavar="N", help="The most characters [no limit].")]


def context(
    settings: Settings,
    notes: Notes = None,
    project: Project = None,
    commit: Commit = None,
    budget: Budget = None,
    hook: Annotated[bool, Option("--hook", help="Act as a client's SessionStart hook.")] = False,
    as_json: Json = False,
) -> int:
    """Print the standing context: the bootstrap notes, then a project's, from one commit.

    Exits 5 if a chosen note is missing.

    \b
    Examples:
      journal context --note identity.md --note "rules/*"
      journal context --project app --budget 20000
    """
    if hook:
        answer_hook(_text_for_hook(settings.for_client(), notes, project, commit, budget))
        return 0
    from mcp_server.cli.show import remark, show_json, show_text

    with open_vault(settings) as vault:
        built = vault.context(notes=notes, project=project, commit=commit, budget=budget)
    if as_json:
        show_json(built)
    else:
        show_text(built.text)
        if not (built.notes or built.left_out or built.missing or built.unreadable):
            remark(f"No notes are chosen. Pass --note, or add [context] to {settings.config_file}.")
    return EXIT_CODES["not_found"] if built.missing else int(bool(built.unreadable))


def _text_for_hook(
    settings: Settings,
    notes: list[str] | None,
    project: str | None,
    commit: str | None,
    budget: int | None,
) -> str:
    folder = None
    if not sys.stdin.isatty():
        with suppress(ValueError, LookupError, TypeError):
            folder = Path(json.loads(sys.stdin.buffer.read())["cwd"])
    budget = min(budget or settings.context.budget or HOOK_CHARACTERS, HOOK_CHARACTERS)
    # Not closed: an abandoned fetch may still be using it, and the process ends now.
    vault = open_vault(settings)
    return vault.context(
        notes=notes,
        project=project,
        folder=folder,
        commit=commit,
        budget=budget,
        wait=HOOK_WAIT_SECONDS,
    ).text
