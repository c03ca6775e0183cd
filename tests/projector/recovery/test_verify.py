import sqlite3
from contextlib import closing

import pytest

from projector.mirror.receipts import receipt_path
from tests.support.requests import create, request


def faults(site):
    return [(f["code"], f["subject"], f["cure"]) for f in site.json("verify", exits=1)["faults"]]


def test_outside_commits_and_other_machines_writes_are_listed_but_sound(plain):
    plain.save("one", create())
    by_hand = plain.person.commit({"hand.md": "x"}, "Tidy up")
    plain.other_machine().save("theirs", create("b.md"))
    report = plain.json("verify")
    assert (report["requests"], report["receipts"], report["not_in_journal"]) == (1, 2, 1)
    assert report["outside"][0]["commit"] == by_hand
    printed = plain.run("verify").output
    assert "Tidy up" in printed and "journal rebuild" in printed


def test_an_unsettled_request_is_listed_with_how_to_resume(plain):
    def die(*_):
        raise KeyboardInterrupt

    with plain.open() as vault, pytest.raises(KeyboardInterrupt):
        vault.mirror.remote.write = die
        vault.write(request(vault.head(), create(), request_id="cut"))
    assert plain.json("verify")["unsettled"] == [{"request_id": "cut", "code": "in_doubt"}]
    assert "journal resume cut" in plain.run("verify").output


def test_a_lost_write_is_cured_by_replay(plain):
    plain.save("one", create())
    plain.rewind("main~")
    [(code, subject, cure)] = faults(plain)
    assert (code, subject) == ("missing_from_history", "one") and "journal replay" in cure


def test_a_deleted_remote_is_cured_by_replay(site):
    site.save("one", create())
    site.delete_remote()
    assert all("journal replay" in cure for _, _, cure in faults(site))


@pytest.mark.parametrize("path", ["note.md", "smuggled.md", receipt_path("one")])
def test_an_amended_commit_is_altered(plain, path):
    plain.save("one", create())
    plain.person.pull()
    (plain.person.workdir / path).write_bytes(b"changed\n")
    plain.person.git("add", "--all")
    plain.person.git("commit", "--amend", "--no-edit")
    plain.person.force_push("HEAD")
    found = faults(plain)
    assert ("altered", plain.head()) in [fault[:2] for fault in found]
    assert all("journal diff" in cure for _, _, cure in found)


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM events WHERE seq = 2",
        "DELETE FROM blobs",
        "UPDATE blobs SET content = x'00'",
        "UPDATE events SET payload = '{}' WHERE seq = 1",
        "UPDATE events SET payload = replace(payload, 'Test', 'Forged') WHERE seq = 1",
    ],
)
def test_a_damaged_journal_is_cured_by_rebuild(plain, damage):
    plain.save("one", create())
    with closing(sqlite3.connect(plain.journal_file, isolation_level=None)) as db:
        triggers = db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'")
        drops, creates = zip(*((f"DROP TRIGGER {n}", sql) for n, sql in triggers), strict=True)
        for statement in (*drops, damage, *creates):
            db.execute(statement)
    [(code, _, cure)] = faults(plain)
    assert code == "journal_corrupt" and "journal rebuild" in cure
    plain.json("rebuild")
    assert plain.json("verify")["requests"] == 1


def test_an_unreachable_remote_is_undetermined_and_no_fault(hosted):
    hosted.save("one", create())
    hosted.hub.down = True
    report = hosted.json("verify", exits=4)
    assert report["unreachable"] and not report["faults"]
