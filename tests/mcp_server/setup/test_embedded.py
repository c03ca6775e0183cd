"""`init` brings the embedded vault along, and the clients follow."""

import json
import re
import shlex
from unittest.mock import patch

import pytest

from journal.paths import LIMITS_FILE
from projector.corrections.settling import settle_named
from projector.write.sender import Sender
from projector.write.writer import Writer
from tests.mcp_server.doctor.test_doctor import doctor
from tests.mcp_server.tools.test_blind_writes import Client
from tests.support.commands import run, run_json
from tests.support.keyring import keys_fixture  # noqa: F401
from tests.support.person import bare_repository, git, git_bytes, tree_paths
from tests.support.requests import create, request

pytestmark = pytest.mark.slow

FILES = {"결정/db.md": "\ufeff# 결정\r\n".encode(), "private/p.md": b"canary", "a.png": b"\0\1"}


@pytest.fixture(autouse=True)
def _embedded(home, tmp_path, monkeypatch):
    monkeypatch.setenv("JOURNAL_HOME", str(home))
    for path, content in FILES.items():
        (tmp_path / "in" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / path).write_bytes(content)
    assert run("import", tmp_path / "in", "--attachments", "--apply").exit_code == 0


def files(repository):
    paths = (path for path in tree_paths(repository, "main") if path[0] != ".")
    return {p: git_bytes("show", f"main:{p}", cwd=repository) for p in paths if p != "README.md"}


def test_notes_attachments_and_limits_come_along_once(remote, person, tmp_path):
    run("init", "--hide", "private")
    code, result = run_json("init", remote, "--protect", "결정")
    assert (code, set(result["brought"]), files(remote)) == (0, set(FILES), FILES)
    first = git("ls-tree", "--name-only", "main~1", cwd=remote).split()
    assert LIMITS_FILE in first and "private" not in first
    assert "private" in git("show", f"main:{LIMITS_FILE}", cwd=remote)
    head = person.commit({"a.png": None, "private/p.md": "edited", LIMITS_FILE: None})
    assert (run_json("init", remote)[1]["message"], person.head()) == (None, head)
    run("init", other := bare_repository(tmp_path / "work.git"))
    assert files(other) == {}


def test_another_note_stays_and_the_one_left_can_be_had(remote, person, tmp_path, monkeypatch):
    person.commit({"private/p.md": "theirs"})
    result = run("init", remote)
    assert (result.exit_code, files(remote)) == (1, FILES | {"private/p.md": b"theirs"})
    assert result.stdout.count("Left ") == 1 and 'Left "private/p.md"' in result.stdout
    monkeypatch.chdir(tmp_path)
    run(*shlex.split(re.search("`journal (export .*?)`", result.stdout)[1]))
    assert (tmp_path / "DIR/private/p.md").read_bytes() == b"canary"


@pytest.mark.parametrize("landed", [0, 1, 2])
def test_an_interrupted_init_is_finished_by_the_next(remote, person, landed):
    write, before = Writer.write, len(person.commits())

    def dying(*arguments, **named):
        outcome = write(*arguments, **named) if landed else None
        if len(person.commits()) - before == landed:
            raise SystemExit(9)
        return outcome

    with patch.object(Writer, "write", dying):
        assert run("init", remote, "--hide", "private").exit_code == 9
    assert run("init").exit_code == 0
    assert (files(remote), len(person.commits()) - before) == (FILES, 2)
    assert "private" in git("show", f"main:{LIMITS_FILE}", cwd=remote)


def test_unsaved_requests_and_late_notes_are_named(remote, vaults):
    old = vaults()
    base = old.head()
    old.save("first.md", "x")
    Sender(old.writer, settle_named).write(request(base, create("unsaved.md")), "test")
    assert "1 request undetermined or unsaved" in run("init", remote).stdout
    assert "1 request" in doctor()["embedded"]
    old.retry(apply=True)
    assert "1 file to bring along" in doctor()["embedded"]
    assert run_json("init")[1]["brought"] == ["unsaved.md"]
    assert doctor()["embedded"].startswith("ok")


@pytest.mark.parametrize("private", [True, False])
def test_login_brings_them_if_init_had_no_token_but_not_into_the_open(hub, keys, private):
    assert "Next: journal login" in run("init", hub.url, "--github-api", hub.api).stdout
    hub.private = private
    assert run("login", input=hub.write_token).exit_code == 0
    assert files(hub.repository) == (FILES if private else {})


@pytest.mark.parametrize("released", [False, True])
def test_a_running_server_follows_the_home(home, remote, person, released):
    client = Client(person, home=home, remote=str(home / "vault.git") if released else None)
    assert "canary" in client.read("private/p")
    opened = [client.calls.vault]
    run("init", remote)
    assert (client.write(create("b.md")), "b.md" in files(remote)) == ("committed", True)
    stored = (home / "config.toml").read_text()
    for line, code in (('hide = "private"', "not_writable"), ("read_only = true", "read_only")):
        opened.append(client.calls.vault)
        (home / "config.toml").write_text(stored + line)
        assert client.write(create("private/c.md")) == code
    opened.append(client.calls.vault)
    (home / "config.toml").write_text(stored + "hide = [")
    assert "invalid_settings" in client.read("private/p")
    for vault in opened:
        vault.close()


def test_a_released_hook_follows_and_a_chosen_remote_stays(home, remote, person):
    run("install", "codex", "--remote", home / "vault.git")
    run("install", "claude")
    person.commit({"me.md": "on the remote"})
    said = run("init", remote).stdout
    assert "codex is registered for" in said and "claude is" not in said
    hook = run("context", "--hook", "--note", "me", "--remote", home / "vault.git", input="{}")
    assert "on the remote" in json.loads(hook.stdout)["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("name", ["me/vault", "me/vault.git/", "github.com/me/vault"])
def test_a_bare_name_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    for command in (["init", name], ["replay", "--apply", "--to", name]):
        result = run(*command)
        assert result.exit_code == 2 and not (tmp_path / name).exists()
        assert "github:me/vault" in result.stderr and f"./{name}" in result.stderr
    assert (run("init", f"./{name}").exit_code, run("init", name).exit_code) == (0, 2)
