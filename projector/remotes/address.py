"""The spellings of a remote, and the one identity that they share."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import url2pathname

from journal.errors import VaultError
from journal.text import UNPRINTABLE

GITHUB_API = "https://api.github.com/graphql"
GITHUB_SSH_HOSTS = ("ssh.github.com", "www.github.com")
"""Other names by which SSH reaches github.com."""
_PORTS = {"https": 443, "http": 80, "ssh": 22}
_NO_CREDENTIALS = "leave credentials out of it, and give the token with `journal login`"
_BARE_NAME = re.compile(r"(?:(?:www\.)?github\.com/)?(\w[\w.-]*/[\w.-]+)/?", re.ASCII | re.I)
_SCP = re.compile(r"(?:(?P<user>[^@/:]+)@)?(?P<host>[\w.-]{2,}):(?P<path>[^\\].*)")


@dataclass(frozen=True)
class Address:
    scheme: Literal["file", "http", "https", "ssh"]
    path: str
    host: str = ""
    port: int | None = None
    user: str | None = None

    @property
    def url(self) -> str:
        """A spelling that parses back to this address, from any working folder."""
        if self.scheme == "file":
            return self.path
        user = f"{self.user}@" if self.user else ""
        if not self.path.startswith("/"):
            return f"{user}{self.host}:{self.path}"
        return f"{self.scheme}://{user}{self.authority}{self.path}"

    @property
    def name(self) -> str:
        return f"github:{self.repository}" if self.host == "github.com" else self.url

    @property
    def repository(self) -> str:
        return self.path.strip("/").removesuffix(".git")

    @property
    def web_url(self) -> str:
        if self.scheme == "ssh":
            host = "github.com" if self.host in GITHUB_SSH_HOSTS else self.host
            return f"https://{host}/{self.repository}"
        return f"{self.scheme}://{self.authority}/{self.repository}"

    @property
    def key(self) -> str:
        """Names the vault's journal and cache. A stored format: it must never change."""
        if self.scheme == "file":
            identity = os.path.normcase(self.path)
        else:
            identity = f"{self.authority}/{unquote(self.repository)}"
        if self.host == "github.com":
            identity = identity.lower()
        last = re.split(r"[/\\]", identity)[-1].removesuffix(".git")
        label = re.sub(r"[^a-z0-9]+", "-", last.lower()).strip("-")[:24] or "vault"
        return f"{label}-{hashlib.sha256(os.fsencode(identity)).hexdigest()[:12]}"

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}" if self.port else host


def parse_address(text: str, github_api: str | None = None) -> Address:
    """With `github_api`, `github:OWNER/REPO` names a repository on that API's host."""
    text = text.strip()
    if UNPRINTABLE.search(text):
        raise _invalid("it holds a control character")
    if text.lower().startswith("github:"):
        name = re.fullmatch(r"([\w.-]+/[\w.-]+?)(\.git)?/?", text[7:], re.ASCII)
        if not name:
            raise _invalid("write it as github:OWNER/REPO")
        api = parse_url(github_api or GITHUB_API)
        text = f"{api.scheme}://{api.netloc.removeprefix('api.')}/{name[1]}.git"
    if text.startswith("file://"):
        return _local(url2pathname(urlsplit(text).path))
    if "://" in text:
        url = parse_url(text)
        port = None if url.port == _PORTS[url.scheme] else url.port
        host = "github.com" if url.hostname == "www.github.com" else url.hostname or ""
        if url.scheme == "ssh":
            return Address("ssh", unquote(url.path).rstrip("/"), host, port, url.username)
        return Address(
            "http" if url.scheme == "http" else "https", url.path.rstrip("/"), host, port
        )
    if scp := _SCP.fullmatch(text):
        if not scp["user"] and "@" in scp["path"].partition("/")[0]:
            raise _invalid(_NO_CREDENTIALS)  # USER:PASSWORD@HOST, with the scheme left out.
        return Address("ssh", scp["path"].rstrip("/"), scp["host"].lower(), None, scp["user"])
    if _BARE_NAME.fullmatch(text) and not Path(text, "HEAD").exists():
        check_unambiguous(text)
    return _local(text)


def check_unambiguous(text: str) -> None:
    """Whoever types `me/vault` most likely means GitHub, and would get a local folder."""
    if name := _BARE_NAME.fullmatch(text.strip()):
        raise VaultError(
            "invalid_settings",
            f"{name[0]} could be a repository or a folder. Write github:{name[1]} for GitHub, or "
            f"./{name[0]} for a folder here.",
        )


def parse_url(text: str) -> SplitResult:
    try:
        url = urlsplit(text)
        url.port  # noqa: B018 (raises for a port that is no number)
    except ValueError:
        raise _invalid("its host or port is malformed") from None
    if url.scheme not in _PORTS or not url.hostname or not url.path.strip("/"):
        raise _invalid("it must be github:OWNER/REPO, an https:// or ssh:// URL, or a path")
    if url.password or url.query or (url.username and url.scheme != "ssh"):
        raise _invalid(_NO_CREDENTIALS)
    return url


def site_of(url: str) -> str:
    """The host and port of an HTTP(S) URL. A host and its `api.` count as one."""
    return parse_address(url).authority.removeprefix("api.")


def _local(path: str) -> Address:
    return Address("file", str(Path(path).expanduser().resolve()))


def _invalid(fault: str) -> VaultError:
    # The text is not echoed: it may hold a token.
    return VaultError("invalid_settings", f"The remote's address cannot be used: {fault}.")
