"""Every override of a private part of dulwich. These are why its version is pinned.

tests/projector/git/test_overrides.py fails when an upgrade moves one of those parts.
"""

import os
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dulwich.refs import DiskRefsContainer, Ref

if TYPE_CHECKING:
    from dulwich.client import GitClient


class Refs(DiskRefsContainer):
    def _read_loose_ref_file(self, name: Ref) -> bytes | None:
        """dulwich takes an unreadable ref for a missing one, and then trusts a stale packed ref."""
        try:
            return Path(os.fsdecode(self.refpath(name))).read_bytes().strip()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None


def allow_unicode_from_servers() -> None:
    """dulwich makes `?` of all but ASCII in a server's words. Only control characters need that."""
    from dulwich import client

    def printable(data: bytes) -> bytes:
        text = data.decode(errors="replace")
        return "".join(c if c.isprintable() or c in "\r\n\t" else "?" for c in text).encode()

    client._sanitize_sideband_message = printable


class Body:
    """The part of a urllib3 response that dulwich uses."""

    redirect_location = None

    def __init__(self, content_type: str, chunks: Iterator[bytes]) -> None:
        self.content_type = content_type
        self._chunks = chunks
        self._buffer = bytearray()

    def read(self, size: int) -> bytes:
        while len(self._buffer) < size and (chunk := next(self._chunks, None)) is not None:
            self._buffer += chunk
        data = bytes(self._buffer[:size])
        del self._buffer[:size]
        return data

    def close(self) -> None:
        # A connection is reused only if its response was read to the end.
        for _ in self._chunks:
            pass


Send = Callable[[str, dict[str, str] | None, Any], Body]
"""Makes an HTTP request from a URL, headers and, for a POST, data."""


def http_client(url: str, send: Send) -> "GitClient":
    """A Git client whose requests go through `send` instead of urllib3."""
    return _http_client_class()(url, send)


@cache
def _http_client_class() -> Callable[[str, Send], "GitClient"]:
    # Imported here, so that a local vault never loads dulwich's network code.
    from dulwich.client import AbstractHttpGitClient

    class HttpClient(AbstractHttpGitClient):
        def __init__(self, url: str, send: Send) -> None:
            super().__init__(url, thin_packs=False)
            self._send = send

        def _get_url(self, path: str | bytes) -> str:
            return self._base_url

        def _http_request(
            self,
            url: str,
            headers: dict[str, str] | None = None,
            data: bytes | Iterator[bytes] | None = None,
            raise_for_status: bool = True,
        ) -> tuple[Any, Callable[[int], bytes]]:
            body = self._send(url, headers, data)
            return body, body.read

    return HttpClient
