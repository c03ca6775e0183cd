"""What every remote must do, witnessed by the real `git`.

`pytest -m github` runs this on github.com, in the scratch repository CONTRACT_GITHUB_REPOSITORY
(OWNER/REPO) with CONTRACT_GITHUB_TOKEN and CONTRACT_GITHUB_READ_TOKEN. Each test there makes a
branch of its own and deletes it afterwards, so the repository needs a default branch already.
"""

import os
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from journal.events import STALE_HEAD, Acknowledged, Refused
from projector.mirror.receipts import receipt_path
from projector.remotes.remote import Draft
from projector.write.start import start
from tests.support.gitea import Gitea
from tests.support.github import GitHubStandIn
from tests.support.person import Person, bare_repository, git, tree_paths
from tests.support.requests import create, request
from tests.support.sshd import SshServer

MARKS = {"gitea": pytest.mark.slow, "ssh": pytest.mark.slow, "github": pytest.mark.github}
EVERY = ("embedded", "bare", "graphql", "http", "gitea", "ssh", "github")
GITHUB_VARIABLES = [f"CONTRACT_GITHUB_{name}" for name in ("REPOSITORY", "TOKEN", "READ_TOKEN")]


def on(*kinds, but=None):
    chosen = [kind for kind in kinds or EVERY if kind != but]
    params = [pytest.param(kind, marks=MARKS.get(kind, ())) for kind in chosen]
    return pytest.mark.parametrize("kind", params)


@dataclass
class Host:
    url: str | Path
    settings: dict
    repository: Path | None = None
    token: str | None = None
    read_token: str | None = None


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gitea")
    with Gitea(folder) as server:
        yield server, folder


@pytest.fixture(scope="module")
def sshd(tmp_path_factory):
    with SshServer(tmp_path_factory.mktemp("sshd")) as server:
        yield server


@pytest.fixture
def empty_host(kind, request, tmp_path, home, monkeypatch):
    """A remote that lacks the vault's branch."""
    if kind == "embedded":
        yield Host(home / "vault.git", {}, home / "vault.git")
    elif kind in ("bare", "ssh"):
        url = path = bare_repository(tmp_path / "my vault.git", empty=True)
        if kind == "ssh":
            server = request.getfixturevalue("sshd")
            monkeypatch.setenv("GIT_SSH_COMMAND", server.ssh_command)
            url = server.url(path)
        yield Host(url, {"remote": url}, path)
    elif kind == "gitea":
        server, folder = request.getfixturevalue("gitea")
        url = server.new_repository(empty=True)
        [path] = folder.rglob(url.rpartition("/")[2])
        yield Host(url, {"remote": url}, path, server.token, server.read_token)
    elif kind == "github":
        if unset := [name for name in GITHUB_VARIABLES if not os.environ.get(name)]:
            pytest.fail(f"To test on a scratch repository, set {', '.join(unset)}.", pytrace=False)
        name, *tokens = (os.environ[name] for name in GITHUB_VARIABLES)
        settings = {"remote": f"github:{name}", "branch": f"contract-{unique()}"}
        yield Host(f"https://github.com/{name}.git", settings, None, *tokens)
    else:
        request.getfixturevalue("pauses")
        with GitHubStandIn(tmp_path / "hub", empty=True) as hub:
            settings = {"remote": hub.url} | ({"github_api": hub.api} if kind == "graphql" else {})
            yield Host(hub.url, settings, hub.repository, hub.write_token, hub.read_token)


@pytest.fixture
def host(empty_host, tmp_path, monkeypatch):
    if token := empty_host.token:
        monkeypatch.setenv("JOURNAL_TOKEN", token)
        # The witness reads it from here, because a token in its URL would show in failures.
        monkeypatch.setenv("HOME", str(tmp_path))
        entry = f"machine {urlsplit(empty_host.url).hostname} login owner password {token}\n"
        for name in (".netrc", "_netrc"):
            (tmp_path / name).write_text(entry, encoding="utf-8")
    return empty_host


@pytest.fixture
def vault(host, vaults):
    opened = vaults(**host.settings)
    start(opened.launch)
    return opened


@pytest.fixture
def person(host, vault, tmp_path):
    witness = Person(host.url, tmp_path / "person")
    witness.branch = vault.mirror.branch.name
    yield witness
    if "branch" in host.settings:
        witness.git("push", "origin", "--delete", host.settings["branch"])


@pytest.fixture
def elsewhere(host, vaults, tmp_path):
    """Opens the same vault from an empty home."""
    return lambda: vaults(**{"remote": host.url, **host.settings, "home": tmp_path / unique()})


def unique():
    return uuid.uuid4().hex[:12]


def new_note(base):
    return request(base, create(f"{unique()}.md"), request_id=unique())


def swap(vault, base):
    """The remote's own answer, without the projector's checks before it."""
    draft = Draft(base, "Swap", "", {f"{unique()}.md": b"text\n"}, datetime.now(UTC))
    return vault.mirror.remote.write(vault.mirror.branch.name, draft, vault.mirror.store, 30)


