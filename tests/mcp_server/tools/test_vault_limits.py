"""Limits that the vault holds bind every server and hook, and not the owner."""

import pytest

from journal.permissions import matches
from mcp_server.home.settings import load_settings
from mcp_server.vault.wiring import note_paths
from tests.mcp_server.tools.test_blind_writes import Client
from tests.support.commands import run
from tests.support.requests import change, create, save

FILE = ".vault-journal.toml"
LIMITS = 'hide = "private;diary"\nprotect = ["me"]\n[context]\nnotes = ["rules/*", "private"]\n'
NOTES = {"private/p.md": "canary", "diary.md": "canary", "me.md": "me", "rules/a.md": "Be brief."}


@pytest.fixture
def client(home, remote, person):
    """It was running before the limits came."""
    person.commit(NOTES)
    client = Client(person, home=home, remote=remote)
    assert "canary" in client.call("search", query="canary").content[0].text
    yield client
    client.calls.vault.close()


@pytest.mark.parametrize("text", [LIMITS, "\ufeff" + LIMITS.replace("\n", "\r\n")])
@pytest.mark.sampled
def test_they_bind_tools_and_hooks_from_the_next_fetch_on(
    client, person, vault, home, remote, text
):
    old = person.head()
    person.commit({FILE: text})
    assert client.write(change("append", "me.md", content="x")) == "protected"
    assert client.write(create("rules/x.md")) == "protected"
    assert client.write(create("private/x.md")) == "not_writable"
    assert client.write(create(FILE)) == "invalid_path"
    assert "canary" not in client.read("diary") + client.read("private/p", commit=old)
    assert "no hits" in client.call("search", query="canary").content[0].text
    assert note_paths(vault.settings) == ["README.md", "me.md", "rules/a.md"]
    hook = run("context", "--hook", "--home", home, "--remote", remote).output
    assert "Be brief." in hook and "canary" not in hook
    assert vault.read("diary").notes[0].content == "canary"
    assert save(vault, create("rules/x.md")).status == "committed"
    person.commit({FILE: None})
    assert "canary" in client.read("diary")


@pytest.mark.parametrize("text", ["hide = [", 'hid = "private"', "hide = 1", b"\xff\xfe"])
@pytest.mark.sampled
def test_limits_that_do_not_parse_stop_the_server_until_they_do(client, person, home, remote, text):
    person.commit({FILE: text})
    for said in (client.read("diary"), client.call("list").content[0].text):
        assert "invalid_limits" in said and FILE in said and "canary" not in said
    assert client.write(create()) == "invalid_limits"
    assert FILE in run("context", "--hook", "--home", home, "--remote", remote).output
    person.commit({FILE: LIMITS})
    assert "Be brief." in client.read("rules/a")
    assert client.write(create()) == "committed"


@pytest.mark.parametrize("writable", [False, True])
@pytest.mark.parametrize("path", ["rules/x.md", "brief.md"])
def test_the_standing_context_is_protected_unless_it_says_otherwise(
    home, remote, person, writable, path
):
    context = {"notes": ["rules/*"], "writable": writable}
    client = Client(
        person, home=home, remote=remote, context=context, projects={"p": {"notes": "brief"}}
    )
    assert client.write(create(path)) == ("committed" if writable else "protected")
    client.calls.vault.close()


def test_the_vault_cannot_widen_a_launch(home, remote, person):
    person.commit({FILE: '[context]\nnotes = ["rules"]\nwritable = true\n'})
    client = Client(person, home=home, remote=remote, context={"notes": ["rules"]})
    assert client.write(create("rules/x.md")) == "protected"
    client.calls.vault.close()


def test_md_is_implied_and_a_semicolon_separates():
    assert load_settings({"hide": ["private; hr", "x"]}).hide == ("private", "hr", "x")
    assert matches("diary.md", "Diary") and matches("a/diary.md", "*/diary")
    assert not matches("diary2.md", "diary")
