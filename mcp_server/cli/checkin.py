from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from journal.text import counted, shell_word
from mcp_server.cli.command import CLIENT, EXIT_CODES, Apply, Json, exit_code, open_vault
from mcp_server.cli.progress import ProgressLine
from mcp_server.settings import Settings

if TYPE_CHECKING:
    from projector.transfer.checkin import Checkin


def checkin(
    settings: Settings,
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder that `export` made.")],
    mine: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="Settle this held note in the copy's favour. Repeatable."),
    ] = None,
    apply: Apply = False,
    as_json: Json = False,
) -> int:
    """Save what you changed in an export. Previews unless --apply is given.

    A note that the vault changed too is merged by lines. If the changes overlap, that note is held,
    the others are saved, and the exit code is 3. Renames and deletions need --allow-restructure.
    With --apply, any other change that is not saved makes it exit 1.

    \b
    Examples:
      journal checkin C:/Users/me/vault-copy
      journal checkin C:/Users/me/vault-copy --apply
    """
    from mcp_server.cli.show import show_json

    with open_vault(settings) as vault:
        result = vault.checkin(
            folder, mine=mine or (), apply=apply, client=CLIENT, progress=ProgressLine()
        )
    if as_json:
        show_json(result)
    else:
        _show(result, apply)
    if result.stopped_by:
        return EXIT_CODES[result.stopped_by.status]
    if result.held:
        return EXIT_CODES["conflict"]
    return exit_code(missing=result.refused or (apply and any(i.failed for i in result.left_out)))


def _show(result: "Checkin", apply: bool) -> None:
    from mcp_server.cli import show

    for note in result.notes:
        origin = f"{note.old_path} -> " if note.old_path else ""
        show.say((f"{note.action:<8}", "bold"), origin, note.path)
        if not apply:
            show.show_diff(note.diff)
    show.show_warnings(result.warnings)
    show.show_table(["left out", "why"], ([item.path, item.why] for item in result.left_out))
    show.show_table(["refused", "why"], ([item.path, item.why] for item in result.refused))
    show.show_obstacles(result.held, ("exported", "copy", "vault"))
    notes = counted(len(result.notes), "note")
    if result.commits:
        show.say(f"Saved {notes}, in commit {', '.join(c[:10] for c in result.commits)}.")
    elif result.notes:
        show.say(f"This would save {notes}. Add --apply to go ahead.")
    elif not (result.stopped_by or result.needs_restructure or result.held or result.refused):
        show.say("Nothing to save.")
    if result.refused:
        show.say(f"{counted(len(result.refused), 'note')} refused, for the reasons above.")
    folder = shell_word(result.folder)
    if held := list(dict.fromkeys(obstacle.path for obstacle in result.held)):
        path = shell_word(held[0])
        show.say(f"{counted(len(held), 'note')} held; both versions are as they were. For each,")
        show.say("  make the copy say what should stand. Your version wins only on the lines")
        show.say("  shown, and the vault's other changes stay. With no lines shown, it wins whole,")
        show.say("  unless the reason above rules that out:")
        show.say(f"    journal checkin {folder} --apply --mine {path}")
        show.say("  or give up your changes to it, and take the vault's version:")
        show.say(f"    journal export {folder} --refresh --discard {path}")
    if result.needs_restructure:
        left = counted(len(result.needs_restructure), "change")
        show.say((f"{left} not saved", "yellow"), ": renames and deletions need your permission.")
        show.say(f"    journal checkin {folder} --allow-restructure{' --apply' * apply}")
    if result.stopped_by:
        show.show_outcome(result.stopped_by, as_json=False)
        show.say("Run the check-in with --apply again to go on.")
    if not apply or result.stopped_by:
        show.remark(f"commit: {result.head} ({result.freshness})")
