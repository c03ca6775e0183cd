"""What a home keeps about the owner's folder of one vault, beside that vault's journal."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import Field

from journal.errors import VaultError
from journal.folder import make_folder
from journal.request import Frozen
from projector.launch import Launch
from projector.plumbing.files import write_atomically

_PAUSE = 0.25


class _Stored(Frozen):
    home: str = ""
    """Random, so that no other home has it."""
    folders: dict[str, str] = Field(default_factory=dict)
    """By branch."""


class HomeRecord:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._file = launch.journal.path.with_suffix(".folder")

    @property
    def folder(self) -> Path | None:
        """The one that `sync` takes if none is named."""
        found = self._read().folders.get(self._launch.mirror.branch.name or "")
        return Path(found) if found else None

    def remember(self, folder: Path) -> None:
        if folder != self.folder:
            stored, branch = self._read(), self._launch.mirror.branch.name or ""
            folders = stored.folders | {branch: str(folder)}
            self._write(_Stored(home=stored.home, folders=folders))

    def keeper(self, folder: Path, create: bool) -> str:
        """Names this home and this place together."""
        if not (stored := self._read()).home and create:
            self._write(stored := _Stored(home=secrets.token_hex(16), folders=stored.folders))
        return hashlib.sha256(stored.home.encode() + os.fsencode(folder)).hexdigest()[:16]

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Two commands of one home never work on a folder at once."""
        make_folder(self._file.parent)
        lock, budget = FileLock(self._file.with_suffix(".folder-lock")), self._launch.budget()
        while True:
            with suppress(Timeout):
                lock.acquire(blocking=False)
                break
            if budget.left <= 0:
                raise VaultError(
                    "folder_busy",
                    "Another `journal sync`, `checkin` or `export --refresh` is still running. "
                    "Run this again when it has ended.",
                )
            self._launch.mirror.clock.sleep(_PAUSE)
        try:
            yield
        finally:
            lock.release()

    def _read(self) -> _Stored:
        try:
            return _Stored.model_validate(json.loads(self._file.read_bytes()), extra="ignore")
        except FileNotFoundError:
            return _Stored()
        except ValueError:
            raise VaultError(
                "invalid_settings",
                f"{self._file} is damaged. Delete it, and run `journal sync DIR` again.",
            ) from None

    def _write(self, stored: _Stored) -> None:
        # Unlike pydantic, json can spell a path that is not UTF-8.
        write_atomically(self._file, json.dumps(dict(stored), indent=1).encode(), private=True)
