"""A cache of what a folder's files hold, so that an unchanged one is not read again."""

import json
import os
import tempfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from projector.plumbing.files import write_atomically


class Stamps:
    """A file's stamp is its size, its dates and its inode.

    A second write within one tick of the file system's clock leaves the same stamp. So, as in Git,
    a stamp is kept only if that clock had passed it before the file was read.
    """

    def __init__(self, file: Path, folder: Path, may_learn: bool) -> None:
        self._file, self._folder, self._may_learn = file, folder, may_learn
        self._blobs: dict[str, list[str]] = {}
        self._alike: dict[str, str] = {}
        self._has_learnt = False
        with suppress(OSError, ValueError, TypeError):
            self._blobs, self._alike = map(dict, json.loads(file.read_bytes()))

    def blob(self, path: str, status: os.stat_result) -> str | None:
        row = self._blobs.get(path)
        return row[1] if row and row[0] == _stamp(status) else None

    def is_settled(self, status: os.stat_result) -> bool:
        """Ask before reading the file."""
        return self._may_learn and max(status.st_mtime_ns, status.st_ctime_ns) < self._now

    def learn(self, path: str, status: os.stat_result, blob: str) -> None:
        self._blobs[path], self._has_learnt = [_stamp(status), blob], True

    def are_alike(self, blob: str, origin: str) -> bool:
        """Whether the two were found to differ only in how an editor saves them."""
        return self._alike.get(blob) == origin

    def learn_alike(self, blob: str, origin: str) -> None:
        self._alike[blob], self._has_learnt = origin, True

    def save(self, paths: set[str]) -> None:
        """Forgets the files that are not among `paths`."""
        if self._may_learn and self._has_learnt:
            blobs = {path: row for path, row in self._blobs.items() if path in paths}
            alike = {blob: self._alike[blob] for _, blob in blobs.values() if blob in self._alike}
            with suppress(OSError):  # The files are then read again.
                write_atomically(self._file, json.dumps([blobs, alike]).encode(), private=True)

    @cached_property
    def _now(self) -> int:
        """By the folder's own clock, which on a network drive is not this machine's."""
        try:
            with tempfile.TemporaryFile(prefix=".", dir=self._folder) as probe:
                return os.fstat(probe.fileno()).st_mtime_ns
        except OSError:
            return 0


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
