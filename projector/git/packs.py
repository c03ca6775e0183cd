"""Writes pack files.

A pack exists for readers once its index does, and the index is renamed into place last. So a
crash leaves either every object of a pack or none.

`git repack` lists the packs, copies what the refs reach, and deletes all that it listed, except
those with a .keep file. So a pack that a ref is about to reach has one before it can be listed.
"""

import hashlib
import io
import os
import re
import secrets
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate, chain
from pathlib import Path
from typing import BinaryIO

from dulwich.object_format import SHA1
from dulwich.pack import pack_header_chunks, pack_object_header

from projector.git.arriving_pack import ArrivingPack, Row
from projector.git.pack_file import OFS_DELTA, PackEntry
from projector.plumbing.files import rename, sync_folder, temporary, write_atomically
from projector.plumbing.progress import downloads, unless_quick

OUR_NAME = re.compile(r"pack-[0-9a-f]{40}-[0-9a-f]{8}")
"""Unlike Git's names, which have no random part, it is never given twice."""

_KEPT_BY_US = b"vault-journal: a write is under way\n"

_LARGE = 1 << 31
"""A place from here on stands in the index's table of 64-bit places."""


def write_pack(
    folder: Path, entries: Iterable[PackEntry], anew: bool = False, keep: bool = False
) -> Path | None:
    """Of two entries with one ID the first is kept. Every delta's base must be among them.

    Returns the new pack. There is none if an equal one exists, unless `anew` or `keep` is given.
    With `keep`, neither Git nor a merge deletes it before `stop_keeping`.
    """
    with _draft(folder) as (draft, file):
        rows: dict[bytes, Row] = {}
        place = file.write(bytes(12))
        for entry in entries:
            if entry.id not in rows:
                base = rows.get(entry.base) if entry.base else None
                data = _encoded(entry, place - base[1] if base else None)
                rows[entry.id] = entry.id, place, zlib.crc32(data)
                place += file.write(data)
        if not rows:
            return None
        file.seek(0)
        file.writelines(pack_header_chunks(len(rows)))
        file.seek(0)
        checksum = hashlib.file_digest(file, "sha1").digest()
        file.write(checksum)
        _close_durably(file)
        return _install(folder, draft, rows.values(), checksum, anew, keep)


def stop_keeping(folder: Path) -> None:
    """Removes our .keep files, a killed process's too. Only one process at a time may have any."""
    for name in [entry.name for entry in os.scandir(folder) if entry.name.endswith(".keep")]:
        keep = folder / name
        with suppress(OSError):  # What Windows will not delete yet goes next time.
            # A kill can leave our .keep file empty, and then its pack was never written.
            if OUR_NAME.fullmatch(keep.stem) and (
                keep.read_bytes() == _KEPT_BY_US or not keep.with_suffix(".pack").exists()
            ):
                keep.unlink()


def staging(folder: Path) -> Path:
    """Holds unfinished files. Beside the packs, `git gc --prune=now` would delete them."""
    return folder.parent / "info"


def stream_pack(file: BinaryIO, count: int, entries: Iterable[PackEntry]) -> None:
    """A pack without an index, as a bundle holds it."""
    checksum = hashlib.sha1()
    for data in chain(pack_header_chunks(count), map(_encoded, entries)):
        checksum.update(data)
        file.write(data)
    file.write(checksum.digest())


def receive_pack(folder: Path, download: Callable[[ArrivingPack], object]) -> None:
    """Checks, indexes and installs the complete pack that `download` writes."""
    with _draft(folder) as (draft, file):
        download(pack := ArrivingPack(file, unless_quick(downloads.get())))
        if file.tell():
            rows, checksum = pack.finish()
            _close_durably(file)
            _install(folder, draft, rows, checksum)


