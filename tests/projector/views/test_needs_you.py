"""What the review puts before the owner, and what it leaves alone."""

from datetime import timedelta

import pytest
from freezegun import freeze_time

from journal.errors import VaultError
from tests.support.commands import run
from tests.support.person import Person
from tests.support.requests import change, create, replace, request, save


def lines(word, count):
    return "".join(f"{word} 문장 {n} says thing{n} about {word}{n * 7}.\n" for n in range(count))


SIXTY = lines("old", 60)
ESSAY = "# Title\n\n" + " ".join(f"Sentence {n} of a long essay." for n in range(700)) + "\n"


@pytest.fixture
def vault(vaults, remote):
    return vaults(remote=remote, allow_restructure=True)


def needs(vault, **scope):
    return [(i.kind, i.commit or i.request_id) for i in vault.review(**scope).needs_you]


@pytest.mark.parametrize(
    ("old", "new", "much"),
    [
        (ESSAY, "# Title\n", True),
        (SIXTY, lines("other", 35), True),
        ("".join(f"old line {n}\n" for n in range(60)), "new line 1\nnew line 2\n", True),
        ("가나다라마바사아자차" * 300, "가", True),
        (lines("old", 600), lines("old", 400), True),
        (lines("old", 600), lines("old", 600).replace("\n", "\r\n"), False),
        (ESSAY, ESSAY.replace(". ", ".\n"), False),
        (SIXTY, "".join(reversed(SIXTY.splitlines(True))), False),
        (SIXTY, SIXTY.replace("says", "tells"), False),
        ("- [ ] do it\n" * 60, "- [x] do it\n" * 60, False),
        (SIXTY, lines("old", 50), False),
        ("a short note\n", "another\n", False),
    ],
    ids=range(12),
)
@pytest.mark.sampled
def test_erasing_is_measured_in_text(vault, person, old, new, much):
    person.commit({"a.md": old})
    outcome = save(vault, replace("a.md", new))
    assert needs(vault) == [("erased", outcome.commit)] * much
    assert [w.code for w in outcome.warnings] == ["shrank"] * much


def test_text_that_moved_to_another_note_is_not_erased(vault, person):
    person.commit({"a.md": SIXTY, "b.md": lines("b", 60)})
    split = save(vault, replace("a.md", "See [[c]].\n"), create("c.md", SIXTY))
    save(vault, change("move", "b.md", to="d.md"))
    assert (split.warnings, needs(vault)) == ((), [])


def test_routine_git_commits_and_undos_are_no_alarms(vault, person):
    person.commit({"own.md": lines("own", 10), "scrap.md": "scrap\n"})
    made = save(vault, create("a.md", SIXTY))
    vault.undo(save(vault, create("b.md", lines("b", 60))).commit, apply=True)
    person.commit({"own.md": lines("own", 6), "scrap.md": None, "p.png": b"\0"})
    person.commit({"a.md": lines("old", 59).replace("thing3 ", "mended ").replace("\n", "\r\n")})
    assert made.status == "committed" and needs(vault) == []


def test_a_git_commit_that_drops_what_a_client_saved(vault, person):
    person.commit({"a.md": SIXTY})
    save(vault, change("append", "a.md", content="We chose Postgres.\n"))
    stale = person.commit({"a.md": SIXTY + "My own thought.\n"})
    assert needs(vault) == [("dropped", stale)]
    save(vault, change("append", "a.md", content="We chose Postgres.\n"))
    assert needs(vault) == []


def test_a_merge_that_discards_a_clients_lines(vault, person):
    person.commit({"a.md": lines("own", 100)})
    person.commit({"mine.md": "mine\n"}, push=False)
    save(vault, change("append", "a.md", content=lines("client", 30)))
    person.git("fetch", "origin")
    person.git("merge", "-s", "ours", "-m", "Merge", "origin/main")
    person.git("push", "origin", "HEAD:main")
    [item] = vault.review().needs_you
    assert (item.kind, item.commit, item.undo) == ("dropped", person.head(), (person.head(),))
    vault.undo(item.undo, apply=True)
    a, mine = (note.content for note in vault.read(["a.md", "mine.md"]).notes)
    assert (a, mine, needs(vault)) == (lines("own", 100) + lines("client", 30), "mine\n", [])


def test_a_clean_merge_is_judged_by_what_it_brings(vault, person, monkeypatch):
    person.commit({"a.md": SIXTY})
    with monkeypatch.context() as patch:
        patch.setattr("tests.support.person._INHERITED", {"GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"})
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            patch.setenv(name, "2020-01-01T00:00:00Z")
        old = person.commit({"a.md": lines("old", 1)}, push=False)
    save(vault, create("b.md"))
    assert needs(vault) == []
    person.git("pull", "--no-rebase", "--no-edit", "origin", "main")
    person.git("push", "origin", "HEAD:main")
    [item] = vault.review().needs_you
    assert (item.kind, item.commit, item.undo) == ("erased", person.head(), (old,))
    vault.undo(item.undo, apply=True)
    assert needs(vault) == []


