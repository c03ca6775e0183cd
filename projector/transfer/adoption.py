"""Which folders `sync` takes, and when it first shows what it would do."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from journal.errors import VaultError
from projector.mirror.view import View
from projector.transfer.folder import Folder
from projector.transfer.ledger import LEDGER

Doubt = Literal["new", "ledger_lost", "emptied", "rewritten"]
"""Why a sync only previews until it is told to apply."""


def check_folder(root: Path, ours: Sequence[Path], is_remembered: bool) -> None:
    """`ours` are the home and a local remote."""
    if root.exists() and not root.is_dir():
        raise VaultError("file_error", f"{root} is not a folder. Name the vault's root folder.")
    if is_remembered and not root.exists():
        raise VaultError(
            "file_error",
            f"{root} is not there, so nothing in it was synced. Connect its drive. If it has "
            "moved, run `journal sync DIR` on its new place. To fill it anew, make an empty one.",
        )
    if (root / ".git").exists() or all((root / name).exists() for name in ("HEAD", "objects")):
        raise _unfit(
            f"{root} is a Git clone. Git and sync would each take the other's updates for your "
            "edits, and save them twice. Update it with Git, or name a folder without .git."
        )
    for own in (path.resolve() for path in ours if path.exists()):
        names = own.relative_to(root).parts if own.is_relative_to(root) else (".",)
        if root.is_relative_to(own) or not any(name.startswith(".") for name in names):
            raise _unfit(f"{root} overlaps {own}, which is the vault's own. Name another folder.")
    outer = next((place for place in (root, *root.parents) if (place / LEDGER).is_file()), root)
    if outer != root and not is_remembered:
        raise _unfit(f"{root} is a part of {outer}, a copy of the vault. Name that folder.")


def doubt_about(folder: Folder, view: View) -> Doubt | None:
    """For a folder that this home has synced before."""
    if not folder.scan.files and not folder.scan.unseen and folder.ledger.blobs():
        return "emptied"
    return "rewritten" if is_ahead(folder, view.commit) else None


def is_ahead(folder: Folder, head: str) -> bool:
    """Whether bringing the folder to `head` would take saved work out of it."""
    return not folder.launch.mirror.history.reaches(head, folder.ledger.entries.commit)


def _unfit(message: str) -> VaultError:
    return VaultError("unfit_folder", message)
