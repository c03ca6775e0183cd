"""`journal sync`, and the few lines that it prints however many files there are."""

import posixpath
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from journal.text import one_line
from mcp_server.cli.command import CLIENT, open_vault
from mcp_server.cli.progress import ProgressLine
from mcp_server.cli.result import Meanwhile, Result, Status, worst
from mcp_server.cli.show import say, show_obstacles, show_warnings
from mcp_server.home.hints import hint, hinted
from mcp_server.home.settings import Settings
from projector.plumbing.wording import command_on, counted, shell_option, shell_word

if TYPE_CHECKING:
    from projector.transfer.sync_report import Sync

_NAMED = 3
_LISTED = 5
_ACTIONS = {
    "create": "new",
    "edit": "edited",
    "merge": "merged",
    "rename": "renamed",
    "delete": "deleted",
}
_DOUBTS = {
    "new": "This folder is new to sync, so nothing was done. To go ahead:",
    "ledger_lost": "The folder lacks its .journal-export.json, so it was left alone. If its drive "
    "is not connected, connect it. To take the folder as it is, deleting nothing in the vault:",
    "emptied": "The folder is empty, so it was left alone. If its drive is not connected, connect "
    "it. To fill it again:",
    "rewritten": "The branch lacks the commit that the folder was last synced to: history was "
    "rewritten, or the remote lags. `journal replay` brings lost writes back. To make the folder "
    "follow the branch as it is:",
}


def sync(
    settings: Settings,
    meanwhile: Meanwhile,
    folder: Annotated[
        Path | None,
        Argument(
            metavar="[DIR]", help="Your folder of notes. It is remembered.", show_default=False
        ),
    ] = None,
    mine: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="Keep your version of this held file. Repeatable."),
    ] = None,
    discard: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="Give up your changes to this file. Repeatable."),
    ] = None,
    request: Annotated[
        list[str] | None,
        Option(metavar="ID", help="Also carry this conflict onto the head. Repeatable."),
    ] = None,
    apply: Annotated[bool, Option("--apply", help="Adopt a folder that was previewed.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would be done.")] = False,
) -> Result:
    """Send waiting requests, save what changed in your folder, and bring in the rest.

    The first time, name the folder: that previews, and --apply adopts it. Renames are saved.
    Deletions are confirmed at a prompt, or by --allow-restructure. A file that both sides changed
    is merged, or held with exit code 3. Offline, nothing changes and the exit code is 4.

    \b
    Examples:
      journal sync C:/Users/me/Obsidian
      journal sync C:/Users/me/Obsidian --apply
      journal sync
      journal sync --mine plans/launch.md
    """

    def confirm(paths: Sequence[str]) -> bool:
        answers: list[bool] = []
        if sys.stdin.isatty() and sys.stdout.isatty():
            meanwhile(lambda: answers.append(_asked(paths)))
        return any(answers)

    with open_vault(settings) as vault:
        result = vault.sync(
            folder,
            mine=mine or (),
            discard=discard or (),
            requests=request or (),
            apply=apply,
            dry_run=dry_run,
            confirm=confirm,
            client=CLIENT,
            progress=ProgressLine(),
        )
    flags = [] if result.applied else [shell_option("request", each) for each in request or ()]
    if result.unreachable:  # Without them, the next sync would save what was to be discarded.
        choices = {"mine": mine or (), "discard": discard or ()}
        flags += [shell_option(name, path) for name, paths in choices.items() for path in paths]
    lines = _Lines(result, settings, flags, dry_run, is_named=folder is not None)
    return Result(result, lines.show, _status(result))


