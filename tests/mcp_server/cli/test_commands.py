import errno
import json
import re

import pytest
import typer

from mcp_server.cli import app
from mcp_server.home.settings import load_settings
from tests.support.commands import run, run_json
from tests.support.github import GitHubStandIn
from tests.support.person import Person
from tests.support.requests import create, request


@pytest.fixture
def on_remote(remote, monkeypatch):
    monkeypatch.setenv("JOURNAL_REMOTE", str(remote))


@pytest.mark.parametrize("name", typer.main.get_command(app).commands)
def test_every_command_has_examples_in_its_help(name):
    assert f"  journal {name}" in run(name, "--help").stdout.partition("Examples:")[2]


def test_help_lists_the_settings_that_matter_and_the_others_are_accepted():
    def listed(name):
        return set(re.findall(r"^  (--[a-z-]+)", run(name, "--help").stdout, re.M))

    writing = {"--read-only", "--protect", "--writable", "--strict", "--allow-restructure"}
    assert writing | {"--reply-limit"} <= listed("serve")
    assert listed("read") & {*writing, "--reply-limit", "--hide"} == {"--hide"}
    assert "--remote" not in listed("uninstall")
    assert run("list", "--protect", "a", "--no-strict", "--reply-limit", 20_000).exit_code == 0


def test_a_phrase_needs_no_quotation_marks_and_binds_every_wording():
    run("write", "a.md", "--text", "It is saved exactly once.")
    run("write", "b.md", "--text", "Once saved, exactly so. 저장")
    for rest in ([], ["saved"], ["--also", "저장"], ["--phrase", 'is "saved']):
        hits = run_json("search", "--phrase", "exactly once", *rest)[1]["hits"]
        assert [hit["path"] for hit in hits] == ["a.md"]


@pytest.mark.parametrize("source", ["file", "stdin"])
def test_write_then_read_keeps_every_byte(tmp_path, source):
    content = "\ufeff# 제목\r\n\r\n[red]a[/red] \x1b[2J".encode()
    (tmp_path / "in.md").write_bytes(content)
    flags = ["--file", tmp_path / "in.md"] if source == "file" else []
    assert run("write", "회의/a.md", *flags, input=content).exit_code == 0
    assert run("read", "회의/a.md").stdout_bytes == content


def test_rerunning_with_the_printed_id_is_a_resend(on_remote, person, tmp_path):
    first = run("write", "a.md", "--text", "one")
    request_id = re.match(r"request (\S+)", first.stderr)[1]
    commit = person.head()
    run("write", "a.md", "--text", "two", "--replace")
    for home in ([], ["--home", tmp_path / "empty"]):
        code, outcome = run_json("write", "a.md", "--text", "one", "--id", request_id, *home)
        assert (code, outcome["commit"]) == (0, commit)
    code, outcome = run_json("write", "a.md", "--text", "three", "--id", request_id)
    assert (code, outcome["code"], len(person.commits())) == (1, "id_reused", 3)


def test_exit_codes_follow_the_status(on_remote, person, remote, monkeypatch):
    def send(base, request_id):
        arguments = json.dumps(request(base, create(f"{request_id}.md"), request_id=request_id))
        return run("write", "--request", "-", input="\ufeff" + arguments).exit_code

    monkeypatch.setattr("projector.plumbing.clock.Clock.sleep", lambda *_: None)
    base = person.head()
    assert [send(base, "a"), send(base, "b"), send("main", "c")] == [0, 3, 1]
    assert [run("status", "never").exit_code, run("read", "no.md").exit_code] == [5, 5]
    assert [run("write").exit_code, run("status", "--timeout", "-1").exit_code] == [2, 2]
    head = person.head()
    remote.rename(remote.with_name("away"))
    assert [send(head, "d"), run("status").exit_code] == [4, 4]
    remote.with_name("away").rename(remote)
    assert [run("resume").exit_code, run("status").exit_code] == [0, 0]
    assert "d.md" in person.files()


def test_status_shows_the_timeline_and_log_shows_text_as_text():
    run("write", "a.md", "--text", "x", "--id", "a", "--reason", "[bold]why\x1b[2J")
    assert re.search(
        "requested.*attempted.*acknowledged.*observed", run("status", "a").stdout, re.S
    )
    assert "[bold]why [2J" in run("log").stdout
    assert [event["seq"] for event in run_json("log", "-n", 2)[1]["events"]] == [3, 4]


