import os

import pytest

from mcp_server.home.credentials import SERVICE
from projector.remotes.address import parse_address
from tests.support.client import Server, journal
from tests.support.requests import create, request
from tests.windows.witness import succeed


@pytest.fixture
def stored(home, github, monkeypatch):
    """Asks Credential Manager for the write token. The entry's name holds the stand-in's port."""
    from keyring.backends.Windows import WinVaultKeyring

    monkeypatch.delenv("PYTHON_KEYRING_BACKEND")
    monkeypatch.setenv("JOURNAL_REMOTE", github.url)
    monkeypatch.setenv("JOURNAL_GITHUB_API", github.api)
    entry = f"{SERVICE}:{parse_address(github.url, github.api).key}:write", "token"
    manager = WinVaultKeyring()
    yield lambda: manager.get_password(*entry)
    if manager.get_password(*entry):
        manager.delete_password(*entry)


def test_a_token_goes_through_credential_manager(stored, github, home, tmp_path):
    assert succeed("login", input=f"{github.write_token}\r\n")["head"]
    assert stored() == github.write_token

    with Server() as server:
        outcome = server.write(request(server.head(), create("회의.md", "안녕\n")))
        assert outcome["status"] == "committed"
        assert journal("read", "회의.md", "--home", tmp_path / "other").stdout == "안녕\n"

        assert succeed("logout")["removed"] == ["write"]
        assert stored() is None
        refused = server.write(request(outcome["commit"], create("later.md")))
        assert refused["status"] != "committed"
        assert "journal login" in refused["message"]

    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path for path in files if github.write_token.encode() in path.read_bytes()] == []


def test_a_server_with_an_empty_environment_finds_its_token(stored, github, home):
    succeed("login", input=github.write_token)
    flags = "--home", home, "--remote", github.url, "--github-api", github.api
    # Under Wine, conda's DLLs are found through PATH alone.
    with Server(*flags, env=dict.fromkeys(os.environ.keys() - {"PATH"})) as server:
        assert server.write(request(server.head(), create("bare.md")))["status"] == "committed"
