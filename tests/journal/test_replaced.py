"""A journal that is deleted or replaced while a process has it open."""

from contextlib import closing, suppress

import pytest

from journal.database import open_database
from journal.events import Unsent
from journal.store import Journal


def append(journal, request_id):
    with journal.deciding() as transaction:
        transaction.append(request_id, Unsent(detail=""))


def take_away(path):
    # Windows does not let an open file go, and so needs no such care.
    with suppress(PermissionError):
        for suffix in ("", "-wal", "-shm"):
            path.with_name(f"j.db{suffix}").rename(path.with_name(f"gone.db{suffix}"))


@pytest.mark.parametrize("replaced", [False, True])
def test_events_go_to_the_file_that_is_there_now(tmp_path, replaced):
    path = tmp_path / "j.db"
    with closing(Journal(path)) as journal, closing(Journal(path)) as other:
        append(journal, "old")
        take_away(path)
        if replaced:
            append(other, "theirs")
        append(journal, "new")
        assert len(other.entries("new")) == 1


def test_a_file_that_goes_just_as_it_is_opened_is_not_kept(tmp_path, monkeypatch):
    def open_and_lose(path):
        engine = open_database(path)
        take_away(path)
        return engine

    path = tmp_path / "j.db"
    with closing(Journal(path)) as journal, closing(Journal(path)) as other:
        with monkeypatch.context() as patch:
            patch.setattr("journal.store.open_database", open_and_lose)
            with journal.connected():
                pass
        append(journal, "new")
        assert len(other.entries("new")) == 1


def test_the_last_mark_tells_a_new_journal_from_the_old(tmp_path):
    with closing(Journal(tmp_path / "j.db")) as journal:
        assert journal.last_mark() == (0, None)
        # That has made the file, which is now read directly.
        assert journal.last_mark() == (0, None)
        append(journal, "a")
        with journal.reading() as transaction:
            assert journal.last_mark() == (1, transaction.stamp(1))
