from journal.text import counted
from mcp_server.cli.command import EXIT_CODES, Json, open_vault
from mcp_server.cli.progress import ProgressLine
from mcp_server.settings import Settings

_OUTSIDE_SHOWN = 20


def verify(settings: Settings, as_json: Json = False) -> int:
    """Check the journal, every receipt and every recorded outcome against history.

    A remote on this machine is read whole, to find any object that it lacks.
    Exits 1 on a fault, and names its cure; 4 if the remote could not be checked.

    \b
    Examples:
      journal verify
    """
    from mcp_server.cli.show import say, show_json, show_table

    with open_vault(settings) as vault:
        result = vault.verify(progress=ProgressLine())
    code = 1 if result.faults else EXIT_CODES["undetermined"] if result.unreachable else 0
    if as_json:
        show_json(result)
        return code
    say(("vault ", "dim"), result.vault)
    outside = result.outside[:_OUTSIDE_SHOWN]
    if outside:
        say(f"{counted(len(result.outside), 'commit')} made outside the journal, latest first:")
    show_table(["commit", "by", "reason"], ([c.commit[:10], c.author, c.reason] for c in outside))
    if result.not_in_journal:
        writes = counted(result.not_in_journal, "write")
        say(f"This journal lacks {writes} that history has. `journal rebuild` takes them in.")
    for request in result.unsettled:
        say(("unsettled ", "yellow"), f"({request.code}): journal resume {request.request_id}")
    for fault in result.faults:
        say(("fault ", "red"), f"({fault.code}) {fault.subject}: {fault.cure}")
    if result.unreachable:
        say(f"The journal is sound, but history was not checked. {result.unreachable}")
    elif not result.faults:
        checked = f"{counted(result.requests, 'request')} and {counted(result.receipts, 'receipt')}"
        say(("sound", "green"), f": {checked} agree with history at {result.head}.")
    return code
