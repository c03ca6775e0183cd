"""Tokens: JOURNAL_TOKEN on its own host, else the operating system's keyring. Never a file."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Literal

from journal.errors import VaultError
from mcp_server.home.token_host import TokenHost

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

log = logging.getLogger(__name__)

SERVICE = "vault-journal"
Access = Literal["read", "write"]


def variable_token() -> str | None:
    return os.environ.get("JOURNAL_TOKEN", "").strip() or None


def variable_tokens() -> list[str]:
    """What a vault that needs no token still keeps out of its notes."""
    return list(filter(None, [variable_token()]))


class Credentials:
    """One vault's tokens. Nothing is cached, so a running server uses a renewed token at once."""

    def __init__(self, vault_key: str, read_only: bool, host: TokenHost) -> None:
        self._key = vault_key
        self._read_only = read_only
        self._host = host

    def variable_for(self, url: str) -> str | None:
        return variable_token() if self._host.has(url) else None

    def withheld(self, url: str) -> str:
        """Why JOURNAL_TOKEN does not go to `url`; empty if it does, or is not set."""
        return self._host.reason(url) if variable_token() and not self._host.has(url) else ""

    def token(self, access: Access, url: str) -> str | None:
        # A launch that may write reads with the same token, so only one has to stay valid.
        kinds: list[Access] = [] if self._read_only else ["write"]
        if access == "read":
            kinds.append("read")
        try:
            return self.variable_for(url) or next(filter(None, map(self.stored, kinds)), None)
        except VaultError:
            log.warning("The keyring is unavailable")
            return None

    def known(self) -> list[str]:
        """Every token that this launch may load, so that none is saved in a note."""
        tokens = [variable_token()]
        kinds: list[Access] = ["read"] if self._read_only else ["write", "read"]
        with suppress(VaultError):
            tokens += map(self.stored, kinds)
        return list(filter(None, tokens))

    def stored(self, access: Access) -> str | None:
        with _keyring() as backend:
            return backend.get_password(*self._entry(access))

    def store(self, access: Access, token: str) -> None:
        with _keyring() as backend:
            backend.set_password(*self._entry(access), token)

    def remove(self, access: Access) -> bool:
        """False if there was none."""
        if self.stored(access) is None:
            return False
        with _keyring() as backend:
            backend.delete_password(*self._entry(access))
        return True

    def _entry(self, access: Access) -> tuple[str, str]:
        # Each token has its own service name. With a shared one, Windows' backend reads other
        # entries.
        return f"{SERVICE}:{self._key}:{access}", "token"


@contextmanager
def _keyring() -> Iterator["KeyringBackend"]:
    import keyring

    try:
        backend = keyring.get_keyring()
        backend = next(iter(getattr(backend, "backends", ())), backend)
        # Backends with a priority below 1 keep plain files. They are used only if the user names
        # one.
        if backend.priority <= 0 or (
            backend.priority < 1 and not os.environ.get("PYTHON_KEYRING_BACKEND")
        ):
            raise LookupError
        yield backend
    except Exception as error:  # Each backend has its own errors, whose text may hold the token.
        raise VaultError(
            "no_keyring",
            f"No keyring is available, or it is locked ({type(error).__name__}), and a token is "
            "never kept in a file. Unlock it, or set JOURNAL_TOKEN in the environment that starts "
            "your clients.",
        ) from None
