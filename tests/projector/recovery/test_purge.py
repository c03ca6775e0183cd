from unittest.mock import patch

import pytest

from journal.errors import VaultError
from tests.support.commands import run_json
from tests.support.person import git
from tests.support.requests import change, create, offline, request, said, save

pytestmark = pytest.mark.slow

SECRET = "hunter2swordfish"


def holders(home):
    """The files under the home that hold the secret, and the mirror's objects that do."""
    files = [path for path in home.rglob("*") if path.is_file()]
    found = [path.name for path in files if SECRET.encode() in path.read_bytes()]
    for mirror in home.glob("cache/*/mirror.git"):
        found += [SECRET] * (
            SECRET in git("cat-file", "--batch-all-objects", "--batch", cwd=mirror)
        )
    return found


def append(path, text):
    return change("append", path, content=text)


@pytest.fixture
def leak(vault, vaults, remote, person, tmp_path):
    """The request that leaked, with history rewritten to before it."""
    stale = vault.head()
    clean = save(vault, create("a.md", "clean\n")).commit
    vault.write(request(stale, append("a.md", SECRET), request_id="conflicted"))
    leak = request(clean, append("a.md", SECRET), request_id="leak", reason=f"Add {SECRET}")
    vault.write(leak)
    save(vault, append("a.md", "innocent"), request_id="after")
    leak["foreign"] = request(vault.head(), create(f"{SECRET}.md"), request_id="foreign")
    vaults(remote=remote, home=tmp_path / "other").write(leak["foreign"])
    save(vault, change("edit", "a.md", old=SECRET.upper(), content=""), request_id="missed")
    vault.search(SECRET)
    with offline(vault):
        save(vault, append("a.md", "waiting"), request_id="waiting")
    person.pull()
    person.force_push(clean)
    return leak


def test_a_purge_leaves_no_trace_and_nothing_brings_it_back(vault, leak, home, remote, person):
    foreign, head = leak.pop("foreign"), person.head()
    code, preview = run_json("purge", "--home", home, "--remote", remote)
    assert (code, set(preview["requests"])) == (0, {"leak", "after", "foreign"})
    assert (preview["failed"], preview["kept"]) == (["conflicted", "missed"], ["waiting"])
    assert len(holders(home)) > 2

    vault.purge(apply=True)
    assert holders(home) == []
    assert said(vault.write(leak)) == said(vault.write(foreign)) == ("rejected", "purged")
    assert said(vault.status("conflicted")) == ("conflict", "stale_base")
    verified = vault.verify()
    assert (verified.faults, verified.unsettled) == ((), ())
    assert vault.replay(apply=True).steps == ()
    assert vault.rebuild().adopted == 0
    assert (vault.head(), vault.search(SECRET).hits, holders(home)) == (head, (), [])
    assert vault.purge(apply=True).requests == ()
    assert [row.action for row in vault.retry(apply=True).requests] == ["carried"]
    assert vault.read(["a.md"]).notes[0].content.split() == ["clean", "waiting"]


def test_writes_that_a_rewrite_kept_stay_committed_and_replayable(vault, vaults, person, home):
    start = save(vault, create("a.md", "clean\n")).commit
    save(vault, append("a.md", f"{SECRET}\n"))
    altered = save(vault, append("a.md", "more\n"))
    mended = save(vault, change("edit", "a.md", old=f"{SECRET}\n", content=""))
    person.pull()
    for commit in (altered.commit, mended.commit):
        receipt = person.git("diff", "--name-only", f"{commit}^", commit, "--", ".journal")
        text = person.git("show", f"{commit}:{receipt}") + "\n"
        person.git("reset", "--hard", start)
        start = person.commit({"a.md": "clean\nmore\n", receipt: text}, push=False)
    person.force_push(start)
    vault.purge(apply=True)
    assert holders(home) == []
    assert said(vault.status(mended.request_id)) == ("committed", None)
    assert said(vault.status(altered.request_id)) == ("rejected", "purged")
    assert vault.verify().faults == ()


@pytest.mark.parametrize("step", ["journal.erasure.scrub", "shutil.rmtree", "pathlib.Path.replace"])
def test_an_interrupted_purge_is_finished_by_the_next(vault, leak, home, step):
    with patch(step, side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        vault.purge(apply=True)
    vault.purge(apply=True)
    assert (holders(home), vault.verify().faults) == ([], ())


def test_nothing_is_purged_unless_the_branch_was_seen(vault, leak):
    with offline(vault), pytest.raises(VaultError, match="Offline"):
        vault.purge(apply=True)
    assert vault.journal.state("leak").request


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("a.md", {}),
        ("a.md", {"append": True, "reason": "Why"}),
        ("a.md", {"append": True, "heading": "H"}),
        ("new.md", {}),
        ("new.md", {"append": True}),
    ],
)
def test_saving_a_purged_note_again_is_a_resend(vault, person, path, options):
    clean = vault.head()
    save(vault, create("a.md", "# H\n"))
    vault.save(path, SECRET, request_id="leak", replace=True, **options)
    person.pull()
    person.force_push(clean)
    vault.purge(apply=True)
    assert said(vault.save(path, SECRET, request_id="leak", **options)) == ("rejected", "purged")
    assert vault.save(path, "other", request_id="leak", **options).code == "id_reused"


def test_saving_again_what_a_rewrite_kept_is_a_resend(vault, person):
    start = save(vault, create("a.md", "clean\n")).commit
    save(vault, create("b.md", SECRET))
    kept = vault.save("a.md", "kept", append=True, request_id="kept")
    person.pull()
    person.git("reset", "--hard", start)
    person.git("cherry-pick", kept.commit)
    person.force_push(person.git("rev-parse", "HEAD"))
    vault.purge(apply=True)
    assert vault.save("a.md", "kept", append=True, request_id="kept").status == "committed"


def test_a_purged_write_that_another_machine_brings_back_is_committed(vault, remote, person):
    base, commit = vault.head(), save(vault, create(), request_id="back").commit
    git("update-ref", "refs/heads/main", base, cwd=remote)
    vault.purge(apply=True)
    assert vault.status("back").code == "purged"
    git("update-ref", "refs/heads/main", commit, cwd=remote)
    assert (vault.status("back").status, vault.verify().faults) == ("committed", ())


def test_a_resend_that_could_not_be_recognised_goes_with_the_next_purge(
    vaults, remote, person, home
):
    named, clean = vaults(remote=remote, branch="main"), person.head()
    leak = request(clean, create("a.md", SECRET), request_id="leak")
    named.write(leak)
    person.pull()
    person.force_push(clean)
    named.purge(apply=True)
    # No fetch has told this launch that its branch is the same one.
    with offline(default := vaults(remote=remote)):
        default.write(leak)
    assert said(default.write(leak)) == ("rejected", "purged")
    assert holders(home)
    assert default.purge(apply=True).requests == ("leak",)
    assert (holders(home), person.head()) == ([], clean)
