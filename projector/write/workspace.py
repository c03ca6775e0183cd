"""A commit's notes with changes laid over them, in memory."""

from journal.errors import VaultError
from journal.events import FileChange
from journal.paths import is_note
from journal.request import check_note_size
from journal.text import composed, quoted
from projector.git.objects import FOLDER, is_file, make_blob
from projector.git.overlay import Overlay
from projector.git.trees import blob_at
from projector.markdown.suggest import suggestion
from projector.mirror.diffs import assemble_diff
from projector.mirror.renames import Changed
from projector.mirror.snapshot import Snapshot, note_text


class Workspace:
    def __init__(self, base: Snapshot) -> None:
        self.base = base
        self._changed: dict[str, bytes | None] = {}
        self._by_composed: dict[str, str] = {}
        self._files = Overlay(base.store.tree, base.tree)

    @property
    def changed(self) -> list[str]:
        """The notes that were made or changed here."""
        return [path for path, content in self.unsaved_notes.items() if content is not None]

    @property
    def unsaved_notes(self) -> dict[str, bytes | None]:
        return {path: content for path, content in self._changed.items() if is_note(path)}

    def copy(self) -> "Workspace":
        other = Workspace(self.base)
        for path, content in self._changed.items():
            other._changed[path] = content
            other._files.put(path, self._files.blob(path))
        other._by_composed = dict(self._by_composed)
        return other

    def paths(self) -> list[str]:
        return [*(path for path in self.base.notes if path not in self._changed), *self.changed]

    def attachments(self) -> list[str]:
        saved = (path for path, _ in self.base.attachments() if path not in self._changed)
        unsaved = (p for p, content in self._changed.items() if content is not None)
        return [*saved, *(path for path in unsaved if not is_note(path))]

    def blob(self, path: str) -> str | None:
        return self._files.blob(path)

    def find(self, path: str) -> str | None:
        """The existing file that `path` names, as Git spells it."""
        if found := self.base.locate(path):
            if not is_file(found[1]):
                raise _in_the_way(path, found[0], found[1][0])
            if self._changed.get(found[0], b"") is not None:
                return found[0]
        other = self._by_composed.get(composed(path))
        return other if other and self._changed[other] is not None else None

    def existing(self, path: str) -> str:
        if found := self.find(path):
            return found
        raise VaultError(
            "note_not_found",
            f"There is no note {quoted(path)}.{suggestion(path, self.paths())} "
            "Check the path, or use op create for a new note.",
        )

    def vacant(self, path: str) -> str:
        """The spelling that a new note gets: existing folders keep theirs, the rest is NFC."""
        if found := self.find(path):
            raise VaultError(
                "note_exists", f"{quoted(found)} already exists. Read it, then change it instead."
            )
        place = self._files.place(composed(path))
        if isinstance(place, str):
            return place
        if not place.by_case:
            raise _in_the_way(path, place.path, place.mode)
        raise VaultError(
            "case_collision",
            f"{quoted(path)} differs from {quoted(place.path)} by letter case alone, which "
            "Windows cannot tell apart. Use that spelling.",
        )

    def content(self, path: str) -> bytes:
        content = self._changed.get(path)
        if content is None:
            content = self.base.store.get(self._base_blob(path) or "").data
        return content

    def text(self, path: str) -> str:
        return note_text(path, self.content(path))

    def put(self, path: str, content: bytes) -> None:
        if path.endswith(".md"):
            check_note_size(path, len(content))
        self._changed[path] = content
        self._by_composed[composed(path)] = path
        self._files.put(path, make_blob(content).id)

    def remove(self, path: str) -> None:
        self._changed[path] = None
        self._files.put(path, None)

    def result(self) -> tuple[tuple[FileChange, ...], dict[str, bytes]]:
        """The paths that end up different from the base, and their new contents by blob ID."""
        files, contents = [], {}
        for path, content in sorted(self._changed.items()):
            before, after = self._base_blob(path), self._files.blob(path)
            if before != after:
                files.append(FileChange(path=path, before=before, after=after))
                if after and content is not None:
                    contents[after] = content
        return tuple(files), contents

    def paths_changed_from(self, earlier: "Workspace") -> list[str]:
        return [p for p in sorted(self._changed) if self._files.blob(p) != earlier._files.blob(p)]

    def diff_from(self, earlier: "Workspace") -> str:
        """A unified diff of the notes that were changed here since it was copied from `earlier`."""
        changes, contents = [], dict[str, bytes]()
        for path in filter(is_note, self.paths_changed_from(earlier)):
            sides = [(side._files.blob(path), side) for side in (earlier, self)]
            contents |= {blob: side.content(path) for blob, side in sides if blob}
            changes.append(Changed(path, sides[0][0], sides[1][0]))
        return assemble_diff(contents.__getitem__, changes).text

    def _base_blob(self, path: str) -> str | None:
        return blob_at(self.base.store.tree, self.base.tree, path)


def _in_the_way(path: str, obstacle: str, mode: int) -> VaultError:
    kinds = {FOLDER: "a folder", 0o120000: "a symbolic link", 0o160000: "a submodule"}
    return VaultError(
        "path_blocked",
        f"{quoted(path)} cannot be written: {quoted(obstacle)} is {kinds.get(mode, 'a file')}. "
        "Choose another path.",
    )
