import json
import shlex
import sys
from datetime import UTC, datetime, timedelta

import pytest
from keyring.backends import fail

from tests.support.commands import run, run_json
from tests.support.keyring import keys_fixture  # noqa: F401

OURS = '[mcp_servers.vault]\nargs = ["-P", "-m", "mcp_server"]\n'


def doctor(*flags):
    code, report = run_json("doctor", *flags)
    checks = {check["name"]: f"{check['result']}: {check['message']}" for check in report["checks"]}
    assert code == any(check.startswith("failed") for check in checks.values())
    return checks


def failed(check, fix):
    return check.startswith("failed") and fix in check


def test_token_faults_name_their_fix(hub, keys, monkeypatch):
    run("init", hub.url, "--github-api", hub.api)
    checks = doctor()
    assert failed(checks["keyring"], "journal login")
    assert failed(checks["remote"], "journal login")
    assert "journal install codex" in checks["codex"]
    monkeypatch.setattr("keyring.get_keyring", fail.Keyring)
    assert failed(doctor()["keyring"], "JOURNAL_TOKEN")
    monkeypatch.setenv("JOURNAL_TOKEN", hub.read_token)
    assert failed(doctor()["remote"], "journal login")


def test_remote_faults_name_their_fix(hub):
    flags = "--remote", hub.url, "--github-api", hub.api
    hub.private = False
    assert failed(doctor(*flags)["privacy"], "Make it private")
    hub.down = True
    assert failed(doctor(*flags, "--timeout", 0.05)["remote"], "HTTPS_PROXY")


def test_a_damaged_journal_names_its_fix(home):
    run("write", "a.md", "--text", "a", "--home", home)
    next(home.glob("journals/*.db")).write_bytes(b"damaged" * 1000)
    assert failed(doctor("--home", home)["journal"], "journal rebuild")


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        (OURS, "journal install codex"),
        (OURS + "env_vars = [{ name = 'A' }]", "journal install codex"),
        (OURS + "env = 1", "Correct it"),
        ("model = ", "Correct it"),
    ],
)
def test_a_faulty_codex_config_names_its_fix(tmp_path, text, fix):
    (tmp_path / "codex").mkdir()
    (tmp_path / "codex/config.toml").write_text(text)
    assert failed(doctor()["codex"], fix)


@pytest.mark.parametrize("rule", ["mcp__vault", "mcp__vault__*"])
def test_a_deny_rule_is_found(tmp_path, rule):
    run("install", "claude")
    permissions = {"allow": ["mcp__vault"], "deny": [rule]}
    (tmp_path / "claude/settings.json").write_text(json.dumps({"permissions": permissions}))
    assert failed(doctor()["claude"], "remove that rule")


@pytest.mark.slow
def test_the_registered_commands_are_really_started(hub, tmp_path, monkeypatch):
    run("init", hub.url, "--github-api", hub.api)
    run("install", "claude")
    run("install", "codex", "--read-only")
    checks = doctor()
    assert checks["claude"].endswith("to read and write.")
    assert checks["codex"].endswith("to read.")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(tmp_path / "deleted"))
        run("install", "claude")
    hub.write_token = "renewed"
    checks = doctor()
    assert failed(checks["claude"], "journal install claude")
    assert failed(checks["codex"], "journal login --read-only")


def test_a_client_that_may_save_credentials_is_named(monkeypatch):
    monkeypatch.setattr("mcp_server.doctor.checks._client", lambda *_: ("ok", "Not started."))
    run("install", "--no-strict")
    assert "journal install claude codex" in doctor()["strict"]
    run("install")
    assert doctor()["strict"].startswith("ok")


def test_an_internal_repository_is_not_called_private(hub):
    hub.internal = True
    checks = doctor("--remote", hub.url, "--github-api", hub.api)
    assert checks["privacy"].startswith("warning: It is internal")


@pytest.mark.parametrize(("days", "zone"), [(6, "UTC"), (6, "+0900"), (8, "UTC")])
def test_a_token_that_expires_within_a_week_is_warned_of(hub, days, zone):
    flags = "--remote", hub.url, "--github-api", hub.api
    hub.token_expiry = f"{datetime.now(UTC) + timedelta(days):%Y-%m-%d %H:%M:%S} {zone}"
    assert doctor(*flags)["token"].startswith("warning" if days < 7 else "ok")
    assert ("token expires" in run("status", *flags).stdout) == (days < 7)


@pytest.mark.slow
def test_an_ssh_key_says_nothing_of_the_token(hub, monkeypatch):
    command = f"['git', sys.argv[-1].split()[0][4:], {str(hub.repository)!r}]"
    serve = f"import subprocess, sys; subprocess.run({command})"
    monkeypatch.setenv("GIT_SSH_COMMAND", shlex.join([sys.executable, "-c", serve]))
    monkeypatch.setenv("JOURNAL_TOKEN", hub.read_token)
    checks = doctor("--remote", "git@git.invalid:owner/vault.git", "--github-api", hub.api)
    assert "token may push" not in checks["remote"]
    assert checks["token"].startswith("skipped: Whether it may write was not checked")
