"""What was changed in an export since its files last agreed with the vault."""

from dataclasses import dataclass
from pathlib import Path

from journal.paths import is_note
from journal.text import folded
from projector.diff.merge import bare_lines, respelled
from projector.git.objects import FILE, make_blob
from projector.git.store import Store
from projector.git.trees import lookup
from projector.mirror.renames import Changed, paired
from projector.transfer.exporting import name_fault
from projector.transfer.ledger import MARKER, Ledger, Origin, blob_of_file
from projector.transfer.survey import walk


@dataclass(frozen=True)
class ChangedFile:
    path: str
    origin: Origin
    file: Path | None
    """None if it was deleted."""
    old_path: str | None = None
    fault: str | None = None
    """Why it cannot be a note, if its name decides that."""

    @property
    def kind(self) -> str:
        if self.old_path:
            return "renamed"
        return "deleted" if not self.file else "edited" if self.origin.blob else "new"


def changed_files(ledger: Ledger, store: Store) -> list[ChangedFile]:
    """Files whose names start with a dot, such as Obsidian's own, are not looked at."""
    changed, seen, unseen = [], set(), []
    for path, file, fault in walk(ledger.folder, []):
        if _is_private(path):
            continue
        seen.add(path)
        if file.is_symlink() or not file.is_file():
            unseen.append(f"{path.rstrip('/')}/")
            changed.append(ChangedFile(path, ledger.origin(path), file, fault=fault))
        elif not is_unchanged(ledger, origin := ledger.origin(path), file):
            changed.append(ChangedFile(path, origin, file, fault=fault))
    origins = ledger.origins
    # Of two names that differ by case alone, Windows holds one.
    twins = {folded(path) for path in seen if ledger.origin(path).blob}
    for path, origin in origins.items():
        gone = origin.blob and path not in seen and not path.startswith(tuple(unseen))
        if gone and folded(path) not in twins and _was_written(store, path, origin):
            changed.append(ChangedFile(path, origin, None))
    return sorted(_with_renames(ledger, changed), key=lambda change: change.path)


def is_unchanged(ledger: Ledger, origin: Origin, file: Path) -> bool:
    if origin.blob is None or blob_of_file(file) == origin.blob:
        return origin.blob is not None
    return is_note(origin.path) and same_lines(ledger.content(origin), file.read_bytes())


def same_lines(one: bytes, other: bytes) -> bool:
    """Line endings, a BOM and the normalisation of Unicode make no edit."""
    old, new = (content.decode(errors="surrogateescape") for content in (one, other))
    return bare_lines(old) == bare_lines(respelled(new, old))


def _is_private(path: str) -> bool:
    return "/." in f"/{path}" or bool(MARKER.fullmatch(path))


def _was_written(store: Store, path: str, origin: Origin) -> bool:
    node = lookup(store.tree, store.commit(origin.commit).tree, origin.path) or (FILE, "")
    return not (_is_private(path) or store.hides(path) or name_fault(path, node))


def _with_renames(ledger: Ledger, changed: list[ChangedFile]) -> list[ChangedFile]:
    notes = {c.path: c for c in changed if is_note(c.path) and c.kind in ("new", "deleted")}
    contents: dict[str, bytes] = {}
    ends = []
    for path, change in notes.items():
        if change.file and not change.file.is_file():
            continue
        content = change.file.read_bytes() if change.file else ledger.content(change.origin)
        contents[blob := make_blob(content).id] = content
        ends.append(Changed(path, None, blob) if change.file else Changed(path, blob, None))
    renames = {c.path: c.old_path for c in paired(ends, contents.__getitem__) if c.old_path}
    sources = set(renames.values())
    return [
        ChangedFile(c.path, notes[renames[c.path]].origin, c.file, renames[c.path], c.fault)
        if c.path in renames
        else c
        for c in changed
        if c.path not in sources
    ]
