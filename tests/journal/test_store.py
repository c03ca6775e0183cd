import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from importlib.resources import files

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from filelock import FileLock, Timeout
from freezegun import freeze_time
from pydantic import ValidationError
from sqlalchemy import event

from journal.contents import blob_id
from journal.database import REVISIONS
from journal.errors import VaultError
from journal.events import Acknowledged, Attempted, FileChange, Observed, Requested, read_event
from journal.request import parse_request
from journal.store import Journal
from journal.tables import metadata
from tests.support.requests import create, request

ASKED = parse_request(request("b" * 40, create()))
REQUESTED = Requested(request=ASKED, digest=ASKED.digest, client="codex")
ACK = Acknowledged(attempt=1, commit="c" * 40)
SEEN = Observed(code=None, commit=ACK.commit, head=ACK.commit)


@pytest.fixture
def journal(tmp_path):
    with closing(Journal(tmp_path / "100% 일지" / "j.db")) as journal:
        yield journal


def append(journal, request_id="a", event=ACK, contents=None):
    with journal.deciding() as transaction:
        return transaction.append(request_id, event, contents)


def engine_of(journal):
    with journal.connected() as connection:
        return connection.engine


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
    with journal.connected() as connection:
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


def test_the_declared_tables_are_those_that_the_migrations_make(journal):
    with journal.connected() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    for table in metadata.sorted_tables:  # Alembic compares neither order nor primary keys.
        made = sql(journal, f"SELECT name, pk FROM pragma_table_info('{table.name}')")
        assert made == [(column.name, column.primary_key) for column in table.columns]


def test_a_new_journal_is_what_the_migrations_make_of_an_empty_one(journal, tmp_path):
    def schema(of):
        with of.reading():
            rows = sql(of, "SELECT name, sql FROM sqlite_master ORDER BY name")
        squeezed = [(name, "".join((text or "").split())) for name, text in rows]
        return squeezed, sql(of, "SELECT * FROM alembic_version")

    with closing(Journal(tmp_path / "migrated.db")) as migrated:
        with closing(sqlite3.connect(migrated.path)) as db:
            db.executescript("CREATE TABLE other (a)")  # With any table, it is not new.
        theirs, version = schema(migrated)
    assert schema(journal) == ([row for row in theirs if row[0] != "other"], version)


@pytest.mark.slow
def test_a_first_write_never_loads_alembic(home):
    program = """if True:
        import sys, mcp_server
        with mcp_server.open_vault(home=sys.argv[1]) as vault:
            print(vault.save("a.md", "a").status, "alembic" in sys.modules)"""
    printed = subprocess.check_output([sys.executable, "-c", program, home])
    assert printed.split() == [b"committed", b"False"]


def test_reading_notes_never_loads_sqlalchemy(remote, home):
    program = """if True:
        import sys, mcp_server
        with mcp_server.open_vault(remote=sys.argv[1], home=sys.argv[2]) as vault:
            vault.list(), vault.search("vault"), vault.history(), vault.diff(vault.head())
            print(vault.read(["README.md"]).result, "sqlalchemy" in sys.modules)"""
    printed = subprocess.check_output([sys.executable, "-c", program, remote, home])
    assert printed.split() == [b"complete", b"False"]


@pytest.mark.slow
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
        "INSERT INTO events VALUES (9, '', 'a', 'requested', 3, '', '{}')",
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
    event.listen(engine_of(journal), "checkout", lambda db, *_: db.execute(limit))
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


def test_states_are_those_of_later_and_of_named_requests(journal):
    for request_id in "abcb":
        append(journal, request_id)
    with journal.reading() as transaction:
        found = [(state.request_id, state.seq) for state in transaction.states(3, ["a"])]
        assert found == [("a", 1), ("b", 4)]
        assert len(list(transaction.states())) == 3
        assert transaction.request_ids() == ["a", "b", "c"]
        assert [entry.seq for entry in transaction.latest(2)] == [3, 4]
        assert transaction.stamp(2) != transaction.stamp(4)
        assert (transaction.has_default_events(3), transaction.has_default_events(4)) == (
            True,
            False,
        )


