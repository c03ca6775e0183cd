from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from typer import Option

from mcp_server.cli.command import Json, open_vault
from mcp_server.settings import Settings

if TYPE_CHECKING:
    from mcp_server.doctor import Check

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": "dim"}


def doctor(
    settings: Settings,
    isolation: Annotated[
        bool, Option("--isolation", help="Instead, test the app channel's isolation.")
    ] = False,
    live: Annotated[
        str | None,
        Option(metavar="REMOTE", help="Instead, test real writes on this scratch repository."),
    ] = None,
    as_json: Json = False,
) -> int:
    """Check the settings, token, remote, journal and clients. Each failure names its fix.

    It starts each registered command, as the client would. Exits 1 if a check fails.

    \b
    Examples:
      journal doctor
      journal doctor --isolation
      journal doctor --live github:me/scratch
    """
    from mcp_server.doctor import examine, examine_isolation

    if live is not None:
        from mcp_server.live import examine_live

        return _report(examine_live(settings, live), as_json)
    with open_vault(settings) as vault:
        return _report((examine_isolation if isolation else examine)(vault), as_json)


def _report(checks: Iterable["Check"], as_json: bool) -> int:
    from mcp_server.cli.show import say, show_json

    done = []
    for check in checks:
        done.append(check)
        if not as_json:
            say((f"{check.result:<9}", _COLOURS[check.result]), f"{check.name:<11}{check.message}")
    failed = any(check.result == "failed" for check in done)
    if as_json:
        show_json({"ok": not failed, "checks": done})
    return int(failed)
