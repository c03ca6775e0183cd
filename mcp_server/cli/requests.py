"""Commands that show the journal's requests, and send or dismiss them."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from journal.errors import VaultError
from journal.text import one_line
from mcp_server.cli.command import Apply, open_vault
from mcp_server.cli.progress import ProgressLine
from mcp_server.cli.result import (
    Meanwhile,
    Result,
    Status,
    of_outcome,
    worst,
)
from mcp_server.cli.show import (
    say,
    show_diff,
    show_outcome,
    show_table,
)
from mcp_server.home.hints import hint, hinted
from mcp_server.home.settings import Settings
from projector.plumbing.wording import counted

if TYPE_CHECKING:
    from journal.events import Entry, Event


def status(
    settings: Settings,
    request_id: Annotated[str | None, Argument(metavar="[ID]", help="A request's ID.")] = None,
) -> Result:
    """Find out whether a write was saved, by checking the journal against the remote.

    Without an ID, list the undetermined, unsaved and recent requests, and exit 4 if any is
    undetermined.

    \b
    Examples:
      journal status
      journal status 7f3c9d2e-decision --json
    """
    if request_id is not None:
        return _status_of(settings, request_id)
    with open_vault(settings) as vault:
        overview = vault.overview()

    def as_text() -> None:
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
        say(hinted(settings, overview.message))

    return Result(overview, as_text, "undetermined" if overview.unsettled else "fine")


def _status_of(settings: Settings, request_id: str) -> Result:
    from projector.status.overview import token_warning

    entries = []
    with open_vault(settings) as vault:
        outcome = vault.status(request_id)
        with suppress(VaultError, OSError):  # If a file cannot be read, the outcome says so.
            entries = vault.log(request_id, limit=sys.maxsize)
        warning = outcome.head and token_warning(vault.mirror)

    def as_text() -> None:
        if entries:
            _show_entries(entries, with_ids=False)
            say()
        show_outcome(outcome, settings)

    return Result(outcome, as_text, outcome.status, warning and hinted(settings, warning))


def resume(
    settings: Settings,
    meanwhile: Meanwhile,
    request_id: Annotated[str | None, Argument(metavar="[ID]", help="A request's ID.")] = None,
) -> Result:
    """Send a journaled request again. It is never saved twice.

    Without an ID, send every waiting request, oldest first. Exits 3 while any is unsaved.

    \b
    Examples:
      journal resume
      journal resume 7f3c9d2e-decision
    """
    with open_vault(settings) as vault:
        if request_id is not None:
            return of_outcome(vault.resume(request_id), settings)
        outcomes = []
        for outcome in vault.resume_all(progress=ProgressLine()):
            outcomes.append(outcome)
            brief = outcome.model_copy(update={"diff": None, "their_diff": None})
            meanwhile(show_outcome, brief, settings)
            meanwhile(say)
        unsaved = vault.overview().unsaved

    def as_text() -> None:
        if unsaved:
            say(f"{counted(unsaved, 'request')} unsaved. Next: ", hint(settings, "journal sync"))
        elif not outcomes:
            say("No request is waiting.")

    data = {"outcomes": outcomes, "unsaved": unsaved}
    if failures := [outcome.status for outcome in outcomes if outcome.status != "committed"]:
        return Result(data, as_text, worst(failures))
    return Result(data, as_text, "conflict" if unsaved else "fine")


def retry(
    settings: Settings,
    request_id: Annotated[str | None, Argument(metavar="[ID]", help="Only this request.")] = None,
    apply: Apply = False,
) -> Result:
    """Save the changes of unsaved requests on the head. Previews unless --apply is given.

    A request that would overwrite newer work, or no longer applies, is held, with exit code 3.
    Running it again saves nothing twice.

    \b
    Examples:
      journal retry
      journal retry 7f3c9d2e-decision --apply
    """
    with open_vault(settings) as vault:
        result = vault.retry(request_id, apply=apply, progress=ProgressLine())

    def as_text() -> None:
        for row in result.requests:
            say((f"{row.action:<8}", "bold"), f" {row.request_id}: {row.reason}")
            say(" " * 9, ", ".join(row.paths), f" (commit {row.commit[:10]})" if row.commit else "")
            if row.why:
                say(" " * 9, hinted(settings, f"{row.code}: {row.why}"))
            if row.diff:
                show_diff(row.diff)
        say(hinted(settings, result.message))

    actions = {row.action for row in result.requests}
    if "undetermined" in actions:
        return Result(result, as_text, "undetermined")
    return Result(result, as_text, "conflict" if "hold" in actions else "fine")


def dismiss(
    settings: Settings,
    names: Annotated[list[str], Argument(metavar="ID...", help="Requests or commits.")],
) -> Result:
    """Take requests or commits off the list of what needs you. No note changes.

    \b
    Examples:
      journal dismiss 7f3c9d2e-decision
      journal dismiss 4f2a91c 9be01c4
    """
    with open_vault(settings) as vault:
        for name in names:
            vault.dismiss(name)
        kept = next((name for name in names if vault.journal.state(name).request), None)
    text = " The journal keeps what a request would have written." if kept else ""
    data = {"request_id": names[0], "dismissed": True, "ids": names}
    return Result(data, lambda: say(f"Dismissed {', '.join(names)}.{text}"))


def log(
    settings: Settings,
    request_id: Annotated[str | None, Argument(metavar="[ID]", help="Only this request.")] = None,
    limit: Annotated[int, Option("--limit", "-n", min=1, max=10**9, help="Events to show.")] = 40,
) -> Result:
    """Show the journal's latest events, oldest first. Uses no network.

    \b
    Examples:
      journal log
      journal log -n 500 --json
    """
    with open_vault(settings) as vault:
        entries = vault.log(request_id, limit=limit)
    events = [
        {"seq": e.seq, "request_id": e.request_id, "time": e.time, "type": e.event.type}
        | {"version": e.version, "payload": e.event}
        for e in entries
    ]

    def as_text() -> None:
        if entries:
            _show_entries(entries, with_ids=True)
        else:
            say("No events.")

    status: Status = "not_found" if request_id and not entries else "fine"
    return Result({"events": events}, as_text, status)


def _show_entries(entries: Sequence["Entry"], with_ids: bool) -> None:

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
