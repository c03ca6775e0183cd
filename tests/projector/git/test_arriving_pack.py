"""A pack is checked and indexed as it arrives, however its bytes are cut up."""

import io
import random
import zlib

import pytest

from projector.git.arriving_pack import ArrivingPack
from projector.git.packs import index_of
from projector.plumbing.progress import silent
from tests.benchmarks.corpus import repository_of
from tests.support.memory import allocated
from tests.support.person import git, git_bytes


def packed(folder, commits, *options):
    repository = repository_of(folder / "a.git", commits)
    return git_bytes(
        "pack-objects", "--all", "--stdout", "--no-reuse-delta", *options, cwd=repository
    )


def versions():
    lines = [f"line {number}\n" for number in range(100)]
    return [[("a.md", "".join(lines[n:])), ("empty.md", "")] for n in range(6)]


def received(data, step, file=None):
    pack = ArrivingPack(file or io.BytesIO(), silent)
    for start in range(0, len(data), step):
        pack.write(data[start : start + step])
    return index_of(*pack.finish())


@pytest.mark.parametrize("options", [(), ("--delta-base-offset",)])
def test_the_index_is_the_one_that_git_makes(tmp_path, options):
    (tmp_path / "a.pack").write_bytes(data := packed(tmp_path, versions(), *options))
    git("index-pack", "a.pack", cwd=tmp_path)
    assert "chain length" in git("verify-pack", "-v", "a.pack", cwd=tmp_path)
    for step in (1, 7, len(data)):
        assert received(data, step) == (tmp_path / "a.idx").read_bytes()


@pytest.mark.slow
def test_no_damage_gets_through(tmp_path):
    data = packed(tmp_path, versions(), "--delta-base-offset")
    flipped = (data[:at] + bytes([data[at] ^ 0x50]) + data[at + 1 :] for at in range(len(data)))
    for damaged in (*flipped, *(data[:at] for at in range(len(data))), data + b"x"):
        with pytest.raises((ValueError, zlib.error)):
            received(damaged, 500)


@pytest.mark.slow
def test_no_file_is_held_whole(tmp_path):
    files = [("video", random.Random(0).randbytes(20_000_000)), ("zeros", bytes(50_000_000))]
    data = packed(tmp_path, [files])
    with (tmp_path / "a.pack").open("w+b") as file, allocated() as memory:
        received(data, 65_000, file)
    assert memory.peak < 5_000_000
