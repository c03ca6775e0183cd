"""Chooses the standing context from flags, else the config, else the vault's limits."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path

from journal.errors import VaultError
from journal.text import quoted
from mcp_server.settings import Settings
from projector.mirror.limits import Chosen, read_limits
from projector.mirror.mirror import Mirror
from projector.mirror.revisions import find_commit
from projector.mirror.snapshot import Snapshot
from projector.remotes.remote import Unreachable
from projector.views.context import Context, assemble


def build_context(
    settings: Settings,
    mirror: Mirror,
    *,
    notes: Sequence[str] | None,
    project: str | None,
    folder: Path | None,
    commit: str | None,
    budget: int | None,
    wait: float,
) -> Context:
    """`wait` is the most seconds to spend on the remote, in all."""
    project = project or _project_at(settings, folder or Path.cwd())
    if project is not None and project not in settings.projects:
        known = ", ".join(settings.projects) or "none"
        raise VaultError(
            "usage", f"{settings.config_file} has no project {quoted(project)}. It has: {known}."
        )
    found, warning = (find_commit(mirror, wait, commit), None) if commit else _head(mirror, wait)
    head = mirror.head() or found
    limits = read_limits(mirror.store, head)
    patterns = list((settings.context.notes or limits.context.notes) if notes is None else notes)
    if project:
        patterns += settings.projects[project].notes or limits.projects.get(project, Chosen()).notes
    budget = settings.context.budget if budget is None else budget
    snapshot = Snapshot(mirror.hiding(head, limits.hide), found)
    return assemble(snapshot, patterns, project, budget, warning)


def _project_at(settings: Settings, folder: Path) -> str | None:
    """The project with the deepest folder that holds this one."""
    roots = {
        (settings.home / project.folder.expanduser()).resolve(): name
        for name, project in settings.projects.items()
        if project.folder
    }
    folder = folder.resolve()
    return next((roots[above] for above in (folder, *folder.parents) if above in roots), None)


def _head(mirror: Mirror, wait: float) -> tuple[str, str | None]:
    fetched: Future[str | None] = Future()

    def fetch() -> None:
        try:
            fetched.set_result(mirror.fetch(wait))
        except Exception as error:
            fetched.set_exception(error)

    # In a thread, because no socket timeout bounds a name lookup or a trickle of bytes. To
    # abandon a fetch is as safe as to crash in one.
    threading.Thread(target=fetch, daemon=True).start()
    try:
        if head := fetched.result(wait):
            return head, None
        cause = "The branch does not exist; see `journal doctor`."
    except TimeoutError:
        cause = "It did not answer in time."
    except Unreachable as error:
        cause = error.message
    if head := mirror.head():
        seen = f"{mirror.fetched_at():%Y-%m-%d %H:%M} UTC"
        return head, f"The remote was unreachable, so this may be old: last checked {seen}."
    raise Unreachable(f"{mirror.remote.name} has never been fetched, and cannot be now. {cause}")
