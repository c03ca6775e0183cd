"""What a folder's files were when they last agreed with the vault.

A new export needs only its marker, whose name gives the commit. The ledger file appears when some
file has another origin: after a check-in, a refresh, or when files were left out. A folder that is
synced has the ledger file and no marker.
"""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from journal.errors import VaultError
from journal.folder import make_folder
from journal.request import Frozen
from journal.text import UNPRINTABLE, composed
from projector.git.objects import FOLDER, Node, is_file
from projector.git.trees import blob_of, compare
from projector.mirror.lineage import present_path
from projector.mirror.mirror import Mirror
from projector.mirror.revisions import find_commit
from projector.mirror.snapshot import Snapshot
from projector.plumbing.files import write_atomically
from projector.transfer.listing import MARKER

LEDGER = ".journal-export.json"
DRAFTS = ".unfinished-refresh"
"""The folder for our temporary files, where no editor shows them and no import takes them."""
_ANEW = (
    f'delete the folder\'s {LEDGER} and any note "Exported from commit ...", and run '
    "`journal sync` on it, which previews."
)


class Origin(Frozen):
    """The version that a file's edits start from, and the vault's file that it stands for."""

    commit: str
    path: str
    blob: str | None
    """None if there was no such file."""
    text: str | None = None
    """The text that was checked in. If it was merged, the vault has no blob with just this text."""
    unmatched: bool = Field(default=False, exclude_if=lambda value: not value)
    """A file here may be any version of the vault's, or none. History is asked which."""


class Sending(Frozen):
    """A check-in that may have been saved. Its origins count once it is known to be."""

    request_id: str
    origins: dict[str, Origin]


class Entries(Frozen):
    format: Literal[1, 2] = 1
    """In format 1, a refresh kept no origins of attachments."""
    commit: str
    """The latest that the folder was refreshed to or checked in at."""
    origins: dict[str, Origin] = Field(default_factory=dict)
    """The origins that are not `commit`, by the file's path in NFC."""
    hide: tuple[str, ...] = ()
    """What the exporting launch hid. Those notes are absent, and were not deleted."""
    sending: Sending | None = None
    refreshing: str | None = None
    """The commit of a refresh that has begun to replace files."""
    keeper: str | None = None
    """Once it is synced: the home, and the place, in which its files were last seen."""
    told: tuple[str, ...] = ()
    """Hashes of the refusals that the last sync reported."""


def marker_name(commit: str) -> str:
    return f"Exported from commit {commit[:12]}.md"


def marker_text(commit: str, vault: str) -> bytes:
    return (
        f"# Exported copy\n\nThis folder is a copy of commit `{commit}` of {vault}.\n"
        "`journal sync` saves the changes made here and brings it up to date. Leave this note "
        "until then: it says where your changes started from.\n"
    ).encode()


def markers(folder: Path) -> list[Path]:
    return [file for file in folder.glob("Exported from commit *") if MARKER.fullmatch(file.name)]


def is_export(folder: Path) -> bool:
    return (folder / LEDGER).is_file() or bool(markers(folder))


def exported_files(snapshot: Snapshot) -> list[tuple[str, Node]]:
    """The receipts, which may outnumber the notes, are not even listed."""
    store, pending, found = snapshot.store, [("", snapshot.tree)], []
    while pending:
        prefix, tree = pending.pop()
        for name, node in store.tree(tree).items():
            if node[0] != FOLDER:
                found.append((prefix + name, node))
            elif prefix or name != ".journal":
                pending.append((f"{prefix}{name}/", node[1]))
    return sorted(file for file in found if not store.hides(file[0], file[1][1]))


def write_in(folder: Path, name: str, content: bytes) -> None:
    make_folder(drafts := folder / DRAFTS)
    write_atomically(folder / name, content, staging=drafts, private=True)
    with suppress(OSError):  # A refresh that is under way has files there.
        drafts.rmdir()


