"""The graph gives the same answers wherever the index stands, and with changes still unsaved."""

import random
from contextlib import closing

import pytest

from projector.index.graph import Graph
from projector.index.index import Index
from projector.mirror.snapshot import Snapshot
from tests.support.memory import allocated

PATHS = ["a.md", "b.md", "d/a.md", "d/옛 글.md", "it's.md"]
HEADS = ["x: y", "aliases: [Nick]", "supersedes: 옛\n  글", "supersedes: nick", "superseded_by: b"]
LINKS = ["[[a]]", "[[NICK]]", "[t](%EC%98%9B%20%EA%B8%80.md)", "[[it's#H]]", "`[[b]]`", "[[d/a]]"]


def answers(graph):
    return {
        path: (graph.backlinks(path), graph.replacements(path), graph.resolve(path, "nick"))
        for path in graph.paths()
    }


@pytest.mark.parametrize("seed", [0, 2])
def test_any_index_gives_the_answers_of_a_current_one(vault, person, tmp_path, seed):
    draw, states = random.Random(seed), {}
    files = {}
    for _ in range(6):
        before = dict.fromkeys(files)
        files.pop(draw.choice(PATHS), None)
        for path in draw.sample(PATHS, 2):
            files[path] = f"---\n{draw.choice(HEADS)}\n---\n{' '.join(draw.sample(LINKS, 3))}\n"
        commit = person.commit(before | files, push=False)
        states[commit] = dict.fromkeys(PATHS) | {p: text.encode() for p, text in files.items()}
    person.git("push", "origin", "HEAD")
    vault.head()
    snapshots = [Snapshot(vault.mirror.store, commit) for commit in states]
    with closing(Index(tmp_path, vault.mirror.store)) as index:
        expected = {}
        for snapshot in snapshots:
            index.build(snapshot)
            expected[snapshot] = answers(Graph(snapshot, index))
        for part in range(3):
            assert any(row[part] for found in expected.values() for row in found.values())
        for behind in (index, None):
            for snapshot in draw.choices(snapshots, k=12):
                index.build(draw.choice(snapshots))
                assert answers(Graph(snapshot, behind)) == expected[snapshot]
                unsaved = Graph(draw.choice(snapshots), behind, unsaved=states[snapshot.commit])
                assert answers(unsaved) == expected[snapshot]


@pytest.mark.slow
def test_the_versions_of_a_note_do_not_pile_up(vault, tmp_path):
    snapshot = Snapshot(vault.mirror.store, vault.head())
    with closing(Index(tmp_path, vault.mirror.store)) as index:
        index.build(snapshot)
        with allocated() as memory:
            for version in range(300):
                unsaved = {"log.md": b"%d " % version + b"word " * 4_000}
                assert Graph(snapshot, index, unsaved=unsaved).backlinks("README.md") == []
    assert memory.kept < 2_000_000
