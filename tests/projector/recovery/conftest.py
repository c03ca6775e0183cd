import json
import shutil
import stat

import pytest

from mcp_server import open_vault
from projector.mirror.receipts import receipt_path
from tests.support.commands import run, run_json
from tests.support.person import Person, bare_repository, git, git_bytes, tree_paths
from tests.support.requests import save


class Site:
    """A home and its remote. Nothing stays open between calls, so files can be taken away."""

    def __init__(self, home, repository, folder, hub=None):
        self.home, self.repository, self.folder, self.hub = home, repository, folder, hub
        self.settings = {"home": home, "remote": hub.url if hub else repository}
        if hub:
            self.settings["github_api"] = hub.api
        self._person = None

    @property
    def flags(self):
        return [f"--{name.replace('_', '-')}={value}" for name, value in self.settings.items()]

    @property
    def person(self):
        self._person = self._person or Person(self.repository, self.folder / "clone")
        return self._person

    @property
    def journal_file(self):
        [path] = (self.home / "journals").glob("*.db")
        return path

    def open(self):
        return open_vault(**self.settings)

    def other_machine(self):
        return Site(self.folder / "other home", self.repository, self.folder, self.hub)

    def elsewhere(self, repository):
        return Site(self.home, repository, self.folder)

    def run(self, *arguments):
        return run(*arguments, *self.flags)

    def json(self, *arguments, exits=0):
        code, printed = run_json(*arguments, *self.flags)
        assert code == exits, printed
        return printed

    def save(self, request_id, *changes):
        with open_vault(**self.settings, allow_restructure=True) as vault:
            outcome = save(vault, *changes, request_id=request_id)
        assert outcome.status == "committed", outcome
        return outcome.commit

    def events(self, request_id=None):
        with self.open() as vault, vault.journal.reading() as transaction:
            entries = transaction.entries(request_id) if request_id else transaction.latest(10_000)
        return [entry.event for entry in entries]

    def git(self, *arguments):
        return git(*arguments, cwd=self.repository)

    def head(self):
        return self.git("rev-parse", "main")

    def notes(self):
        paths = (p for p in tree_paths(self.repository, "main") if not p.startswith(".journal/"))
        return {p: git_bytes("show", f"main:{p}", cwd=self.repository).decode() for p in paths}

    def receipt(self, request_id):
        return json.loads(self.git("show", f"main:{receipt_path(request_id)}"))

    def request_ids(self):
        """Oldest first."""
        trailers = "--format=%(trailers:key=Request-Id,valueonly)"
        return self.git("log", "--reverse", trailers, "main").split()

    def rewind(self, commit):
        self.git("update-ref", "refs/heads/main", commit)
        self.git("repack", "-a", "-d")
        self.git("prune", "--expire=now")

    def delete_remote(self):
        """On a host, the user then creates it again, empty."""
        _remove(self.repository)
        if self.hub:
            bare_repository(self.repository, empty=True)

    def delete(self, *folders):
        for folder in folders:
            _remove(self.home / folder)


def _remove(folder):
    for path in folder.rglob("*"):
        path.chmod(stat.S_IRWXU)  # Windows refuses to delete Git's read-only objects.
    shutil.rmtree(folder)


@pytest.fixture
def plain(home, remote, tmp_path):
    return Site(home, remote, tmp_path)


@pytest.fixture
def hosted(home, hub, tmp_path):
    return Site(home, hub.repository, tmp_path, hub)


@pytest.fixture(params=["plain", pytest.param("hosted", marks=pytest.mark.slow)])
def site(request):
    return request.getfixturevalue(request.param)
