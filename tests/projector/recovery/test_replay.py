import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from freezegun import freeze_time

from projector.recovery import replay_apply
from tests.support.person import git
from tests.support.requests import change, create, replace, save

pytestmark = pytest.mark.slow


def lose_three(site, edit=None):
    """Loses a chain of two writes and an independent one; `edit` is then committed by hand."""
    start = site.head()
    commits = {
        "one": site.save("one", create("a.md", "one\n")),
        "two": site.save("two", replace("a.md", "two\n")),
        "other": site.save("other", create("b.md")),
    }
    site.rewind(start)
    if edit:
        site.person.commit(edit)
    return commits


def actions(result):
    return [(step["request_id"], step["action"]) for step in result["steps"]]


def save_unanswered(site, request_id):
    with site.open() as vault, pytest.raises(KeyboardInterrupt):
        send = vault.mirror.remote.write

        def die(*arguments):
            send(*arguments)
            raise KeyboardInterrupt

        vault.mirror.remote.write = die
        save(vault, create(), request_id=request_id)


@pytest.mark.parametrize("edit", [None, {"hand.md": "x"}])
def test_a_preview_writes_nothing(plain, edit):
    lose_three(plain, edit)
    before = plain.head(), plain.git("count-objects", "-v"), plain.events()
    result = plain.run("replay")
    assert result.exit_code == 0 and "--apply" in result.output and "b.md" in result.output
    assert (plain.head(), plain.git("count-objects", "-v"), plain.events()) == before


def test_original_commits_come_back_and_the_replay_is_journaled(plain):
    commits = lose_three(plain)
    assert actions(plain.json("replay", "--apply")) == [(i, "restore") for i in commits]
    assert plain.git("rev-list", "--reverse", "main").split()[1:] == list(commits.values())
    assert [event.type for event in plain.events("one")[-2:]] == ["replay_attempted", "observed"]


def test_a_replayed_write_keeps_its_receipt_and_names_its_first_commit(plain):
    start = plain.head()
    commit = plain.save("one", create())
    receipt = plain.receipt("one")
    for attempt in range(2):
        plain.rewind(start)
        plain.person.commit({"hand.md": str(attempt)})
        plain.json("replay", "--apply")
        assert plain.receipt("one") == {**receipt, "replay_of": commit}
        assert plain.json("status", "one")["commit"] == plain.head()


@pytest.mark.parametrize("between", ["nothing", "a person's commit"])
def test_first_order_survives_a_slow_clock_on_another_machine(plain, between):
    start = plain.head()
    plain.save("one", create("a.md", "one\n"))
    if between != "nothing":
        plain.person.commit({"hand.md": "x"})
    with plain.other_machine().open() as vault:
        vault.journal.now = lambda: datetime(2001, 1, 1, tzinfo=UTC)
        save(vault, replace("a.md", "two\n"), request_id="two")
    plain.save("three", replace("a.md", "three\n"))
    assert plain.json("rebuild")["adopted"] == 1
    plain.rewind(start)
    plain.person.commit({"newer.md": "x"})
    if between == "nothing":
        plain.delete("cache")
    plain.json("replay", "--apply")
    assert (plain.request_ids(), plain.notes()["a.md"]) == (["one", "two", "three"], "three\n")


@pytest.mark.parametrize("path", ["a.md", "A.md", "a.md/inside.md"])
def test_newer_work_holds_a_write_and_those_that_build_on_it(plain, path):
    lose_three(plain, {path: "newer\n"})
    result = plain.json("replay", "--apply", exits=3)
    assert actions(result) == [("one", "hold"), ("two", "hold"), ("other", "project")]
    assert path.split("/")[0] in result["steps"][0]["why"]
    assert "builds on one" in result["steps"][1]["why"]
    assert (plain.notes()[path], plain.request_ids()) == ("newer\n", ["other"])
    assert not plain.json("replay", "--apply", exits=3)["applied"]


def test_a_note_that_already_has_the_written_text_is_no_obstacle(plain):
    commits = lose_three(plain, {"a.md": "one\n"})
    plain.json("replay", "--apply")
    assert plain.request_ids() == list(commits)


def test_a_skipped_write_never_reaches_the_remote(plain):
    commits = lose_three(plain)
    result = plain.json("replay", "--skip", "one", "--apply", exits=3)
    assert actions(result) == [("one", "skip"), ("two", "hold"), ("other", "project")]
    assert plain.request_ids() == ["other"]
    assert commits["one"] not in plain.git("cat-file", "--batch-all-objects", "--batch-check")


def test_only_leaves_out_all_others_and_an_unknown_id_is_refused(plain):
    lose_three(plain)
    assert plain.run("replay", "--skip", "typo", "--apply").exit_code != 0
    assert plain.request_ids() == []
    plain.json("replay", "--only", "other", "--apply")
    assert plain.request_ids() == ["other"]