class Ledger:
    def __init__(self, folder: Path, mirror: Mirror, entries: Entries | None = None) -> None:
        """The mirror must have been fetched. `entries` are for a folder that has none yet."""
        self.folder, self._mirror = folder, mirror
        self.entries = entries or self._read()
        self._saved = None if entries else self.entries
        self._listed: dict[str, tuple[str, Node]] | None = None
        for commit in {self.entries.commit, *(o.commit for o in self.entries.origins.values())}:
            if not mirror.knows(commit):
                raise self._foreign(commit)

    @property
    def listed(self) -> dict[str, tuple[str, Node]]:
        """The files of the ledger's commit, less what was hidden then, whatever is hidden today."""
        if self._listed is None:
            self._listed = self._list(self.entries.commit, self.entries.hide)
        return self._listed

    def files_at(self, commit: str, hide: tuple[str, ...]) -> dict[str, tuple[str, Node]]:
        """Git's spellings and nodes, by path in NFC."""
        is_own = (commit, hide) == (self.entries.commit, self.entries.hide)
        return self.listed if is_own else self._list(commit, hide)

    def _list(self, commit: str, hide: tuple[str, ...]) -> dict[str, tuple[str, Node]]:
        found: dict[str, tuple[str, Node]] = {}
        for path, node in exported_files(Snapshot(self._mirror.store.hiding(hide), commit)):
            if (key := composed(path)) == path or key not in found:
                found[key] = path, node
        return found

    def blobs(self) -> dict[str, str]:
        """Of every file that has an origin."""
        origins = self.entries.origins
        listed = {p: n[1] for p, (_, n) in self.listed.items() if is_file(n) and p not in origins}
        return listed | {path: origin.blob for path, origin in origins.items() if origin.blob}

    def origin(self, path: str) -> Origin:
        return self.entries.origins.get(path := composed(path)) or self._listed_origin(path)

    def place(self, origin: Origin, head: str) -> str:
        """Where `head` has the note that a file stands for."""
        return present_path(self._mirror, head, origin.commit, origin.path)

    def content(self, origin: Origin) -> bytes:
        if origin.text is not None:
            return origin.text.encode()
        return self._mirror.store.get(origin.blob).data if origin.blob else b""

    def update(self, **fields: object) -> None:
        """Changes the entries in memory. `save` writes them to the folder."""
        if fields.get("commit", self.entries.commit) != self.entries.commit or (
            fields.get("hide", self.entries.hide) != self.entries.hide
        ):
            self._listed = None
        self.entries = self.entries.model_copy(update=fields)

    def set_origins(self, origins: dict[str, Origin]) -> None:
        """Stores only those that the ledger's commit does not imply."""
        stored = dict(self.entries.origins)
        for path, origin in origins.items():
            implied = self._listed_origin(path)
            is_same = origin.blob == implied.blob and (
                not origin.blob or origin.path == implied.path
            )
            if (is_same and not origin.unmatched) or UNPRINTABLE.search(path):
                stored.pop(path, None)
            else:
                stored[path] = origin
        self.update(origins=stored)

    def agree(self, origins: dict[str, Origin], commit: str) -> None:
        """Notes that the vault at `commit` has taken in these versions."""
        at = {
            path: origin.model_copy(update={"commit": commit}) for path, origin in origins.items()
        }
        # Moving along keeps the ledger short through a check-in of thousands of files.
        is_later = self._mirror.history.reaches(commit, self.entries.commit)
        self.set_origins((self._move_to(commit) if is_later else {}) | at)
        self.update(sending=None)

    def save(self) -> None:
        if self.entries != self._saved:
            content = self.entries.model_dump_json(indent=1).encode()
            write_in(self.folder, LEDGER, content)
            self._saved = self.entries

    def _listed_origin(self, path: str) -> Origin:
        spelled, node = self.listed.get(path, (path, None))
        return Origin.model_construct(commit=self.entries.commit, path=spelled, blob=blob_of(node))

    def _move_to(self, commit: str) -> dict[str, Origin]:
        """Changes the ledger's commit. Returns the origins that it no longer implies."""
        store = self._mirror.store.hiding(self.entries.hide)
        old, new = (Snapshot(store, each) for each in (self.entries.commit, commit))
        changes = compare(store.tree, old.tree, new.tree)
        paths = {composed(path) for path, _, _ in changes if not path.startswith(".journal/")}
        before = {path: self.origin(path) for path in paths}
        for path in paths:
            if (found := new.locate(path)) and found[1][0] != FOLDER:
                self.listed[path] = found
            else:
                self.listed.pop(path, None)
        self.entries = self.entries.model_copy(update={"commit": commit})
        return before

    def _read(self) -> Entries:
        if (file := self.folder / LEDGER).is_file():
            try:
                return Entries.model_validate_json(file.read_bytes())
            except ValidationError:
                raise VaultError(
                    "not_an_export",
                    f"{file} is damaged, or from a later release. Upgrade, or {_ANEW}",
                ) from None
        if not (named := [found.name[-15:-3] for found in markers(self.folder)]):
            raise VaultError(
                "not_an_export",
                f'{self.folder} has no note "Exported from commit ...". Name the folder that '
                "`journal export` made, or take any other folder with `journal sync`.",
            )
        commits = []
        for prefix in named:
            try:
                commits.append(find_commit(self._mirror, prefix))
            except VaultError as error:
                if error.code != "commit_not_found":
                    raise
        if not commits:
            raise self._foreign(named[0])
        # An earlier export's marker may have been committed to the vault like any note.
        reaches = self._mirror.history.reaches
        latest = max(commits, key=lambda c: sum(reaches(c, o) for o in commits))
        return Entries(format=2, commit=latest)

    def _foreign(self, commit: str) -> VaultError:
        return VaultError(
            "commit_not_found",
            f"{self.folder} is a copy of commit {commit[:12]}, which {self._mirror.remote.name} "
            "does not have. Name its vault with --remote. If that commit was purged, or the folder "
            f"is to join this vault, {_ANEW}",
        )
