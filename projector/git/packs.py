"""Writes and merges pack files.

A pack exists for readers once its index does, and the index is renamed into place last. So a
crash leaves either every object of a pack or none. `compact` removes its temporary files.
"""

import hashlib
import io
import os
import secrets
import struct
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from dulwich.object_format import SHA1
from dulwich.pack import (
    OFS_DELTA,
    REF_DELTA,
    PackData,
    load_pack_index,
    pack_object_header,
    write_pack_index_v2,
)
from filelock import FileLock, Timeout

from journal.held import rename
from projector.git.objects import TREE, Object
from projector.plumbing.files import sync_folder, temporary, write_atomically

MERGE_AT = 16
LARGE_PACK_BYTES = 32 << 20
ABANDONED_SECONDS = 24 * 3600

_Index = list[tuple[bytes, int, int | None]]
_Packed = tuple[bytes, bytes]
"""An object's binary ID, and its header and compressed data as they stand in a pack."""


def write_pack(folder: Path, objects: Iterable[Object]) -> None:
    _write(folder, map(_pack, objects))


def stream_pack(file: BinaryIO, count: int, objects: Iterable[Object]) -> None:
    """A pack without an index, as a bundle holds it."""
    checksum = hashlib.sha1()
    for data in chain([_header(count)], (_pack(item)[1] for item in objects)):
        checksum.update(data)
        file.write(data)
    file.write(checksum.digest())


def receive_pack(folder: Path, download: Callable[[BinaryIO], object]) -> None:
    """Checks, indexes and installs the complete pack that `download` writes to a file."""
    with _draft(folder) as (draft, file):
        download(file)
        if not file.tell():
            return
        _close_durably(file)
        with closing(PackData(draft, object_format=SHA1)) as data:
            data.check()
            index: _Index = list(data.sorted_entries())
            checksum = data.get_stored_checksum()
        _install(draft, index, checksum)


def compact(folder: Path, release: Callable[[], None]) -> None:
    """Merges small packs, since every pack slows every lookup. `release` closes our handles."""
    names = [entry.name for entry in os.scandir(folder)]
    # Git's multi-pack index, a file or a folder of layers, breaks if a pack that it lists goes.
    indexed = any(name.startswith("multi-pack-index") for name in names)
    if sum(name.endswith(".idx") for name in names) < MERGE_AT or indexed:
        return
    # The lock only saves work: two merges of the same packs would both be complete.
    with suppress(Timeout), FileLock(folder.parent / "info" / "compact.lock", blocking=False):
        packs = _mergeable(folder)
        if len(packs) >= MERGE_AT // 2:
            _write(folder, _entries(packs), merging=True)
            for pack in packs:
                pack.with_suffix(".merged").touch()
        _sweep(folder, release)


def damaged(folder: Path) -> list[Path]:
    """The files whose bytes do not match the checksum that they end in."""
    found = []
    for index in sorted(folder.glob("*.idx")):
        for path in (index, index.with_suffix(".pack")):
            with suppress(FileNotFoundError):  # Another process has merged it meanwhile.
                if not _matches_checksum(path):
                    found.append(path)
    return found


def _matches_checksum(path: Path) -> bool:
    checksum = hashlib.sha1()
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size - checksum.digest_size
        for start in range(0, size, 1 << 20):
            checksum.update(file.read(min(size - start, 1 << 20)))
        return file.read() == checksum.digest()