def test_another_remote_keeps_its_own_notes_and_the_source_is_untouched(plain, hosted):
    head = plain.save("one", create())
    own = hosted.person.commit({"own.md": "own\n"})
    plain.json("replay", "--to", hosted.hub.url, "--apply")
    assert (hosted.git("rev-parse", "main~"), hosted.request_ids()) == (own, ["one"])
    assert plain.head() == head


def test_a_preview_does_not_create_the_other_remote(plain):
    plain.save("one", create())
    plain.json("replay", "--to", plain.folder / "new.git")
    assert not (plain.folder / "new.git").exists()


def test_moves_and_deletes_are_replayed(plain):
    start = plain.save("make", create("a.md"), create("b.md", "[[a]]\n"), create("old/c.md"))
    plain.save("move", change("move", "a.md", to="new/d.md"))
    plain.save("delete", change("delete", "old/c.md"))
    notes = plain.notes()
    plain.rewind(start)
    plain.person.commit({"hand.md": "x"})
    plain.json("replay", "--apply")
    assert plain.notes() == {**notes, "hand.md": "x"}


def test_the_journal_alone_bridges_an_edit_by_hand(plain):
    plain.save("one", create("a.md", "one\n"))
    plain.person.commit({"a.md": "by hand\n", "hand.md": "x"})
    plain.save("two", change("append", "a.md", content="two\n"))
    last = plain.notes()["a.md"]
    plain.delete_remote()
    plain.delete("cache")
    assert plain.json("replay", "--apply")["partial"]
    assert plain.notes() == {"a.md": last}


def test_a_write_whose_reply_was_lost_is_not_called_missing(plain):
    save_unanswered(plain, "lost")
    assert plain.json("replay")["steps"] == []
    plain.json("replay", "--apply")
    assert plain.events("lost")[-1].code is None


def test_a_reverted_write_stays_reverted(plain):
    head = plain.person.revert(plain.save("one", create()))
    assert plain.json("replay", "--apply")["steps"] == []
    assert plain.head() == head


def test_github_gets_one_push_and_no_mutation(hosted):
    commits = lose_three(hosted, {"hand.md": "x"})
    hosted.hub.requests.clear()
    hosted.hub.documents.clear()
    hosted.json("replay", "--apply")
    posts = [path for method, path in hosted.hub.requests if method == "POST"]
    assert sum(path.endswith("git-receive-pack") for path in posts) == 1
    assert not any("mutation" in document for document in hosted.hub.documents)
    assert hosted.request_ids() == list(commits)