def test_an_item_stays_until_it_is_undone_or_dismissed(vault, person, home, remote):
    person.commit({"a.md": SIXTY, "b.md": lines("b", 60), "c.md": "tiny\n"})
    with freeze_time() as time:
        bad = [save(vault, replace(path, "x\n")).commit for path in ("a.md", "b.md")]
        bad.append(save(vault, change("delete", "c.md")).commit)
        time.tick(timedelta(days=40))
        assert [item.new for item in vault.review().needs_you] == [True] * 3
        time.tick(timedelta(days=40))
        assert [item.new for item in vault.review().needs_you] == [False] * 3
    undo = vault.undo(bad[0], apply=True)
    assert run("dismiss", bad[1][:8], "--home", home, "--remote", remote).exit_code == 0
    assert needs(vault) == [("erased", bad[2])]
    vault.undo(undo.commit, apply=True)
    assert needs(vault) == [("erased", bad[2]), ("erased", bad[0])]
    assert needs(vault, folder="c") == [("erased", bad[2])] and needs(vault, by="nobody") == []


def test_hidden_notes_raise_no_alarm(vault, vaults, person, remote):
    person.commit({"private/a.md": SIXTY})
    save(vault, replace("private/a.md", "x\n"))
    assert (len(needs(vault)), needs(vaults(remote=remote, hide="private"))) == (1, [])


def test_a_conflict_that_its_client_left_lying(vault, person):
    base = vault.head()
    person.commit({"x.md": "x"})
    for name in ("left", "carried", "followed", "dismissed", "twice", "others"):
        vault.write(request(base, create(f"{name}.md", "텍스트"), request_id=name), client="a 1.0")
    vault.write({"changes_from": "carried"})
    vault.save("followed.md", "again", client="a 1.1")
    vault.save("others.md", "again", client="b 1.0")
    vault.write(request(base, create("twice.md", "텍스트"), request_id="twice-2"), client="a 1.0")
    vault.dismiss("dismissed")
    items = vault.review().needs_you
    assert {(i.kind, i.request_id) for i in items} == {
        ("conflict", name) for name in ("left", "twice-2", "others")
    }
    assert "텍스트" in items[-1].would_write and items[-1].code == "stale_base"


def test_waiting_requests_come_with_text_time_and_cause(vault, remote, person):
    head, away = vault.head(), remote.rename(remote.with_name("away"))
    vault.write(request(head, create("a.md", "my text"), request_id="w"))
    away.rename(remote)
    assert needs(vault) == [("undetermined", "w")]
    person.commit({"x.md": "x"})
    [item] = vault.review().needs_you
    assert (item.kind, item.code, bool(item.time)) == ("unsaved", "stale_base", True)
    assert "my text" in item.would_write and item.cause


def test_the_period_reaches_back_to_the_last_review(vault):
    with freeze_time() as time:
        seen = save(vault, create("seen.md")).commit
        vault.review()
        time.tick(timedelta(days=1))
        unseen = save(vault, create("unseen.md")).commit
        time.tick(timedelta(days=20))
        vault.review(by="test")
        writes = {write.commit: write.new for write in vault.review().writes}
    assert writes[unseen] and not writes.get(seen)


def test_a_merge_that_erased_and_dropped_is_put_right_whole(vault, person):
    person.commit({"a.md": SIXTY})
    person.commit({"a.md": "# Title\n"}, push=False)
    save(vault, change("append", "a.md", content=lines("client", 30)))
    person.git("pull", "--no-rebase", "--no-edit", "-X", "ours", "origin", "main")
    person.git("push", "origin", "HEAD:main")
    vault.undo(vault.review().needs_you[0].undo, apply=True)
    assert vault.read(["a.md"]).notes[0].content == SIXTY + lines("client", 30)


def test_a_pull_does_not_repeat_an_alarm(vault, person, remote, tmp_path):
    person.commit({"a.md": SIXTY})
    person.commit({"mine.md": "mine"}, push=False)
    cut = Person(remote, tmp_path / "other").commit({"a.md": "x\n"})
    assert needs(vault) == [("erased", cut)]
    person.git("pull", "--no-rebase", "--no-edit", "origin", "main")
    person.git("push", "origin", "HEAD:main")
    assert needs(vault) == [("erased", cut)]
    vault.dismiss(cut)
    assert needs(vault) == []


def test_the_owners_revert_and_confirmed_deletion_are_no_alarms(vault, person, tmp_path):
    person.commit({"a.md": SIXTY, "b.md": lines("b", 60)})
    bad = save(vault, replace("a.md", lines("bad", 40))).commit
    person.pull()
    person.git("revert", "--no-edit", bad)
    person.git("push", "origin", "HEAD:main")
    vault.sync(tmp_path / "folder", apply=True)
    (tmp_path / "folder" / "b.md").unlink()
    assert vault.sync().saved and needs(vault) == []


def test_a_stale_folder_that_is_committed_over_one_write_is_no_revert(vault, person):
    person.commit({"a.md": SIXTY})
    save(vault, replace("a.md", SIXTY + lines("new", 3)))
    person.git("fetch", "origin")
    person.git("reset", "origin/main")
    person.git("commit", "--all", "--message=vault backup")
    person.git("push", "origin", "HEAD:main")
    assert needs(vault) == [("dropped", person.head())]


def test_each_lost_text_of_a_conflict_counts(vault, vaults, remote, person):
    base = vault.head()
    person.commit({"x.md": "x"})
    for name in ("first", "second"):
        vault.write(request(base, create("a.md", name), request_id=name))
    vault.write(request(base, create("b.md"), create("private/c.md"), request_id="both"))
    save(vault, create("b.md"))
    with pytest.raises(VaultError, match="names no request"):
        vaults(remote=remote, hide="private").dismiss("both")
    assert needs(vault) == [("conflict", name) for name in ("both", "second", "first")]