def _asked(paths: Sequence[str]) -> bool:
    say(f"You deleted {counted(len(paths), 'file')}: {_some(paths, 10)}")
    try:
        return input("Delete from the vault too? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def _status(result: "Sync") -> Status:
    actions = {row.action for row in result.requests}
    failed: object = result.folder_fault or result.needs_apply not in (None, "new")
    if result.applied:
        failed = failed or result.unconfirmed or any(item.failed for item in result.left_out)
    found: dict[Status, object] = {
        "fine": True,
        "failed": failed,
        "conflict": result.held or "hold" in actions,
        "undetermined": result.unreachable or "undetermined" in actions,
    }
    stopped = [result.stopped_by.status] if result.stopped_by else []
    return worst([*(status for status, holds in found.items() if holds), *stopped])


def _some(paths: Sequence[str], most: int = _NAMED) -> str:
    more = f" and {len(paths) - most:,} more" * (len(paths) > most)
    return ", ".join(one_line(path, 100) for path in paths[:most]) + more


class _Lines:
    def __init__(
        self,
        result: "Sync",
        settings: Settings,
        flags: Sequence[str],
        dry_run: bool,
        is_named: bool,
    ) -> None:
        self._result, self._settings, self._flags, self._dry_run = result, settings, flags, dry_run
        self._start = "journal sync"
        if result.folder and is_named and not result.applied:
            self._start += f" {shell_word(result.folder)}"
        self._start += " --apply" * bool(result.needs_apply)

    def show(self) -> None:
        result = self._result
        self._requests()
        self._files()
        show_warnings(result.warnings[:_NAMED], self._settings)
        self._more(len(result.warnings) - _NAMED, "warning")
        self._left_out()
        self._held()
        self._ending()

    def _line(self, label: str, text: str, style: str = "bold") -> None:
        say((f"{label:<10} ", style), hinted(self._settings, text))

    def _again(self, *flags: str) -> str:
        return hint(self._settings, " ".join([self._start, *flags, *self._flags]))

    def _command(self, purpose: str, *words: str) -> None:
        say((f"  {purpose:<19}", "dim"), self._again(*map(shell_word, words)))

    def _more(self, count: int, what: str) -> None:
        if count > 0:
            self._line("", f"and {counted(count, f'more {what}')}; --json lists all")

    def _requests(self) -> None:
        rows = self._result.requests
        for label, actions in {
            "sent": ("sent", "carried"),
            "to send": ("send", "carry"),
            "waiting": ("undetermined",),
        }.items():
            if ids := [row.request_id for row in rows if row.action in actions]:
                self._line(label, f"{counted(len(ids), 'request')}: {_some(ids)}")
        held = [row for row in rows if row.action == "hold"]
        for row in held[:_LISTED]:
            self._line("held", f"request {row.request_id} ({_some(row.paths)}): {row.why}", "red")
            for purpose, command in (("see its text", "status"), ("give it up", "dismiss")):
                words = hint(self._settings, command_on(row.request_id, command))
                say((f"  {purpose:<19}", "dim"), words)
        self._more(len(held) - _LISTED, "held request")

    def _files(self) -> None:
        result = self._result
        if result.saved:
            counts = Counter(_ACTIONS[file.action] for file in result.saved)
            kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
            label = "saved" if result.applied else "waiting" if result.unreachable else "to save"
            self._line(label, f"{kinds}: {_some([file.path for file in result.saved])}")
        for labels, paths in (
            (("to receive", "received"), result.received),
            (("to remove", "removed"), result.removed),
        ):
            if paths:
                self._line(labels[result.applied], f"{counted(len(paths), 'file')}: {_some(paths)}")

    def _left_out(self) -> None:
        from projector.transfer.checkin_plan import DELETED_THERE

        result = self._result
        items = sorted(result.left_out, key=lambda item: not item.failed)
        items += result.still_left_out if self._dry_run else ()
        for item in items[:_LISTED]:
            self._line("not synced", f"{item.path}: {item.why}", "yellow")
            if item.why == DELETED_THERE:
                self._command("save it again", "--mine", item.path)
                self._command("remove it here", "--discard", item.path)
            elif item.path in result.blocked:
                self._command("take the vault's", "--discard", item.path)
        self._more(len(items) - _LISTED, "file")
        if (paths := [item.path for item in result.still_left_out]) and not self._dry_run:
            self._line("not synced", f"as before: {_some(paths)}; --dry-run says why", "dim")
        if result.hidden:
            self._line("hidden", f"{counted(result.hidden, 'changed file')}, left alone", "dim")

    def _held(self) -> None:
        result = self._result
        paths = list(dict.fromkeys(obstacle.path for obstacle in result.held))
        for path in paths[:_LISTED]:
            own = [obstacle for obstacle in result.held if obstacle.path == path]
            place = f"{path}, line {own[0].line}" if own[0].line else path
            if self._dry_run:
                show_obstacles(own[:_NAMED], ("before", "folder", "vault"))
            else:
                self._line("held", f"{place}: {own[0].why}", "red")
            self._command("keep yours", "--mine", path)
            self._command("take the vault's", "--discard", path)
        self._more(len(paths) - _LISTED, "held file")
        if paths := list(result.unconfirmed):
            kept = f"{counted(len(paths), 'file')} deleted here, still in the vault: {_some(paths)}"
            self._line("to confirm", kept, "yellow")
            self._command("delete there too", "--allow-restructure")
            self._command("bring back", "--discard", posixpath.commonpath(paths) or ".")

    def _ending(self) -> None:
        result = self._result
        if result.folder_fault:
            self._line("folder", result.folder_fault, "red")
        if stopped := result.stopped_by:
            self._line(stopped.status, f"{stopped.request_id}: {stopped.message}", "yellow")
            self._command("go on")
        if result.unreachable:
            self._line("offline", result.unreachable, "yellow")
            self._command("when it is back")
        elif result.needs_apply:
            say(hinted(self._settings, _DOUBTS[result.needs_apply]))
            say(f"  {self._again()}")
        elif self._dry_run:
            say("Nothing was changed. Without --dry-run, it goes ahead.")
        elif not result.folder:
            idle = "" if result.requests else "No request waits. "
            say(f"{idle}To sync a folder of notes too: ", hint(self._settings, "journal sync DIR"))
        elif not (result.stopped_by or result.folder_fault):
            rest = result.held or result.unconfirmed or result.left_out or result.still_left_out
            what = f"The rest of {result.folder}" if rest else result.folder
            say(f"{what} is at commit {(result.head or '')[:10]}.")
