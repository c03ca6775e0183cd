"""The command that checks an installation."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from typer import Option

from mcp_server.cli.command import open_vault
from mcp_server.cli.result import Meanwhile, Result
from mcp_server.cli.show import say
from mcp_server.home.hints import hinted
from mcp_server.home.settings import Settings

if TYPE_CHECKING:
    from mcp_server.doctor.checks import Check

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": "dim"}


def doctor(
    settings: Settings,
    meanwhile: Meanwhile,
    isolation: Annotated[
        bool, Option("--isolation", help="Instead, test the app channel's isolation.")
    ] = False,
    live: Annotated[
        str | None,
        Option(metavar="REMOTE", help="Instead, test real writes on this scratch repository."),
    ] = None,
) -> Result:
    """Check the settings, token, remote, journal and clients. Each failure names its fix.

    It starts each registered command, as the client would. Exits 1 if a check fails.

    \b
    Examples:
      journal doctor
      journal doctor --isolation
      journal doctor --live github:me/scratch
    """
    from mcp_server.doctor.checks import examine, examine_isolation

    if live is not None:
        from mcp_server.doctor.live import examine_live

        return _report(examine_live(settings, live), settings, meanwhile)
    with open_vault(settings) as vault:
        return _report((examine_isolation if isolation else examine)(vault), settings, meanwhile)


def _report(checks: Iterable["Check"], settings: Settings, meanwhile: Meanwhile) -> Result:
    """Shows each check as soon as it is done, since some take seconds."""
    done = []
    for check in checks:
        done.append(check)
        verdict = f"{check.result:<9}", _COLOURS[check.result]
        meanwhile(say, verdict, f"{check.name:<11}", hinted(settings, check.message))
    failed = any(check.result == "failed" for check in done)
    return Result({"ok": not failed, "checks": done}, status="failed" if failed else "fine")