def is_stale(answer):
    return isinstance(answer, Refused) and answer.cause == STALE_HEAD


@on()
@pytest.mark.sampled
def test_notes_and_receipt_land_in_one_commit_with_the_same_bytes(vault, person):
    base, request_id = vault.head(), unique()
    notes = {
        f"{unique()}/Café 노트.md": "é 🙂\r\nno final newline",
        f"{unique()}.md": "".join(f"{uuid.uuid4()}\n" for _ in range(5000)),
    }
    changes = [create(path, text) for path, text in notes.items()]
    outcome = vault.write(request(base, *changes, request_id=request_id, reason="Keep two notes"))
    assert outcome.status == "committed", outcome.message
    assert person.commits() == [outcome.commit, base]
    added = set(tree_paths(person.workdir, "HEAD")) - set(tree_paths(person.workdir, base))
    assert added == {*notes, receipt_path(request_id)}
    assert {path: person.read(path).decode() for path in notes} == notes
    assert person.git("log", "-1", "--format=%s") == "Keep two notes"
    person.git("fsck", "--strict")


@on()
@pytest.mark.sampled
def test_a_resend_from_an_empty_home_adds_no_commit(vault, person, elsewhere):
    sent = new_note(vault.head())
    first, again = vault.write(sent), elsewhere().write(sent)
    assert (again.status, again.commit) == ("committed", first.commit)
    assert person.commits() == [first.commit, sent["base_commit"]]


@on()
@pytest.mark.sampled
def test_a_stale_base_is_a_conflict_and_changes_nothing(vault, person):
    base = vault.head()
    theirs = person.commit({"theirs.md": "text\n"})
    outcome = vault.write(new_note(base))
    assert (outcome.status, outcome.code) == ("conflict", "stale_base")
    assert outcome.changed_since_base == ("theirs.md",)
    assert person.head() == theirs


@on()
@pytest.mark.sampled
def test_the_swap_needs_the_branch_at_exactly_the_base(vault, person):
    first = vault.head()
    second = person.commit({"theirs.md": "text\n"})
    assert vault.head() == second
    assert is_stale(swap(vault, first))
    assert is_stale(swap(vault, None))
    assert person.head() == second

    # A plain push would take this one as a fast-forward.
    person.force_push(first)
    assert is_stale(swap(vault, second))
    assert person.head() == first
    assert swap(vault, first) == Acknowledged(commit=person.head())


@on()
@pytest.mark.sampled
def test_racing_writers_have_one_winner(vault, person, elsewhere):
    writers = [vault, elsewhere(), elsewhere()]
    [base] = {writer.head() for writer in writers}
    together = threading.Barrier(len(writers))

    def write(writer):
        together.wait(120)
        return writer.write(new_note(base))

    with ThreadPoolExecutor(len(writers)) as pool:
        outcomes = sorted(pool.map(write, writers), key=lambda outcome: outcome.status)
    assert [outcome.status for outcome in outcomes] == ["committed", "conflict", "conflict"]
    assert person.commits() == [outcomes[0].commit, base]


@on(but="embedded")
def test_an_empty_remote_is_started_once(host, vaults, elsewhere, request):
    opened = vaults(**host.settings)
    assert opened.mirror.fetch(30) is None
    head, started = start(opened.launch)
    assert started
    assert start(elsewhere().launch) == (head, False)
    assert request.getfixturevalue("person").commits() == [head]


@on("graphql", "http", "gitea", "github")
def test_a_read_token_is_refused_until_it_is_replaced(host, vault, person, monkeypatch):
    monkeypatch.setenv("JOURNAL_TOKEN", host.read_token)
    sent = new_note(vault.head())
    outcome = vault.write(sent)
    assert (outcome.status, outcome.code) == ("rejected", "forbidden")
    assert person.head() == sent["base_commit"]
    monkeypatch.setenv("JOURNAL_TOKEN", host.token)
    assert vault.write(sent).status == "committed"


@on(but="github")
@pytest.mark.sampled
def test_fetches_and_writes_go_on_after_garbage_collection(host, vault, person):
    first = vault.write(new_note(vault.head()))
    person.commit({"packed.md": "text\n"})
    git("gc", "--prune=now", cwd=host.repository)
    assert person.commit({"loose.md": "text\n"}) == vault.head()
    assert vault.write(new_note(vault.head())).commit == person.head()
    assert vault.status(first.request_id).status == "committed"


@on()
@pytest.mark.sampled
def test_a_fetch_follows_a_force_push(host, vault, person):
    base = vault.head()
    lost = vault.write(new_note(base))
    person.force_push(base)
    rewritten = person.commit({"theirs.md": "text\n"})
    if host.repository:
        git("gc", "--prune=now", cwd=host.repository)
    assert vault.head() == rewritten
    assert vault.status(lost.request_id).code == "missing_from_history"
    assert vault.write(new_note(rewritten)).commit == person.head()
