"""The work of `init` that needs the remote: saving limits, then bringing the embedded vault along.

It is noted in the home before it starts, so that `login`, or another `init`, can finish it.
"""

from journal.errors import VaultError
from journal.folder import make_folder
from journal.paths import LIMITS_FILE
from journal.request import Frozen
from mcp_server.home.settings import Settings, content_of
from mcp_server.setup import embedded
from mcp_server.setup.globs import files_of, unmatched
from mcp_server.vault import Vault
from projector.corrections.limits import save_limits
from projector.mirror.limits import (
    Chosen,
    Limits,
    StandingContext,
    parse_limits,
    read_limits,
    with_limits,
)
from projector.plumbing.files import write_atomically
from projector.plumbing.progress import Progress, silent
from projector.plumbing.wording import counted, named
from projector.transfer.exporting import LeftOut


class Finished(Frozen):
    limits_saved: bool = False
    brought: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    remarks: tuple[str, ...] = ()
    whole: bool = True


def limits_of(settings: Settings) -> Limits:
    """The launch's limits that can be saved in the vault."""
    return Limits(
        hide=settings.hide,
        protect=settings.protect,
        context=StandingContext(notes=settings.context.notes, writable=settings.context.writable),
        projects={name: Chosen(notes=p.notes) for name, p in settings.projects.items() if p.notes},
    )


def unsaved_limits(settings: Settings) -> Limits:
    file = settings.unfinished_file
    return parse_limits(content_of(file) or b"", str(file))


def inherited_limits(settings: Settings, found: embedded.Waiting) -> Limits:
    """Those of the embedded vault, and of an `init` that did not finish."""
    held = parse_limits(found.limits or b"", f"The embedded vault's {LIMITS_FILE}")
    return held.plus(unsaved_limits(settings))


def begin(settings: Settings, limits: Limits) -> None:
    make_folder(settings.home)
    write_atomically(settings.unfinished_file, with_limits(None, limits), private=True)


def finish(vault: Vault, client: str, reset: bool = False, progress: Progress = silent) -> Finished:
    """The limits go first, so that no hidden note arrives unhidden."""
    settings = vault.settings
    found, limits = embedded.waiting(settings), unsaved_limits(settings)
    try:
        saved = save_limits(vault.launch, limits, reset, client)
    except VaultError as error:
        again = "Run `journal init` again to finish."
        raise VaultError(
            error.code, f"The limits are not saved yet. {error.message} {again}"
        ) from None
    brought: list[str] = []
    left: list[LeftOut] = []
    stopped = None
    # A write that was under way when the remote changed may land while this runs.
    while not stopped:
        if made := embedded.bring_along(vault, found, client, progress):
            brought += [*made.notes[: made.imported], *made.attachments[: made.attached]]
            left += made.left_out
            stopped = made.stopped_by
        if not stopped:
            embedded.mark_brought(settings, found)
            if not (found := embedded.waiting(settings)).paths:
                settings.unfinished_file.unlink(missing_ok=True)
                break

    remarks = _limits_remarks(vault, limits, saved)
    if brought:
        remarks.append(f"Brought {counted(len(brought), 'file')} along from the embedded vault.")
    remarks += [f"Left {named(item.path)} in the embedded vault: {item.why}." for item in left]
    if left:
        export = embedded.command_on_embedded(settings, "export DIR")
        remarks.append(f"{export} gives you a copy of what was left.")
    if stopped:
        remarks.append(
            f"The embedded vault's notes have not all come along. {stopped.message} "
            "Run `journal init` again to go on."
        )
    if found.requests:
        remarks.append(embedded.requests_remark(settings, found.requests))
    return Finished(
        limits_saved=saved,
        brought=tuple(brought),
        left_out=tuple(left),
        remarks=tuple(remarks),
        whole=not (left or stopped),
    )


def _limits_remarks(vault: Vault, wanted: Limits, saved: bool) -> list[str]:
    held = read_limits(vault.mirror.store, head := vault.head())
    remarks = []
    if saved:
        free = " Tools may write the standing context." * held.context.writable
        remarks.append(
            f"Saved the vault's limits in {LIMITS_FILE}: {held.listed() or 'none'}.{free}"
        )
        remarks += unmatched(wanted.globs, files_of(vault, head))
    if wanted.context.writable and not held.context.writable:
        remarks.append(
            "The standing context stays protected, since the vault chooses notes that this launch "
            f"does not. To free those, set writable in {LIMITS_FILE} with Git."
        )
    return remarks