def test_asking_a_missing_journal_does_not_create_it(journal):
    assert (journal.entries("a"), journal.has_landed()) == ([], False)
    assert not journal.path.exists()


def test_only_an_acknowledged_or_observed_write_has_landed(journal):
    append(journal, event=Attempted(files=()))
    assert not journal.has_landed()
    append(journal, event=SEEN)
    assert journal.has_landed()


def test_an_event_is_recorded_under_the_spelling_of_its_request(journal):
    with closing(Journal(journal.path, lambda: ("main", ""))) as named:
        append(named, "named")
        append(journal, event=REQUESTED)
        with named.deciding() as transaction:
            assert transaction.record(transaction.state("a"), ACK).acknowledged == ACK.commit
    assert sql(journal, "SELECT branch FROM events ORDER BY seq") == [("main",), ("",), ("",)]


def test_contents_come_back_checked(journal):
    kept = FileChange(path="a.md", before=None, after=blob_id(b"text"))
    deleted = FileChange(path="b.md", before="b", after=None)
    append(journal, contents={kept.after: b"text", "forged": b"other"})
    with journal.reading() as transaction:
        assert transaction.contents([kept, deleted]) == {kept.after: b"text"}
        for blob in ("forged", "absent"):
            with pytest.raises(VaultError, match="missing or changed"):
                transaction.content(blob)


def test_a_file_in_the_folders_place_is_named(journal):
    journal.path.parent.write_bytes(b"")
    with pytest.raises(VaultError, match="Check the path"):
        append(journal)


def test_closing_leaves_the_journal_in_one_file(journal):
    append(journal)
    assert engine_of(journal) is engine_of(journal)
    journal.close()
    assert not journal.path.with_suffix(".db-wal").exists()


def test_no_other_writer_is_let_in_until_the_commit_and_its_checkpoint_are_over(journal):
    held = []

    def probe(_connection, _cursor, statement, *_):
        try:
            with FileLock(journal.path.with_suffix(".lock"), blocking=False):
                held.append((statement, False))
        except Timeout:
            held.append((statement, True))

    event.listen(engine_of(journal), "after_cursor_execute", probe)
    append(journal)
    assert (held[0], held[-1]) == (("BEGIN IMMEDIATE", True), ("COMMIT", True))


def insert_requested(journal, edit):
    payload = json.loads(REQUESTED.model_dump_json())
    edit(payload, payload["request"]["changes"][0])
    append(journal, "other")
    with closing(sqlite3.connect(journal.path)) as db, db:
        row = json.dumps(payload), "2026-03-16T09:00:00+00:00"
        db.execute("INSERT INTO events VALUES (2, '', 'a', 'requested', 1, ?2, ?1)", row)


def test_optional_fields_of_a_later_release_are_ignored(journal):
    def later(payload, change):
        payload["origin"] = payload["request"]["labels"] = "new"
        change["mode"] = None

    insert_requested(journal, later)
    assert journal.entries("a")[0].event == REQUESTED


def test_a_request_that_was_garbled_is_corrupt(journal):
    insert_requested(journal, lambda _, change: change.update(op="creatf"))
    with pytest.raises(VaultError, match="event 2 is unreadable"):
        journal.entries("a")


def test_a_copied_event_keeps_its_time(journal):
    then = datetime(2020, 1, 1, tzinfo=UTC)
    with journal.deciding() as transaction:
        transaction.append("a", ACK, time=then)
    assert [entry.time for entry in journal.entries("a")] == [then]


def test_requests_are_found_by_their_last_event_and_their_branches(journal):
    with journal.deciding() as transaction:
        for request_id, fact in [("a", ACK), ("b", SEEN), ("a", SEEN), ("b", ACK)]:
            transaction.append(request_id, fact)
        transaction.append("c", ACK, branch="other")
        assert transaction.ending_in(Acknowledged) == ["b"]
        assert [transaction.branches_of(name) for name in "acd"] == [[""], ["other"], []]


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("fact", [REQUESTED, Attempted(files=())], ids=lambda fact: fact.type)
def test_both_released_versions_of_an_event_are_read(fact, version):
    assert read_event(fact.type, version, fact.model_dump_json()) == fact
