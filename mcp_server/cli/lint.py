from typing import Annotated

from typer import Argument

from journal.text import counted
from mcp_server.cli.command import Commit, Json, open_vault
from mcp_server.settings import Settings


def lint(
    settings: Settings,
    folder: Annotated[str | None, Argument(help="Only the notes under this folder.")] = None,
    commit: Commit = None,
    as_json: Json = False,
) -> int:
    """Find broken links and other faults in the notes. Exits 1 if there are any.

    Also finds ambiguous links, missing headings, invalid frontmatter, credentials, notes that
    supersede each other in a cycle, and names that Windows cannot hold.

    \b
    Examples:
      journal lint
      journal lint decisions --json
    """
    from mcp_server.cli.show import say, show_reply

    with open_vault(settings) as vault:
        found = vault.lint(folder, commit=commit)

    def body() -> None:
        for problem in found.problems:
            say((problem.path, "bold"), (f" ({problem.code}): ", "dim"), problem.message)
        faulty = counted(len({problem.path for problem in found.problems}), "note")
        result = f"{counted(len(found.problems), 'problem')} in {faulty}"
        checked = counted(found.checked, "note")
        say(f"Checked {checked}: {result if found.problems else 'no problems'}.")

    return show_reply(found, as_json, body) or int(bool(found.problems))
