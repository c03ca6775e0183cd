"""Commands that give a model the vault's standing context."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from journal.errors import VaultError
from mcp_server.cli.command import Commit, open_vault
from mcp_server.cli.result import (
    Meanwhile,
    Result,
    of_hook,
)
from mcp_server.cli.show import (
    remark,
    show_text,
)
from mcp_server.home.settings import Settings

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
) -> Result:
    """Print the standing context: the bootstrap notes, then a project's, from one commit.

    Exits 5 if a chosen note is missing.

    \b
    Examples:
      journal context --note identity.md --note "rules/*"
      journal context --project app --budget 20000
    """
    if hook:
        return of_hook(_text_for_hook(settings.for_client(), notes, project, commit, budget))

    with open_vault(settings) as vault:
        built = vault.context(notes=notes, project=project, commit=commit, budget=budget)

    def as_text() -> None:
        show_text(built.text)
        if not (built.notes or built.left_out or built.missing or built.unreadable):
            remark(f"No notes are chosen. Pass --note, or add [context] to {settings.config_file}.")

    if built.missing:
        return Result(built, as_text, "not_found")
    return Result(built, as_text, "failed" if built.unreadable else "fine")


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
    # The vault stays open: a fetch that was given up may still use it, and the process ends now.
    vault = open_vault(settings)
    return vault.context(
        notes=notes,
        project=project,
        folder=folder,
        commit=commit,
        budget=budget,
        wait=HOOK_WAIT_SECONDS,
    ).text


def ask(
    settings: Settings,
    meanwhile: Meanwhile,
    question: Annotated[str, Argument(help="Sent as written.")],
    model: Annotated[str | None, Option(help="[the config's model]")] = None,
    tools: Annotated[bool, Option("--tools", help="Give the model the vault's tools.")] = False,
    resume: Annotated[str | None, Option(metavar="SESSION", help="Go on with this one.")] = None,
    notes: Notes = None,
    project: Project = None,
    commit: Commit = None,
    budget: Budget = None,
) -> Result:
    """Ask Claude, with the vault's standing context and none of Claude Code's own.

    Needs the extra vault-journal[claude], and a Claude Code login or ANTHROPIC_API_KEY.

    \b
    Examples:
      journal ask "What did I decide about backups?" --tools --read-only --model sonnet
    """
    from mcp_server.hosts.agent import agent_options

    if not question.strip():
        raise VaultError("usage", "The question is empty.")
    with open_vault(settings) as vault:
        built = vault.context(notes=notes, project=project, commit=commit, budget=budget)
        options = agent_options(
            vault,
            model=model,
            context=built,
            vault_tools=tools,
            resume=resume,
            include_partial_messages=True,
        )
    for problem in (built.warning, *(f"No note matches {name}." for name in built.missing)):
        if problem:
            remark(problem)

    def show_part(text: str) -> None:
        show_text(text)
        sys.stdout.flush()

    from mcp_server.hosts import ask as channel

    result = channel.ask(question, options, lambda text: meanwhile(show_part, text))

    def as_text() -> None:
        print()
        remark(f"commit: {built.commit}; go on with --resume {result.session_id}")

    data = {
        "answer": result.result,
        "session": result.session_id,
        "model": options.model,
        "commit": built.commit,
    }
    return Result(data, as_text)
