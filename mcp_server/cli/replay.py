from contextlib import ExitStack
from typing import Annotated

from typer import Option

from journal.text import counted
from mcp_server.cli.command import EXIT_CODES, AllowPublic, Apply, Json, open_vault
from mcp_server.cli.progress import ProgressLine
from mcp_server.settings import Settings


def replay(
    settings: Settings,
    to: Annotated[str | None, Option(metavar="REMOTE", help="Replay onto another remote.")] = None,
    only: Annotated[
        list[str] | None, Option(metavar="ID", help="Only this one. Repeatable.")
    ] = None,
    skip: Annotated[
        list[str] | None, Option(metavar="ID", help="Not this request or commit. Repeatable.")
    ] = None,
    remember: Annotated[
        bool, Option("--remember", help="Skip those requests from now on, and stop reporting them.")
    ] = False,
    allow_public: AllowPublic = False,
    apply: Apply = False,
    as_json: Json = False,
) -> int:
    """Bring back writes that the remote has lost. Previews unless --apply is given.

    It restores the original commits if the mirror has them and they still fit, and otherwise makes
    new ones from the journal. A request whose notes have changed since is held, with exit code 3.
    A remote on this machine also gets back the Git objects that it lacks.

    \b
    Examples:
      journal replay
      journal replay --skip unwanted --remember --apply
      journal replay --to github:me/new-vault --apply
    """
    from mcp_server import wiring
    from mcp_server.cli.show import say, show_json, show_table

    with ExitStack() as stack:
        vault = stack.enter_context(open_vault(settings))
        other = stack.enter_context(open_vault(wiring.settings_for(settings, to))) if to else None
        if allow_public and apply:
            wiring.allow_public((other or vault).settings)
        result = vault.replay(
            to=other,
            only=only or (),
            skip=skip or (),
            remember=remember,
            apply=apply,
            progress=ProgressLine(),
        )
    if as_json:
        show_json(result)
    else:
        say(("vault ", "dim"), result.vault)
        rows = (
            [s.action, s.request_id or s.commit[:12], s.reason, s.why or _notes(s.paths)]
            for s in result.steps
        )
        show_table(["action", "request or commit", "reason", "notes"], rows)
        say(result.message)
        if result.applied and result.vault != vault.name:
            say(f"To make it this home's vault, run: journal init {to}")
    return EXIT_CODES["conflict"] if result.held else 0


def _notes(paths: tuple[str, ...]) -> str:
    return paths[0] if len(paths) == 1 else counted(len(paths), "note")
