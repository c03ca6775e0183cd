"""Upkeep of a folder of packs, in bounded steps that a kill can interrupt anywhere.

The merged pack is complete before any of its sources is marked, and marked before it is deleted.
"""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from projector.git.pack_file import Entry, PackFile
from projector.git.packer import MAX_DEPTH, Packer
from projector.git.packs import matches_checksum, write_pack

MERGE_AT = 16
MAX_MERGE_BYTES = 8 << 20
ABANDONED_SECONDS = 24 * 3600

_OUR_PACK = re.compile(r"pack-[0-9a-f]{40}-[0-9a-f]{8}\.pack")


def compact(folder: Path, release: Callable[[], None]) -> None:
    """Merges small packs, since every pack slows every lookup. `release` closes our handles."""
    names = [entry.name for entry in os.scandir(folder)]
    # Git's multi-pack index, a file or a folder of layers, breaks if a pack that it lists goes.
    indexed = any(name.startswith("multi-pack-index") for name in names)
    if sum(name.endswith(".idx") for name in names) < MERGE_AT or indexed:
        return
    if sum(_is_small(folder / name) for name in names if name.endswith(".pack")) < MERGE_AT:
        return
    # The lock only saves work: two merges of the same packs would both be complete.
    with suppress(Timeout), FileLock(folder.parent / "info" / "compact.lock", blocking=False):
        packs = _mergeable(folder)
        if len(packs) >= MERGE_AT // 2:
            write_pack(folder, _entries(packs), merging=True)
            for pack in packs:
                pack.with_suffix(".merged").touch()
        _sweep(folder, release)


def _is_small(pack: Path) -> bool:
    """A larger one is full. It is never copied again, however many of its kind there are."""
    try:
        return pack.stat().st_size <= MAX_MERGE_BYTES // 2
    except FileNotFoundError:  # Another process has merged it meanwhile.
        return False


def _mergeable(folder: Path) -> list[Path]:
    """Newest first. One larger than all smaller ones together is left, to limit recopying."""
    suffixes: dict[str, set[str]] = {}
    for path in folder.iterdir():
        suffixes.setdefault(path.stem, set()).add(path.suffix)
    # A pack with any other companion (.keep, .bitmap, .merged) is not ours to touch.
    plain = [folder / f"{stem}.pack" for stem, has in suffixes.items() if has == {".pack", ".idx"}]
    packs: list[Path] = []
    total = 0
    for size, pack in sorted((pack.stat().st_size, pack) for pack in filter(_is_small, plain)):
        if total + size > MAX_MERGE_BYTES or (len(packs) >= MERGE_AT // 2 and size > total):
            break
        packs.append(pack)
        total += size
    return sorted(packs, key=lambda pack: -pack.stat().st_mtime_ns)


def _entries(paths: list[Path]) -> Iterator[Entry]:
    """The newest version of an object stays whole, and older ones become deltas on it.

    The first copy is kept, so a delta's base is from the same pack or an earlier one: no cycles.
    """
    packer = Packer()
    seen: set[bytes] = set()
    for path in paths:
        if not matches_checksum(path) or not matches_checksum(path.with_suffix(".idx")):
            raise OSError(f"{path} is damaged")
        with closing(PackFile(str(path))) as pack:
            ids = pack.ids()
            loaded = _too_deep({place: pack.base_of(place) for place in ids})
            for place, raw_id in ids.items():
                if raw_id not in seen:
                    seen.add(raw_id)
                    kind, base, data, compressed = pack.read(place)
                    entry = Entry(raw_id, kind, ids[base] if base else None, len(data), compressed)
                    yield entry if base or place in loaded else packer.smaller(entry, data)


def _too_deep(bases: dict[int, int | None]) -> set[int]:
    """The whole objects on which a chain of deltas of the greatest depth rests."""
    found = set()
    for place in bases:
        depth = 0
        while (base := bases[place]) and depth <= len(bases):
            place, depth = base, depth + 1
        if depth >= MAX_DEPTH:
            found.add(place)
    return found


def _sweep(folder: Path, release: Callable[[], None]) -> None:
    if markers := list(folder.glob("*.merged")):
        release()
    for marker in markers:
        # Windows cannot delete a pack that another process reads. Its marker stays for next time.
        with suppress(PermissionError):
            for suffix in (".idx", ".pack", ".merged"):
                marker.with_suffix(suffix).unlink(missing_ok=True)
    # What a crash left: temporary files, and packs that never got their index.
    names = {entry.name for entry in os.scandir(folder)}
    for name in names:
        if name.startswith("tmp_") or (
            _OUR_PACK.fullmatch(name) and f"{name[:-5]}.idx" not in names
        ):
            with suppress(OSError):
                if time.time() - (folder / name).stat().st_mtime > ABANDONED_SECONDS:
                    (folder / name).unlink()
