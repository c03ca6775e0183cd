"""JOURNAL_TOKEN reaches one host."""

import pytest

from mcp_server import VaultError
from mcp_server.home.settings import load_settings
from mcp_server.vault.wiring import credentials_for
from tests.support.commands import run
from tests.support.github import GitHubStandIn
from tests.support.keyring import keys_fixture  # noqa: F401
from tests.support.loopback import HOST, LoopbackServer, text_response


@pytest.fixture
def stranger():
    """Another host, which notes the credentials of each request."""
    heard = []

    def answer(request):
        heard.append(request.headers.get("Authorization"))
        return text_response(401, "Who are you?")

    server = LoopbackServer(answer)
    yield f"http://{HOST}:{server.port}", heard
    server.stop()


@pytest.mark.parametrize(
    "command",
    [
        "list --remote {}/a/b.git",
        "list --remote github:owner/vault --github-api {}/graphql",
        "write a.md -t a --github-api {}/graphql",
        "replay --to {}/a/b.git",
        "doctor --live {}/a/b.git",
        "doctor --remote {}/a/b.git",
        "init {}/a/b.git",
    ],
)
@pytest.mark.sampled
def test_no_command_takes_it_from_the_configs_host(hub, stranger, command):
    origin, heard = stranger
    run("init", hub.url, "--github-api", hub.api)
    result = run(*command.format(origin).split())
    assert not any(heard)
    assert result.exit_code
    assert "JOURNAL_TOKEN was not sent" in result.output
    assert load_settings({}).remote == hub.url


def test_without_a_config_it_is_the_named_remotes(hub, stranger):
    origin, heard = stranger
    assert run("write", "a.md", "-t", "a", "--remote", hub.url).exit_code == 0
    run("replay", "--remote", hub.url, "--to", f"{origin}/a/b.git")
    run("write", "b.md", "-t", "b", "--remote", hub.url, "--github-api", f"{origin}/graphql")
    assert set(heard) == {None}


def test_the_library_follows_the_variable(hub, stranger, vaults, monkeypatch):
    origin, heard = stranger
    monkeypatch.setenv("JOURNAL_REMOTE", hub.url)
    with pytest.raises(VaultError, match="the host of JOURNAL_REMOTE"):
        vaults(remote=f"{origin}/a/b.git").head()
    assert set(heard) == {None}
    assert vaults().head()


def test_another_host_gets_its_own_token(hub, keys, tmp_path, monkeypatch):
    monkeypatch.setenv("JOURNAL_TOKEN", hub.write_token)
    run("init", hub.url, "--github-api", hub.api)
    with GitHubStandIn(tmp_path / "other") as other:
        flags = "--remote", other.url, "--github-api", other.api
        assert "is used instead" not in run("login", *flags, input=other.write_token).output
        assert run("write", "a.md", "-t", "a", *flags).exit_code == 0
        assert "Unset or replace it" in run("init", *flags).stdout


@pytest.mark.parametrize(
    ("stored", "url", "sent"),
    [
        ("github:me/vault", "https://api.github.com/graphql", True),
        ("git@github.com:me/vault.git", "https://api.github.com/graphql", True),
        ("github:me/vault", "https://GitHub.com:443/me/other.git", True),
        ("github:me/vault", "https://github.com.example.test/me/vault.git", False),
        ("https://example.test/a/b", "https://example.test:8443/a/b", False),
        ("https://:broken/a/b", "https://example.test/a/b", False),
        ("/a/folder.git", "https://example.test/a/b", True),
    ],
)
def test_what_counts_as_its_host(home, monkeypatch, stored, url, sent):
    monkeypatch.setenv("JOURNAL_TOKEN", "s3cret")
    home.mkdir()
    (home / "config.toml").write_text(f"remote = '{stored}'", encoding="utf-8")
    credentials = credentials_for(load_settings({"home": home, "remote": url}))
    assert (credentials.token("write", url) == "s3cret") is sent
    assert "s3cret" in credentials.known()
