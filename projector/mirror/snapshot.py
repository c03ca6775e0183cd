"""The notes of one commit."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from journal.errors import VaultError, not_utf8
from journal.paths import is_note
from journal.request import MAX_NOTE_BYTES
from journal.text import composed, folded, one_line, quoted
from projector.diff.unified import comparison
from projector.git.objects import FOLDER, Node, is_file, is_lfs_pointer
from projector.git.store import Store
from projector.git.trees import blob_of
from projector.markdown.resolve import by_name
from projector.plumbing.wording import counted

UNREADABLE = ("too_large", "not_utf8", "lfs_pointer")


class Snapshot:
    def __init__(self, store: Store, commit: str) -> None:
        self.store = store
        self.commit = commit
        self.tree = store.commit(commit).tree
        self._misnamed: list[str] | None = None

    @cached_property
    def notes(self) -> dict[str, str]:
        """Every note's blob ID by path, in path order."""
        return dict(sorted(self.walk()))

    @cached_property
    def names(self) -> Mapping[str, list[str]]:
        return by_name(self.notes)

    def locate(self, path: str) -> tuple[str, Node] | None:
        """What `path` names, and Git's spelling of it, which may be normalised differently."""
        found = self._locate(path.split("/"), (FOLDER, self.tree))
        return None if not found or self.store.hides(found[0], found[1][1]) else found

    def note(self, path: str) -> tuple[str, str] | None:
        """The note's path as Git spells it, and its blob ID."""
        found = self.locate(path) if is_note(path) else None
        blob = found and blob_of(found[1])
        return (found[0], blob) if found and blob else None

    def _locate(self, names: list[str], folder: Node) -> tuple[str, Node] | None:
        if folder[0] != FOLDER:
            return None
        entries = self.store.tree(folder[1])
        for name in self._spellings(names[0], folder[1]):
            if len(names) == 1:
                return name, entries[name]
            if inner := self._locate(names[1:], entries[name]):
                return f"{name}/{inner[0]}", inner[1]
        return None

    def _spellings(self, name: str, tree: str) -> Iterator[str]:
        entries = self.store.tree(tree)
        if name in entries:
            yield name
        if not name.isascii():
            wanted = composed(name)
            yield from (other for other in entries if other != name and composed(other) == wanted)

    def attachments(self) -> list[tuple[str, str]]:
        """The paths and blob IDs of the files that are neither notes nor receipts."""
        pending, found = [("", self.tree)], []
        while pending:
            prefix, tree = pending.pop()
            for name, node in self.store.tree(tree).items():
                if node[0] == FOLDER and prefix + name != ".journal":
                    pending.append((f"{prefix}{name}/", node[1]))
                elif is_file(node) and not is_note(prefix + name):
                    found.append((prefix + name, node[1]))
        return sorted((path, blob) for path, blob in found if not self.store.hides(path))

    def walk(self) -> Iterator[tuple[str, str]]:
        """`notes`, in any order and without holding them."""
        pending, misnamed = [("", self.tree)], []
        while pending:
            prefix, tree = pending.pop()
            for name, node in self.store.tree(tree).items():
                if node[0] != FOLDER and self.store.hides(prefix + name, node[1]):
                    continue
                if node[0] == FOLDER and not name.startswith("."):
                    pending.append((f"{prefix}{name}/", node[1]))
                elif is_file(node) and is_note(prefix + name):
                    yield prefix + name, node[1]
                elif is_file(node) and is_misnamed(prefix + name):
                    misnamed.append(prefix + name)
        self._misnamed = misnamed

    @property
    def misnamed(self) -> list[str]:
        """The files that would be notes if their paths could be shown. Any walk finds them."""
        if self._misnamed is None:
            deque(self.walk(), maxlen=0)
        return self._misnamed or []


def is_misnamed(path: str) -> bool:
    """Whether this is a note's path, but not UTF-8, not printable or too long."""
    return path.endswith(".md") and "/." not in f"/{path}" and not is_note(path)


def misnamed_changes(store: Store, old_tree: str | None, new_tree: str) -> dict[str, bool]:
    """The misnamed notes that differ between two trees, and whether the new tree has each."""
    changes = store.changes(old_tree, new_tree)
    return {path: after is not None for path, _, after in changes if is_misnamed(path)}


def misnamed_remark(paths: Iterable[str], within: str = "") -> str | None:
    """Counts those in the folder `within`, for a reply that had to leave them out."""
    prefix = f"{folded(within.rstrip('/'))}/" if within else ""
    count = sum(folded(path).startswith(prefix) for path in paths)
    if not count:
        return None
    return (
        f"Left out {counted(count, 'note')} whose path is not UTF-8, has a control character or "
        "is too long; rename with Git."
    )


def note_text(path: str, content: bytes) -> str:
    """Encoding the result gives `content` back: a BOM and line endings stay in it."""
    if len(content) > MAX_NOTE_BYTES:
        raise VaultError(
            "too_large",
            f"{quoted(path)} is over the 1 MiB limit for a note. Split it in an editor.",
        )
    try:
        text = content.decode()
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise not_utf8(quoted(path))
    check_not_pointer(path, content)
    return text


def rough_text(content: bytes) -> str:
    """For comparing and searching a note that may not be UTF-8. It must never be saved."""
    return content.decode(errors="replace")


def check_not_pointer(path: str, content: bytes) -> None:
    if is_lfs_pointer(content):
        raise VaultError(
            "lfs_pointer",
            f"{quoted(path)} is a Git LFS pointer: its text is stored outside the repository. To "
            "use it here, take it out of LFS with `git lfs migrate export`.",
        )


def lfs_pointers(snapshot: Snapshot) -> tuple[str, ...]:
    """The files, attachments too, whose contents no copy of the repository holds."""
    store = snapshot.store
    files = store.changes(None, snapshot.tree)
    shown = ((path, blob) for path, _, blob in files if blob and not path.startswith(".journal/"))
    return tuple(sorted(one_line(p) for p, blob in shown if is_lfs_pointer(store.get(blob).data)))


def readable_text(store: Store, blob: str) -> str | None:
    return text_if_readable(store.get(blob).data)


def text_if_readable(content: bytes) -> str | None:
    try:
        return note_text("", content)
    except VaultError as error:
        if error.code not in UNREADABLE:
            raise
        return None


def line_counts(store: Store, before: str | None, after: str | None) -> tuple[int, int, bool]:
    """The lines added and removed, and whether that is exact. An unreadable note has none."""
    if before == after:
        return 0, 0, True
    compared = comparison(
        *((blob and readable_text(store, blob)) or "" for blob in (before, after))
    )
    return compared.added, compared.removed, compared.exact


def attachment_remark(snapshot: Snapshot, path: str) -> str | None:
    found = snapshot.locate(path)
    if not found or not is_file(found[1]) or is_note(path):
        return None
    return f"{quoted(path)} is an attachment. Only notes have a history and diffs here; use Git."
