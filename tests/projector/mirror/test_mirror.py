import os
import random
import shutil
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import DEFAULT, patch

import pytest

from projector.git import object_files, packs, repack
from projector.git.objects import make_blob, make_object, make_tree
from projector.git.pack_file import PackFile
from projector.git.store import Store, create_bare
from projector.mirror.history import History
from projector.remotes.remote import Draft
from tests.support.person import git
from tests.support.requests import create, save


@pytest.fixture
def store(tmp_path):
    create_bare(tmp_path / "store.git")
    with closing(Store(tmp_path / "store.git", "")) as store:
        yield store


def pack_count(store):
    return len(list(store.repository.glob("objects/pack/*.idx")))


@pytest.mark.parametrize("seed", range(3))
def test_ancestry_agrees_with_a_walk_on_random_histories(store, tmp_path, seed):
    rng, tree = random.Random(seed), make_tree({})
    ancestors, objects = {}, [tree]
    for n in range(40):
        parents = rng.sample(list(ancestors)[-6:], min(len(ancestors), rng.choice([0, 1, 1, 1, 2])))
        lines = "".join(f"parent {parent}\n" for parent in parents)
        objects.append(make_object(1, f"tree {tree.id}\n{lines}\n{n}".encode()))
        ancestors[objects[-1].id] = {objects[-1].id}.union(*map(ancestors.get, parents))
    store.add(objects)
    with closing(History(tmp_path, store)) as history:
        for head in rng.sample(list(ancestors), len(ancestors)):
            history.add(head)
        for head, expected in ancestors.items():
            assert {c for c in ancestors if history.reaches(head, c)} == expected
            assert sorted(history.commits(head)) == sorted(expected)


def test_our_trees_are_the_ones_that_git_makes(store, person):
    files = {"a.md": b"1", "a/b.md": b"2", "a-b/가.md": b"3", "a0.md": b"4"}
    person.commit({**files, "README.md": None})
    objects = Draft(None, "", "", files, datetime.now(UTC)).build(store.tree, None)
    assert objects[-2].id == person.git("rev-parse", "HEAD^{tree}")


def test_compaction_keeps_deltas_and_duplicates_readable(store, person, remote):
    for n in range(6):
        head = person.commit({"long.md": "".join(f"line {i}\n" for i in range(500 + n))})
    git("repack", "-adf", cwd=remote)
    [pack] = remote.glob("objects/pack/*.pack")
    assert "chain length" in git("verify-pack", "-v", str(pack))
    store.receive(lambda file: file.write(pack.read_bytes()))
    store.add([store.get(head)])
    blobs = [make_blob(random.Random(n).randbytes(4000)) for n in range(40)]
    for blob in blobs:
        store.add([blob])
    assert pack_count(store) < repack.MERGE_AT
    assert [store.get(blob.id) for blob in blobs] == blobs
    git("fsck", "--strict", "--full", head, cwd=store.repository)
    assert git("show", f"{head}~5:long.md", cwd=store.repository).endswith("line 499")


def test_packs_that_windows_will_not_delete_are_not_merged_again(store, monkeypatch):
    unlink = Path.unlink

    def held_open(path, missing_ok=False):
        if path.suffix == ".idx":
            raise PermissionError
        unlink(path, missing_ok)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", held_open)
        for n in range(repack.MERGE_AT + 2):
            store.add([make_blob(b"%d" % n)])
        assert pack_count(store) == repack.MERGE_AT + 3
    store.add([make_blob(b"last")])
    assert pack_count(store) < repack.MERGE_AT


def test_a_pack_that_arrives_twice_is_kept_once_and_replaces_no_file(store):
    def files():
        return {path: path.stat().st_ino for path in store.repository.glob("objects/pack/*")}

    store.add([make_blob(b"twice")])
    before = files()
    store.add([make_blob(b"twice")])
    assert files() == before


def test_a_pack_left_without_its_index_goes_when_it_arrives_again(store):
    blob = make_blob(b"interrupted")
    with patch.object(packs, "write_atomically", side_effect=OSError), pytest.raises(OSError):
        store.add([blob])
    store.add([blob])
    assert sorted(p.suffix for p in store.repository.glob("objects/pack/*")) == [".idx", ".pack"]
    assert store.get(blob.id) == blob


def test_a_merge_that_equals_one_of_its_packs_loses_nothing(store, monkeypatch):
    monkeypatch.setattr(repack, "MERGE_AT", 2)
    blob = make_blob(b"alone")
    store.add([blob])
    store.add([make_blob(random.Random(0).randbytes(4000))])
    assert store.get(blob.id) == blob


def test_a_pack_that_windows_denies_for_a_moment_is_read(store):
    blob = make_blob(b"denied")
    store.add([blob])
    denials = [PermissionError, PermissionError, DEFAULT]
    with patch.object(object_files, "PackFile", wraps=PackFile, side_effect=denials) as opened:
        assert store.get(blob.id) == blob
    assert opened.call_count == len(denials)


def test_a_reader_survives_another_process_compacting(store):
    first = make_blob(b"first")
    store.add([first])
    with closing(Store(store.repository, "")) as reader:
        assert reader.has(first.id)
        blobs = [make_blob(b"%d" % n) for n in range(40)]
        for blob in blobs:
            store.add([blob])
        assert [reader.get(blob.id) for blob in [first, *blobs]] == [first, *blobs]


def test_a_head_displaced_by_a_force_push_is_kept(vault, person):
    base = vault.head()
    saved = save(vault, create()).commit
    person.force_push(base)
    assert (vault.head(), vault.mirror.displaced()) == (base, [saved])
    assert vault.read(["note.md"], commit=saved).notes[0].content == "text\n"


@pytest.mark.parametrize("part", ["", "*/history-*"])
def test_a_deleted_cache_is_rebuilt(vault, home, part):
    saved = save(vault, create(), request_id="kept")
    vault.close()
    for path in home.glob(f"cache/{part}") if part else [home / "cache"]:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert vault.status("kept") == saved


def test_a_receipt_lookup_reads_no_history(vault, monkeypatch):
    for n in range(20):
        save(vault, create(f"{n}.md"), request_id=f"r{n}")
    vault.close()
    read, get = [], Store.get
    monkeypatch.setattr(Store, "get", lambda self, i: read.append(get(self, i)) or read[-1])
    assert vault.status("r10").status == "committed"
    assert sum(item.type == 1 for item in read) <= 3


@pytest.mark.parametrize("part", ["objects/pack/*.idx", "objects/pack/*.pack", "refs/heads/*"])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:14] + b"\xff" * len(data)])
@pytest.mark.sampled
def test_a_damaged_mirror_heals_or_names_its_cure(vault, vaults, remote, home, part, damage):
    save(vault, create(), request_id="a")
    vault.close()
    for path in home.glob(f"cache/*/mirror.git/{part}"):
        path.write_bytes(damage(path.read_bytes()))
    outcome = vaults(remote=remote).resume("a")
    assert outcome.code is None or "it is fetched again" in outcome.message


def test_displaced_heads_keep_their_order_when_the_clock_is_set_back(vault, person):
    root, heads = person.head(), []
    for text in ("first", "second"):
        heads.append(person.commit({"a.md": text}))
        vault.head()
        person.force_push(root)
        vault.head()
        if text == "first":
            [file] = vault.mirror.folder.glob("mirror.git/refs/displaced/*/*")
            os.utime(file, (file.stat().st_mtime + 3600,) * 2)
    assert vault.mirror.heads() == [root, *reversed(heads)]
