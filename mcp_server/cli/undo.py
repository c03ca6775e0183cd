from typing import Annotated

from typer import Argument

from mcp_server.cli.command import CLIENT, EXIT_CODES, Apply, Json, open_vault
from mcp_server.settings import Settings

_LINES_SHOWN = 12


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
    from mcp_server.cli.show import say, show_diff, show_json, show_warnings

    with open_vault(settings) as vault:
        result = vault.undo(write, apply=apply, client=CLIENT)
    if as_json:
        show_json(result)
    else:
        say((result.target[:10], "bold"), f" by {result.by}: {result.reason}")
        show_diff(result.diff)
        for overlap in result.overlaps:
            place = f"{overlap.path}, line {overlap.line}" if overlap.line else overlap.path
            say((place, "red"), f": {overlap.why}")
            versions = {"before": overlap.before, "written": overlap.written, "now": overlap.now}
            for name, lines in versions.items() if overlap.line else ():
                more = [f"... {len(lines) - _LINES_SHOWN:,} more"] * (len(lines) > _LINES_SHOWN)
                for line in [*lines[:_LINES_SHOWN], *more] or ["(nothing)"]:
                    say((f"  {name:<8}", "dim"), line)
        if result.outcome:
            show_warnings(result.outcome)
        say(result.message)
    codes = {"hold": EXIT_CODES["conflict"], "undetermined": EXIT_CODES["undetermined"]}
    return codes.get(result.action, 0)
