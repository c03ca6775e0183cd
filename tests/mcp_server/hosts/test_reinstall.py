"""A registration holds what `install` was given, and keeps its limits."""

import json
from types import SimpleNamespace

import pytest

from mcp_server.hosts import launch
from tests.mcp_server.hosts.test_install import CODEX, SETTINGS, STATE, toml
from tests.support.commands import run, run_json

ODD = "내 일기's \u2019x\u2019"
LIMITS = ["--writable", "inbox", "--protect", "rules/*", "--hide", ODD, "--read-only"]


def install(*flags):
    code, result = run_json("install", *flags)
    assert code == 0, result
    return result


def contents(tmp_path):
    return {file: file.read_bytes() for file in tmp_path.glob("c[lo]*/*")}


def test_nothing_of_the_config_is_registered(home, remote, monkeypatch):
    run("init", remote, "--home", home)
    with (home / "config.toml").open("a") as config:
        config.write('hide = "hr"\nread_only = true\ntimeout = 9\nallow_restructure = true\n')
    monkeypatch.setenv("JOURNAL_PROTECT", "README")
    result = install("--home", home)
    assert result["command"][5:9] == ["--home", str(home), "--protect", "README"]
    assert not {"--remote", "--hide", "--read-only", "--timeout"} & set(result["command"])
    assert '"hr" matches nothing' in result["warnings"][0]


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_limits_stay_in_the_server_and_the_hook_until_a_reset(tmp_path, client):
    install(client, *LIMITS, "--context", "--force")
    before = contents(tmp_path)
    assert "--writable inbox" in run("install", client).stdout.partition(f"Kept for {client}")[2]
    assert contents(tmp_path) == before
    command = install(client, "--hide", "hr", "--writable", "new", "--force")["command"]
    assert {ODD, "hr", "new", "--read-only"} <= set(command) and "inbox" not in command
    assert f"Dropped for {client}: " in install(client, "--reset")["remarks"][0]
    assert not any(b"--hide" in c or b"--read-only" in c for c in contents(tmp_path).values())


@pytest.mark.parametrize("system", ["nt", "posix"])
def test_a_hooks_line_is_read_back(monkeypatch, system):
    for module in ("mcp_server.hosts.launch", "projector.plumbing.wording"):
        monkeypatch.setattr(f"{module}.os", SimpleNamespace(name=system))
    line = launch.shell_line(["py thon", "-P", "-m", "mcp_server", "context", *LIMITS, "--hide=b"])
    wanted = {"writable": ["inbox"], "protect": ["rules/*"], "hide": [ODD, "b"], "read_only": True}
    assert launch.flags_in([{"command": line}]) == wanted


def test_what_the_user_turned_off_stays_off_until_a_reset(tmp_path):
    install()
    codex, state, settings = (tmp_path / name for name in (CODEX, STATE, SETTINGS))
    codex.write_text(codex.read_text().replace('"approve"', '"prompt"') + "enabled = false\n")
    projects = {"projects": {"/p": {"disabledMcpServers": ["vault", "other"]}}}
    state.write_text(json.dumps(json.loads(state.read_text()) | projects))
    settings.write_text('{"permissions": {"allow": ["mcp__vault__vault_read"]}}')
    before = contents(tmp_path)
    assert (len(install()["remarks"]), contents(tmp_path)) == (4, before)
    install("--reset")
    entry = toml(codex)["mcp_servers"]["vault"]
    assert (entry["enabled"], entry["default_tools_approval_mode"]) == (True, "approve")
    assert json.loads(state.read_text())["projects"]["/p"]["disabledMcpServers"] == ["other"]
    assert '"mcp__vault"' in settings.read_text()
