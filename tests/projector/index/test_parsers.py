"""An index that worker processes parsed is the one that a single process builds."""

import sys
from contextlib import closing

import pytest

from projector.index import parsers
from projector.index.parsers import Parsers, rows_of

BATCH = [
    ("결정.md", "a" * 40, "---\ntags: [db]\n---\n# 결정\n\n- [ ] See [[Other]].\n"),
    ("gone.md", None, None),
    ("unreadable.md", "b" * 40, None),
]


@pytest.fixture(autouse=True)
def always_in_workers(monkeypatch):
    monkeypatch.setattr(parsers, "ALONE_CHARACTERS", 0)
    monkeypatch.setattr("os.cpu_count", lambda: 2)


def parsed():
    with closing(Parsers()) as pool:
        return [list(map(vars, pool.parse(BATCH).result())) for _ in range(2)]


def test_a_worker_gives_the_same_rows(monkeypatch):
    expected = list(map(vars, rows_of(BATCH)))
    monkeypatch.setattr(parsers, "rows_of", None)
    assert parsed() == [expected] * 2


def test_if_no_worker_starts_the_notes_are_parsed_here(monkeypatch, caplog):
    monkeypatch.setattr(sys, "executable", "no-such-python")
    assert parsed() == [list(map(vars, rows_of(BATCH)))] * 2
    assert caplog.text.count("without worker processes") == 1
