import pytest

from journal.errors import VaultError
from projector.remotes.address import parse_address

SPELLINGS = [
    "github:owner/vault",
    " GitHub:Owner/Vault.git\n",
    "https://github.com/owner/vault",
    "https://www.github.com/owner/vault.git/",
    "HTTPS://GitHub.com:443/OWNER/vault.git",
    "git@github.com:owner/vault.git",
    "ssh://git@github.com:22/owner/vault",
]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_of_one_remote_share_a_key_and_parse_back(spelling):
    address = parse_address(spelling)
    assert address.key == parse_address("github:owner/vault").key
    assert parse_address(address.url) == address


def test_spellings_of_one_folder_share_a_key(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "my vault.git"
    spellings = [str(path), path.as_uri(), "my vault.git", "./other/../my vault.git/"]
    assert len({parse_address(spelling).key for spelling in spellings}) == 1


def test_different_remotes_have_different_keys():
    places = ["a.test/o/v", "b.test/o/v", "a.test:8443/o/v", "a.test/p/v", "a.test/o/V"]
    assert len({parse_address(f"https://{place}").key for place in places}) == len(places)


def test_keys_are_a_stored_format():
    assert parse_address("https://github.com/Owner/Vault.git").key == "vault-89e9e1791c42"
    assert parse_address("ssh://me@git.test:2222/srv/My%20Notes.git").key == "my-notes-60b7941ce915"


@pytest.mark.parametrize("host", ["awww.github.com", "www.github.com.test", "www.github.company"])
def test_a_host_that_resembles_github_is_kept(host):
    assert parse_address(f"https://{host}/owner/vault").host == host


@pytest.mark.parametrize(
    "api", ["https://api.corp.test/graphql", "https://corp.test/api/graphql"], ids=str
)
def test_the_short_form_follows_the_api_host(api):
    assert parse_address("github:owner/vault", api).url == "https://corp.test/owner/vault.git"


@pytest.mark.parametrize(
    "text",
    [
        "https://me:s3cret@git.test/o/v.git",
        "https://s3cret@git.test/o/v.git",
        "https://git.test/o/v.git?token=s3cret",
        "https://me:s3cret/x@git.test/o/v.git",
        "ssh://me:s3cret@git.test/o/v.git",
        "me:s3cret@git.test/o/v.git",
        "me:s3cret@git.test:o/v.git",
        "github:s3cret@o/v",
        "ftp://git.test/s3cret",
        "https://git.test/o/\x1bs3cret",
    ],
)
def test_credentials_and_malformed_addresses_are_refused_without_echo(text):
    with pytest.raises(VaultError) as refusal:
        parse_address(text)
    assert refusal.value.code == "invalid_settings"
    assert "s3cret" not in refusal.value.message


@pytest.mark.parametrize("path", [r"C:\Notes\vault.git", "C:/Notes/vault.git", "d:vault.git"])
def test_a_windows_drive_is_not_an_ssh_host(path):
    assert parse_address(path).scheme == "file"