def _mergeable(folder: Path) -> list[Path]:
    """The packs to merge. One larger than all smaller ones together is left, to limit recopying."""
    suffixes: dict[str, set[str]] = {}
    for path in folder.iterdir():
        suffixes.setdefault(path.stem, set()).add(path.suffix)
    # A pack with any other companion (.keep, .bitmap, .merged) is not ours to touch.
    plain = [folder / f"{stem}.pack" for stem, has in suffixes.items() if has == {".pack", ".idx"}]
    packs: list[Path] = []
    total = 0
    for size, pack in sorted((pack.stat().st_size, pack) for pack in plain):
        if size > LARGE_PACK_BYTES or (len(packs) >= MERGE_AT // 2 and size > total):
            break
        packs.append(pack)
        total += size
    return packs


def _sweep(folder: Path, release: Callable[[], None]) -> None:
    if markers := list(folder.glob("*.merged")):
        release()
    for marker in markers:
        # Windows cannot delete a pack that another process reads. Its marker stays for next time.
        with suppress(PermissionError):
            for suffix in (".idx", ".pack", ".merged"):
                marker.with_suffix(suffix).unlink(missing_ok=True)
    for draft in folder.glob("tmp_*"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > ABANDONED_SECONDS:
                draft.unlink()


def _entries(packs: list[Path]) -> Iterator[_Packed]:
    """Each object once, copied without decompressing.

    The first copy is kept, so a delta's base is from the same pack or an earlier one: no cycles.
    """
    seen: set[bytes] = set()
    for pack in packs:
        with closing(load_pack_index(pack.with_suffix(".idx"), SHA1)) as index:
            ids = {offset: bytes(raw_id) for raw_id, offset, _ in index.iterentries()}
        data = pack.read_bytes()
        if hashlib.sha1(memoryview(data)[:-20]).digest() != data[-20:]:
            raise OSError(f"{pack} is damaged")
        offsets = sorted(ids)
        for start, end in zip(offsets, [*offsets[1:], len(data) - 20], strict=False):
            if ids[start] not in seen:
                seen.add(ids[start])
                yield ids[start], _relocatable(data[start:end], start, ids)


def _relocatable(entry: bytes, offset: int, ids: dict[int, bytes]) -> bytes:
    """Makes a delta name its base by ID rather than by distance."""
    if entry[0] >> 4 & 7 != OFS_DELTA:
        return entry
    size_end = next(i for i, byte in enumerate(entry) if byte < 0x80) + 1
    end, distance = size_end, entry[size_end] & 0x7F
    while entry[end] & 0x80:
        end += 1
        distance = (distance + 1) << 7 | entry[end] & 0x7F
    first = bytes([entry[0] & 0x8F | REF_DELTA << 4])
    return first + entry[1:size_end] + ids[offset - distance] + entry[end + 1 :]


def _header(count: int) -> bytes:
    return struct.pack(">4sII", b"PACK", 2, count)


def _pack(item: Object) -> _Packed:
    header = pack_object_header(item.type, None, len(item.data), SHA1)
    level = 0 if item.type == TREE else 1  # Trees are mostly hashes, which do not compress.
    return bytes.fromhex(item.id), bytes(header) + zlib.compress(item.data, level)


def _write(folder: Path, entries: Iterable[_Packed], merging: bool = False) -> None:
    with _draft(folder) as (draft, file):
        index: _Index = []
        offset = file.write(bytes(12))
        for raw_id, entry in entries:
            index.append((raw_id, offset, zlib.crc32(entry)))
            offset += file.write(entry)
        if not index:
            return
        file.seek(0)
        file.write(_header(len(index)))
        file.seek(0)
        checksum = hashlib.file_digest(file, "sha1").digest()
        file.write(checksum)
        _close_durably(file)
        _install(draft, sorted(index), checksum, merging)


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


def _install(draft: Path, index: _Index, checksum: bytes, merging: bool = False) -> None:
    """Never replaces a file: processes often fetch the same pack, and Windows would refuse."""
    folder, prefix = draft.parent, f"pack-{checksum.hex()}-"
    alike = (Path(entry) for entry in os.scandir(folder) if entry.name.startswith(prefix))
    copies = [path for path in alike if path.suffix == ".pack"]
    # A merge can equal one of the packs that it is about to delete.
    if merging or not any(copy.with_suffix(".idx").exists() for copy in copies):
        pack = folder / f"{prefix}{secrets.token_hex(4)}.pack"
        buffer = io.BytesIO()
        write_pack_index_v2(buffer, index, checksum)
        rename(draft, pack)
        write_atomically(pack.with_suffix(".idx"), buffer.getvalue())
    sync_folder(folder)
    # Removes copies that a crash left without an index. Each writer lists the copies before it
    # adds its own, so two live writers cannot delete each other's.
    for copy in copies:
        with suppress(OSError):
            if not copy.with_suffix(".idx").exists():
                copy.unlink()
