"""Carrying a conflict's changes, and the list of unsaved requests."""

from concurrent.futures import ThreadPoolExecutor
from unicodedata import normalize

import pytest

from journal.events import Refused
from projector.corrections.settling import settle_named
from projector.write.sender import Sender
from tests.support.commands import run, run_json
from tests.support.requests import change, create, offline, replace, request, said, save

NOTE = "---\nstatus: open\nowner: me\n---\n## A\none\n\n## B\ntwo\n"
APPEND = change("append", "db.md", content="mine\n")


def conflicted(vault, person, *changes, theirs=None):
    base = person.commit({"db.md": NOTE})
    person.commit(theirs or {"other.md": "x\n"}, "Correct it")
    outcome = vault.write(request(base, *changes, request_id="first", reason="Why"))
    assert said(outcome) == ("conflict", "stale_base")
    return outcome


def carry(base, request_id="second", first="first", **more):
    return {"request_id": request_id, "base_commit": base, "changes_from": first, **more}


def unsaved(vault):
    overview = vault.overview()
    found = sorted(row.request_id for row in overview.requests if row.unsaved)
    assert overview.unsaved == len(found)
    return found


def test_a_conflict_shows_who_changed_what_with_the_overlap_first_and_fits(vault, person):
    theirs = {"a.md": "가\n" * 20_000, "db.md": NOTE + "fixed\n"}
    outcome = conflicted(vault, person, APPEND, theirs=theirs)
    first_line, diff = outcome.their_diff.split("\n", 1)
    assert first_line == f"{person.head()[:12]} A Person changed 2 notes: Correct it"
    assert diff.startswith("--- a/db.md") and "+fixed" in diff and "Cut here" in diff
    assert len(outcome.model_dump_json().encode()) < 10_000


def test_a_carried_request_is_an_ordinary_one_and_is_carried_once(
    vault, vaults, remote, person, tmp_path
):
    sent = carry(conflicted(vault, person, APPEND).head)
    saved = vault.write(sent)
    assert said(saved) == ("committed", None)
    assert (person.read("db.md").decode(), person.git("log", "-1", "--format=%s")) == (
        NOTE + "mine\n",
        "Why",
    )
    assert vault.status("first").carried_by == "second"
    spelled = request(sent["base_commit"], APPEND, request_id="second", reason="Why")
    elsewhere = vaults(remote=remote, home=tmp_path / "laptop")
    resends = [vault.write(sent), vault.write(spelled), elsewhere.write(sent)]
    assert {outcome.commit for outcome in resends} == {saved.commit}
    assert said(elsewhere.write(sent | {"reason": "Other"})) == ("rejected", "id_reused")
    again = vault.write(carry(saved.commit, "third"))
    assert said(again) == ("rejected", "already_carried") and "second" in again.message


def test_only_a_conflict_of_this_journal_can_be_carried(vault):
    head = save(vault, create(), request_id="first").commit
    assert said(vault.write(carry(head))) == ("rejected", "not_a_conflict")
    assert said(vault.write(carry(head, first="typo"))) == ("rejected", "request_not_found")
    assert said(vault.write(carry(head, changes=[APPEND]))) == ("rejected", "invalid_request")
    assert said(vault.write(carry("abc"))) == ("rejected", "invalid_request")
    with offline(vault):
        assert said(vault.write(carry(head, first="typo"))) == ("undetermined", "unreachable")


@pytest.mark.parametrize(
    ("changes", "overwrites"),
    [
        ([replace("db.md", "new\n")], True),
        ([change("delete", "db.md")], True),
        ([change("move", "db.md", to="x.md"), replace("x.md", "new\n")], True),
        ([change("section", "db.md", heading="A", content="new")], True),
        ([change("properties", "db.md", properties={"status": None})], True),
        ([change("section", "db.md", heading="B", content="new")], False),
        ([change("properties", "db.md", properties={"owner": "you", "new": 1})], False),
        ([change("edit", "db.md", old="two", content="2"), APPEND], False),
        ([change("move", "db.md", to="x.md")], False),
    ],
)
@pytest.mark.sampled
def test_carrying_never_overwrites_however_long_the_chain(
    vaults, remote, person, changes, overwrites
):
    vault = vaults(remote=remote, allow_restructure=True)
    theirs = {"db.md": NOTE.replace("one", "ONE").replace("open", "done")}
    stale = conflicted(vault, person, *changes, theirs=theirs).head
    head = person.commit({"more.md": "x"})
    assert vault.write(carry(stale)).status == "conflict"
    expected = ("rejected", "would_overwrite") if overwrites else ("committed", None)
    assert said(vault.write(carry(head, "third", "second"))) == expected
    fourth = vault.write(carry(person.head(), "fourth"))
    assert fourth.code == ("would_overwrite" if overwrites else "already_carried")


