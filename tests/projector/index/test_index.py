import itertools
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from journal.errors import VaultError
from projector.index import graph, index, rows
from projector.index.index import Index
from projector.language.terms import phrase
from projector.mirror.snapshot import Snapshot
from projector.search import ranking
from projector.search.query import parse_query
from tests.support.requests import create, replace, save

WORDS = ["fox", "foxes", "red", "충돌을", "충돌은", "合約", "#tag", "#tag/sub", "[[a]]", "\n# "]
PATHS = ["a.md", "b.md", "fox.md", "d/a.md", "d/e/충돌.md", ".hidden/a.md", "a.txt"]
TEN = [create(f"{n}.md", f"fox {n} [[0]]\n") for n in range(10)]


@pytest.fixture
def parsed(monkeypatch):
    """The texts that have been parsed for the index."""
    texts, parse, facts_of = [], rows.parse, graph.facts_of
    monkeypatch.setattr(rows, "parse", lambda text: texts.append(text) or parse(text))
    monkeypatch.setattr(graph, "facts_of", lambda text: texts.append(text) or facts_of(text))
    return texts


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(index, "BATCH", 6)  # A build saves two at a time.


def paths(vault, query, **options):
    return [hit.path for hit in vault.search(query, **options).hits]


def snapshot_of(vault, commit=None):
    return Snapshot(vault.mirror.store, commit or vault.head())


class NoPriors:
    lapsed = frozenset()

    def ownership(self, notes):
        return dict.fromkeys(notes, 1)

    def currency(self, *_):
        return 1

    linking = currency


