import json
import os
import re
import sys
import tomllib

import pytest

from mcp_server.tools.instructions import INSTRUCTIONS
from tests.support.commands import run, run_json

CODEX, STATE, SETTINGS = "codex/config.toml", "claude/.claude.json", "claude/settings.json"
OURS = 'args = ["-P", "-m", "mcp_server"]'
FORMS = {
    "tables": '# 내 설정\n[mcp_servers.a]\ncommand = "a" # why\n\n# next\n[p]\nm = 1\n',
    "no servers": 'model = "x" # why\n',
    "last comment": '[mcp_servers.a]\ncommand = "a"\n# the end\n',
    "no newline": 'model = "x"',
    "inline": 'mcp_servers = { a = { command = "a" } } # why\n',
    "inline entry": '[mcp_servers]\na = { command = "a" } # why\n',
    "dotted": 'mcp_servers.a.command = "a" # why\nmodel = "x"\n[p]\nm = 1\n',
    "dotted twice": 'mcp_servers.a.command = "a"\nmcp_servers.b.command = "b"\nmodel = "x"\n',
    "out of order": "[mcp_servers.a]\nx = 1\n# p\n[p]\nm = 1\n# b\n[mcp_servers.b]\nx = 2\n",
}


@pytest.fixture
def put(tmp_path):
    def put(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return put


def succeed(*arguments):
    code, result = run_json(*arguments)
    assert code == 0, result
    return any(file["changed"] for file in result["files"])


def toml(file):
    return tomllib.loads(file.read_text("utf-8-sig"))


def test_both_clients_get_an_explicit_command_once(tmp_path, home, remote):
    flags = ["--home", str(home), "--remote", str(remote), "--protect", "rules/*", "--read-only"]
    before = set(tmp_path.rglob("*"))
    assert succeed("install", *flags, "--project", tmp_path, "--dry-run", "--force")
    assert set(tmp_path.rglob("*")) == before
    assert succeed("install", *flags, "--force")
    assert not succeed("install", *flags)
    codex = toml(tmp_path / CODEX)["mcp_servers"]["vault"]
    claude = json.loads((tmp_path / STATE).read_bytes())["mcpServers"]["vault"]
    assert codex["command"] == claude["command"] == sys.executable
    serve = "-P", "-m", "mcp_server", "serve", *flags
    assert codex["args"] == [*serve, "--reply-limit", "10000"]
    assert claude["args"] == [*serve, "--reply-limit", "32000"]
    assert codex["required"]
    assert {"JOURNAL_TOKEN", "HTTPS_PROXY", "ALL_PROXY"} <= set(codex["env_vars"])
    assert "mcp__vault" in (tmp_path / SETTINGS).read_text()
    assert succeed("uninstall", "--dry-run")
    assert succeed("uninstall")
    assert not succeed("uninstall")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.sampled
def test_every_form_of_toml_survives(put, form):
    file = put(CODEX, FORMS[form])
    before = toml(file)
    assert succeed("install", "codex")
    assert succeed("install", "codex", "--read-only")
    assert not succeed("install", "codex", "--read-only")
    assert succeed("uninstall", "codex")
    assert toml(file) == before
    assert file.read_text("utf-8").replace(" ", "").split() == FORMS[form].replace(" ", "").split()


@pytest.mark.parametrize(
    "text",
    [
        f"[mcp_servers.vault]\n{OURS}\n\n# p\n[p]\n[mcp_servers.vault.env]\nA = 'b'\n# q\n[q]\n",
        f"[mcp_servers.vault]\n{OURS}\n[mcp_servers.vault.env]\nA = 'b'\n\n# p\n[p]\n",
        f"mcp_servers.vault.{OURS}\nmcp_servers.vault.command = 'x'\n# m\nm = 1\n",
        f"[mcp_servers]\nvault = {{ {OURS} }}\n# a\na = {{ command = 'a' }}\n",
        "[mcp_servers.vault]\ncommand = 'other'\n\n# p\n[p]\n",
    ],
    ids=["split", "subtable", "dotted", "inline", "replaced"],
)
def test_comments_around_a_rearranged_entry_survive(put, text):
    file = put(CODEX, text)
    for command in (["install", "--force"], ["uninstall"]):
        assert succeed(*command, "codex")
        assert re.findall("#.*", file.read_text()) == re.findall("#.*", text)
    assert re.findall("#.*\n.*", file.read_text()) == re.findall("#.*\n.*", text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (CODEX, '\ufeff# 설정\r\nmodel = "x"\r\n'),
        (CODEX, '# mixed\r\nmodel = "x"\n'),
        (STATE, '\ufeff{\r\n  "mcpServers": {\r\n    "회의": {}\r\n  }\r\n}\r\n'),
        (SETTINGS, '{\n\t"permissions": {\n\t\t"allow": [\n\t\t\t"Read"\n\t\t]\n\t}\n}\n'),
        ("AGENTS.md", "\ufeff# 규칙\r\n\r\nBe kind.\r\n"),
        ("AGENTS.md", "# Mixed\r\n\nBe kind.\n"),
        ("CLAUDE.md", "See @AGENTS.md\n"),
    ],
)
@pytest.mark.sampled
def test_bytes_and_mode_come_back(tmp_path, put, name, text):
    file = put(name, text)
    file.chmod(0o640)
    mode = file.stat().st_mode
    succeed("install", "--project", tmp_path)
    succeed("uninstall", "--project", tmp_path)
    assert (file.read_bytes().decode(), file.stat().st_mode) == (text, mode)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (CODEX, "model = "),
        (CODEX, "mcp_servers = 1"),
        (CODEX, "m = 1".encode("utf-16")),
        (CODEX, "[mcp_servers.vault]\nargs = 1"),
        (CODEX, f"[mcp_servers.vault]\n{OURS}\nenv_vars = 'A'"),
        (STATE, "{"),
        (STATE, "[]"),
        (STATE, '{"mcpServers": {"vault": {"command": "other"}}}'),
        (SETTINGS, '{"permissions": {"allow": "all"}}'),
        ("AGENTS.md", "<!-- vault-journal:start -->\n"),
    ],
)
def test_a_file_that_cannot_be_edited_is_named_and_nothing_changes(tmp_path, put, name, text):
    file = put(name, text)
    before = file.read_bytes()
    code, result = run_json("install", "--project", tmp_path)
    assert code == 1
    assert str(file) in result["message"]
    assert {f: f.read_bytes() for f in tmp_path.rglob("*") if f.is_file()} == {file: before}


def test_a_token_in_the_url_is_not_registered(tmp_path):
    run("install", "--remote", "https://me:s3cret@github.test/me/vault.git")
    assert not any(b"s3cret" in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())


def test_the_project_gets_the_instructions_and_their_import(tmp_path):
    succeed("install", "--project", tmp_path)
    assert not succeed("install", "--project", tmp_path)
    assert INSTRUCTIONS in (tmp_path / "AGENTS.md").read_text("utf-8")
    assert "\n@AGENTS.md\n" in (tmp_path / "CLAUDE.md").read_text("utf-8")
    succeed("uninstall", "--project", tmp_path)
    assert not list(tmp_path.glob("*.md"))


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_linked_claude_md_does_not_import_itself(tmp_path, put):
    (tmp_path / "CLAUDE.md").symlink_to(put("AGENTS.md", "Rules\n"))
    succeed("install", "--project", tmp_path)
    assert (tmp_path / "CLAUDE.md").is_symlink()
    assert "@AGENTS.md" not in (tmp_path / "AGENTS.md").read_text("utf-8")
