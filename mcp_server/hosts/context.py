"""Chooses the standing context from flags, else the config, else the vault's limits."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from journal.errors import VaultError
from journal.text import quoted
from mcp_server.home.settings import Settings
from projector.mirror.limits import Chosen, read_limits
from projector.mirror.snapshot import Snapshot
from projector.mirror.view import View
from projector.views.context import Context, assemble


def project_for(settings: Settings, name: str | None, folder: Path) -> str | None:
    project = name or _project_at(settings, folder)
    if project is not None and project not in settings.projects:
        known = ", ".join(settings.projects) or "none"
        raise VaultError(
            "usage", f"{settings.config_file} has no project {quoted(project)}. It has: {known}."
        )
    return project


def build_context(
    settings: Settings,
    view: View,
    notes: Sequence[str] | None,
    project: str | None,
    budget: int | None,
) -> Context:
    """The vault's limits bind it whoever asks, since it is made for a model."""
    mirror, warning = view.mirror, f"{view.freshness}." if view.is_past else None
    if view.stale:
        seen = f"{mirror.fetched_at():%Y-%m-%d %H:%M} UTC"
        warning = f"The remote was unreachable, so this may be old: last checked {seen}."
    head = mirror.head() or view.commit
    limits = read_limits(mirror.store, head)
    patterns = list((settings.context.notes or limits.context.notes) if notes is None else notes)
    if project:
        patterns += settings.projects[project].notes or limits.projects.get(project, Chosen()).notes
    budget = settings.context.budget if budget is None else budget
    snapshot = Snapshot(mirror.hiding(head, limits.hide), view.commit)
    return assemble(snapshot, patterns, project, budget, warning)


def _project_at(settings: Settings, folder: Path) -> str | None:
    """The project with the deepest folder that holds this one."""
    roots = {
        (settings.home / project.folder.expanduser()).resolve(): name
        for name, project in settings.projects.items()
        if project.folder
    }
    own = folder.resolve()
    # A project may be configured by any one of its repository's worktrees.
    for places in (roots, {_in_main_worktree(root): name for root, name in roots.items()}):
        if name := next((places[above] for above in (own, *own.parents) if above in places), None):
            return name
        own = _in_main_worktree(own)
    return None


def _in_main_worktree(folder: Path) -> Path:
    """The same place in the repository's first checkout, if `folder` lies in a linked worktree."""
    top = next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)
    # A checkout's `.git` is a folder, and a submodule has no `commondir`.
    with suppress(OSError, ValueError):
        if top:
            own = top / (top / ".git").read_text("utf-8").removeprefix("gitdir:").strip()
            common = (own / (own / "commondir").read_text("utf-8").strip()).resolve()
            return (common.parent if common.name == ".git" else common) / folder.relative_to(top)
    return folder
