import sqlite3
from contextlib import closing

import pytest

from projector.mirror.receipts import receipt_path
from tests.support.requests import create, request

pytestmark = pytest.mark.slow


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
    assert "cut (in_doubt): journal sync" in plain.run("verify").output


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


@pytest.mark.parametrize("suffix", ["pack", "idx"])
def test_a_flipped_byte_in_the_mirror_is_found(plain, suffix):
    plain.save("one", create())
    file = next(plain.home.glob(f"cache/*/mirror.git/objects/pack/*.{suffix}"))
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)
    assert [fault[:2] for fault in faults(plain)] == [("repository_damaged", str(file))]
    plain.delete("cache")
    plain.json("verify")


def damage_index(site, name, how):
    site.save("one", create("a.md", "apple\n"))
    site.json("search", "apple")
    [file] = site.home.glob(f"cache/*/{name}-*.db")
    if how == "truncated":
        file.write_bytes(file.read_bytes()[:5000])
    elif how == "garbage":
        file.write_bytes(b"garbage" * 1000)
    else:
        with closing(sqlite3.connect(file, isolation_level=None)) as db:
            db.execute(how)
    return file


UNREADABLE = [(name, how) for name in ("search", "history") for how in ("truncated", "garbage")]
UNREADABLE += [("history", "UPDATE commits SET reach = '['")]
WRONG = [("search", "UPDATE notes SET key = 'b.md' || id"), ("history", "DELETE FROM touches")]


@pytest.mark.parametrize(("name", "how"), UNREADABLE + WRONG)
def test_a_damaged_index_is_found_and_rebuilt(plain, name, how):
    file = damage_index(plain, name, how)
    assert [fault[:2] for fault in faults(plain)] == [("index_damaged", str(file))]
    assert "a.md" in plain.run("search", "apple").stdout
    plain.json("verify")


@pytest.mark.parametrize(("name", "how"), UNREADABLE)
def test_a_damaged_index_heals_at_the_next_use(plain, name, how):
    damage_index(plain, name, how)
    assert "apple" in plain.run("read", "a.md").stdout
    assert "a.md" in plain.run("search", "apple").stdout
    assert plain.json("status", "one")["status"] == "committed"
    plain.json("verify")


def test_a_newer_receipt_spoils_only_its_own_row(plain):
    newer = plain.person.commit({receipt_path("newer"): '{"format": 2}'})
    plain.save("one", create())
    assert [fault[:2] for fault in faults(plain)] == [("receipt_too_new", newer)]
    rebuilt = plain.json("rebuild", exits=1)
    assert (rebuilt["known"], rebuilt["left_out"]) == (1, [newer])
    plain.rewind(newer)
    plain.json("replay", "--apply")
    assert plain.request_ids() == ["one"]
