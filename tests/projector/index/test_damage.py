"""Only corruption costs an index its file. A changed value is for `verify` to find."""

import os
import sqlite3
from contextlib import closing

import pytest

from journal.errors import VaultError
from projector.index.index import Index
from projector.mirror.cache import Cache, Damaged
from tests.support.requests import create, replace, save


@pytest.fixture
def discarded(monkeypatch):
    caches, discard = [], Cache.discard
    monkeypatch.setattr(Cache, "discard", lambda cache: caches.append(cache) or discard(cache))
    return caches


@pytest.mark.parametrize("statement", ["INSERT INTO t VALUES (1), (1)", "SELEC 1", "SELECT ?"])
def test_a_failing_statement_is_no_damage(tmp_path, statement):
    with closing(Cache(tmp_path / "a-1.db", "CREATE TABLE t (a UNIQUE)")) as cache:
        with pytest.raises(VaultError) as caught:
            cache.rows(statement)
        assert not isinstance(caught.value, Damaged)


def test_opening_removes_other_formats_and_what_is_long_unused(tmp_path):
    for name in ("a-1.db", "a-1.db-wal", "a-1.lock", "a-2-idle.db", "a-2-used.db", "b-1.db"):
        (tmp_path / name).touch()
    os.utime(tmp_path / "a-2-idle.db", (0, 0))
    with closing(Cache(tmp_path / "a-2.db", "CREATE TABLE t (a)")) as cache:
        cache.rows("SELECT 1")
    left = {path.name for path in tmp_path.glob("?-*") if not path.name.startswith("a-2.")}
    assert left == {"a-2-used.db", "b-1.db"}


def test_a_programming_error_deletes_no_index(vault, monkeypatch, discarded):
    save(vault, create("a.md", "apple\n"))
    vault.search("apple")
    monkeypatch.setattr(Index, "stored_facts", lambda *_: {}["bug"])
    monkeypatch.setattr(Cache, "digest", lambda *_: {}["bug"])
    for call in (lambda: vault.search("apple"), lambda: vault.read(["a.md"]), vault.verify):
        with pytest.raises(KeyError, match="bug"):
            call()
    assert discarded == []


def alter(home, name, statement):
    [file] = home.glob(f"cache/*/{name}-*.db")
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        db.execute(statement)
    return str(file)


@pytest.mark.parametrize("statement", ["UPDATE facts SET json = '['", "DELETE FROM facts"])
def test_a_search_that_meets_a_changed_value_names_the_cure(vault, home, discarded, statement):
    save(vault, create("a.md", "apple\n"))
    vault.search("apple")
    alter(home, "search", statement)
    with pytest.raises(VaultError, match="journal verify"):
        vault.search("apple")
    reading = vault.read(["a.md"])
    assert reading.notes[0].content == "apple\n" and "being built" not in reading.text
    for reply in (reading, vault.list(), vault.list(depth=1)):
        assert "journal verify" in reply.note
    assert discarded == []


def test_a_write_says_that_its_checks_could_not_use_the_index(vault, home):
    vault.search("apple")
    alter(home, "search", "DROP TABLE labels")
    outcome = save(vault, create("a.md", "[[gone]]\n"))
    assert outcome.status == "committed" and "journal verify" in outcome.message


@pytest.mark.parametrize(
    ("name", "statement"),
    [
        ("search", "UPDATE facts SET json = '['"),
        ("search", "UPDATE state SET tree = 'junk'"),
        ("search", "UPDATE state SET misnamed = '7'"),
        ("search", "UPDATE notes SET blob = x'00'"),
        ("search", "UPDATE notes SET blob = (SELECT tree FROM state)"),
        ("search", "UPDATE notes SET key = CAST(x'ff' AS TEXT)"),
        ("search", "DROP TABLE tasks"),
        ("history", "UPDATE commits SET id = 'junk' WHERE n = 1"),
        ("history", "DELETE FROM commits WHERE n = 1"),
        ("history", "DROP TABLE touches"),
    ],
)
@pytest.mark.sampled
def test_verify_repairs_changed_values_in_an_index_that_is_behind(vault, home, name, statement):
    save(vault, create("a.md", "apple\n"))
    vault.search("apple")
    save(vault, replace("a.md", "pear\n"))
    file = alter(home, name, statement)
    assert [(f.code, f.subject) for f in vault.verify().faults] == [("index_damaged", file)]
    assert [hit.path for hit in vault.search("pear").hits] == ["a.md"]
