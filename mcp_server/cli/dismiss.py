from typing import Annotated

from typer import Argument

from mcp_server.cli.command import Json, open_vault
from mcp_server.settings import Settings


def dismiss(
    settings: Settings,
    request_id: Annotated[str, Argument(metavar="ID", help="An unsaved request.")],
    as_json: Json = False,
) -> int:
    """Take a request off the list of the unsaved. Its text stays in the journal.

    \b
    Examples:
      journal dismiss 7f3c9d2e-decision
    """
    from mcp_server.cli.show import say, show_json

    with open_vault(settings) as vault:
        vault.dismiss(request_id)
    if as_json:
        show_json({"request_id": request_id, "dismissed": True})
    else:
        say(f"Dismissed {request_id}. `journal log {request_id} --json` still shows its text.")
    return 0
