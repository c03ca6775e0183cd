import hashlib
import json
import random
import subprocess
import sys
import threading
import zipfile

import pytest

from projector.recovery import archive
from tests.support.commands import run, run_json
from tests.support.github import GitHubStandIn
from tests.support.person import bare_repository, git, git_bytes, tree_paths
from tests.support.requests import create, save

pytestmark = pytest.mark.slow

_BLOCKING = """
import pkgutil, sys
from mcp_server.cli import main
owner, name = sys.argv.pop(1).rsplit(".", 1)
owner = pkgutil.resolve_name(owner)
real = getattr(owner, name)
def block(*arguments, **keywords):
    real(*arguments, **keywords)
    print("blocked", flush=True)
    sys.stdin.read()
setattr(owner, name, block)
main()
"""


def kill_after(function, *arguments):
    """Runs the command in a process, which is killed once `function` has first returned."""
    command = [sys.executable, "-c", _BLOCKING, function, *map(str, arguments)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        line = process.stdout.readline()
        process.kill()
    assert line.strip() == b"blocked"


class Place:
    """A home and its remote."""

    def __init__(self, home, repository, hub=None):
        self.repository, self.hub = repository, hub
        self.settings = {"home": home, "remote": hub.url if hub else repository}
        self.flags = ["--home", home, "--remote", self.settings["remote"]]
        if hub:
            self.settings["github_api"] = hub.api
            self.flags += ["--github-api", hub.api]

    def refs(self):
        return git("for-each-ref", cwd=self.repository)

    def files(self, commit="main"):
        return {
            path: git_bytes("cat-file", "blob", f"{commit}:{path}", cwd=self.repository)
            for path in tree_paths(self.repository, commit)
            if not path.startswith(".journal/")
        }


def place_of(request, home):
    if request.param == "plain":
        return Place(home, request.getfixturevalue("remote"))
    hub = request.getfixturevalue("hub")
    return Place(home, hub.repository, hub)


@pytest.fixture(params=["plain", "github"])
def place(request, home):
    return place_of(request, home)


@pytest.fixture
def fresh(place, tmp_path):
    """A new home, and an empty remote of the same kind as `place`'s."""
    if not place.hub:
        yield Place(tmp_path / "new", bare_repository(tmp_path / "new.git", empty=True))
        return
    with GitHubStandIn(tmp_path / "new hub", empty=True) as hub:
        hub.write_token = place.hub.write_token
        yield Place(tmp_path / "new", hub.repository, hub)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backups" / "my vault.zip"


@pytest.fixture
def made(place, vaults, file):
    save(vaults(**place.settings), create("a.md", "first\r\n"), request_id="first")
    assert run("backup", file, *place.flags).exit_code == 0
    return file


plain = pytest.mark.parametrize("place", ["plain"], indirect=True)


def members(file):
    with zipfile.ZipFile(file) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def refusal(file, place):
    code, error = run_json("restore", file, *place.flags)
    assert code == 1
    return error["code"]


def test_a_backup_brings_back_history_and_journal(place, made, fresh, tmp_path):
    code, restored = run_json("restore", made, *fresh.flags)
    assert (code, restored["commits"], restored["requests"]) == (0, 2, 1)
    assert fresh.refs() == place.refs()
    git("fsck", "--strict", cwd=fresh.repository)
    assert run("status", "first", "--home", tmp_path / "new").exit_code == 0
    assert run("verify", *fresh.flags).exit_code == 0

    (tmp_path / "vault.bundle").write_bytes(members(made)["vault.bundle"])
    git("clone", tmp_path / "vault.bundle", tmp_path / "clone")
    assert (tmp_path / "clone" / "a.md").read_bytes() == b"first\r\n"
    if place.hub:
        assert not any(place.hub.write_token.encode() in data for data in members(made).values())


@plain
def test_a_backup_fills_the_embedded_vault(made, tmp_path):
    assert run("restore", made, "--home", tmp_path / "new").exit_code == 0
    assert "first" in run("read", "a.md", "--home", tmp_path / "new").stdout


def test_a_backup_is_consistent_while_a_client_writes(place, vaults, fresh, file):
    vault, stop, statuses = vaults(**place.settings), threading.Event(), []
    save(vault, create())

    def write():
        while not stop.is_set():
            statuses.append(save(vault, create(f"{len(statuses)}.md")).status)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        assert run("backup", file, *place.flags).exit_code == 0
    finally:
        stop.set()
        writer.join()
    assert set(statuses) == {"committed"}
    assert run("restore", file, *fresh.flags).exit_code == 0
    assert run("resume", *fresh.flags).exit_code == 0
    assert run("verify", *fresh.flags).exit_code == 0


@plain
def test_a_failed_trial_restore_leaves_no_backup(place, file, monkeypatch):
    monkeypatch.setattr(archive, "new_versions", lambda _, ids: ((i, [(i, None)]) for i in ids))
    code, error = run_json("backup", file, *place.flags)
    assert (code, error["code"]) == (1, "backup_failed")
    assert not list(file.parent.iterdir())


@plain
def test_a_backup_replaces_no_file_even_one_that_appears_meanwhile(place, file, monkeypatch):
    pack = archive.pack
    monkeypatch.setattr(archive, "pack", lambda *given: (pack(*given), file.write_text("mine")))
    for _ in range(2):
        assert run_json("backup", file, *place.flags)[1]["code"] == "file_exists"
        assert file.read_text() == "mine"


@plain
def test_truncated_and_flipped_backups_are_refused(made, fresh, tmp_path):
    whole, original, bad = made.read_bytes(), members(made), tmp_path / "bad.zip"
    for length in (0, 10, len(whole) // 2, len(whole) - 1):
        bad.write_bytes(whole[:length])
        assert refusal(bad, fresh) == "backup_damaged"
    generator, refused = random.Random(1), []
    # The table of contents is at the end, and every byte of it is tried.
    for offset in [*generator.sample(range(len(whole)), 150), *range(len(whole) - 200, len(whole))]:
        flipped = bytearray(whole)
        flipped[offset] ^= 1 << generator.randrange(8)
        bad.write_bytes(flipped)
        try:
            archive.unpack(bad, tmp_path)
        except archive.VaultError:
            refused.append(flipped)
        else:  # A zip has bytes that mean nothing here, such as dates.
            for name in (archive.BUNDLE, archive.JOURNAL):
                assert (tmp_path / name).read_bytes() == original[name]
    for flipped in generator.sample(refused, 15):
        bad.write_bytes(flipped)
        assert refusal(bad, fresh) == "backup_damaged"
    assert not fresh.refs()
    assert run("restore", made, *fresh.flags).exit_code == 0


@plain
def test_tampered_and_newer_backups_are_refused(place, made, fresh, tmp_path):
    original, bad = members(made), tmp_path / "bad.zip"

    def tampered(files=None, **fields):
        content = original | (files or {})
        sums = {n: hashlib.sha256(d).hexdigest() for n, d in content.items() if "json" not in n}
        manifest = json.loads(content["manifest.json"]) | {"sha256": sums} | fields
        with zipfile.ZipFile(bad, "w") as zipped:
            for name, data in (content | {"manifest.json": json.dumps(manifest)}).items():
                zipped.writestr(name, data)
        return refusal(bad, fresh)

    bundle, journal = original["vault.bundle"], original["journal.db"]
    header = bundle[: bundle.index(b"PACK")]
    assert tampered(format=2, head=None) == "backup_too_new"
    for head in (git("rev-parse", "main~", cwd=place.repository), "0" * 40, "main"):
        assert tampered(head=head) == "backup_damaged"
    for files in (
        {"journal.db": b"not a database" * 99},
        {"journal.db": journal.replace(b"first\r\n", b"other\r\n")},
        {"vault.bundle": bundle[:-40]},
        {"vault.bundle": header},
        {"vault.bundle": header + b"garbage" * 20},
    ):
        assert tampered(files) == "backup_damaged"
    climbing = {"vault.bundle": bundle.replace(b"heads/main", b"heads/../x")}
    assert tampered(climbing, branch="../x") == "backup_damaged"
    assert tampered(sha256={}) == "backup_damaged"
    assert not fresh.refs()
    assert run("restore", made, *fresh.flags).exit_code == 0


def test_a_remote_or_journal_that_is_not_empty_is_refused(place, made, vaults, tmp_path):
    save(vaults(**place.settings), create("newer.md"))
    before = place.refs()
    assert refusal(made, Place(tmp_path / "new", place.repository, place.hub)) == "not_empty"
    assert place.refs() == before
    git("update-ref", "-d", "refs/heads/main", cwd=place.repository)
    assert refusal(made, place) == "not_empty"
    assert not place.refs()


@pytest.mark.parametrize("place", ["github"], indirect=True)
def test_an_unsettled_request_can_be_resumed_after_a_restore(place, vaults, fresh, file):
    place.hub.inject(*["bad_gateway"] * 4)
    assert save(vaults(**place.settings, timeout=1), create()).status == "undetermined"
    assert run("backup", file, *place.flags).exit_code == 0
    assert run("restore", file, *fresh.flags).exit_code == 0
    assert run("status", *fresh.flags).exit_code == 4
    assert run("resume", *fresh.flags).exit_code == 0
    assert fresh.files()["note.md"] == b"text\n"


def test_another_branch_keeps_its_name_and_its_requests(place, vaults, fresh, file):
    git("branch", "my/notes", "main", cwd=place.repository)
    save(vaults(**place.settings, branch="my/notes"), create(), request_id="first")
    assert run("backup", file, *place.flags, "--branch", "my/notes").exit_code == 0
    assert run("restore", file, *fresh.flags).exit_code == 0
    assert "note.md" in fresh.files("my/notes")
    assert vaults(**fresh.settings).journal.state("first").request
    assert run("verify", *fresh.flags).exit_code == 0


@pytest.mark.parametrize("step", ["write_bundle", "pack", "read_bundle"])
def test_a_killed_backup_leaves_no_backup_and_can_be_run_again(place, file, step):
    kill_after(f"projector.recovery.archive.{step}", "backup", file, *place.flags)
    assert not file.exists()
    assert run("backup", file, *place.flags).exit_code == 0
    assert list(file.parent.iterdir()) == [file]


@pytest.mark.parametrize("step", ["archive.read_bundle", "backup.push_history"])
def test_a_killed_restore_can_be_run_again(place, made, fresh, step):
    kill_after(f"projector.recovery.{step}", "restore", made, *fresh.flags)
    assert run("restore", made, *fresh.flags).exit_code == 0
    assert fresh.refs() == place.refs()
    assert run("verify", *fresh.flags).exit_code == 0
