"""A printed command reaches the vault of the run that printed it."""

import re
import shlex

import pytest

from mcp_server.home.hints import hint, hinted
from mcp_server.home.settings import load_settings
from tests.support.commands import run


def paste(pattern, result):
    pasted = run(*shlex.split(re.search(pattern, result.output)[1])[1:])
    assert pasted.exit_code == 0, pasted.output
    return pasted


@pytest.mark.slow
def test_the_lines_of_a_write_and_an_undo_reach_their_vault(home, remote, person):
    vault = ["--home", home, "--remote", remote]
    base = person.head()
    undone = paste(r"undo +(journal .*)", run("write", "README.md", "--replace", "-t", "x", *vault))
    assert "-x" in undone.output
    paste(r"`(journal undo .*)`", run("undo", "HEAD", "--apply", *vault))
    assert person.read("README.md") == b"x"
    paste(r"next +(journal .*)", run("write", "a.md", "-ta", "--id=-a.b", "--base", base, *vault))
    assert person.read("a.md") == b"a"
    run("write", "b.md", "-tb", "--id=-saved", *vault)
    paste(r"`(journal status .*)`", run("dismiss", *vault, "--", "-saved"))


def test_init_names_the_home_and_not_the_remote_that_it_stored(home, remote):
    said = run("init", remote, "--home", home, "--protect", "README.md").stdout
    assert f"Next: journal install --home '{home.as_posix()}'\n" in said


def test_what_the_terminal_and_the_config_give_is_left_out(tmp_path, monkeypatch):
    (home := tmp_path / "default home").mkdir()
    (home / "config.toml").write_text('remote = "github:me/vault"\nbranch = "b"\nhide = ["c"]')
    monkeypatch.setenv("JOURNAL_HIDE", "v")
    settings = load_settings({"remote": "https://github.com/me/vault", "hide": ["f"]})
    assert hint(settings, "journal sync") == "journal sync --hide f"
    assert hint(settings, "journal sync", anywhere=True) == (
        f"journal sync --home '{home.as_posix()}' --remote github:me/vault"
    )
    other = load_settings({"remote": "github:me/other", "branch": "b"})
    assert hint(other, "journal sync") == "journal sync --remote github:me/other --branch b"


@pytest.mark.parametrize(
    ("message", "added"),
    [
        ("Run `journal sync{}`, not journal sync.", " --remote github:me/v --branch b --hide h"),
        ("`journal status{} -- '-a'`", " --remote github:me/v --branch b --hide h"),
        ("`journal sync 'a`b'{}` or `git`", " --remote github:me/v --branch b --hide h"),
        ("`journal login --read-only{}`", " --remote github:me/v --branch b"),
        ("`journal status --remote other{}`", " --hide h"),
        ("`journal init github:me/new{}`", ""),
        ("`journal init --help{}`", ""),
    ],
)
def test_a_message_gets_the_flags_that_its_commands_lack(message, added):
    settings = load_settings({"remote": "github:me/v", "branch": "b", "hide": ["h"]})
    assert hinted(settings, message.format("")) == message.format(added)


@pytest.mark.parametrize("flag", ["--remote", "--github-api"])
def test_a_token_in_an_address_is_not_printed(flag):
    flags = {"--remote": "https://127.0.0.1/me/v", flag: "https://me:s3cret@127.0.0.1/me/v"}
    said = run("status", *(word for pair in flags.items() for word in pair)).output
    assert "journal login" in said and "s3cret" not in said
