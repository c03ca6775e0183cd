from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from journal.text import counted, one_line
from mcp_server.cli.command import EXIT_CODES, Json, open_vault
from mcp_server.settings import Settings

if TYPE_CHECKING:
    from journal.events import Entry, Event


def log(
    settings: Settings,
    request_id: Annotated[str | None, Argument(metavar="[ID]", help="Only this request.")] = None,
    limit: Annotated[int, Option("--limit", "-n", min=1, max=10**9, help="Events to show.")] = 40,
    as_json: Json = False,
) -> int:
    """Show the journal's latest events, oldest first. Uses no network.

    \b
    Examples:
      journal log
      journal log -n 500 --json
    """
    from mcp_server.cli.show import say, show_json

    with open_vault(settings) as vault:
        entries = vault.log(request_id, limit=limit)
    if as_json:
        events = [
            {"seq": e.seq, "request_id": e.request_id, "time": e.time, "type": e.event.type}
            | {"version": e.event.stored_version, "payload": e.event}
            for e in entries
        ]
        show_json({"events": events})
    elif entries:
        show_entries(entries, with_ids=True)
    else:
        say("No events.")
    return EXIT_CODES["not_found"] if request_id and not entries else 0


def show_entries(entries: Sequence["Entry"], with_ids: bool) -> None:
    from mcp_server.cli.show import show_table

    columns = ["seq", "time", "request", "event", "detail"]
    rows = [[e.seq, e.time, e.request_id, e.event.type, _detail(e.event)] for e in entries]
    if not with_ids:
        columns, rows = [*columns[:2], *columns[3:]], [[*row[:2], *row[3:]] for row in rows]
    show_table(columns, rows)


def _detail(event: "Event") -> str:
    from journal import events

    match event:
        case events.Requested(request=request):
            return (
                f"{one_line(request.reason, 80)} (by {event.client}, on {request.base_commit[:10]})"
            )
        case events.Attempted(files=[file]):
            return file.path
        case events.Attempted():
            return counted(len(event.files), "file")
        case events.Acknowledged():
            return f"commit {event.commit[:10]}"
        case events.Refused():
            return f"{event.cause}: {event.detail}"
        case events.Unsent() | events.Unanswered():
            return event.detail
        case events.Observed():
            return f"commit {event.commit[:10]} {event.code or 'fetched and checked'}"
        case events.Adopted():
            return f"{one_line(event.reason, 80)} (by {event.client}, from its receipt)"
        case events.ReplayAttempted():
            return f"commit {event.commit[:10]} for {event.vault}"
        case events.Carries():
            return f"the changes of {event.first}"
        case events.Carried():
            return f"by {event.by}"
        case events.Untold():
            return "its sender does not know that it was not saved"
        case events.Told():
            return "its sender now knows"
        case events.Concluded():
            return f"{event.status} ({event.code}) {event.detail}"
    return ""
