"""`--branch main` and no `--branch` are one branch, from before the first fetch."""

import pytest

from journal.contents import blob_id
from journal.events import Attempted, FileChange, Refused, Requested, Unsent
from journal.request import parse_request
from tests.support.person import git
from tests.support.requests import change, create, offline, request, said


@pytest.fixture
def launches(vaults, remote):
    return {"named": vaults(remote=remote, branch="main"), "default": vaults(remote=remote)}


@pytest.mark.parametrize("changes", ["other notes", "the same note"])
def test_a_second_request_never_commits_the_firsts_contents(launches, person, monkeypatch, changes):
    base, named, default = person.head(), launches["named"], launches["default"]
    first, second = (
        request(
            base,
            create(f"{word}.md", word)
            if changes == "other notes"
            else change("append", "README.md", content=word),
            request_id="save-1",
        )
        for word in ("first", "second")
    )
    with monkeypatch.context() as patch:
        no = Refused(cause="unauthorized", detail="401.")
        patch.setattr(named.mirror.remote, "write", lambda *_: no)
        assert said(named.write(first)) == ("rejected", "unauthorized")
    assert said(default.write(second)) == ("rejected", "id_reused")
    assert person.head() == base
    saved = default.resume("save-1")
    assert said(saved) == ("committed", None) and "+first" in saved.diff
    assert said(named.write(second)) == ("rejected", "id_reused")
    assert named.write(first).commit == saved.commit


@pytest.mark.parametrize(("early", "late"), [("named", "default"), ("default", "named")])
def test_a_request_made_offline_is_known_under_the_other_spelling(launches, person, early, late):
    base = launches["named"].head()
    with offline(launches[early]):
        launches[early].write(request(base, create("first.md"), request_id="a"))
    other = launches[late]
    assert said(other.write(request(base, create(), request_id="a"))) == ("rejected", "id_reused")
    assert said(other.status("a")) == ("undetermined", "pending")
    assert other.overview().unsettled == 1
    assert said(other.resume("a")) == ("committed", None)
    assert "first.md" in person.files()


def test_another_branch_keeps_its_own_ids(launches, vaults, remote, person):
    base = person.head()
    person.git("push", "origin", "HEAD:refs/heads/drafts")
    with offline(launches["default"]):
        launches["default"].write(request(base, create("first.md"), request_id="a"))
    drafts = vaults(remote=remote, branch="drafts")
    assert said(drafts.write(request(base, create(), request_id="a"))) == ("committed", None)


def test_under_a_contested_id_the_stored_files_are_planned_again(launches, person):
    """An old release may have stored the other request's files for this one."""
    vault, base = launches["named"], person.head()
    first, second = (
        parse_request(request(base, create(p), request_id="a")) for p in ("1.md", "2.md")
    )
    launches["default"].head()
    files = (FileChange(path="2.md", before=None, after=blob_id(b"x")),)
    with vault.journal.deciding() as transaction:
        for asked, branch in ((first, "main"), (second, "")):
            transaction.append(
                "a", Requested(request=asked, digest=asked.digest, client=""), branch=branch
            )
        attempt = transaction.append("a", Attempted(files=files), {files[0].after: b"x"})
        transaction.append("a", Unsent(attempt=attempt.seq, detail=""))
    assert said(vault.resume("a")) == ("committed", None)
    assert "2.md" not in person.files()


def test_a_backup_by_the_branchs_name_has_what_the_default_journaled(
    launches, vaults, person, tmp_path
):
    with offline(launches["default"]):
        launches["default"].write(request(person.head(), create(), request_id="a"))
    launches["named"].backup(tmp_path / "backup.zip")
    restored = vaults(home=tmp_path / "new home")
    restored.restore(tmp_path / "backup.zip")
    assert said(restored.status("a")) == ("undetermined", "pending")


@pytest.mark.parametrize("command", ["replay", "rebuild"])
def test_recovery_records_a_landing_for_the_request_that_landed(
    vaults, remote, person, tmp_path, command
):
    base, elsewhere = person.head(), vaults(remote=remote, home=tmp_path / "elsewhere")
    ours, theirs = (request(base, create(f"{n}.md"), request_id="a") for n in ("ours", "theirs"))
    named, default = vaults(remote=remote, branch="main"), vaults(remote=remote)
    for launch, asked in ((default, theirs), (named, ours)):
        with offline(launch):
            launch.write(asked)
    elsewhere.write(theirs)
    default.head()
    if command == "replay":
        git("update-ref", "refs/heads/main", base, cwd=remote)
        named.replay(apply=True)
    else:
        named.rebuild()
    assert said(named.write(ours)) == ("rejected", "id_reused")
    assert said(named.write(theirs)) == ("committed", None)


def test_the_fetch_that_names_the_default_notices_a_force_push(launches, person):
    base, lost = person.head(), person.commit({"a.md": "a"})
    assert launches["named"].head() == lost
    person.force_push(base)
    assert launches["default"].head() == base
    assert launches["default"].mirror.displaced() == [lost]


@pytest.mark.parametrize(("early", "late"), [("named", "default"), ("default", "named")])
def test_a_request_is_dismissed_under_the_other_spelling(launches, person, early, late):
    with offline(launches[early]):
        launches[early].write(request(person.head(), create(), request_id="a"))
    person.commit({"other.md": "x"})
    launches[late].dismiss("a")
    assert not any(row.unsaved for row in launches[early].overview().requests)