def contents(built, snapshot):
    built.build(snapshot)
    queries = list(filter(None, map(parse_query, [*WORDS, " ".join(WORDS)])))
    rankings = [ranking.Ranking(built, query, NoPriors()) for query in queries]
    scores = (
        "SELECT path, bm25(terms) FROM terms JOIN notes ON id = terms.rowid WHERE terms MATCH ?"
    )
    return (
        [each.best(None, 50) for each in rankings],
        [
            dict(built.rows(scores, [phrase(word)]))
            for word in ("fox", "red", "충돌", "合約", "tag")
        ],
        built.rows(
            "SELECT kind, label, path FROM labels LEFT JOIN notes ON id = note ORDER BY 1, 2, 3"
        ),
        built.rows("SELECT path, json FROM facts LEFT JOIN notes ON id = note ORDER BY 1"),
        sorted(built.unreadable()),
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.sampled
def test_a_moved_index_equals_a_fresh_one(vault, person, tmp_path, small_batches, seed):
    chance, files, commits = random.Random(seed), {}, []
    for _ in range(8):
        before = dict(files)
        for path in chance.sample(PATHS, 3):
            action = chance.choice(["write", "write", "write", "rename", "delete", "spoil"])
            if action == "delete":
                files.pop(path, None)
            elif action == "rename" and files:
                files[path] = files.pop(chance.choice(list(files)))
            else:
                text = " ".join(chance.choices(WORDS, k=chance.randrange(12)))
                files[path] = b"\xff" if action == "spoil" else text
        commits.append(person.commit(dict.fromkeys(before) | files, push=False))
    person.git("push", "origin", "HEAD")
    vault.head()
    snapshots = [snapshot_of(vault, commit) for commit in commits]

    def opened(name):
        (tmp_path / name).mkdir()
        return closing(Index(tmp_path / name, vault.mirror.store))

    expected = {}
    for snapshot in snapshots:
        with opened(snapshot.commit) as fresh:
            expected[snapshot] = contents(fresh, snapshot)
    with opened("moved") as moved:
        for snapshot in [*snapshots, *reversed(snapshots), *chance.choices(snapshots, k=10)]:
            if chance.random() < 0.3:
                moved.build(chance.choice(snapshots), iter([True, False]).__next__)
            assert contents(moved, snapshot) == expected[snapshot]


def test_an_old_commit_is_searched_as_it_was(vault):
    save(vault, create("a.md", "fox\n"))
    old = vault.head()
    save(vault, replace("a.md", "owl\n"))
    assert paths(vault, "fox") == []
    assert vault.search("fox", commit=old).hits[0].excerpts[0].text == "fox"
    assert paths(vault, "owl", commit=old) == []
    assert paths(vault, "owl") == ["a.md"]


def test_a_new_commit_parses_only_what_changed(vault, parsed):
    save(vault, *TEN)
    vault.search("fox")
    save(vault, replace("3.md", "owl\n"))
    parsed.clear()
    assert paths(vault, "owl") == paths(vault, "owl") == ["3.md"]
    assert parsed == ["owl\n", "fox 3 [[0]]\n"]  # Removing a row needs its terms again.


def test_an_interrupted_build_is_not_served_and_carries_on(vault, parsed, small_batches):
    save(vault, *TEN)
    snapshot = snapshot_of(vault)
    with closing(Index(vault.mirror.folder, vault.mirror.store)) as first:
        first.build(snapshot, iter([True, True, False]).__next__)
        assert first.size() == 4
        with first.at(snapshot) as ready:
            assert not ready
    parsed.clear()
    assert len(paths(vault, "fox")) == 10
    assert len(parsed) == len(set(parsed)) == 11 - 4


@pytest.mark.parametrize("failing", [0, 5])
def test_a_batch_that_cannot_be_saved_ends_the_build(vault, monkeypatch, small_batches, failing):
    save(vault, *TEN)
    batches = itertools.count()

    def add_all(db, added):
        if next(batches) == failing:
            db.execute("INSERT INTO missing VALUES (1)")
        rows.add_all(db, added)

    monkeypatch.setattr(index, "add_all", add_all)
    with closing(Index(vault.mirror.folder, vault.mirror.store)) as building:
        with pytest.raises(VaultError, match="Cannot use the index"):
            building.build(snapshot_of(vault))
        assert building.size() == 2 * failing
    assert len(paths(vault, "fox")) == 10


def test_during_a_build_search_says_so_and_reads_answer(vaults, remote, monkeypatch, small_batches):
    vault, hasty = vaults(remote=remote), vaults(remote=remote, timeout=0.01)
    save(vault, *TEN)
    snapshot, batches = snapshot_of(vault), itertools.count()
    paused, resume = threading.Event(), threading.Event()

    def add_all(db, added):
        if next(batches) == 2:
            paused.set()
            resume.wait()
        rows.add_all(db, added)

    monkeypatch.setattr(index, "add_all", add_all)
    with (
        closing(Index(vault.mirror.folder, vault.mirror.store)) as building,
        ThreadPoolExecutor() as pool,
    ):
        build = pool.submit(building.build, snapshot)
        build.add_done_callback(lambda _: paused.set())
        try:
            paused.wait()
            with pytest.raises(VaultError, match="4 of 11 notes") as refusal:
                hasty.search("fox", commit=snapshot.commit)
            assert refusal.value.code == "index_building"
            assert "fox 7" in hasty.read(["7.md"], commit=snapshot.commit).text
            assert "7.md" in hasty.list(commit=snapshot.commit).text
        finally:
            resume.set()
        build.result()
    assert len(paths(vault, "fox")) == 10


@pytest.mark.parametrize("batch", [5, 500])
def test_two_vaults_on_one_home_each_see_their_commit(vaults, remote, monkeypatch, batch):
    monkeypatch.setattr(index, "BATCH", batch)
    one, two = vaults(remote=remote), vaults(remote=remote)
    save(one, *TEN[:2])
    old = one.head()
    save(one, *TEN[2:])

    def counts(vault, commit):
        return {len(paths(vault, "fox", commit=commit)) for _ in range(8)}

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(counts, [one, two], [old, two.head()])) == [{2}, {10}]
