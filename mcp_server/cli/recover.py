"""Commands that guard against a loss, and recover from one."""

import zipfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from journal.errors import VaultError
from mcp_server.cli.command import AllowPublic, Apply, open_vault
from mcp_server.cli.progress import ProgressLine
from mcp_server.cli.result import (
    Result,
    partly_done,
)
from mcp_server.cli.show import (
    say,
    show_lfs_pointers,
    show_table,
)
from mcp_server.home.hints import hint, hinted
from mcp_server.home.settings import Settings
from projector.plumbing.wording import counted

_OUTSIDE_SHOWN = 20


def backup(
    settings: Settings,
    file: Annotated[Path, Argument(help="A new file; it is a zip.")],
) -> Result:
    """Save the vault's whole history and the journal in one file, proved by a trial restore.

    It is safe while clients write. It holds no token, and is not encrypted.
    If the remote cannot be read, it saves what was last fetched, and exits 4.

    \b
    Examples:
      journal backup D:/backups/vault-2026-03.zip
    """
    with open_vault(settings) as vault:
        made = vault.backup(file, progress=ProgressLine())

    def as_text() -> None:
        holds = f"{counted(made.commits, 'commit')} and {counted(made.requests, 'request')}"
        say(f"{made.file} holds {holds}, and passed a trial restore.")
        say(f"commit: {made.head} ({made.freshness})")
        if made.stale:
            say(
                ("It may lack newer notes.", "yellow"),
                " Back up again once the remote can be read.",
            )
        show_lfs_pointers(made.lfs_pointers)
        if made.lost_commits:
            lost = counted(made.lost_commits, "commit")
            see = hint(settings, "journal replay")
            say(f"It lacks {lost} that the branch has dropped. See `{see}`.")

    return Result(made, as_text, partly_done(missing=made.lfs_pointers, unchecked=made.stale))


def restore(
    settings: Settings,
    file: Annotated[Path, Argument(help="Made by `journal backup`.")],
    allow_public: AllowPublic = False,
) -> Result:
    """Fill an empty remote and this home's empty journal from a backup.

    To take back a change to a note, use `journal undo`.

    \b
    Examples:
      journal restore vault-2026-03.zip --remote github:me/new-vault
      journal restore vault-2026-03.zip --home D:/scratch
    """
    from mcp_server.vault import wiring

    if file.suffix.lower() == ".md" and not zipfile.is_zipfile(file):
        raise VaultError(
            "backup_damaged" if file.exists() else "file_error",
            f"`journal restore` restores backups, not notes. To take back a change to "
            f"{file.as_posix()}, find it with `journal history PATH`, then run `journal undo ID`.",
        )
    with open_vault(settings) as vault:
        if allow_public:
            wiring.allow_public(settings)
        made = vault.restore(file, progress=ProgressLine())
    configured = settings.config_file.exists()
    if settings.remote and not configured:
        wiring.store_remote(settings)

    def as_text() -> None:
        holds = f"{counted(made.commits, 'commit')} and {counted(made.requests, 'request')}"
        say(f"Restored {holds} to {made.vault}, and fetched back its head, {made.head}.")
        if settings.remote and configured:
            say("If it is not this home's vault yet, run: ", hint(settings, "journal init"))

    return Result(made, as_text)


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
) -> Result:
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
    from mcp_server.vault import wiring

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

    def as_text() -> None:
        say(("vault ", "dim"), result.vault)
        rows = (
            [
                s.action,
                s.request_id or s.commit[:12],
                s.reason,
                hinted(settings, s.why or "") or _notes(s.paths),
            ]
            for s in result.steps
        )
        show_table(["action", "request or commit", "reason", "notes"], rows)
        say(hinted(settings, result.message))
        if other and result.applied and result.vault != vault.name:
            say("To make it this home's vault, run: ", hint(other.settings, "journal init"))

    return Result(result, as_text, "conflict" if result.held else "fine")


def _notes(paths: tuple[str, ...]) -> str:
    return paths[0] if len(paths) == 1 else counted(len(paths), "file")


