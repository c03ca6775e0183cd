"""What an export's files were when they last agreed with the vault.

A new export needs only its marker, whose name gives the commit. The ledger file appears when some
file has another origin: after a check-in, a refresh, or when files were left out.
"""

import re
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from journal.errors import VaultError
from journal.permissions import matches
from journal.request import Frozen
from journal.text import composed
from projector.git.objects import Node, make_blob
from projector.git.trees import compare
from projector.mirror.lineage import present_path
from projector.mirror.mirror import Mirror
from projector.mirror.revisions import find_commit
from projector.mirror.snapshot import Snapshot
from projector.plumbing.files import write_atomically

MARKER = re.compile(r"Exported from commit ([0-9a-f]{12})\.md")
LEDGER = ".journal-export.json"


class Origin(Frozen):
    """The version that a file's edits start from, and the vault's file that it stands for."""

    commit: str
    path: str
    blob: str | None
    """None if there was no such file."""
    text: str | None = None
    """The text that was checked in. If it was merged, the vault has no blob with just this text."""


class Sending(Frozen):
    """A check-in that may have been saved. Its origins count once it is known to be."""

    request_id: str
    origins: dict[str, Origin]


class Entries(Frozen):
    format: Literal[1] = 1
    commit: str
    origins: dict[str, Origin] = Field(default_factory=dict)
    """The origins that are not `commit`, by the file's path in NFC."""
    hide: tuple[str, ...] = ()
    """What the exporting launch hid. Those notes are absent, and were not deleted."""
    sending: Sending | None = None
    refreshing: str | None = None
    """The commit of a refresh that has begun to replace files."""


def marker_name(commit: str) -> str:
    return f"Exported from commit {commit[:12]}.md"


def marker_text(commit: str, vault: str) -> bytes:
    return (
        f"# Exported copy\n\nThis folder is a copy of commit `{commit}` of {vault}.\n"
        "Changes made here reach the vault with `journal checkin`, and `journal export --refresh` "
        "brings it up to date. Both need this note.\n"
    ).encode()


def markers(folder: Path) -> list[Path]:
    return [file for file in folder.glob("Exported from commit *") if MARKER.fullmatch(file.name)]


def is_export(folder: Path) -> bool:
    return (folder / LEDGER).is_file() or bool(markers(folder))


def exported_files(snapshot: Snapshot) -> list[tuple[str, Node]]:
    return [
        (path, node) for path, node in _files(snapshot) if not snapshot.store.hides(path, node[1])
    ]


def _files(snapshot: Snapshot) -> list[tuple[str, Node]]:
    entries = compare(snapshot.store.tree, None, snapshot.tree)
    return [
        (path, node)
        for path, _, node in sorted(entries)
        if node and not path.startswith(".journal/")
    ]


def blob_of_file(file: Path) -> str | None:
    return make_blob(file.read_bytes()).id if file.is_file() else None


class Ledger:
    def __init__(self, folder: Path, mirror: Mirror) -> None:
        """The mirror must have been fetched."""
        self.folder, self._mirror = folder, mirror
        self.entries = self._read()
        for commit in (self.entries.commit, *(o.commit for o in self.entries.origins.values())):
            if not mirror.knows(commit):
                raise self._foreign(commit)
        if self.entries.refreshing:
            self._count_refreshed(self.entries.refreshing)

    @property
    def origins(self) -> dict[str, Origin]:
        return self._exported | self.entries.origins

    def origin(self, path: str) -> Origin:
        path = composed(path)
        known = self.entries.origins.get(path) or self._exported.get(path)
        return known or Origin(commit=self.entries.commit, path=path, blob=None)

    def place(self, origin: Origin, head: str) -> str:
        """Where `head` has the note that a file stands for."""
        return present_path(self._mirror, head, origin.commit, origin.path)

    def content(self, origin: Origin) -> bytes:
        if origin.text is not None:
            return origin.text.encode()
        return self._mirror.store.get(origin.blob).data if origin.blob else b""

    def update(self, **fields: object) -> None:
        """Changes the entries in memory. `save` writes them to the folder."""
        self.entries = self.entries.model_copy(update=fields)

    def agree(self, origins: dict[str, Origin], commit: str) -> None:
        """Notes that the vault at `commit` has taken in these versions."""
        at = {
            path: origin.model_copy(update={"commit": commit}) for path, origin in origins.items()
        }
        self.update(origins=self.entries.origins | at, sending=None)

    def save(self) -> None:
        content = self.entries.model_dump_json(indent=1).encode()
        write_atomically(self.folder / LEDGER, content, private=True)

    @cached_property
    def _exported(self) -> dict[str, Origin]:
        """The files as exported: less what the export hid, whatever is hidden today."""
        commit, hide = self.entries.commit, self.entries.hide
        return {
            composed(path): Origin(commit=commit, path=path, blob=node[1])
            for path, node in _files(Snapshot(self._mirror.store, commit))
            if not any(matches(path, glob) for glob in hide)
        }

    def _read(self) -> Entries:
        if (file := self.folder / LEDGER).is_file():
            try:
                return Entries.model_validate_json(file.read_bytes())
            except ValidationError:
                raise VaultError(
                    "not_an_export",
                    f"{file} is damaged, or from a later release. Upgrade, or export into a new "
                    "folder and copy your edits there.",
                ) from None
        if not (named := [found.name[-15:-3] for found in markers(self.folder)]):
            raise VaultError(
                "not_an_export",
                f'{self.folder} has no note "Exported from commit ...". Name the folder that '
                "`journal export` made, or bring other notes in with `journal import`.",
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
        return Entries(commit=max(commits, key=lambda c: sum(reaches(c, o) for o in commits)))

    def _count_refreshed(self, commit: str) -> None:
        """Moves the origins of the files that an interrupted refresh had already replaced or
        removed, so that they do not look like the owner's edits."""
        files = exported_files(Snapshot(self._mirror.store, commit))
        wanted: dict[str, str | None] = {origin.path: None for origin in self.origins.values()}
        wanted |= {path: node[1] for path, node in files}
        done = {
            composed(path): Origin(commit=commit, path=path, blob=blob)
            for path, blob in wanted.items()
            if self.origin(path).blob != blob and blob_of_file(self.folder / path) == blob
        }
        self.update(origins=self.entries.origins | done, refreshing=None)

    def _foreign(self, commit: str) -> VaultError:
        return VaultError(
            "commit_not_found",
            f"{self.folder} is a copy of commit {commit[:12]}, which {self._mirror.remote.name} "
            "does not have. Name its vault with --remote. If that commit was purged, export into a "
            "new folder and copy your edits there.",
        )
