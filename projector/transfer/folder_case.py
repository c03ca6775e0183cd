"""Folders whose name differs from the vault's by letter case alone.

Windows takes both names for one folder, and the vault never holds both. So such a folder is renamed
whole, on one side or the other, before its files are looked at one by one.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from journal.errors import VaultError
from journal.request import Attach, Change, Create, Delete
from journal.text import composed, folded, quoted
from projector.corrections.proposal import Proposal
from projector.mirror.snapshot import Snapshot, note_text
from projector.plumbing.files import rename
from projector.transfer.folder import Folder
from projector.transfer.ledger import Origin, exported_files
from projector.transfer.listing import is_within
from projector.transfer.scan import Unseen


def renamed_here(folder: Folder) -> tuple[str, str] | None:
    """The outermost folder that the owner has renamed: its name in the ledger, and on the disk."""
    pairs = _respelled(_folders_of(folder.ledger.blobs()), _folders_of(folder.scan.files))
    return next(iter(pairs), None)


def take_vault_spellings(folder: Folder, snapshot: Snapshot, whoever_renamed: bool = False) -> None:
    """Renames folders on the disk, except those that the owner has renamed."""
    scan, ledger = folder.scan, folder.ledger
    theirs = _folders_of(ledger.files_at(snapshot.commit, snapshot.store.hide))
    while pairs := _respelled(theirs, scan.folders.keys() - scan.unseen.keys()):
        known = set() if whoever_renamed else _folders_of(ledger.blobs())
        is_empty = scan.folders.keys() - _folders_of(scan.files)
        wanted = [(new, old) for new, old in pairs if old in known | is_empty or new not in known]
        if not wanted:
            return
        new, old = wanted[0]
        target = Path(scan.folders[old]).with_name(new.rpartition("/")[2])
        if folder.writable and not _renamed(Path(scan.folders[old]), target):
            why = f"the vault now spells it {quoted(new)}, and it could not be renamed: do that"
            scan.give_up(old, Unseen(why))
            continue
        scan.respell(old, new, target if folder.writable else None)
        move_origins(folder, old, new, snapshot)


def _renamed(old: Path, new: Path) -> bool:
    """Windows refuses while a file in it is open, and some file systems only pretend to."""
    with suppress(OSError):
        rename(old, new)
    return any(composed(entry.name) == new.name for entry in new.parent.iterdir())


def move_origins(folder: Folder, old: str, new: str, snapshot: Snapshot) -> None:
    """For a folder that both the disk and `snapshot` now have under its `new` name."""
    ledger, commit = folder.ledger, snapshot.commit
    moved: dict[str, Origin] = {}
    for path in {*ledger.blobs(), *ledger.entries.origins}:
        if is_within(path, old):
            origin, to = ledger.origin(path), new + path[len(old) :]
            found = snapshot.locate(to)
            # A note that the vault has moved elsewhere is still followed from where it was.
            if found or not origin.blob or is_within(composed(ledger.place(origin, commit)), old):
                origin = origin.model_copy(
                    update={"commit": commit, "path": found[0] if found else to}
                )
            moved[path] = Origin(commit=commit, path=path, blob=None)
            if origin.blob or origin.unmatched:
                moved[to] = origin
    ledger.set_origins(moved)


def check_rename(folder: Folder, proposal: Proposal, old: str, new: str) -> None:
    """Raises VaultError unless every file can go, so that no rename ends halfway for good."""
    store = folder.launch.mirror.store
    for path, node in exported_files(Snapshot(store.hiding(()), proposal.head)):
        if is_within(composed(path), old):
            if store.hides(path, node[1]):
                raise VaultError("not_writable", "A path is outside what this launch may write.")
            proposal.check(*_moving(path, old, new, store.get(node[1]).data))


def propose_rename(proposal: Proposal, old: str, new: str) -> None:
    """The next step, if any. What is too large for one commit goes by way of a third name."""
    workspace, between = proposal.workspace, f"{new} (being renamed)"
    paths = [*workspace.paths(), *workspace.attachments()]
    left, parked = ([p for p in paths if is_within(composed(p), at)] for at in (old, between))
    contents, size = {}, 0
    for path in left or parked:
        if not proposal.has_room(0, size := size + len(content := workspace.content(path))):
            break
        contents[path] = content
    to = between if left and (parked or len(contents) < len(left)) else new
    moves = [_moving(path, old if left else between, to, data) for path, data in contents.items()]
    if moves:
        proposal.add(*(move[0] for move in moves), *(move[1] for move in moves))
        proposal.reason = f"Rename the folder {old} to {new}"


def _moving(path: str, old: str, new: str, content: bytes) -> tuple[Change, Change]:
    to = new + composed(path)[len(old) :]
    if path.endswith(".md"):
        return Delete(path=path), Create(path=to, content=note_text(path, content))
    return Delete(path=path), Attach.of(to, content)


def _folders_of(paths: Iterable[str]) -> set[str]:
    folders = {path.rpartition("/")[0] for path in paths}
    for name in list(folders):
        while name:
            folders.add(name := name.rpartition("/")[0])
    return folders - {""}


def _respelled(these: set[str], those: set[str]) -> list[tuple[str, str]]:
    """The folders that each side has under one name, which the other lacks. Outermost first."""

    def key(name: str) -> tuple[str, str]:
        parent, _, own = name.rpartition("/")
        return parent, folded(own)

    sides: dict[tuple[str, str], tuple[list[str], list[str]]] = {}
    for side, names in enumerate((these, those) if these - those and those - these else ()):
        for name in names:
            sides.setdefault(key(name), ([], []))[side].append(name)
    return sorted((a[0], b[0]) for a, b in sides.values() if len(a) == len(b) == 1 and a != b)