def damaged(folder: Path) -> list[Path]:
    """The files that the disk cannot give, or that do not match the checksum kept for them."""
    found = []
    for index in sorted(folder.glob("*.idx")):
        for path in (index, index.with_suffix(".pack")):
            try:
                if not matches_checksum(path) or (
                    path != index and index not in found and _end(index)[:20] != _end(path)[20:]
                ):
                    found.append(path)
            except FileNotFoundError:  # Another process has merged it meanwhile.
                continue
            except PermissionError:
                raise
            except OSError:
                found.append(path)
    return found


def _end(path: Path) -> bytes:
    """An index ends in its pack's checksum and then its own, and a pack in its own."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 40))
        return file.read().rjust(40)


def stale_index(folder: Path) -> list[Path]:
    """Git's multi-pack index with its bitmaps, if it lists a pack that is gone."""
    try:
        with (folder / "multi-pack-index").open("rb") as file:
            listed = re.findall(rb"pack-[0-9a-f-]{40,49}(?=\.idx\0)", file.read(1 << 16))
    except FileNotFoundError:
        return []
    whole = all((folder / f"{name.decode()}.pack").exists() for name in listed)
    return [] if whole else [folder / "multi-pack-index", *folder.glob("multi-pack-index-*")]


def matches_checksum(path: Path) -> bool:
    checksum = hashlib.sha1()
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size - checksum.digest_size
        for start in range(0, size, 1 << 20):
            checksum.update(file.read(min(size - start, 1 << 20)))
        return file.read() == checksum.digest()


def _encoded(entry: PackEntry, distance: int | None = None) -> bytes:
    """Given the `distance` back to its base, a delta names the base by that, which is shorter."""
    kind, base = (OFS_DELTA, distance) if distance else (entry.kind, entry.base)
    return bytes(pack_object_header(kind, base, entry.size, SHA1)) + entry.compressed


def index_of(rows: Iterable[Row], pack_checksum: bytes) -> bytes:
    """Version 2 of Git's pack index. dulwich's writer makes a write a twentieth slower, since it
    writes and hashes each of the 256 counts on its own."""
    rows, counts, places, large = sorted(rows), [0] * 256, [], list[int]()
    for raw_id, place, _ in rows:
        counts[raw_id[0]] += 1
        if place >= _LARGE:
            large.append(place)
        places.append(place if place < _LARGE else _LARGE + len(large) - 1)
    body = b"".join(
        [
            struct.pack(">4s257L", b"\xfftOc", 2, *accumulate(counts)),
            *(row[0] for row in rows),
            struct.pack(f">{2 * len(rows)}L", *(row[2] for row in rows), *places),
            struct.pack(f">{len(large)}Q", *large),
            pack_checksum,
        ]
    )
    return body + hashlib.sha1(body, usedforsecurity=False).digest()


@contextmanager
def _draft(folder: Path) -> Iterator[tuple[Path, io.BufferedRandom]]:
    staging(folder).mkdir(exist_ok=True)
    draft = temporary(staging(folder))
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
    folder: Path,
    draft: Path,
    rows: Iterable[Row],
    checksum: bytes,
    anew: bool = False,
    keep: bool = False,
) -> Path | None:
    """Never replaces a file: processes often fetch the same pack, and Windows would refuse."""
    pack, prefix = None, f"pack-{checksum.hex()}-"
    alike = (Path(entry) for entry in os.scandir(folder) if entry.name.startswith(prefix))
    copies = [path for path in alike if path.suffix == ".pack"]
    # An equal pack may be about to go: a merge deletes its sources, and Git what it has listed.
    if anew or keep or not any(copy.with_suffix(".idx").exists() for copy in copies):
        pack = folder / f"{prefix}{secrets.token_hex(4)}.pack"
        if keep:
            pack.with_suffix(".keep").write_bytes(_KEPT_BY_US)
        rename(draft, pack)
        write_atomically(pack.with_suffix(".idx"), index_of(rows, checksum), draft.parent)
    sync_folder(folder)
    # Removes copies that a crash left without an index. Each writer lists the copies before it
    # adds its own, so two live writers cannot delete each other's.
    for copy in copies:
        with suppress(OSError):
            if not copy.with_suffix(".idx").exists():
                copy.unlink()
    return pack
