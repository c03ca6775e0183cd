from typing import Annotated

from typer import Argument

from mcp_server.cli.command import EXIT_CODES, Apply, Json, open_vault
from mcp_server.cli.progress import ProgressLine
from mcp_server.settings import Settings


def retry(
    settings: Settings,
    request_id: Annotated[str | None, Argument(metavar="[ID]", help="Only this request.")] = None,
    apply: Apply = False,
    as_json: Json = False,
) -> int:
    """Save the changes of unsaved requests on the head. Previews unless --apply is given.

    A request that would overwrite newer work, or no longer applies, is held, with exit code 3.
    Running it again saves nothing twice.

    \b
    Examples:
      journal retry
      journal retry 7f3c9d2e-decision --apply
    """
    from mcp_server.cli.show import say, show_diff, show_json

    with open_vault(settings) as vault:
        result = vault.retry(request_id, apply=apply, progress=ProgressLine())
    if as_json:
        show_json(result)
    else:
        for row in result.requests:
            say((f"{row.action:<8}", "bold"), f" {row.request_id}: {row.reason}")
            say(" " * 9, ", ".join(row.paths), f" (commit {row.commit[:10]})" if row.commit else "")
            if row.why:
                say(" " * 9, f"{row.code}: {row.why}")
            if row.diff:
                show_diff(row.diff)
        say(result.message)
    actions = {row.action for row in result.requests}
    if "undetermined" in actions:
        return EXIT_CODES["undetermined"]
    return EXIT_CODES["conflict"] if "hold" in actions else 0
