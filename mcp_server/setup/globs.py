"""Finds the globs that match nothing, since a mistyped limit limits nothing."""

from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from journal.errors import VaultError
from journal.permissions import matches
from mcp_server.vault import Vault
from projector.markdown.suggest import suggestion
from projector.mirror.snapshot import Snapshot
from projector.plumbing.wording import named


def files_of(vault: Vault, head: str | None) -> list[str]:
    """The paths of the notes and attachments, hidden ones too."""
    if head is None:
        return []
    snapshot = Snapshot(vault.mirror.store.hiding(()), head)
    return [*snapshot.notes, *(path for path, _ in snapshot.attachments() if path[0] != ".")]


def unmatched(globs: Iterable[str], paths: Collection[str]) -> list[str]:
    """A sentence for each, with the near names of folders and files."""
    idle = [g for g in dict.fromkeys(globs) if not any(matches(path, g) for path in paths)]
    folders = {str(f) for p in (paths if idle else ()) for f in PurePosixPath(p).parents[:-1]}
    names = [*sorted(folders), *paths]
    return [
        f"{named(glob)} matches nothing in the vault.{suggestion(_name_in(glob), names)}"
        for glob in idle
    ]


def check_globs(globs: Iterable[str], paths: Collection[str]) -> None:
    if faults := unmatched(globs, paths):
        advice = "Correct it, or pass --force if it is for notes that are yet to be written."
        raise VaultError("invalid_settings", " ".join([*faults, advice]))


def _name_in(glob: str) -> str:
    return glob.replace("\\", "/").removesuffix(".md").replace("*", "").strip("/")
