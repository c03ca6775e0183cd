"""The backup file: a zip of a Git bundle, a journal and a manifest. See docs/formats.md."""

import errno
import hashlib
import lzma
import os
import shutil
import zipfile
import zlib
from datetime import datetime
from itertools import starmap
from pathlib import Path

from dulwich.refs import Ref, check_ref_format
from pydantic import BaseModel, Field, ValidationError, field_validator

from journal.errors import VaultError
from journal.text import one_line
from projector.git import packs
from projector.git.history_packer import HistoryPacker
from projector.git.store import Store
from projector.git.walk import new_commits, new_versions
from projector.plumbing.private import new_file
from projector.plumbing.progress import Progress, tracked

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
    head: str = Field(pattern="^[0-9a-f]{40}$")
    sha256: dict[str, str]

    @field_validator("branch")
    @classmethod
    def _legal(cls, branch: str) -> str:
        if not check_ref_format(Ref(f"refs/heads/{branch}".encode())):
            raise ValueError("Git does not allow this branch name")
        return branch


def _bundle_header(branch: str, head: str) -> bytes:
    return f"# v2 git bundle\n{head} refs/heads/{branch}\n{head} HEAD\n\n".encode()


def write_bundle(path: Path, store: Store, branch: str, head: str, progress: Progress) -> None:
    commits = new_commits(store, head, lambda _: False)
    versions = [version for _, added in new_versions(store, commits) for version in added]
    entries = starmap(HistoryPacker(store.get).entry, tracked(progress, "Bundling", versions))
    with path.open("wb") as file:
        file.write(_bundle_header(branch, head))
        packs.stream_pack(file, len(versions), entries)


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
    archive.unlink(missing_ok=True)
    with new_file(archive) as file:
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
                    text = member.read(_MAX_MANIFEST_BYTES)
                if _Versioned.model_validate_json(text).format > FORMAT:
                    raise too_new(archive)
                manifest = Manifest.model_validate_json(text)
                zipped.extractall(folder, [BUNDLE, JOURNAL])
        except ValidationError:
            raise damaged(archive, "its manifest is unreadable") from None
        except (
            zipfile.BadZipFile,
            zlib.error,
            lzma.LZMAError,
            OverflowError,
            KeyError,
            EOFError,
            ValueError,
            RuntimeError,
        ) as error:
            raise damaged(
                archive, one_line(str(error).strip("\"'"), 120) or "it ends early"
            ) from None
        except OSError as error:
            # A wrong offset or compression method. Any other error is the disk's.
            if error.errno not in (None, errno.EINVAL):
                raise
            raise damaged(archive, "its table of contents is wrong") from None
    if checksums(folder) != manifest.sha256:
        raise damaged(archive, "its checksums do not match")
    # No checksum covers the manifest itself.
    header = _bundle_header(manifest.branch, manifest.head)
    with (folder / BUNDLE).open("rb") as bundle:
        if bundle.read(len(header)) != header:
            raise damaged(archive, "its manifest and its bundle name different heads")
    return manifest


def too_new(archive: Path) -> VaultError:
    return VaultError("backup_too_new", f"{archive} was made by a newer vault-journal. Upgrade.")


def damaged(archive: Path, cause: str) -> VaultError:
    return VaultError(
        "backup_damaged",
        f"{archive} is damaged or is not a backup: {cause}. Use another copy.",
    )
