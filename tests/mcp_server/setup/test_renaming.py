import pytest

from tests.support.commands import run, run_json
from tests.support.github import GitHubStandIn
from tests.support.keyring import keys_fixture  # noqa: F401
from tests.support.person import Person, git


@pytest.fixture
def used(hub, keys):
    run("init", hub.url, "--github-api", hub.api)
    run("login", input=hub.write_token)
    run("login", "--read-only", input=hub.read_token)
    assert run("write", "a.md", "--text", "a", "--id", "first").exit_code == 0


def logged():
    return "first" in run("log").stdout


def test_the_journal_and_tokens_follow_a_renamed_repository(used, hub, keys):
    new = hub.rename("other/renamed")
    assert f"journal init {new}" in run("doctor").stdout
    for moved_from, flags in ((hub.url, []), (None, []), (None, ["--from", hub.url])):
        code, result = run_json("init", new, "--github-api", hub.api, *flags)
        assert (code, result["moved_from"], logged()) == (0, moved_from, True)
    assert sorted(keys.entries.values()) == [hub.read_token, hub.write_token]
    assert run_json("write", "b.md", "--text", "b")[1]["status"] == "committed"
    assert run("verify").exit_code == 0
    assert "first" not in run("log", "--remote", hub.url).stdout


def test_another_history_gets_neither(used, hub, keys, tmp_path):
    new, entries = hub.rename("other/renamed"), keys.entries
    git("update-ref", "refs/heads/main", "main~1", cwd=hub.repository)
    Person(hub.repository, tmp_path / "person").commit({"x.md": "x"})
    assert "lacks its commit" in run_json("init", new)[1]["message"]
    assert (logged(), keys.entries) == (False, entries)


def test_a_token_is_not_sent_to_another_host(used, hub, tmp_path):
    hub.rename("other/renamed")
    with GitHubStandIn(tmp_path / "elsewhere") as other:
        other.write_token = hub.write_token
        assert "needs a token" in run_json("init", other.url)[1]["message"]


def test_a_moved_folder_takes_the_journal_and_a_copy_does_not(remote, tmp_path):
    run("init", remote)
    run("write", "a.md", "--text", "a", "--id", "first")
    git("clone", "--bare", remote, tmp_path / "copy.git")
    assert (run_json("init", tmp_path / "copy.git")[1]["moved_from"], logged()) == (None, False)
    moved = remote.rename(tmp_path / "moved.git")
    run("init", moved, "--from", remote)
    assert logged()