def test_an_undetermined_successor_blocks_another_until_it_has_failed(vault, person):
    head = conflicted(vault, person, APPEND).head
    with offline(vault):
        assert said(vault.write(carry(head))) == ("undetermined", "pending")
    assert vault.write(carry(head, "third")).code == "already_carried"
    assert vault.write(carry(person.commit({"more.md": "x"}), "third")).status == "committed"
    assert unsaved(vault) == []


@pytest.fixture
def stranded(vault, person):
    """Five writes that were made offline on one base. Resuming saves only the first."""
    person.commit({"db.md": NOTE})
    base = vault.head()
    changes = [
        APPEND,
        create("b.md"),
        replace("db.md", "x"),
        APPEND,
        change("append", "b.md", content="b"),
    ]
    with offline(vault):
        for number, each in enumerate(changes, 1):
            vault.write(request(base, each, request_id=f"w{number}"))
    assert [outcome.status for outcome in vault.resume_all()] == ["committed"] + ["conflict"] * 4


def test_the_unsaved_are_listed_until_carried_or_dismissed(stranded, vault, home, remote, person):
    flags = "--home", home, "--remote", remote
    assert "unsaved w3: db.md" in run("status", *flags).stdout
    assert vault.status("w2").status == "conflict" and list(vault.resume_all()) == []
    head = person.head()
    code, preview = run_json("retry", *flags)
    assert (code, person.head()) == (3, head)
    rows = [(row["action"], row["code"]) for row in preview["requests"]]
    assert rows == [("carry", None), ("hold", "would_overwrite"), ("hold", "held"), ("carry", None)]
    assert unsaved(vault) == ["w2", "w3", "w4", "w5"]
    assert run("retry", "--apply", *flags).exit_code == 3
    assert (person.read("b.md"), unsaved(vault)) == (b"text\nb", ["w3", "w4"])
    assert run("dismiss", "w3", *flags).exit_code == 0
    assert [run("dismiss", name, *flags).exit_code for name in ("w1", "typo")] == [1, 5]
    for arguments in ([], [], ["w4"]):
        assert run("retry", *arguments, "--apply", *flags).exit_code == 0
    assert (person.read("db.md").count(b"mine"), unsaved(vault)) == (2, [])


def test_two_retries_at_once_save_each_change_once(stranded, vault, vaults, remote, person):
    vault.dismiss("w3")
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda v: v.retry(apply=True), [vault, vaults(remote=remote)]))
    assert {row.action for result in results for row in result.requests} == {"carried"}
    assert (person.read("db.md").count(b"mine"), person.read("b.md")) == (2, b"text\nb")


