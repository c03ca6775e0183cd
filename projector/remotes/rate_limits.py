"""When a host's rate limit ends, shared by every process of the home."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

import httpx

from journal.folder import make_folder
from projector.plumbing.files import write_atomically

Access = Literal["read", "write"]

# GitHub's longest limit. A host that asks for more is asked again after this long.
_LONGEST = timedelta(hours=1, minutes=1)


class RateLimits:
    """By host, since GitHub counts a user's requests across tokens and repositories."""

    def __init__(self, folder: Path, host: str) -> None:
        self._folder = folder
        self._host = re.sub(r"[^\w.-]", "-", host)

    def until(self, access: Access) -> datetime | None:
        """None if no limit is in force."""
        now = datetime.now(UTC)
        with suppress(OSError, ValueError, TypeError):
            end = datetime.fromisoformat(self._file(access).read_text("ascii"))
            return end if now < end <= now + _LONGEST else None
        return None

    def hold(self, access: Access, until: datetime) -> None:
        end = min(max(until, self.until(access) or until), datetime.now(UTC) + _LONGEST)
        with suppress(OSError):  # If this cannot be saved, the host tells the next process itself.
            make_folder(self._folder)
            write_atomically(self._file(access), end.isoformat().encode())

    def _file(self, access: Access) -> Path:
        return self._folder / f"{self._host}.{access}"


def retry_at(headers: httpx.Headers) -> datetime:
    """When a rate limit ends, by GitHub's documented order of preference."""
    now = datetime.now(UTC)
    if re.fullmatch(r"[0-9]{1,8}", seconds := headers.get("retry-after", "")):
        return now + timedelta(seconds=int(seconds))
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and re.fullmatch(r"[0-9]{1,10}", reset):
        return max(datetime.fromtimestamp(int(reset), UTC), now + timedelta(seconds=1))
    return now + timedelta(seconds=60)
