"""The one host that JOURNAL_TOKEN belongs to."""

from collections.abc import Iterable
from typing import NamedTuple

from journal.errors import VaultError
from mcp_server.home.settings import Named
from projector.remotes.address import parse_address, site_of


class TokenHost(NamedTuple):
    site: str | None
    """As `site_of` gives it. None matches no host."""
    source: str

    def has(self, url: str) -> bool:
        return site_of(url) == self.site

    def reason(self, url: str) -> str:
        """Why the token is not sent to `url`."""
        owner = f"{self.site}, the host of" if self.site else "the host, which is unreadable, of"
        return (
            f"JOURNAL_TOKEN was not sent to {site_of(url)}: it belongs to {owner} {self.source}. "
            "If it is for this remote, name that in JOURNAL_REMOTE too."
        )


def token_host(remotes: Iterable[Named]) -> TokenHost:
    """The token belongs to the host of the first remote that has one. A folder has none."""
    for source, remote, api in remotes:
        try:
            address = parse_address(remote, api)
            if address.scheme == "ssh":  # SSH takes no token, so it can only be for the API.
                return TokenHost(site_of(api or address.web_url), source)
            if address.scheme != "file":
                return TokenHost(site_of(address.url), source)
        except VaultError:
            return TokenHost(None, source)
    return TokenHost(None, "no remote")
