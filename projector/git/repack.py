"""Upkeep of a folder of packs, in bounded steps that a kill can interrupt anywhere.

The merged pack is complete before any of its sources is marked, and marked before it is deleted.
A marker names the merged pack, and is void without it. Git may be repacking the same folder, so
only packs that we named and that have no .keep are merged.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from projector.git.object_files import is_replaced
from projector.git.pack_file import PackEntry, PackFile
from projector.git.packer import MAX_DEPTH, Packer
from projector.git.packs import OUR_NAME, matches_checksum, staging, stale_index, write_pack

MERGE_AT = 16
MAX_MERGE_BYTES = 8 << 20
# An object takes 28 bytes of an index, and some 500 of memory in a merge.
_MEMORY_PER_INDEX_BYTE = 18
_EMPTY_INDEX_BYTES = 1072
ABANDONED_SECONDS = 24 * 3600
# Git itself takes an older gc.pid for that of a process that died.
_GC_SECONDS = 12 * 3600


def compact(folder: Path, release: Callable[[], None]) -> None:
    """Merges small packs, since every pack slows every lookup. `release` closes our handles."""
    _merge_if_due(folder, release)
    # Git can index a pack just as a merge deletes it. Git's own repack drops such an index too.
    for path in stale_index(folder):
        path.unlink(missing_ok=True)


def _merge_if_due(folder: Path, release: Callable[[], None]) -> None:
    names = [entry.name for entry in os.scandir(folder) if OUR_NAME.match(entry.name)]
    if sum(name.endswith(".idx") for name in names) < MERGE_AT or _git_needs_the_packs(folder):
        return
    if sum(_is_small(folder / name) for name in names if name.endswith(".pack")) < MERGE_AT:
        return
    # The lock only saves work: two merges of the same packs would both be complete.
    with suppress(Timeout), FileLock(folder.parent / "info" / "compact.lock", blocking=False):
        with suppress(FileNotFoundError):  # Git has repacked one of them meanwhile.
            if len(packs := _mergeable(folder)) >= MERGE_AT // 2:
                _merge(folder, packs)
        if not _git_needs_the_packs(folder):
            _sweep(folder, release)


def _git_needs_the_packs(folder: Path) -> bool:
    """A running gc fails if a pack goes, and so does a multi-pack index that lists it."""
    for sign in (folder.parent.parent / "gc.pid", folder.parent / "maintenance.lock"):
        with suppress(FileNotFoundError):
            if time.time() - sign.stat().st_mtime < _GC_SECONDS:
                return True
    return any(entry.name.startswith("multi-pack-index") for entry in os.scandir(folder))


def _merge(folder: Path, packs: list[Path]) -> None:
    # A multi-pack index that Git begins meanwhile takes each object from the newest pack, by whole
    # seconds. That must be the merged one, or Git would think it unused and delete it.
    for pack in packs:
        earlier = pack.stat().st_mtime_ns - 2 * 10**9
        with suppress(PermissionError):  # Another user's, or open on Windows.
            os.utime(pack, ns=(earlier, earlier))
    if merged := write_pack(folder, _entries(packs), anew=True):
        for pack in packs:
            pack.with_suffix(".merged").write_bytes(merged.stem.encode())


def _weight(pack: Path) -> int:
    """Its size or, if its objects are small, the memory that a merge needs to list them."""
    listed = pack.with_suffix(".idx").stat().st_size - _EMPTY_INDEX_BYTES
    return max(pack.stat().st_size, _MEMORY_PER_INDEX_BYTE * listed)


def _is_small(pack: Path) -> bool:
    """Only small packs are merged. A large one is never copied again, however many there are."""
    try:
        return _weight(pack) <= MAX_MERGE_BYTES // 2
    except FileNotFoundError:  # Another process has merged it meanwhile.
        return False


def _mergeable(folder: Path) -> list[Path]:
    """The packs to merge, newest first. One larger than all the smaller together is left out,
    to limit recopying."""
    suffixes: dict[str, set[str]] = {}
    for path in folder.iterdir():
        # Git may make one of its own packs again, under the same name, just as we delete it.
        if OUR_NAME.fullmatch(path.stem):
            suffixes.setdefault(path.stem, set()).add(path.suffix)
    # A pack with any other companion (.keep, .bitmap, .merged) is not ours to touch.
    plain = [folder / f"{stem}.pack" for stem, has in suffixes.items() if has == {".pack", ".idx"}]
    packs: list[Path] = []
    total = 0
    for size, pack in sorted((_weight(pack), pack) for pack in filter(_is_small, plain)):
        if total + size > MAX_MERGE_BYTES or (len(packs) >= MERGE_AT // 2 and size > total):
            break
        packs.append(pack)
        total += size
    return sorted(packs, key=lambda pack: -pack.stat().st_mtime_ns)


def _entries(paths: list[Path]) -> Iterator[PackEntry]:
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
                    entry = PackEntry(
                        raw_id, kind, ids[base] if base else None, len(data), compressed
                    )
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
            if is_replaced(str(marker), {path.name for path in folder.iterdir()}):
                for suffix in (".idx", ".pack"):
                    marker.with_suffix(suffix).unlink(missing_ok=True)
            marker.unlink(missing_ok=True)
    # What a crash left: temporary files, and packs that never got their index.
    for path in (*folder.iterdir(), *staging(folder).iterdir()):
        ours = path.suffix == ".pack" and OUR_NAME.fullmatch(path.stem)
        if path.name.startswith("tmp_") or (ours and not path.with_suffix(".idx").exists()):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > ABANDONED_SECONDS:
                    path.unlink()
