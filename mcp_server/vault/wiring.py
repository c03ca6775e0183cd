"""The one place where settings become a working vault."""

import socket
from dataclasses import replace
from pathlib import Path
from typing import Any

from journal.folder import make_folder
from journal.store import Journal
from journal.text import one_line
from mcp_server.home.credentials import Credentials, variable_tokens
from mcp_server.home.keys import stored_key
from mcp_server.home.privacy import secure_home
from mcp_server.home.settings import Settings, load_settings, store_settings
from mcp_server.home.token_host import token_host
from mcp_server.vault import Vault
from projector.launch import Launch
from projector.mirror.branch import Branch
from projector.mirror.mirror import Mirror, fetched_paths
from projector.plumbing.clock import Budget, Clock
from projector.remotes.address import (
    GITHUB_API,
    GITHUB_SSH_HOSTS,
    Address,
    parse_address,
    parse_url,
    site_of,
)
from projector.remotes.remote import Remote, Tokens

EMBEDDED = "embedded"


def open_vault(**settings: Any) -> Vault:
    """Opens a vault. Keywords are named like the flags: `home`, `remote`, `read_only`, ...

    What is left out comes from JOURNAL_* variables, then from `<home>/config.toml`. No network
    is used yet. Raises VaultError for unusable settings.
    """
    return wire(load_settings(settings))


def wire(
    settings: Settings, tokens: Tokens | None = None, paged: bool = True, bound: bool = False
) -> Vault:
    """`tokens` stands in for the stored ones. A `bound` vault obeys the limits that it holds."""
    # Imported here, so that `note_paths` does not wait for dulwich.
    from projector.write.start import embedded_vault

    secure_home(settings.home)
    address = address_of(settings)
    key, cache, branch = _places(settings)
    clock = Clock()
    journal = Journal(settings.home / "journals" / f"{key}.db", branch.journal_names, clock.now)

    def was_used() -> bool:
        return any(cache.glob("mirror.git/refs/*/*")) or journal.has_landed()

    remote = (
        embedded_vault(Path(address.path), branch.name, was_used)
        if key == EMBEDDED
        else _remote(address, settings, tokens, clock)
    )
    own_tokens = credentials_for(settings).known if needs_token(settings) else variable_tokens
    patience = Budget(clock, settings.timeout).patience
    mirror = Mirror(cache, remote, branch, clock, patience, settings.hide, bound)
    launch = Launch(
        journal,
        mirror,
        settings.permissions,
        settings.timeout,
        settings.strict,
        own_tokens,
        settings.reply_limit if paged else None,
        one_line(settings.machine or socket.gethostname(), 60) or None,
    )
    return Vault(settings, launch)


def note_paths(settings: Settings) -> list[str]:
    """The notes as last fetched, without opening the vault."""
    _, cache, branch = _places(settings)
    return fetched_paths(cache, branch, settings.hide)


def _places(settings: Settings) -> tuple[str, Path, Branch]:
    """The key that names the vault's files in the home, its cache and its branch."""
    address, home = address_of(settings), settings.home
    # A fixed key lets a home move together with its embedded vault.
    key = EMBEDDED if is_embedded(settings) else stored_key(home, address.key)
    return key, home / "cache" / key, Branch(settings.branch, home / "journals" / f"{key}.branch")


def settings_for(settings: Settings, remote: str) -> Settings:
    """The same launch on another remote. The GitHub API carries over only to the same host."""
    other, own = parse_address(remote, settings.github_api), address_of(settings)
    api = settings.github_api
    same_host = (other.host, other.port) == (own.host, own.port)
    if api and not (same_host or own.scheme == "file" or site_of(api) == other.authority):
        api = None
    return settings.model_copy(update={"remote": other.url, "github_api": api})


def unlimited(settings: Settings) -> Settings:
    """For setting limits up, which must see and reach every note."""
    return settings.model_copy(update={"hide": (), "protect": (), "writable": ()})


def is_embedded(settings: Settings) -> bool:
    return address_of(settings) == _embedded(settings)


def store_remote(settings: Settings) -> None:
    """Makes the launch's remote the home's default."""
    address = address_of(settings)
    remote = address.url if address.scheme == "ssh" else address.name
    stored = {"branch": settings.branch, "github_api": settings.github_api}
    store_settings(settings.config_file, {"remote": remote if settings.remote else None, **stored})


def address_of(settings: Settings) -> Address:
    if settings.remote is None:
        return _embedded(settings)
    return parse_address(settings.remote, settings.github_api)


def credentials_for(settings: Settings) -> Credentials:
    host = token_host(settings.named_remotes)
    return Credentials(address_of(settings).key, settings.read_only, host)


def token_url(settings: Settings) -> str:
    """Where a write takes its token, on a remote that needs one."""
    address = address_of(settings)
    return _api(address, settings) or address.url


def allow_public(settings: Settings) -> None:
    """Lets this home send notes to this one remote even while it is public."""
    file = _public_file(settings)
    make_folder(file.parent)
    file.touch()


def public_allowed(settings: Settings) -> bool:
    return _public_file(settings).exists()


def _public_file(settings: Settings) -> Path:
    # Not a key of the config, which the next remote of this home would inherit.
    return settings.home / "journals" / f"{_places(settings)[0]}.public"


def needs_token(settings: Settings) -> bool:
    address = address_of(settings)
    return address.scheme != "file" and (address.scheme != "ssh" or bool(_api(address, settings)))


def _api(address: Address, settings: Settings) -> str | None:
    return settings.github_api or (GITHUB_API if address.host == "github.com" else None)


def _embedded(settings: Settings) -> Address:
    return Address("file", str(settings.embedded_path))


def _remote(address: Address, settings: Settings, tokens: Tokens | None, clock: Clock) -> Remote:
    if address.scheme == "file":
        from projector.remotes.layout import check_bare
        from projector.remotes.local import LocalRemote

        check_bare(Path(address.path))
        return LocalRemote(Path(address.path), address.name)

    # Imported here, so that a local vault never pays for the network libraries.
    from projector.remotes.github import GitHubRemote
    from projector.remotes.http import HttpRemote
    from projector.remotes.rate_limits import RateLimits
    from projector.remotes.ssh import SshRemote, host_behind
    from projector.remotes.web import Web

    limits = RateLimits(settings.home / "limits", address.host)
    credentials = credentials_for(settings)
    web = Web(
        tokens or credentials.token, limits, lambda url: "" if tokens else credentials.withheld(url)
    )
    git = SshRemote(address) if address.scheme == "ssh" else HttpRemote(address, web)
    api = _api(address, settings)
    if not api and address.scheme == "ssh":
        address = replace(address, host=host_behind(address.host, settings.timeout))
    if not api and address.host not in ("github.com", *GITHUB_SSH_HOSTS):
        return git
    url = parse_url(api or GITHUB_API).geturl()
    may_publish = _public_file(settings).exists
    return GitHubRemote(address, url, git, web, clock, may_publish, pushes=not api)