def test_a_branch_that_moves_meanwhile_is_not_overwritten(site, monkeypatch):
    lose_three(site)
    push_history, newer = replay_apply.push_history, []

    def overtaken(*arguments):
        newer.append(site.person.commit({"newer.md": "x"}))
        return push_history(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(replay_apply, "push_history", overtaken)
        result = site.run("replay", "--apply")
    assert result.exit_code != 0 and "Run it again" in result.output
    assert [site.head()] == newer
    site.json("replay", "--apply")
    assert [site.git("rev-parse", "main~3")] == newer


def test_read_only_previews_but_refuses_to_apply(plain):
    lose_three(plain)
    assert plain.json("replay", "--read-only")["steps"]
    assert plain.run("replay", "--read-only", "--apply").exit_code == 1
    assert plain.request_ids() == []


def test_a_changed_content_is_never_replayed_and_the_rest_is_salvaged(plain):
    base = plain.head()
    plain.save("bad", create("a.md", "A"))
    plain.save("good", create("b.md", "B"))
    plain.rewind(base)
    plain.delete("cache")
    with closing(sqlite3.connect(plain.journal_file)) as db:
        db.executescript(
            "DROP TRIGGER blobs_no_update; UPDATE blobs SET content = x'5a' WHERE content = x'41'"
        )
    assert plain.json("replay", "--apply", exits=1)["code"] == "journal_corrupt"
    assert plain.json("rebuild")["salvaged"] == 1
    plain.json("replay", "--apply")
    assert plain.request_ids() == ["good"]


def test_writes_that_only_the_mirror_has_are_replayed(plain):
    base = plain.head()
    plain.save("a", create("a.md"))
    plain.rewind(base)
    plain.person.commit({"new.md": "new"})
    plain.delete("journals")
    assert plain.json("rebuild")["lost"] == 1
    plain.json("replay", "--apply")
    assert {"a.md", "new.md"} <= set(plain.notes())


def test_a_persons_commit_is_listed_and_can_be_skipped_without_losing_earlier_ones(plain):
    plain.person.commit({"image.png": "kept"})
    secret = plain.person.commit({"secret.md": "key"})
    plain.save("later", create("a.md"))
    plain.delete_remote()
    assert (secret, ["secret.md"]) in [
        (s["commit"], s["paths"]) for s in plain.json("replay")["steps"]
    ]
    plain.json("replay", "--skip", secret[:12], "--apply")
    assert set(plain.notes()) == {"README.md", "image.png", "a.md"}


def test_a_reverted_write_is_held_unless_it_is_named(plain):
    base = plain.person.commit({"mine.md": "mine"})
    plain.person.revert(plain.save("bad", create("a.md")))
    plain.json("list")
    plain.rewind(base)
    plain.person.commit({"new.md": "new"})
    assert "reverted" in plain.json("replay", "--apply", exits=3)["steps"][0]["why"]
    plain.json("replay", "--only", "bad", "--apply")
    assert "a.md" in plain.notes()


def test_a_preview_keeps_no_purged_text(plain):
    base = plain.head()
    plain.other_machine().save("leak", create("key.md", "secret"))
    plain.json("list")
    plain.rewind(base)
    assert actions(plain.json("replay")) == [("leak", "restore")]
    assert plain.events() == []
    assert not list(plain.home.glob("cache/*/scratch/*"))


def test_a_write_undone_by_a_replayed_write_is_not_held(plain):
    base = plain.head()
    plain.save("make", create("a.md"))
    plain.save("drop", change("delete", "a.md"))
    assert plain.json("status", "make")["code"] == "reverted"
    plain.rewind(base)
    plain.person.commit({"hand.md": "x"})
    assert actions(plain.json("replay", "--apply")) == [("make", "project"), ("drop", "project")]


@pytest.mark.parametrize("name", ["its ID", "its commit"])
def test_a_remembered_skip_is_quiet_until_the_write_is_back_and_lost_again(plain, name):
    commits = lose_three(plain)
    skip = "--skip", "other" if name == "its ID" else commits["other"][:10]
    before = plain.events()
    assert "With --apply" in plain.json("replay", *skip, "--remember")["message"]
    assert plain.events() == before
    plain.json("replay", *skip, "--apply")
    assert plain.run("verify").exit_code == 1

    plain.json("replay", *skip, "--remember", "--apply")
    assert [plain.run(command).exit_code for command in ("verify", "status", "resume")] == [0] * 3
    assert "chose to leave it out" in plain.run("status", "other").output
    assert actions(plain.json("replay", "--apply")) == [("other", "skip")]
    assert plain.request_ids() == ["one", "two"]

    head = plain.head()
    plain.json("replay", "--only", "other", "--apply")
    assert plain.request_ids() == ["one", "two", "other"]
    plain.rewind(head)
    assert plain.run("verify").exit_code == 1


def test_remember_needs_something_to_skip(plain):
    assert plain.run("replay", "--remember", "--apply").exit_code == 2


def test_the_journal_alone_gives_the_order_whatever_the_clocks_said(
    vaults, remote, person, home, tmp_path
):
    mine, theirs = vaults(remote=remote), vaults(remote=remote, home=tmp_path / "other")
    save(mine, create("log.md", "0\n"))
    for number, vault in enumerate([theirs, mine, mine, theirs, mine], 1):
        person.commit({"by-hand.md": f"{number}\n"})
        with freeze_time(f"2026-03-{20 - number}", tick=True):
            save(vault, change("append", "log.md", content=f"{number}\n"))
    mine.rebuild()
    mine.close()
    shutil.rmtree(home / "cache")
    remote.rename(tmp_path / "gone")
    vaults(remote=remote).replay(apply=True)
    assert git("show", "main:log.md", cwd=remote).split() == list("012345")


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize("leak", ["note", "reason", "by hand", "attachment"])
def test_a_credential_that_was_forced_out_is_held(vaults, remote, person, leak, strict):
    lax, token = vaults(remote=remote, strict=False), "ghp_" + "aB3dE6gH9" * 4
    start = lax.head()
    save(lax, create("before.md"), request_id="before")
    if leak in ("note", "reason"):
        save(
            lax, create("key.md", token * (leak == "note")), reason=f"A {token * (leak != 'note')}"
        )
    else:
        person.commit({"key.md" if leak == "by hand" else ".env": token})
    save(lax, create("after.md"), request_id="after")
    person.pull()
    person.force_push(start)
    vault = vaults(remote=remote, strict=strict)
    for result in (vault.replay(), vault.replay(apply=True)):
        [held] = [step for step in result.steps if step.action == "hold"]
        assert "GitHub token" in held.why and token not in result.model_dump_json()
    assert token not in git("log", "-p", "main", cwd=remote)
    assert [note.path for note in vault.list().notes] == ["README.md", "after.md", "before.md"]


def test_a_later_write_to_the_note_does_not_bring_the_credential_either(
    vaults, remote, home, tmp_path
):
    lax, token = vaults(remote=remote, strict=False), "ghp_" + "aB3dE6gH9" * 4
    other = vaults(remote=remote, strict=False, home=tmp_path / "other")
    save(other, create("key.md", token))
    save(lax, change("append", "key.md", content="more"), request_id="later")
    lax.close()
    shutil.rmtree(home / "cache")
    remote.rename(tmp_path / "gone")
    assert [step.action for step in vaults(remote=remote).replay().steps] == ["hold"]
    assert vaults(remote=remote, strict=False).replay(only=["later"], apply=True).applied
