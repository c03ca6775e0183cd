"""The backup file: a zip of a Git bundle, a journal and a manifest. See docs/formats.md."""

import hashlib
import os
import shutil
import zipfile
import zlib
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from journal.errors import VaultError
from projector.git import packs
from projector.git.store import Store
from projector.git.walk import new_commits, new_object_ids
from projector.recovery.progress import Progress, tracked

FORMAT = 1
BUNDLE, JOURNAL, MANIFEST = "vault.bundle", "journal.db", "manifest.json"
_MAX_MANIFEST_BYTES = 1 << 16


class _Versioned(BaseModel):
    format: int


class Manifest(_Versioned):
    created: datetime
    vault: str
    branch: str
    journal_branches: tuple[str, str]
    """The names under which the journal has this branch's events."""
    head: str
    sha256: dict[str, str]


def write_bundle(path: Path, store: Store, branch: str, head: str, progress: Progress) -> None:
    ids = list(new_object_ids(store, new_commits(store, head, lambda _: False)))
    with path.open("wb") as file:
        file.write(f"# v2 git bundle\n{head} refs/heads/{branch}\n{head} HEAD\n\n".encode())
        packs.stream_pack(file, len(ids), map(store.get, tracked(progress, "Bundling", ids)))


def read_bundle(path: Path, store: Store) -> None:
    with path.open("rb") as bundle:
        while bundle.readline().strip():
            pass
        store.receive(lambda file: shutil.copyfileobj(bundle, file))


def checksums(folder: Path) -> dict[str, str]:
    sums = {}
    for name in (BUNDLE, JOURNAL):
        with (folder / name).open("rb") as file:
            sums[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return sums


def pack(archive: Path, folder: Path, manifest: Manifest) -> None:
    with archive.open("wb") as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped:
            zipped.writestr(MANIFEST, manifest.model_dump_json(indent=2) + "\n")
            zipped.write(folder / BUNDLE, BUNDLE, zipfile.ZIP_STORED)
            zipped.write(folder / JOURNAL, JOURNAL)
        file.flush()
        os.fsync(file.fileno())


def unpack(archive: Path, folder: Path) -> Manifest:
    """Takes out only the members that it knows, and checks them."""
    with archive.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as zipped:
                with zipped.open(MANIFEST) as member:
                    text = member.read(_MAX_MANIFEST_BYTES).decode("utf-8-sig")
                if _Versioned.model_validate_json(text).format > FORMAT:
                    raise VaultError(
                        "backup_too_new", f"{archive} was made by a newer vault-journal. Upgrade."
                    )
                manifest = Manifest.model_validate_json(text)
                zipped.extractall(folder, [BUNDLE, JOURNAL])
        except ValidationError:
            raise damaged(archive, "its manifest is unreadable") from None
        except (
            zipfile.BadZipFile,
            zlib.error,
            KeyError,
            EOFError,
            ValueError,
            RuntimeError,
        ) as error:
            raise damaged(archive, str(error).strip("\"'")) from None
    if checksums(folder) != manifest.sha256:
        raise damaged(archive, "its checksums do not match")
    return manifest


def damaged(archive: Path, cause: str) -> VaultError:
    return VaultError(
        "backup_damaged",
        f"{archive} is damaged or is not a backup: {cause}. Use another copy.",
    )
