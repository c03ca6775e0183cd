"""Packs stay small, and Git agrees with what is in them."""

import os
import random
from contextlib import closing

import pytest
from dulwich.pack import write_pack_index_v2
from hypothesis import given
from hypothesis import strategies as st

from projector.git import repack
from projector.git.objects import FILE, FOLDER, Tree, make_blob, make_tree
from projector.git.pack_file import PackFile
from projector.git.packer import MAX_DEPTH
from projector.git.store import Store, create_bare
from tests.support.person import git
from tests.support.requests import change, create, save

LONG = "".join(f"{random.Random(n).random()}\n" for n in range(3000))


@pytest.fixture
def store(tmp_path):
    create_bare(tmp_path / "store.git")
    with closing(Store(tmp_path / "store.git", "")) as store:
        yield store


def size(repository):
    return sum(pack.stat().st_size for pack in repository.glob("objects/pack/*.pack"))


def depth(repository):
    packs = repository.glob("objects/pack/*.pack")
    lines = [line for pack in packs for line in git("verify-pack", "-s", pack).splitlines()]
    return max(int(line.split()[3][:-1]) for line in lines if line.startswith("chain"))


def test_appends_do_not_store_the_note_again(vault, remote):
    save(vault, create("long.md", LONG))
    whole = size(remote)
    for number in range(2 * repack.MERGE_AT - 2):
        save(vault, change("append", "long.md", content=f"Line {number}"))
    for repository in (remote, vault.mirror.store.repository):
        assert size(repository) < 5 * whole
        assert git("fsck", "--strict", "--no-dangling", cwd=repository) == ""


@pytest.mark.parametrize("at_once", [True, False])
def test_chains_of_deltas_are_bounded(store, monkeypatch, at_once):
    monkeypatch.setattr(repack, "MERGE_AT", 4)
    monkeypatch.setattr(os, "fsync", lambda _: None)
    blobs = [make_blob(LONG[: 9000 + n].encode()) for n in range(200)]
    for batch in [blobs] if at_once else zip(blobs):
        store.add(batch)
    assert 1 < depth(store.repository) <= MAX_DEPTH
    assert [store.get(blob.id) for blob in blobs] == blobs


@pytest.mark.parametrize(
    "repack",
    [
        ["repack", "-adf"],
        ["-c", "repack.useDeltaBaseOffset=false", "repack", "-adf"],
        ["-c", "pack.indexVersion=1", "repack", "-adf"],
    ],
)
@pytest.mark.sampled
def test_a_new_mirror_keeps_the_remotes_deltas_but_no_dropped_text(vault, person, remote, repack):
    for number in range(5):
        head = person.commit({"long.md": LONG + "x" * number})
    dropped = person.commit({"long.md": LONG + "a secret, which is the longest version"})
    git(*repack, cwd=remote)
    person.force_push(head)
    assert vault.head() == head
    mirror = vault.mirror.store
    assert size(mirror.repository) < 1.5 * size(remote)
    assert not mirror.has(git("rev-parse", f"{dropped}:long.md", cwd=remote))
    assert git("fsck", "--strict", "--no-dangling", cwd=mirror.repository) == ""


def test_objects_are_found_in_alternates(vaults, remote, tmp_path):
    git("clone", "--bare", "--shared", remote, tmp_path / "shared.git")
    assert save(vaults(remote=tmp_path / "shared.git"), create()).status == "committed"


def test_an_index_holds_places_past_two_gigabytes(tmp_path):
    places = {bytes([n]) * 20: place for n, place in enumerate([1 << 33, 12, 1 << 31])}
    with (tmp_path / "a.idx").open("wb") as index:
        write_pack_index_v2(index, [(i, place, 7) for i, place in places.items()], bytes(20))
    (tmp_path / "a.pack").touch()
    shown = git("show-index", input=(tmp_path / "a.idx").read_bytes()).splitlines()
    assert [int(line.split()[0]) for line in shown] == list(places.values())
    with closing(PackFile(str(tmp_path / "a.pack"))) as pack:
        assert {raw_id: pack.find(raw_id) for raw_id in places} == places


def test_what_a_crash_left_long_ago_is_removed(store):
    folder = store.repository / "objects" / "pack"
    old, recent, gits = (
        folder / f"pack-{'a' * 40}{end}.pack" for end in ("-00000000", "-11111111", "")
    )
    for orphan in (old, recent, gits):
        orphan.touch()
    for orphan in (old, gits):
        os.utime(orphan, (0, 0))
    for number in range(repack.MERGE_AT):
        store.add([make_blob(b"%d" % number)])
    assert [orphan.exists() for orphan in (old, recent, gits)] == [False, True, True]


def test_an_earlier_releases_index_is_removed(vault):
    vault.mirror.folder.mkdir(parents=True)
    (old := vault.mirror.folder / "history-0.db").touch()
    vault.history()
    assert not old.exists() and list(vault.mirror.folder.glob("history-*.db"))


# Hashes that look like the start or the end of an entry.
HASHES = [(b"100644 a\0" * 3)[:20].hex(), bytes(20).hex(), (b" b\0" * 7)[:20].hex()]
ENTRIES = st.dictionaries(
    st.text("ab. 4", min_size=1, max_size=3),
    st.tuples(st.sampled_from([FILE, FOLDER]), st.sampled_from(HASHES)),
    max_size=60,
)


@given(ENTRIES, ENTRIES, ENTRIES)
def test_trees_differ_exactly_where_their_entries_do(shared, only_old, only_new):
    old, new = shared | only_old, shared | only_new
    expected = [(n, old.get(n), new.get(n)) for n in sorted(old | new) if old.get(n) != new.get(n)]
    assert list(Tree(make_tree(old).data).differing(Tree(make_tree(new).data))) == expected


def test_full_packs_are_never_copied_again(tmp_path, monkeypatch):
    monkeypatch.setattr(repack, "MAX_MERGE_BYTES", 100_000)
    create_bare(tmp_path / "a.git")
    folder, draw = tmp_path / "a.git" / "objects" / "pack", random.Random(0)
    with closing(Store(tmp_path / "a.git", "")) as store:
        for _ in range(repack.MERGE_AT - 2):
            store.add([make_blob(draw.randbytes(60_000))])
        full = set(folder.glob("*.pack"))
        for number in range(2 * repack.MERGE_AT):
            store.add([make_blob(b"%d" % number)])
    assert full < set(folder.glob("*.pack"))
    assert len(list(folder.glob("*.pack"))) < len(full) + repack.MERGE_AT


def test_a_pack_of_many_small_objects_is_full_too(tmp_path, monkeypatch):
    monkeypatch.setattr(repack, "MAX_MERGE_BYTES", 100_000)
    create_bare(tmp_path / "a.git")
    with closing(Store(tmp_path / "a.git", "")) as store:
        store.add([make_blob(b"many %d" % number) for number in range(200)])
        [full] = (tmp_path / "a.git").glob("objects/pack/*.pack")
        for number in range(repack.MERGE_AT):
            store.add([make_blob(b"%d %d" % (number, n)) for n in range(15)])
    assert full.exists()
    assert len(list(full.parent.glob("*.pack"))) < repack.MERGE_AT
