import os
import sys
from urllib.parse import urlsplit

import pytest

from tests.support.commands import run, run_json
from tests.support.proxy import NAME, NamedStandIn, connect_proxy

FLAGS = "--remote", f"https://{NAME}/owner/vault.git", "--github-api", f"https://{NAME}/graphql"


@pytest.fixture(autouse=True)
def _no_proxy_of_the_machine(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="SSL_CERT_FILE is OpenSSL's")
@pytest.mark.parametrize(
    ("variable", "scheme"),
    [("HTTPS_PROXY", "http"), ("ALL_PROXY", "socks5"), ("all_proxy", "socks5h")],
)
def test_git_and_the_api_go_through_the_proxy(tmp_path, monkeypatch, variable, scheme):
    monkeypatch.setenv("NO_PROXY", "localhost,[::1],::1,10.0.0.0/8")
    with (
        NamedStandIn(tmp_path, tls=True) as hub,
        connect_proxy(urlsplit(hub.url).port, scheme) as proxy,
    ):
        monkeypatch.setenv("JOURNAL_TOKEN", hub.write_token)
        monkeypatch.setenv(variable, proxy.url)
        assert "certificate" in run("list", *FLAGS, "--timeout", 1).stderr
        assert not hub.requests
        monkeypatch.setenv("SSL_CERT_FILE", str(hub.ca_file))
        assert run_json("write", "a.md", "--text", "a", *FLAGS)[1]["status"] == "committed"
    assert ("POST", "/graphql") in hub.requests
    assert any(path.endswith("git-upload-pack") for _, path in hub.requests)
    assert hub.write_token not in "".join(proxy.heads)


@pytest.mark.parametrize("url", ["ftp://me:s3cret@127.0.0.1", "http://me:s3cret@127.0.0.1:port"])
def test_an_unusable_proxy_variable_is_named(monkeypatch, url):
    monkeypatch.setenv("HTTPS_PROXY", url)
    result = run("list", *FLAGS, "--timeout", 0.05)
    assert result.exit_code == 1
    assert "HTTPS_PROXY" in result.stderr
    assert "s3cret" not in result.output
