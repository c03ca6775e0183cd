import sys
from typing import Annotated

from typer import Argument, Option

from journal.errors import VaultError
from mcp_server.cli.command import Commit, Json, open_vault
from mcp_server.cli.context import Budget, Notes, Project
from mcp_server.settings import Settings


def ask(
    settings: Settings,
    question: Annotated[str, Argument(help="Sent as written.")],
    model: Annotated[str | None, Option(help="[the config's model]")] = None,
    tools: Annotated[bool, Option("--tools", help="Give the model the vault's tools.")] = False,
    resume: Annotated[str | None, Option(metavar="SESSION", help="Go on with this one.")] = None,
    notes: Notes = None,
    project: Project = None,
    commit: Commit = None,
    budget: Budget = None,
    as_json: Json = False,
) -> int:
    """Ask Claude, with the vault's standing context and none of Claude Code's own.

    Needs the extra vault-journal[claude], and a Claude Code login or ANTHROPIC_API_KEY.

    \b
    Examples:
      journal ask "What did I decide about backups?" --tools --read-only --model sonnet
    """
    from mcp_server.cli.show import remark, show_json, show_text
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
            include_partial_messages=not as_json,
        )
    for problem in (built.warning, *(f"No note matches {name}." for name in built.missing)):
        if problem:
            remark(problem)

    def show(text: str) -> None:
        show_text(text)
        sys.stdout.flush()

    from mcp_server.hosts import ask as channel

    result = channel.ask(question, options, show)
    if as_json:
        show_json(
            {
                "answer": result.result,
                "session": result.session_id,
                "model": options.model,
                "commit": built.commit,
            }
        )
    else:
        print()
        remark(f"commit: {built.commit}; go on with --resume {result.session_id}")
    return 0
