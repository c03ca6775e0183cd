"""HTTP for Git and for GitHub's API: one client, one rule for where tokens may go."""

import ipaddress
import re
import ssl
import threading
from collections.abc import Callable
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx
import truststore
from socksio import SOCKSError

from projector.remotes.rate_limits import RateLimits
from projector.remotes.remote import Declined, Tokens, Unreachable, quote

LOGIN_ADVICE = (
    "Give a valid token with `journal login` (for a read-only launch, `journal login --read-only`) "
    "or in JOURNAL_TOKEN."
)
# Raised before any byte of the request is written.
CONNECT_ERRORS = (
    httpx.ConnectError,
    httpx.ConnectTimeout,
    httpx.ProxyError,
    httpx.PoolTimeout,
    SOCKSError,
)
HTTP_ERRORS = (httpx.HTTPError, SOCKSError)


class Web:
    """Keeps connections open between calls. Trusts the system's certificates and proxies."""

    def __init__(self, tokens: Tokens, limits: RateLimits, withheld: Callable[[str], str]) -> None:
        """`withheld` says why a token that the user gave does not go to a URL, if that is so."""
        self._withheld = withheld
        self.limits = limits
        self._tokens = tokens
        self._used: set[str] = set()
        self._clients: dict[str, httpx.Client] = {}
        self._opening = threading.Lock()

    def client(self, url: str) -> httpx.Client:
        """It follows no redirects, so a request reaches the configured host or none."""
        host = urlsplit(url).netloc
        with self._opening:
            if host not in self._clients:
                self._clients[host] = _new_client(_proxy_for(url))
            return self._clients[host]

    def token(self, url: str, writing: bool) -> str | None:
        token = self._tokens("write" if writing else "read", url)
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

    def explained(self, url: str, refusal: str) -> str:
        return f"{refusal} {self._withheld(url)}".rstrip()

    def quote(self, said: object) -> str:
        """What a server or library said, fit for a message: short, and without any token."""
        text = str(said) or type(said).__name__
        for token in tuple(self._used):
            text = text.replace(token, "[token]")
        return quote(text)

    def close(self) -> None:
        for client in self._clients.values():
            client.close()
        self._clients.clear()


def sso_link(headers: httpx.Headers) -> str:
    """Where to authorise the token for an organisation, if GitHub says so."""
    found = re.match(r"required; *url=(https?://\S+)", headers.get("x-github-sso", ""))
    return found[1] if found else ""


def _proxy_for(url: str) -> str | None:
    """urllib's rules, since httpx fails on some entries of NO_PROXY, such as `[::1]`."""
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    # A proxy would see a token that is sent to loopback in the clear.
    if not proxy or _is_loopback(url) or proxy_bypass(parts.netloc):
        return None
    # GNOME writes socks:// for SOCKS 5.
    return re.sub(r"^socks://", "socks5://", proxy) if "://" in proxy else f"http://{proxy}"


def _new_client(proxy: str | None) -> httpx.Client:
    verify = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    headers = {"User-Agent": "git/vault-journal"}
    try:
        return httpx.Client(verify=verify, headers=headers, proxy=proxy, trust_env=False)
    except (ValueError, httpx.InvalidURL):
        raise Unreachable(
            "The proxy in HTTPS_PROXY, ALL_PROXY or the system's settings cannot be used. Give it "
            "as http://HOST:PORT or socks5://HOST:PORT.",
            lasting=True,
        ) from None


def _is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
