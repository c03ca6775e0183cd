from typing import Annotated

from typer import Argument

from mcp_server.cli.command import CLIENT, EXIT_CODES, Apply, Json, exit_code, open_vault
from mcp_server.settings import Settings


def undo(
    settings: Settings,
    write: Annotated[str, Argument(metavar="ID", help="A request's ID, a commit, or HEAD.")],
    apply: Apply = False,
    as_json: Json = False,
) -> int:
    """Take one write back in a new commit. Previews unless --apply is given.

    Later changes stay, also in the same note. If one overlaps, nothing is saved and the exit code
    is 3. Undoing a create or a move needs --allow-restructure. Running it again saves nothing.

    \b
    Examples:
      journal undo 4f2a91c
      journal undo 7f3c9d2e-decision --apply
    """
    from mcp_server.cli.show import say, show_diff, show_json, show_obstacles, show_warnings

    with open_vault(settings) as vault:
        result = vault.undo(write, apply=apply, client=CLIENT)
    if as_json:
        show_json(result)
    else:
        say((result.target[:10], "bold"), f" by {result.by}: {result.reason}")
        show_diff(result.diff)
        show_obstacles(result.overlaps, ("before", "written", "now"))
        show_warnings(result.outcome.warnings if result.outcome else None)
        for path in result.left_out:
            say(("left out ", "yellow"), f"{path}: it is an attachment, so take it back with Git.")
        say(result.message)
    codes = {"hold": EXIT_CODES["conflict"], "undetermined": EXIT_CODES["undetermined"]}
    return codes.get(result.action, exit_code(missing=apply and result.left_out))