def rebuild(settings: Settings) -> Result:
    """Rebuild a lost or corrupt journal from the receipts in history.

    On a sound journal it takes in other machines' writes, so that replay can bring those back too.
    A corrupt journal is renamed, never deleted. Nothing is written to the remote.
    Exits 1 if it left a write out, and 4 if the remote's history could not be read.

    \b
    Examples:
      journal rebuild
    """
    with open_vault(settings) as vault:
        result = vault.rebuild(progress=ProgressLine())

    def as_text() -> None:
        if result.warning:
            say(hinted(settings, result.warning))
        if result.set_aside:
            saved = counted(result.salvaged, "request")
            say(f"The corrupt journal is now {result.set_aside}; {saved} could be copied from it.")
        say(
            f"Took in {counted(result.adopted, 'write')}; the journal already had {result.known:,}."
        )
        if result.lost:
            lost = counted(result.lost, "write")
            say(f"The remote lacks {lost} that the mirror has: ", hint(settings, "journal replay"))
        for commit in result.left_out:
            say(f"Left out {commit}: its receipt is altered, or its ID is another request's here.")

    return Result(result, as_text, partly_done(missing=result.left_out, unchecked=result.warning))


def verify(settings: Settings) -> Result:
    """Check the journal, every receipt and every recorded outcome against history.

    A remote on this machine is read whole, to find any object that it lacks.
    Exits 1 on a fault, and names its cure; 4 if the remote could not be checked.

    \b
    Examples:
      journal verify
    """
    with open_vault(settings) as vault:
        result = vault.verify(progress=ProgressLine())

    def as_text() -> None:
        say(("vault ", "dim"), result.vault)
        outside = result.outside[:_OUTSIDE_SHOWN]
        if outside:
            say(f"{counted(len(result.outside), 'commit')} made outside the journal, latest first:")
        show_table(
            ["commit", "by", "reason"], ([c.commit[:10], c.author, c.reason] for c in outside)
        )
        if result.not_in_journal:
            writes = counted(result.not_in_journal, "write")
            rebuild = hint(settings, "journal rebuild")
            say(f"This journal lacks {writes} that history has. `{rebuild}` takes them in.")
        for request in result.unsettled:
            cure = hint(settings, "journal sync")
            say(("undetermined ", "yellow"), f"{request.request_id} ({request.code}): {cure}")
        for fault in result.faults:
            say(
                ("fault ", "red"), f"({fault.code}) {fault.subject}: ", hinted(settings, fault.cure)
            )
        if result.unreachable:
            say(
                "The journal is sound, but history was not checked. ",
                hinted(settings, result.unreachable),
            )
        elif not result.faults:
            checked = (
                f"{counted(result.requests, 'request')} and {counted(result.receipts, 'receipt')}"
            )
            say(("sound", "green"), f": {checked} agree with history at {result.head}.")

    return Result(result, as_text, partly_done(missing=result.faults, unchecked=result.unreachable))


def purge(settings: Settings, apply: Apply = False) -> Result:
    """Forget commits that you rewrote out of the branch. Previews unless --apply is given.

    Their text goes from this machine's journal, mirror, indexes and logs, and no replay or resend
    brings it back. Waiting and unsaved requests stay. It never changes the remote. Close the
    clients first. Exits 1 if a request that stays is for one of the purged notes.

    \b
    Examples:
      journal purge
      journal purge --apply
    """
    with open_vault(settings) as vault:
        result = vault.purge(apply=apply, progress=ProgressLine())

    def as_text() -> None:
        show_table(
            ["commit", "by", "reason"], ([c.commit[:10], c.by, c.reason] for c in result.commits)
        )
        kinds = {"saved once": result.requests, "never saved": result.failed, "kept": result.kept}
        show_table(["request", "is"], ([i, kind] for kind, ids in kinds.items() for i in ids))
        say(hinted(settings, result.message))
        if result.remaining:
            say(f"For the same notes, so they may hold that text: {', '.join(result.remaining)}.")

    return Result(result, as_text, partly_done(missing=apply and result.remaining))
