import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from importlib.resources import files

import pytest
from alembic.script import ScriptDirectory
from freezegun import freeze_time
from pydantic import ValidationError
from sqlalchemy import event

from journal.database import REVISIONS
from journal.errors import VaultError
from journal.events import Acknowledged, Attempted, Observed
from journal.store import Journal

ACK = Acknowledged(attempt=1, commit="c" * 40)
SEEN = Observed(code=None, commit=ACK.commit, head=ACK.commit)


@pytest.fixture
def journal(tmp_path):
    with closing(Journal(tmp_path / "100% 일지" / "j.db")) as journal:
        yield journal


def append(journal, request_id="a", event=ACK, contents=None):
    with journal.deciding() as transaction:
        return transaction.append(request_id, event, contents)


def sql(journal, statement):
    with closing(sqlite3.connect(journal.path)) as db, db:
        return db.execute(statement).fetchall()


def test_an_event_comes_back_as_it_was_appended(journal):
    append(journal, "other")
    with freeze_time("2026-03-16 09:00"):
        append(journal)
    [entry] = journal.entries("a")
    assert (entry.event, entry.time) == (ACK, datetime(2026, 3, 16, 9, tzinfo=UTC))
    with pytest.raises(ValidationError):
        entry.event.commit = "changed"


def test_every_connection_is_fully_durable(journal):
    append(journal)
    with journal._open().connect() as connection:
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2
    assert sql(journal, "PRAGMA journal_mode") == [("wal",)]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE events SET payload = ''",
        "DELETE FROM events",
        "REPLACE INTO events SELECT * FROM events",
        "UPDATE blobs SET content = ''",
        "DELETE FROM blobs",
    ],
)
def test_sqlite_itself_refuses_to_change_the_past(journal, statement):
    append(journal, event=Attempted(files=()), contents={"b": b"text"})
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        sql(journal, statement)


def test_a_block_that_fails_appends_nothing(journal):
    with pytest.raises(KeyError), journal.deciding() as transaction:
        transaction.append("a", ACK)
        raise KeyError
    assert journal.entries("a") == []


def test_the_listed_revisions_are_alembics():
    scripts = ScriptDirectory(str(files("journal.migrations"))).walk_revisions()
    assert tuple(script.revision for script in scripts)[::-1] == REVISIONS


def test_eight_processes_open_a_new_journal_at_once(journal):
    program = """if True:
        import sys, pathlib, alembic.command
        from journal.events import Unsent
        from journal.store import Journal
        print(flush=True), input()
        with Journal(pathlib.Path(sys.argv[1])).deciding() as transaction:
            transaction.append("a", Unsent(attempt=1, detail=""))"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [sys.executable, "-c", program, journal.path]
    processes = [subprocess.Popen(command, **pipes) for _ in range(8)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
        process.stdin.flush()
    for process in processes:
        process.communicate()
    assert [process.returncode for process in processes] == [0] * 8
    assert len(journal.entries("a")) == 8


@pytest.mark.parametrize(
    "future",
    [
        "UPDATE alembic_version SET version_num = '9999'",
        "INSERT INTO events VALUES (9, '', 'a', 'acknowledged', 2, '', '{}')",
    ],
)
def test_a_journal_from_a_newer_release_is_refused_untouched(journal, future):
    append(journal)
    journal.close()
    sql(journal, future)
    before = journal.path.read_bytes()
    with pytest.raises(VaultError, match="Upgrade vault-journal"):
        journal.entries("a")
    journal.close()
    assert journal.path.read_bytes() == before


def test_a_corrupt_journal_is_named_and_left_alone(journal):
    journal.path.parent.mkdir()
    journal.path.write_bytes(b"not a database" * 100)
    with pytest.raises(VaultError) as caught:
        append(journal)
    assert caught.value.code == "journal_corrupt"
    assert journal.path.read_bytes() == b"not a database" * 100


def test_a_full_disk_is_named_and_appends_nothing(journal):
    append(journal, "earlier")
    limit = "PRAGMA max_page_count = 20"
    event.listen(journal._open(), "checkout", lambda db, *_: db.execute(limit))
    with pytest.raises(VaultError) as caught:
        append(journal, event=Attempted(files=()), contents={"b": bytes(1 << 20)})
    assert caught.value.code == "disk_full"
    assert (journal.entries("a"), len(journal.entries("earlier"))) == ([], 1)


def test_branches_do_not_see_each_others_requests(journal):
    append(journal)
    with closing(Journal(journal.path, lambda: ("drafts", "drafts"))) as other:
        assert other.entries("a") == []
    with closing(Journal(journal.path, lambda: ("main", ""))) as same:
        assert len(same.entries("a")) == 1


def unsettled(journal):
    with journal.reading() as transaction:
        return transaction.possibly_unsettled()


def test_the_unsettled_requests_follow_later_events_and_a_restored_file(journal, tmp_path):
    backup = journal.beside(tmp_path / "backup.db")
    for request_id in "xyz":
        append(backup, request_id)
    append(journal, "a")
    assert unsettled(journal) == ["a"]
    append(journal, "b")
    assert unsettled(journal) == unsettled(journal) == ["a", "b"]
    append(journal, "a", SEEN)
    assert unsettled(journal) == ["b"]
    append(journal, "a")
    assert unsettled(journal) == ["b", "a"]

    backup.close()
    with closing(sqlite3.connect(backup.path)) as old, closing(sqlite3.connect(journal.path)) as db:
        old.backup(db)
    assert unsettled(journal) == ["x", "y", "z"]