@pytest.mark.parametrize(
    ("encoding", "cure"), [("utf-16", "-Encoding UTF8"), ("cp949", "Save it as UTF-8")]
)
def test_a_file_in_another_encoding_is_refused_by_name(tmp_path, encoding, cure):
    (tmp_path / "in.md").write_bytes("한글".encode(encoding))
    result = run("write", "a.md", "--file", tmp_path / "in.md")
    assert (result.exit_code, cure in result.stderr) == (1, True)


def test_init_starts_an_empty_github_repository_and_stores_it(tmp_path, monkeypatch):
    with GitHubStandIn(tmp_path / "hub", empty=True) as hub:
        monkeypatch.setenv("JOURNAL_TOKEN", hub.write_token)
        assert run_json("init", "github:owner/vault", "--github-api", hub.api)[1]["started"]
        assert run_json("init")[1]["started"] is False
        assert run("write", "a.md", "--text", "x").exit_code == 0
        assert len(Person(hub.repository, tmp_path / "person").commits()) == 2


def test_init_refuses_a_public_repository_unless_told(hub):
    hub.private = False
    flags = ["init", "--remote", hub.url, "--github-api", hub.api]
    assert run_json(*flags)[1]["code"] == "public_repository"
    assert load_settings({}).remote is None
    assert run(*flags, "--allow-public").exit_code == 0


def test_flags_outrank_variables_which_outrank_the_config(home, monkeypatch):
    home.mkdir()
    config = "\ufeff# mine\r\ntimeout = 1\r\nremote = 'github:a/b'\r\nbranch = 'notes'\r\n"
    (home / "config.toml").write_bytes(config.encode())
    assert load_settings({"home": home}).timeout == 1
    monkeypatch.setenv("JOURNAL_TIMEOUT", "2")
    assert load_settings({"home": home}).timeout == 2
    assert load_settings({"home": home, "timeout": 3}).timeout == 3
    assert load_settings({"home": home, "remote": "git@github.com:A/b.git"}).branch == "notes"
    assert load_settings({"home": home, "remote": "github:a/other"}).branch is None


@pytest.mark.parametrize("config", ["read_onyl = true", 'remote = "C:\\Users"', "branch = 'a b'"])
def test_a_bad_config_is_named(home, config):
    home.mkdir()
    (home / "config.toml").write_text(config, encoding="utf-8")
    result = run("status", "--home", home)
    assert (result.exit_code, "config.toml" in result.stderr) == (2, True)


def test_init_keeps_flags_that_equal_the_stored_ones(hub, remote):
    run("init", remote, "--github-api", hub.api)
    assert run_json("init", "github:owner/vault", "--github-api", hub.api)[1]["vault"] == hub.url


def test_init_does_not_start_a_mistyped_branch(remote):
    assert "its default is main" in run("init", remote, "--branch", "mian").stderr


def test_a_relative_remote_in_the_config_starts_at_the_home(home):
    home.mkdir()
    (home / "config.toml").write_text("remote = 'b.git'", encoding="utf-8")
    assert load_settings({"home": home}).remote == str(home / "b.git")


@pytest.mark.parametrize(
    "command",
    [("write", "a.md", "-t", "text", "--id", "k"), ("resume", "k"), ("status", "k")],
    ids=lambda command: command[0],
)
@pytest.mark.parametrize(
    "place", ["journal.store.open_database", "projector.mirror.mirror.Mirror.open"]
)
@pytest.mark.sampled
def test_a_full_disk_never_makes_a_landed_write_look_failed(command, place, monkeypatch):
    assert run("write", "a.md", "-t", "text", "--id", "k").exit_code == 0

    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(place, no_room)
    code, outcome = run_json(*command)
    # With only the mirror failing, the journal may still vouch for the write.
    honest = [(4, "undetermined", "disk_full"), (0, "committed", "not_rechecked")]
    assert (code, outcome["status"], outcome["code"]) in honest[: 1 if "journal" in place else 2]
    said = run(*command)
    assert said.exit_code == code
    assert outcome["status"] in said.stdout


def test_read_saves_a_note_in_a_new_file_only(tmp_path):
    run("write", "a.md", "--text", "안녕\r\n")
    file = tmp_path / "old.md"
    assert run("read", "none.md", "--output", file).exit_code == 5
    assert run("read", "a.md", "--output", file).exit_code == 0
    run("write", "a.md", "--text", "newer")
    assert run("read", "a.md", "--output", file).exit_code == 1
    assert file.read_bytes() == "안녕\r\n".encode()
