"""Contents that are stored as deltas."""

import sqlite3
from contextlib import closing

import pytest
from dulwich.pack import apply_delta as git_apply
from dulwich.pack import create_delta as git_create
from hypothesis import given
from hypothesis import strategies as st

from journal.contents import blob_id
from journal.delta import apply_delta, make_delta, shared_start
from journal.erasure import erasing
from journal.errors import VaultError
from journal.events import Attempted, FileChange
from journal.store import Journal
from journal.upkeep import check_integrity, fill

TEXT = b"".join(b"line %d of a long note\n" % n for n in range(4000))


@given(st.lists(st.tuples(st.integers(0, len(TEXT)), st.integers(0, 300), st.binary()), max_size=5))
def test_a_delta_gives_its_target_here_and_to_git(edits):
    target = TEXT
    for at, removed, added in edits:
        target = target[:at] + added + target[at + removed :]
    delta = make_delta(TEXT, target)
    assert apply_delta(TEXT, delta) == b"".join(git_apply(TEXT, delta)) == target
    assert len(delta) < 200 + sum(200 + 2 * len(added) for *_, added in edits)


def test_gits_delta_applies_and_a_damaged_one_does_not():
    base, target = TEXT[:2000], TEXT[100:900] + b"new" + TEXT[900:2000]
    delta = b"".join(git_create(base, target))
    assert apply_delta(base, delta) == target
    for damaged in (delta[:-1], delta + b"\1a", b""):
        with pytest.raises((ValueError, IndexError)):
            apply_delta(base, damaged)


@given(st.integers(0, 20_000), st.integers(0, 50), st.booleans())
def test_the_shared_start_is_exact(length, at, ends):
    other = TEXT[at : at + length] + (b"" if ends else b"\0" + TEXT[at + length + 1 :])
    assert shared_start(TEXT, other, at) == length


@pytest.fixture
def versions(tmp_path):
    """A journal with forty appends to one note, and that note's versions."""
    texts = [TEXT + b"".join(b"secret %d\n" % n for n in range(count)) for count in range(40)]
    with closing(Journal(tmp_path / "journal.db")) as journal:
        with journal.deciding() as transaction:
            for before, after in zip([None, *map(blob_id, texts)], texts, strict=False):
                file = FileChange(path="a.md", before=before, after=blob_id(after))
                transaction.append(file.after, Attempted(files=(file,)), {file.after: after})
        yield journal, texts


def read(journal, texts):
    with journal.reading() as transaction:
        return [transaction.content(blob_id(text)) for text in texts]


def test_appends_store_the_note_once_and_are_copied_whole(versions, tmp_path):
    journal, texts = versions
    with closing(Journal(tmp_path / "copy.db")) as copy:
        fill(copy, journal)
        assert read(copy, texts) == texts
    assert copy.path.stat().st_size < 2 * len(TEXT)


def test_erasing_a_base_keeps_what_rests_on_it(versions):
    journal, texts = versions
    with erasing(journal) as transaction:
        gone = [(blob_id(texts[n]),) for n in (0, 16, 17)]
        erase = "UPDATE events SET payload = '{\"files\": []}' WHERE request_id = ?"
        transaction.connection.exec_driver_sql(erase, gone)
    kept = texts[1:16] + texts[18:]
    assert read(journal, kept) == kept
    with journal.reading() as transaction:
        assert set(transaction.stored.ids()) == set(map(blob_id, kept))


@pytest.mark.parametrize("damage", ["delta = x'00'", "base = id", "step = 'x'", "base = 'none'"])
def test_a_damaged_delta_is_corruption(versions, damage):
    journal, _ = versions
    with closing(sqlite3.connect(journal.path)) as db, db:
        [trigger] = db.execute("SELECT sql FROM sqlite_master WHERE name = 'deltas_no_update'")
        db.executescript(f"DROP TRIGGER deltas_no_update; UPDATE deltas SET {damage}; {trigger[0]}")
    with pytest.raises(VaultError, match="was changed"):
        check_integrity(journal)
