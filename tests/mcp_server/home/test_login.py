import subprocess

import pytest
from keyring.backends import fail

from mcp_server.home.credentials import Credentials
from mcp_server.home.token_host import token_host
from tests.support.client import COMMAND, DEADLINE
from tests.support.commands import run, run_json
from tests.support.github import GitHubStandIn
from tests.support.keyring import keys_fixture  # noqa: F401


@pytest.fixture
def flags(hub, keys):
    return "--remote", hub.url, "--github-api", hub.api


def test_login_finishes_an_init_that_had_no_token_and_no_file_holds_it(tmp_path, keys):
    with GitHubStandIn(tmp_path / "hub", empty=True) as hub:
        assert "Next: journal login" in run("init", hub.url, "--github-api", hub.api).stdout
        assert "not kept" in run("login", input=hub.read_token).stderr
        assert not keys.entries
        result = run("login", input=f"\ufeff{hub.write_token}\r\n")
        assert "Contents: Read and write" in result.stderr
        assert "Started the vault" in result.stdout
        assert hub.write_token not in result.output
        assert run("install").exit_code == run("write", "a.md", "--text", "a").exit_code == 0
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert [f for f in files if hub.write_token.encode() in f.read_bytes()] == [keys.file]


@pytest.mark.parametrize("private", [True, False])
def test_a_refused_token_is_not_kept(hub, keys, flags, private):
    hub.private = private
    for token in ("wrong", hub.read_token):
        assert "not kept" in run("login", *flags, input=token).stderr
    assert not keys.entries
    assert ("public" in run("login", *flags, input=hub.write_token).stdout) != private


@pytest.mark.parametrize("text", [b"", b"a b", b"\nb", "토큰".encode(), b"a" * 5000], ids=len)
def test_what_is_no_token_is_not_sent(hub, flags, text):
    assert run_json("login", *flags, input=text)[1]["code"] == "invalid_token"
    assert not hub.requests


def test_a_read_only_launch_never_asks_for_the_write_token(hub, keys, flags):
    run("login", *flags, input=hub.write_token)
    keys.asked.clear()
    assert "login --read-only" in run("list", *flags, "--read-only").output
    run("login", *flags, "--read-only", input=hub.read_token)
    assert run("list", *flags, "--read-only").exit_code == 0
    assert {service.rpartition(":")[2] for service in keys.asked} == {"read"}
    assert run_json("logout", *flags, "--read-only") == (0, {"removed": ["read"]})
    assert run_json("logout", *flags) == (0, {"removed": ["write"]})
    assert not keys.entries


def test_an_open_vault_uses_a_renewed_token(hub, flags, vaults):
    run("login", *flags, input=hub.write_token)
    vault = vaults(remote=hub.url, github_api=hub.api)
    head = vault.mirror.fetch(30)
    hub.write_token = "renewed"
    run("login", *flags, input="renewed")
    assert vault.mirror.fetch(30) == head


def test_init_with_an_expired_token_leads_to_a_login_that_works(hub, flags):
    run("login", *flags, input=hub.write_token)
    hub.write_token = "renewed"
    assert "journal login" in run("init", *flags).output
    assert "It works" in run("login", input="renewed").stdout


def test_without_a_keyring_it_names_the_variable(hub, flags, monkeypatch):
    monkeypatch.setattr("keyring.get_keyring", fail.Keyring)
    result = run("login", *flags, input=hub.write_token)
    assert result.exit_code == 1
    assert "JOURNAL_TOKEN" in result.stderr


def test_a_backend_that_keeps_plain_files_is_used_only_if_named(keys, monkeypatch):
    credentials = Credentials("key", read_only=False, host=token_host([]))
    credentials.store("write", "token")
    monkeypatch.delenv("PYTHON_KEYRING_BACKEND")
    assert credentials.token("write", "https://example.test/a") is None


def test_the_guidance_covers_an_organisation_and_a_collaborator(hub, flags):
    said = " ".join(run("login", *flags, input=hub.write_token).stderr.split())
    for part in ("Resource owner owner", "approve", "collaborator", "classic", "press Enter"):
        assert part in said


@pytest.mark.slow
def test_a_pipe_that_stays_open_is_read_to_its_first_line_break(hub, keys, flags):
    with subprocess.Popen([*COMMAND, "login", *flags], stdin=subprocess.PIPE) as login:
        login.stdin.write(f"{hub.write_token}\n".encode())
        login.stdin.flush()
        assert login.wait(DEADLINE) == 0
    assert list(keys.entries.values()) == [hub.write_token]
