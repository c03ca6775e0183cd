from typing import Annotated

from typer import Argument

from journal.text import counted
from mcp_server.cli.command import EXIT_CODES, Json, open_vault
from mcp_server.cli.progress import ProgressLine
from mcp_server.settings import Settings


def resume(
    settings: Settings,
    request_id: Annotated[str | None, Argument(metavar="[ID]", help="A request's ID.")] = None,
    as_json: Json = False,
) -> int:
    """Send a journaled request again. It is never saved twice.

    Without an ID, send every unsettled request, oldest first. Exits 3 while any is unsaved.

    \b
    Examples:
      journal resume
      journal resume 7f3c9d2e-decision
    """
    from mcp_server.cli.show import say, show_json, show_outcome

    with open_vault(settings) as vault:
        if request_id is not None:
            return show_outcome(vault.resume(request_id), as_json)
        outcomes = []
        for outcome in vault.resume_all(progress=ProgressLine()):
            outcomes.append(outcome)
            if not as_json:
                show_outcome(outcome.model_copy(update={"diff": None, "their_diff": None}), as_json)
                say()
        unsaved = vault.overview().unsaved
    if as_json:
        show_json({"outcomes": outcomes, "unsaved": unsaved})
    elif unsaved:
        say(f"{counted(unsaved, 'request')} unsaved. Next: journal retry")
    elif not outcomes:
        say("Nothing is unsettled.")
    code = max((EXIT_CODES[outcome.status] for outcome in outcomes), default=0)
    return code or (EXIT_CODES["conflict"] if unsaved else 0)
