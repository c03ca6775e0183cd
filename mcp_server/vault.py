"""The operations that the tools, the commands and other programs share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from journal.errors import VaultError
from journal.request import check_request_id, parse_request
from journal.store import Journal
from mcp_server.context import build_context
from mcp_server.settings import Settings
from projector.mirror.mirror import Mirror
from projector.plumbing.clock import Budget
from projector.status.outcome import Outcome, turned_away
from projector.status.overview import Overview, overview
from projector.views.context import Context
from projector.views.diff import Diff
from projector.views.history import Commits
from projector.views.listing import Listing
from projector.views.pin import pin
from projector.views.read import Reading
from projector.views.reader import Reader
from projector.views.search import Hits
from projector.write.writer import Writer


class Vault:
    """One branch of one remote. Get it from `open_vault`. Safe to share between threads."""

    def __init__(self, settings: Settings, journal: Journal, mirror: Mirror) -> None:
        self.settings = settings
        self.journal = journal
        self.mirror = mirror
        self.name = mirror.remote.name
        self._reader = Reader(mirror, settings.timeout)
        self._writer = Writer(journal, mirror, settings.permissions, settings.timeout)

    @property
    def patience(self) -> float:
        """Seconds of silence after which one exchange with the remote is given up."""
        return Budget(self.mirror.clock, self.settings.timeout).patience

    def head(self) -> str:
        """The commit to base a write on: the remote's head, or the last known one if offline."""
        return pin(self.mirror, self.patience, None).commit

    def write(self, request: Mapping[str, Any], *, client: str = "library") -> Outcome:
        """Saves `vault_write`'s arguments at most once. Sending them again is always safe."""
        try:
            parsed = parse_request(request)
        except VaultError as error:
            request_id = request.get("request_id") if isinstance(request, Mapping) else None
            return turned_away(error, request_id, self.name)
        return self._writer.write(parsed, client)

    def status(self, request_id: str) -> Outcome:
        """What became of a request, checked against the remote. Never writes to the remote."""
        check_request_id(request_id)
        return self._writer.status(request_id)

    def overview(self, *, limit: int | None = None) -> Overview:
        """The unsettled and the recent requests."""
        return overview(self.journal, self.mirror, self.patience, limit)

    def resume(self, request_id: str) -> Outcome:
        """Sends a journaled request again."""
        check_request_id(request_id)
        return self._writer.resume(request_id)

    def list(
        self, folder: str | None = None, *, commit: str | None = None, cursor: str | None = None
    ) -> Listing:
        return self._reader.list(folder, commit, cursor)

    def search(
        self,
        query: str,
        *,
        folder: str | None = None,
        tag: str | None = None,
        limit: int | None = None,
        commit: str | None = None,
    ) -> Hits:
        return self._reader.search(query, folder, tag, limit, commit)

    def read(
        self, paths: Sequence[str], *, commit: str | None = None, cursor: str | None = None
    ) -> Reading:
        return self._reader.read(paths, commit, cursor)

    def history(
        self, path: str | None = None, *, commit: str | None = None, cursor: str | None = None
    ) -> Commits:
        return self._reader.history(path, commit, cursor)

    def diff(
        self,
        commit: str,
        *,
        since: str | None = None,
        path: str | None = None,
        cursor: str | None = None,
    ) -> Diff:
        return self._reader.diff(commit, since, path, cursor)

    def context(
        self,
        *,
        notes: Sequence[str] | None = None,
        project: str | None = None,
        folder: Path | None = None,
        commit: str | None = None,
        budget: int | None = None,
        wait: float | None = None,
    ) -> Context:
        """The bootstrap notes, then a project's: by name, else by `folder` or the working one.

        `budget` is in characters. After `wait` seconds on the remote, the last known head is used.
        """
        return build_context(
            self.settings,
            self.mirror,
            notes=[notes] if isinstance(notes, str) else notes,
            project=project,
            folder=folder,
            commit=commit,
            budget=budget,
            wait=self.patience if wait is None else wait,
        )

    def close(self) -> None:
        self._reader.close()
        self.journal.close()
        self.mirror.close()
        self.mirror.remote.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
