import json
import tomllib

from tests.windows.witness import succeed


def test_doctor_starts_what_install_registered(home, tmp_path, monkeypatch):
    profile = home.parent
    monkeypatch.setenv("USERPROFILE", str(profile))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    monkeypatch.delenv("CODEX_HOME")
    config = profile / ".codex" / "config.toml"
    config.parent.mkdir(parents=True)
    config.write_bytes("# 내 설정\r\n".encode())
    monkeypatch.chdir(tmp_path)

    commands = succeed("install", "--protect", "*", "--force")["commands"]
    command = commands["claude"]
    assert command[command.index("--protect") + 1] == "*"
    assert str(home.resolve()) in command
    assert config.read_bytes().startswith("# 내 설정\r\n".encode())
    for client, entry in {
        "codex": tomllib.loads(config.read_text(encoding="utf-8"))["mcp_servers"]["vault"],
        "claude": json.loads((profile / ".claude.json").read_bytes())["mcpServers"]["vault"],
    }.items():
        assert [entry["command"], *entry["args"]] == commands[client]

    results = {check["name"]: check["result"] for check in succeed("doctor")["checks"]}
    assert (results["claude"], results["codex"]) == ("ok", "ok")
