"""HTTP for Git and for GitHub's API: one client, one rule for where tokens may go."""

import ipaddress
import re
import ssl
import threading
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import httpx
import truststore

from journal.text import one_line
from projector.remotes.remote import Declined, Tokens, Unreachable

LOGIN_ADVICE = (
    "Give a valid token with `journal login` (for a read-only launch, `journal login --read-only`) "
    "or in JOURNAL_TOKEN."
)
# Raised before any byte of the request is written.
CONNECT_ERRORS = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.PoolTimeout)


class Web:
    """Keeps connections open between calls. Trusts the system's certificates and proxies."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._used: set[str] = set()
        self._clients: dict[bool, httpx.Client] = {}
        self._opening = threading.Lock()

    def client(self, url: str) -> httpx.Client:
        """It follows no redirects, so a request reaches the configured host or none."""
        local = _is_loopback(url)
        with self._opening:
            if local not in self._clients:
                self._clients[local] = _new_client(local)
            return self._clients[local]

    def token(self, url: str, writing: bool) -> str | None:
        token = self._tokens("write" if writing else "read")
        if not token:
            return None
        if urlsplit(url).scheme != "https" and not _is_loopback(url):
            raise Declined(
                "The token was not sent, because the remote is not HTTPS. Use an https:// URL.",
                "insecure_remote",
            )
        if not re.fullmatch(r"[!-~]+", token):
            raise Declined(
                f"The token holds spaces or characters that no token has. {LOGIN_ADVICE}",
                "unauthorized",
            )
        self._used.add(token)
        return token

    def quote(self, said: object) -> str:
        """What a server or library said, fit for a message: short, and without any token."""
        text = str(said) or type(said).__name__
        for token in tuple(self._used):
            text = text.replace(token, "[token]")
        return one_line(text, 400).rstrip(".")

    def close(self) -> None:
        for client in self._clients.values():
            client.close()
        self._clients.clear()


def retry_at(headers: httpx.Headers) -> datetime:
    """When a rate limit ends, by GitHub's documented order of preference."""
    now = datetime.now(UTC)
    if re.fullmatch(r"[0-9]{1,8}", seconds := headers.get("retry-after", "")):
        return now + timedelta(seconds=int(seconds))
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and re.fullmatch(r"[0-9]{1,10}", reset):
        return max(datetime.fromtimestamp(int(reset), UTC), now + timedelta(seconds=1))
    return now + timedelta(seconds=60)


def _new_client(local: bool) -> httpx.Client:
    verify = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        # A proxy would see a token that is sent to loopback in the clear.
        return httpx.Client(
            verify=verify, headers={"User-Agent": "git/vault-journal"}, trust_env=not local
        )
    except (ValueError, ImportError, httpx.InvalidURL):
        raise Unreachable(
            "The proxy in HTTPS_PROXY, ALL_PROXY or the system's settings cannot be used. Give it "
            "as http://HOST:PORT.",
            lasting=True,
        ) from None


def _is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
