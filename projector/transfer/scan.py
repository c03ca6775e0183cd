"""The files that one look at the owner's folder found, and the places where it could not look."""

import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from journal.text import composed, folded
from projector.git.objects import make_blob
from projector.transfer.listing import DOTTED, is_private, is_within, listing
from projector.transfer.stamps import Stamps

_PLACEHOLDER = re.compile(r"(.*/|)\.([^/]+)\.icloud")
_TWINS = "two files have this name, in different Unicode normalisations: rename one"


class Unseen(NamedTuple):
    why: str
    failed: bool = True
    """False if it needs no cure."""


IN_CLOUD = Unseen("iCloud has not downloaded it", failed=False)
IN_MOTION = Unseen("it changed meanwhile, and waits for the next sync", failed=False)


def blob_of_file(file: Path) -> str | None:
    """It may be a film, so it is not read into memory."""
    if not file.is_file():
        return None
    with file.open("rb") as source:
        start = hashlib.sha1(b"blob %d\0" % os.fstat(source.fileno()).st_size)
        return hashlib.file_digest(source, lambda: start).hexdigest()


class Scan:
    """Paths are in NFC, however the file system spells them."""

    def __init__(self, root: Path, stamps: Stamps) -> None:
        self.root, self.stamps = root, stamps
        self.files: dict[str, str] = {}
        """Where each is on the disk."""
        self.folders: dict[str, str] = {}
        self.unseen: dict[str, Unseen] = {}
        """Files and folders of which nothing is known, so that nothing there is gone or new."""
        self._unseen_names: dict[str, Unseen] = {}
        self._statuses: dict[str, os.stat_result] = {}
        self._blobs: dict[str, str] = {}
        placeholders = []
        for path, entry, why in listing(root) if root.exists() else ():
            if why == DOTTED:
                placeholders += (
                    [found[1] + found[2]] if (found := _PLACEHOLDER.fullmatch(path)) else []
                )
            elif why:
                self.give_up(path.removesuffix("/"), Unseen(why))
            elif path.endswith("/"):
                self.folders.setdefault(path[:-1], entry.path)
            elif path in self._statuses:
                self.give_up(path, Unseen(_TWINS))
            elif not is_private(path):
                try:
                    self._statuses[path], self.files[path] = entry.stat(), entry.path
                except OSError as error:
                    self.give_up(path, _unreadable(error))
        for path in placeholders:
            if path not in self.files and not is_private(path):
                self.give_up(path, IN_CLOUD)

    def give_up(self, path: str, unseen: Unseen) -> None:
        self.unseen[path] = self._unseen_names[folded(path)] = unseen
        self.files.pop(path, None)
        if path in self.folders:
            self.files = {p: file for p, file in self.files.items() if not is_within(p, path)}

    def blocked(self, path: str) -> Unseen | None:
        """Why nothing is known of this path, which may lie in a folder that is unseen."""
        name = folded(path) if self.unseen and path not in self.files else ""
        while name and name not in self._unseen_names:
            name = name.rpartition("/")[0]
        return self._unseen_names.get(name)

    def size(self, path: str) -> int:
        return self._statuses[path].st_size

    def blob(self, path: str) -> str | None:
        """As the file was when it was last read. None if it cannot be, and it is then unseen."""
        if path not in self.files:
            return None
        status = self._statuses[path]
        if not (blob := self._blobs.get(path) or self.stamps.blob(path, status)):
            is_settled = self.stamps.is_settled(status)
            try:
                if not (blob := blob_of_file(Path(self.files[path]))):
                    raise FileNotFoundError
            except OSError as error:
                self.give_up(path, _unreadable(error))
                return None
            self._blobs[path] = blob
            if is_settled:
                self.stamps.learn(path, status, blob)
        return blob

    def read(self, path: str, limit: int) -> bytes | None:
        """Up to one byte more than `limit`. None as for `blob`."""
        if path not in self.files:
            return None
        try:
            with Path(self.files[path]).open("rb") as source:
                content = source.read(limit + 1)
        except OSError as error:
            self.give_up(path, _unreadable(error))
            return None
        if len(content) <= limit:
            self._blobs[path] = make_blob(content).id
        return content

    def file(self, path: str, spelled: str) -> Path:
        """Where the file is, or belongs. What is not on the disk yet is named as in `spelled`."""
        if path in self.files:
            return Path(self.files[path])
        names = (spelled if composed(spelled) == path else path).split("/")
        for depth in range(len(names) - 1, 0, -1):
            if folder := self.folders.get("/".join(path.split("/")[:depth])):
                return Path(folder, *names[depth:])
        return self.root.joinpath(*names)

    def respell(self, old: str, new: str, moved_to: Path | None = None) -> None:
        """From now on the folder `old` counts as `new`. It may have been `moved_to` that name."""
        was = self.folders[old]

        def renamed(path: str) -> str:
            return new + path[len(old) :] if is_within(path, old) else path

        def placed(path: str, file: str) -> str:
            return f"{moved_to}{file[len(was) :]}" if moved_to and is_within(path, old) else file

        self.files = {renamed(p): placed(p, file) for p, file in self.files.items()}
        self.folders = {renamed(p): placed(p, folder) for p, folder in self.folders.items()}
        self._statuses = {renamed(p): status for p, status in self._statuses.items()}
        self._blobs = {renamed(p): blob for p, blob in self._blobs.items()}


def _unreadable(error: OSError) -> Unseen:
    gone = isinstance(error, FileNotFoundError)
    return IN_MOTION if gone else Unseen(f"it cannot be read: {error.strerror}")
