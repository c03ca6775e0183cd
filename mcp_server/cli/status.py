import sys
from contextlib import suppress
from typing import Annotated

from typer import Argument

from journal.errors import VaultError
from mcp_server.cli.command import EXIT_CODES, Json, open_vault
from mcp_server.settings import Settings


def status(
    settings: Settings,
    request_id: Annotated[str | None, Argument(metavar="[ID]", help="A request's ID.")] = None,
    as_json: Json = False,
) -> int:
    """Find out whether a write was saved, by checking the journal against the remote.

    Without an ID, list the unsettled, unsaved and recent requests, and exit 4 if any is unsettled.

    \b
    Examples:
      journal status
      journal status 7f3c9d2e-decision --json
    """
    from mcp_server.cli.log import show_entries
    from mcp_server.cli.show import remark, say, show_json, show_outcome, show_table
    from projector.status.overview import token_warning

    with open_vault(settings) as vault:
        if request_id is not None:
            outcome = vault.status(request_id)
            # If the journal cannot be read, the outcome says so.
            with suppress(VaultError):
                if not as_json and (entries := vault.log(request_id, limit=sys.maxsize)):
                    show_entries(entries, with_ids=False)
                    say()
            code = show_outcome(outcome, as_json)
            if warning := outcome.head and token_warning(vault.mirror):
                remark(warning)
            return code
        overview = vault.overview()
    if as_json:
        show_json(overview)
    else:
        say(("vault ", "dim"), overview.vault)
        show_table(
            ["request", "status", "code", "commit", "time", "reason"],
            (
                [r.request_id, r.status, r.code, r.commit and r.commit[:10], r.time, r.reason]
                for r in overview.requests
            ),
        )
        for row in overview.requests:
            if row.unsaved:
                say(("unsaved ", "yellow"), f"{row.request_id}: {', '.join(row.paths or ())}")
        say(overview.message)
    return EXIT_CODES["undetermined"] if overview.unsettled else 0