@pytest.mark.parametrize("landed", [False, True])
def test_a_killed_retry_goes_on(stranded, vault, person, monkeypatch, landed):
    write = vault.mirror.remote.write

    def crash(*arguments):
        if landed:
            write(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(vault.mirror.remote, "write", crash)
        vault.retry(apply=True)
    vault.retry(apply=True)
    assert (person.read("b.md"), len(person.commits())) == (b"text\nb", 5)


def test_a_request_whose_sender_was_told_is_not_unsaved(vault, person, monkeypatch):
    base = conflicted(vault, person, APPEND).head
    sent = request(base, create(), request_id="late")
    with offline(vault):
        vault.write(sent)
    with monkeypatch.context() as patch:
        patch.setattr(
            vault.mirror.remote, "write", lambda *_: Refused(cause="forbidden", detail="")
        )
        vault.write(request(base, create("told.md")))
        assert vault.resume("late").status == "rejected"
    assert unsaved(vault) == ["late"]
    person.commit({"more.md": "x"})
    assert vault.write(sent).status == "conflict"
    assert unsaved(vault) == []


def test_a_reply_that_never_left_leaves_the_request_unsaved(vault, person):
    base = vault.head()
    person.commit({"more.md": "x"})
    assert (
        Sender(vault.writer, settle_named)
        .write(request(base, create(), request_id="a"), "x")
        .outcome.status
        == "conflict"
    )
    assert unsaved(vault) == ["a"]


@pytest.mark.parametrize(("stored", "sent"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_changed_property_is_kept_however_its_key_is_composed(vault, person, stored, sent):
    mine = change("properties", "db.md", properties={normalize(sent, "상태"): "mine"})
    theirs = {"db.md": normalize(stored, "---\n상태: theirs\n---\n")}
    head = conflicted(vault, person, mine, theirs=theirs).head
    assert said(vault.write(carry(head))) == ("rejected", "would_overwrite")


@pytest.mark.parametrize("by_retry", [False, True])
def test_an_older_copy_of_the_journal_does_not_carry_again(
    vaults, remote, person, tmp_path, by_retry
):
    vault, copy = vaults(remote=remote), vaults(remote=remote, home=tmp_path / "copy")
    base = person.head()
    head = person.commit({"db.md": NOTE})
    for one in (vault, copy):
        assert one.write(request(base, APPEND, request_id="first")).status == "conflict"
    head = vault.write(carry(head)).commit
    if by_retry:
        assert [row.carried_by for row in copy.retry("first", apply=True).requests] == ["second"]
    else:
        assert said(copy.write(carry(head, "third"))) == ("rejected", "already_carried")
    assert person.read("db.md").decode() == NOTE + "mine\n"


@pytest.mark.parametrize("by_sync", [True, False])
def test_a_resend_to_a_rebuilt_journal_is_not_carried_again(
    vault, vaults, remote, person, tmp_path, by_sync
):
    first = request(person.commit({"db.md": NOTE}), APPEND, request_id="first")
    head = person.commit({"other.md": "x\n"})
    vault.write(first)
    head = vault.write(carry(head)).commit
    rebuilt = vaults(remote=remote, home=tmp_path / "rebuilt")
    rebuilt.rebuild()
    with offline(rebuilt):
        assert rebuilt.write(first).status == "undetermined"
    if by_sync:
        rebuilt.sync()
    else:
        assert said(rebuilt.write(carry(head, "third"))) == ("rejected", "already_carried")
    assert (person.head(), unsaved(rebuilt)) == (head, [])


def test_carrying_elsewhere_does_not_settle_another_request_of_the_same_id(
    vault, vaults, remote, person, tmp_path
):
    laptop, base = vaults(remote=remote, home=tmp_path / "laptop"), person.head()
    head = conflicted(vault, person, APPEND).head
    assert laptop.write(request(base, create(), request_id="first")).status == "conflict"
    head = vault.write(carry(head)).commit
    assert said(laptop.write(carry(head, "third"))) == ("committed", None)


MOVED = {"db.md": None, "kept/db.md": NOTE}


@pytest.mark.parametrize("by_owner", [False, True])
@pytest.mark.parametrize(
    "mine",
    [
        APPEND,
        APPEND | {"create": True},
        change("section", "db.md", heading="New", content="mine\n", create=True),
        change("section", "db.md", heading="A", content="mine\n"),
        change("edit", "db.md", old="one", content="mine"),
        change("properties", "db.md", properties={"owner": "mine"}),
        replace("db.md", "mine\n"),
    ],
    ids=lambda mine: mine["op"],
)
@pytest.mark.sampled
def test_carried_changes_follow_a_note_that_has_moved(vault, person, mine, by_owner):
    conflicted(vault, person, mine, theirs=MOVED)
    head = person.commit({"kept/db.md": None, "결정/db.md": NOTE})
    if by_owner:
        assert "결정/db.md" in vault.retry("first").requests[0].diff
        vault.retry("first", apply=True)
    else:
        assert vault.write(carry(head)).commit == vault.write(carry(head)).commit
    assert ("db.md" in person.files(), b"mine" in person.read("결정/db.md")) == (False, True)


def test_they_do_not_go_to_a_new_note_at_the_old_path(vault, person):
    conflicted(vault, person, APPEND, theirs=MOVED)
    vault.write(carry(person.commit({"db.md": "Another\n"})))
    assert (person.read("db.md"), person.read("kept/db.md")[-5:]) == (b"Another\n", b"mine\n")


def test_they_follow_a_note_that_was_made_and_moved_meanwhile(vault, person):
    mine = change("append", "day.md", content="mine\n", create=True)
    conflicted(vault, person, mine, theirs={"day.md": "theirs\n"})
    vault.write(carry(person.commit({"day.md": None, "log/day.md": "theirs\n"})))
    assert ("day.md" in person.files(), person.read("log/day.md")) == (False, b"theirs\nmine\n")


def test_a_note_that_may_have_moved_is_not_made_again(vault, person):
    mine = change("append", "db.md", content="mine\n", create=True)
    conflicted(vault, person, mine, theirs={"db.md": None, "kept.md": "All rewritten.\n"})
    assert said(vault.write(carry(person.head()))) == ("rejected", "would_overwrite")


def test_following_a_move_obeys_the_permissions(vault, vaults, remote, person):
    conflicted(vault, person, APPEND, theirs=MOVED)
    narrow = vaults(remote=remote, protect=["kept"])
    assert narrow.retry("first").requests[0].code == "protected"
    assert said(narrow.write(carry(person.head()))) == ("rejected", "protected")


def test_a_carried_move_does_not_take_another_note_of_that_name(vaults, remote, person):
    vault = vaults(remote=remote, allow_restructure=True)
    conflicted(vault, person, change("move", "db.md", to="mine.md"), theirs=MOVED)
    outcome = vault.write(carry(person.commit({"db.md": "Another\n"})))
    assert said(outcome) == ("rejected", "would_overwrite")


def test_a_folders_move_is_carried(vaults, remote, person):
    vault = vaults(remote=remote, allow_restructure=True)
    person.commit({"old/a.md": "A\n"})
    conflicted(vault, person, change("move", "old", to="new"))
    assert (vault.write(carry(person.head())).status, person.read("new/a.md")) == (
        "committed",
        b"A\n",
    )
