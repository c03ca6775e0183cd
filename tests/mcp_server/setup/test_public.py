"""Nothing is sent to a public repository."""

import shlex

import httpx
import pytest

from mcp_server import VaultError
from projector.plumbing.clock import Clock
from projector.remotes import github
from projector.remotes.web import Web
from projector.write.start import start
from tests.support.commands import run, run_json
from tests.support.github import GitHubStandIn
from tests.support.person import git
from tests.support.requests import create, request, said, save

pytestmark = pytest.mark.slow

PUBLIC = "rejected", "public_repository"


def refs(hub):
    return git("for-each-ref", cwd=hub.repository)


def on(hub):
    return "--remote", hub.url, "--github-api", hub.api


@pytest.fixture
def seconds(monkeypatch):
    """Whatever is appended has passed. Pauses pass at once."""
    passed, monotonic = [], Clock.monotonic
    monkeypatch.setattr(Clock, "sleep", lambda _, pause: passed.append(pause))
    monkeypatch.setattr(Clock, "monotonic", lambda clock: monotonic(clock) + sum(passed))
    return passed


@pytest.fixture
def vault(vaults, hub, seconds):
    return vaults(remote=hub.url, github_api=hub.api)


@pytest.fixture
def empty(tmp_path, monkeypatch):
    with GitHubStandIn(tmp_path / "empty", empty=True) as hub:
        monkeypatch.setenv("JOURNAL_TOKEN", hub.write_token)
        hub.private = False
        yield hub


def test_a_write_is_refused_and_can_be_sent_again(hub, vault):
    hub.private, before = False, refs(hub)
    sent = request(vault.head(), create())
    assert (said(vault.write(sent)), refs(hub)) == (PUBLIC, before)
    hub.private = True
    assert said(vault.write(sent)) == ("committed", None)


def test_the_answer_lasts_ten_minutes(hub, vault, seconds):
    save(vault, create("a.md"))
    hub.private = False
    seconds.append(540)
    assert save(vault, create("b.md")).status == "committed"
    seconds.append(60)
    assert said(save(vault, create("c.md"))) == PUBLIC


@pytest.mark.parametrize("query", ["{ nonsense }", github.NAME], ids=["error", "no visibility"])
def test_without_an_answer_the_write_waits(hub, vault, monkeypatch, query):
    before, sent = refs(hub), request(vault.head(), create())
    with monkeypatch.context() as patch:
        patch.setattr(github, "VISIBILITY", query)
        assert (said(vault.write(sent)), refs(hub)) == (("undetermined", "pending"), before)
    assert vault.resume(sent["request_id"]).status == "committed"


def test_a_refusal_leaves_an_earlier_attempt_in_doubt(hub, vault, seconds):
    hub.inject("late", *["bad_gateway"] * 3)
    sent = request(vault.head(), create())
    assert said(vault.write(sent)) == ("undetermined", "in_doubt")
    hub.private = False
    seconds.append(600)
    outcome = vault.write(sent)
    assert (said(outcome), "is public" in outcome.message) == (("undetermined", "in_doubt"), True)
    hub.land_late()
    assert vault.status(sent["request_id"]).status == "committed"


def test_no_first_commit_is_pushed(empty, vaults):
    with pytest.raises(VaultError, match="is public"):
        start(vaults(remote=empty.url, github_api=empty.api).launch)
    assert not refs(empty)


@pytest.mark.parametrize("command", ["restore", "replay"])
def test_recovery_publishes_only_if_allowed(empty, tmp_path, command):
    run("write", "a.md", "-t", "a")
    arguments = ["replay", "--to", empty.url, "--github-api", empty.api, "--apply"]
    if command == "restore":
        run("backup", tmp_path / "backup.zip")
        arguments = ["restore", tmp_path / "backup.zip", *on(empty)]
    code, error = run_json(*arguments)
    assert (code, error.get("code"), refs(empty)) == (1, "public_repository", "")
    assert run(*arguments, "--allow-public").exit_code == 0
    assert run("write", "b.md", "-t", "b", *on(empty)).exit_code == 0


def test_the_allowance_is_for_one_remote(empty, hub, monkeypatch):
    hub.private, empty.write_token = False, hub.write_token
    monkeypatch.setenv("JOURNAL_TOKEN", hub.write_token)
    assert run("init", *on(empty), "--allow-public").exit_code == 0
    assert run("write", "a.md", "-t", "a").exit_code == run("init").exit_code == 0
    monkeypatch.setenv("JOURNAL_REMOTE", hub.url)
    assert run_json("write", "a.md", "-t", "a", *on(hub))[1]["code"] == "public_repository"


def test_a_preview_says_that_the_replay_would_be_refused(empty):
    run("write", "a.md", "-t", "a")
    arguments = "replay", "--to", empty.url, "--github-api", empty.api
    assert "is public" in run_json(*arguments)[1]["message"]
    empty.private = True
    assert "public" not in run_json(*arguments)[1]["message"]


@pytest.fixture
def ssh(empty, monkeypatch):
    """In place of ssh, this runs the service that is asked for on the stand-in's repository."""
    serve = 'for last; do :; done; service=${last%% *}; exec git "${service#git-}" "$0"'
    serve = f'[ "$1" = -G ] && exec echo hostname github.com; {serve}'
    monkeypatch.setenv("GIT_SSH_COMMAND", shlex.join(["sh", "-c", serve, str(empty.repository)]))


def test_nothing_is_pushed_over_ssh(empty, vaults, ssh):
    vault = vaults(remote="git@127.0.0.1:owner/vault.git", github_api=empty.api)
    with pytest.raises(VaultError, match="is public"):
        start(vault.launch)
    assert not refs(empty)
    empty.private = True
    assert start(vault.launch)[1]


@pytest.mark.parametrize("host", ["ssh.github.com:443", "github-work"])
def test_githubs_other_ssh_names_are_checked_with_no_token(empty, vaults, ssh, monkeypatch, host):
    def answer(asked):
        assert str(asked.url).startswith("https://github.com/owner/vault.git/")
        return httpx.Response(401 if empty.private else 200)

    monkeypatch.delenv("JOURNAL_TOKEN")
    with httpx.Client(transport=httpx.MockTransport(answer)) as client:
        monkeypatch.setattr(Web, "client", lambda *_: client)
        vault = vaults(remote=f"ssh://git@{host}/owner/vault.git")
        with pytest.raises(VaultError, match="is public"):
            start(vault.launch)
        assert not refs(empty)
        empty.private = True
        start(vault.launch)
        assert save(vault, create()).status == "committed"
