"""Commands that move notes between the vault and a folder."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from mcp_server.cli.command import CLIENT, Apply, Commit, open_vault
from mcp_server.cli.progress import ProgressLine
from mcp_server.cli.result import (
    Result,
    Status,
    partly_done,
)
from mcp_server.cli.show import (
    remark,
    say,
    show_diff,
    show_lfs_pointers,
    show_obstacles,
    show_outcome,
    show_table,
    show_warnings,
)
from mcp_server.home.hints import hint, hinted
from mcp_server.home.settings import Settings
from projector.plumbing.wording import counted, shell_option, shell_word

if TYPE_CHECKING:
    from projector.transfer.checkin import Checkin


def export(
    settings: Settings,
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    refresh: Annotated[
        bool, Option("--refresh", help="Update an earlier export, keeping your changes.")
    ] = False,
    discard: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="With --refresh, give up your changes to this. Repeatable."),
    ] = None,
    commit: Commit = None,
) -> Result:
    """Copy one commit's notes and attachments into a folder, to open in Obsidian.

    Exits 1 if a file could not be copied, and 4 if the remote could not be read.

    \b
    Examples:
      journal export C:/Users/me/vault-copy
      journal export C:/Users/me/vault-copy --refresh
      journal export old-copy --commit 4f2a91c
    """
    with open_vault(settings) as vault:
        result = vault.export(
            folder, commit=commit, refresh=refresh, discard=discard or (), progress=ProgressLine()
        )

    def as_text() -> None:
        show_table(["left out", "why"], ([item.path, item.why] for item in result.left_out))
        show_table(["kept", "why"], ([item.path, item.why] for item in result.kept))
        removed = f" Removed {result.removed:,}." if result.removed else ""
        say(f"Copied {counted(result.files, 'file')} to {result.folder}.{removed}")
        show_lfs_pointers(result.lfs_pointers)
        if result.kept:
            save = hint(settings, f"journal sync {shell_word(result.folder)}")
            say(f"Your changes were kept, and so was .obsidian. `{save}` saves them.")
        say(f"commit: {result.commit} ({result.freshness})")

    missing = result.lfs_pointers or any(item.failed for item in result.left_out)
    return Result(result, as_text, partly_done(missing=missing, unchecked=result.stale))


def checkin(
    settings: Settings,
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder that `export` made.")],
    mine: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="Keep the copy's version of this held note. Repeatable."),
    ] = None,
    apply: Apply = False,
) -> Result:
    """Save what you changed in an export: one step of `sync`. Previews unless --apply is given.

    A note that the vault changed too is merged by lines. If the changes overlap, that note is held,
    the others are saved, and the exit code is 3. Renames and deletions need --allow-restructure.
    With --apply, any other change that is not saved makes it exit 1.

    \b
    Examples:
      journal checkin C:/Users/me/vault-copy
      journal checkin C:/Users/me/vault-copy --apply
    """
    with open_vault(settings) as vault:
        result = vault.checkin(
            folder, mine=mine or (), apply=apply, client=CLIENT, progress=ProgressLine()
        )
    status: Status
    if result.stopped_by:
        status = result.stopped_by.status
    elif result.held:
        status = "conflict"
    else:
        failed = apply and any(item.failed for item in result.left_out)
        status = partly_done(missing=result.refused or failed)
    return Result(result, lambda: _show_checkin(result, settings, apply), status)


def _show_checkin(result: "Checkin", settings: Settings, apply: bool) -> None:
    def sync(*flags: str) -> str:
        return hint(settings, " ".join(["journal sync", shell_word(result.folder), *flags]))

    for note in result.notes:
        origin = f"{note.old_path} -> " if note.old_path else ""
        say((f"{note.action:<8}", "bold"), origin, note.path)
        if not apply:
            show_diff(note.diff)
    show_warnings(result.warnings, settings)
    show_table(["left out", "why"], ([item.path, item.why] for item in result.left_out))
    show_table(["refused", "why"], ([item.path, item.why] for item in result.refused))
    show_obstacles(result.held, ("exported", "copy", "vault"))
    notes = counted(len(result.notes), "file")
    if result.commits:
        say(f"Saved {notes}, in commit {', '.join(c[:10] for c in result.commits)}.")
    elif result.notes:
        say(f"This would save {notes}. Add --apply to go ahead.")
    elif not (result.stopped_by or result.needs_restructure or result.held or result.refused):
        say("Nothing to save.")
    if result.refused:
        say(f"{counted(len(result.refused), 'file')} refused, for the reasons above.")
    if held := list(dict.fromkeys(obstacle.path for obstacle in result.held)):
        say(f"{counted(len(held), 'file')} held; both versions are as they were. For each,")
        say("  make the copy say what should stand. Your version wins only on the lines")
        say("  shown, and the vault's other changes stay. With no lines shown, it wins whole,")
        say("  unless the reason above rules that out:")
        say("    ", sync("--apply", shell_option("mine", held[0])))
        say("  or give up your changes to it, and take the vault's version:")
        say("    ", sync("--apply", shell_option("discard", held[0])))
    if result.needs_restructure:
        left = counted(len(result.needs_restructure), "change")
        say((f"{left} not saved", "yellow"), ": renames and deletions need your permission.")
        say("    ", sync("--allow-restructure", "--apply" if apply else "--dry-run"))
    if result.stopped_by:
        show_outcome(result.stopped_by, settings)
        say("To go on: ", sync("--apply"))
    if not apply or result.stopped_by:
        remark(f"commit: {result.head} ({result.freshness})")


def import_notes(
    settings: Settings,
    folder: Annotated[Path, Argument(metavar="DIR", help="The Obsidian vault's root.")],
    exclude: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Leave these out. Repeatable.")
    ] = None,
    attachments: Annotated[
        bool, Option("--attachments", help="Also bring images and other files, up to 8 MiB each.")
    ] = False,
    into: Annotated[
        str, Option(metavar="FOLDER", help="Put them in this folder of the vault.")
    ] = "",
    apply: Apply = False,
) -> Result:
    """Bring a folder's notes into the vault, byte for byte. Previews unless --apply is given.

    It never replaces a file, so it is safe to run again.
    With --apply, it exits 1 if it refused a file.

    \b
    Examples:
      journal import C:/Users/me/Obsidian
      journal import C:/Users/me/Obsidian --exclude Templates --attachments --apply
    """
    with open_vault(settings) as vault:
        result = vault.import_folder(
            folder,
            exclude=exclude or (),
            attachments=attachments,
            into=into,
            apply=apply,
            client=CLIENT,
            progress=ProgressLine(),
        )
    refused = sum(item.failed for item in result.left_out)

    def as_text() -> None:
        taken = dict.fromkeys([*result.notes, *result.attachments])
        show_table(["to import"], ([path] for path in (() if apply else taken)))
        show_table(["left out", "why"], ([item.path, item.why] for item in result.left_out))
        risky = ([item.path, item.message] for item in result.secrets if item.path in taken)
        show_table(["has a secret", "why it should be left out"], risky)
        notes = counted(len(result.notes), "note")
        if attachments:
            so_far = f"{result.attached:,} of " if apply else ""
            notes += f" and {so_far}{counted(len(result.attachments), 'attachment')}"
        done = f"Imported and read back {result.imported:,} of" if apply else "This would import"
        say(f"{done} {notes}; {result.present:,} already there, {len(result.left_out):,} left out.")
        if refused:
            say(
                (f"Refused: {refused:,} of those left out.", "yellow"),
                " Correct or --exclude them.",
            )
        if result.stopped_by:
            show_outcome(result.stopped_by, settings)
            say("Run the same import again to go on.")
        elif taken and not apply:
            say("Add --apply to go ahead.")
        if result.hint:
            say((hinted(settings, result.hint), "yellow"))

    if result.stopped_by:
        return Result(result, as_text, result.stopped_by.status)
    return Result(result, as_text, partly_done(missing=apply and refused))
