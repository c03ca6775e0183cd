"""Writes pack files.

A pack exists for readers once its index does, and the index is renamed into place last. So a
crash leaves either every object of a pack or none.
"""

import hashlib
import io
import os
import secrets
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from journal.held import rename
from projector.git.objects import Object
from projector.git.pack_file import Entry, encoded, index_row, make_index, pack_header, place_in
from projector.git.packer import Packer
from projector.plumbing.files import sync_folder, temporary, write_atomically


def write_pack(folder: Path, entries: Iterable[Entry], merging: bool = False) -> None:
    """Of two entries with one ID the first is kept. Every delta's base must be among them."""
    with _draft(folder) as (draft, file):
        rows: dict[bytes, int] = {}
        place = file.write(bytes(12))
        for entry in entries:
            if entry.id not in rows:
                base = rows.get(entry.base) if entry.base else None
                data = encoded(entry, base and place - place_in(base))
                rows[entry.id] = index_row(place, zlib.crc32(data))
                place += file.write(data)
        if not rows:
            return
        file.seek(0)
        file.write(pack_header(len(rows)))
        file.seek(0)
        checksum = hashlib.file_digest(file, "sha1").digest()
        file.write(checksum)
        _close_durably(file)
        _install(draft, rows, checksum, merging)


def stream_pack(file: BinaryIO, count: int, objects: Iterable[Object]) -> None:
    """A pack without an index, as a bundle holds it."""
    checksum = hashlib.sha1()
    for data in chain([pack_header(count)], map(encoded, map(Packer().entry, objects))):
        checksum.update(data)
        file.write(data)
    file.write(checksum.digest())


def receive_pack(folder: Path, download: Callable[[BinaryIO], object]) -> None:
    """Checks, indexes and installs the complete pack that `download` writes to a file."""
    from dulwich.object_format import SHA1
    from dulwich.pack import PackData

    with _draft(folder) as (draft, file):
        download(file)
        if not file.tell():
            return
        _close_durably(file)
        with closing(PackData(draft, object_format=SHA1)) as data:
            data.check()
            rows = {bytes(i): index_row(place, crc or 0) for i, place, crc in data.iterentries()}
            checksum = data.get_stored_checksum()
        _install(draft, rows, checksum)


def damaged(folder: Path) -> list[Path]:
    """The files whose bytes do not match the checksum that they end in."""
    found = []
    for index in sorted(folder.glob("*.idx")):
        for path in (index, index.with_suffix(".pack")):
            with suppress(FileNotFoundError):  # Another process has merged it meanwhile.
                if not matches_checksum(path):
                    found.append(path)
    return found


def matches_checksum(path: Path) -> bool:
    checksum = hashlib.sha1()
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size - checksum.digest_size
        for start in range(0, size, 1 << 20):
            checksum.update(file.read(min(size - start, 1 << 20)))
        return file.read() == checksum.digest()


@contextmanager
def _draft(folder: Path) -> Iterator[tuple[Path, io.BufferedRandom]]:
    draft = temporary(folder)
    try:
        with draft.open("x+b") as file:
            yield draft, file
    finally:
        draft.unlink(missing_ok=True)


def _close_durably(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
    file.close()


def _install(
    draft: Path, rows: Mapping[bytes, int], checksum: bytes, merging: bool = False
) -> None:
    """Never replaces a file: processes often fetch the same pack, and Windows would refuse."""
    folder, prefix = draft.parent, f"pack-{checksum.hex()}-"
    alike = (Path(entry) for entry in os.scandir(folder) if entry.name.startswith(prefix))
    copies = [path for path in alike if path.suffix == ".pack"]
    # A merge can equal one of the packs that it is about to delete.
    if merging or not any(copy.with_suffix(".idx").exists() for copy in copies):
        pack = folder / f"{prefix}{secrets.token_hex(4)}.pack"
        rename(draft, pack)
        write_atomically(pack.with_suffix(".idx"), make_index(rows, checksum))
    sync_folder(folder)
    # Removes copies that a crash left without an index. Each writer lists the copies before it
    # adds its own, so two live writers cannot delete each other's.
    for copy in copies:
        with suppress(OSError):
            if not copy.with_suffix(".idx").exists():
                copy.unlink()
