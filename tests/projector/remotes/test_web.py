"""Where a token may go, and where it may not."""

import base64

import httpx
import pytest

from journal.errors import VaultError
from tests.support.github import GitHubStandIn
from tests.support.loopback import HOST, LoopbackServer, Response, json_response
from tests.support.requests import create, request, save


@pytest.fixture
def serve():
    """Starts a server that answers with a function, and gives its origin."""
    servers = []

    def start(answer):
        servers.append(LoopbackServer(answer))
        return f"http://{HOST}:{servers[-1].port}"

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def secure_hub(tmp_path, monkeypatch):
    with GitHubStandIn(tmp_path / "hub", tls=True) as hub:
        monkeypatch.setenv("JOURNAL_TOKEN", hub.write_token)
        yield hub


def forbid_connections(monkeypatch):
    def refuse(_, sent):
        pytest.fail(f"A request was made to {sent.url}")

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", refuse)


@pytest.mark.parametrize("host", ["git.invalid", "localhost.invalid", "127.0.0.1.invalid"])
def test_a_token_is_not_sent_to_a_git_host_in_the_clear(vaults, monkeypatch, host):
    forbid_connections(monkeypatch)
    monkeypatch.setenv("JOURNAL_TOKEN", "s3cret")
    with pytest.raises(VaultError, match="not HTTPS"):
        vaults(remote=f"http://{host}/owner/vault.git").head()


@pytest.fixture
def kept(hub, monkeypatch):
    """The token is in the keyring too, since JOURNAL_TOKEN goes to no API on another host."""
    monkeypatch.setattr(
        "mcp_server.home.credentials.Credentials.stored", lambda *_: hub.write_token
    )


def test_a_token_is_not_sent_to_an_api_in_the_clear(vaults, hub, kept, monkeypatch):
    send = httpx.HTTPTransport.handle_request

    def only_to_the_hub(transport, sent):
        assert sent.url.host == HOST
        return send(transport, sent)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", only_to_the_hub)
    outcome = save(vaults(remote=hub.url, github_api="http://api.invalid/graphql"), create())
    assert (outcome.status, outcome.code) == ("rejected", "insecure_remote")


def test_a_token_for_loopback_bypasses_proxies(github, serve, monkeypatch):
    seen = []
    monkeypatch.setenv("http_proxy", serve(seen.append))
    monkeypatch.setenv("no_proxy", "")
    assert save(github, create()).status == "committed"
    assert seen == []


def test_a_git_redirect_is_reported_and_not_followed(vaults, hub, serve):
    target = f"{hub.url}/info/refs?service=git-upload-pack"
    origin = serve(lambda _: Response(301, headers={"Location": target}))
    with pytest.raises(VaultError, match=f"redirects to {hub.url}"):
        vaults(remote=f"{origin}/owner/vault.git").head()
    assert hub.requests == []


def test_an_api_redirect_is_not_followed(vaults, hub, kept, serve, pauses):
    origin = serve(lambda _: Response(307, headers={"Location": hub.api}))
    outcome = save(vaults(remote=hub.url, github_api=f"{origin}/graphql"), create())
    assert outcome.status == "undetermined"
    assert ("POST", "/graphql") not in hub.requests


def test_a_page_that_is_not_git_is_reported(vaults, serve):
    origin = serve(lambda _: Response(200, b"<html>Sign in</html>"))
    with pytest.raises(VaultError, match="did not answer as a Git server"):
        vaults(remote=f"{origin}/owner/vault.git").head()


def test_a_token_reaches_no_message_log_or_file(vaults, hub, kept, github, serve, home, caplog):
    caplog.set_level("DEBUG")
    origin = serve(lambda sent: json_response(401, {"message": sent.headers["Authorization"]}))
    echoed = save(vaults(remote=hub.url, github_api=f"{origin}/graphql"), create())
    assert "Bearer [token]" in echoed.message
    saved = save(github, create())
    written = [path.read_bytes() for path in home.rglob("*") if path.is_file()]
    everything = b"".join([*written, f"{echoed} {saved} {caplog.text}".encode()])
    assert hub.write_token.encode() not in everything
    assert base64.b64encode(f"x-access-token:{hub.write_token}".encode()) not in everything


def test_a_token_with_a_line_break_is_refused_without_echo(hub, github, monkeypatch):
    base = github.head()
    forbid_connections(monkeypatch)
    monkeypatch.setenv("JOURNAL_TOKEN", "s3cret\nmore")
    outcome = github.write(request(base, create()))
    assert (outcome.status, outcome.code) == ("rejected", "unauthorized")
    assert "s3cret" not in outcome.message


def test_https_works_with_the_authority_in_ssl_cert_file(vaults, secure_hub, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(secure_hub.ca_file))
    for name, settings in {"api": {"github_api": secure_hub.api}, "git": {}}.items():
        outcome = save(vaults(remote=secure_hub.url, **settings), create(f"{name}.md"))
        assert outcome.status == "committed", outcome.message


def test_an_untrusted_certificate_is_refused(vaults, secure_hub):
    with pytest.raises(VaultError, match=r"(?i)certificate"):
        vaults(remote=secure_hub.url).head()
    assert secure_hub.requests == []
