"""The `ssh` program's failures, played by scripts that open no connection."""

import shlex
import sys

import pytest

from journal.errors import VaultError

URL = "ssh://git@git.invalid/vault.git"
WAIT = "import sys; sys.stdin.read()"


def play(monkeypatch, script):
    monkeypatch.setenv("GIT_SSH_COMMAND", shlex.join([sys.executable, "-c", script]))


@pytest.mark.parametrize(
    "script",
    [
        WAIT,
        # A wrapper or ProxyCommand leaves a child that keeps the pipes open after ssh is ended.
        f"import subprocess, sys; subprocess.run([sys.executable, '-c', {WAIT!r}])",
    ],
    ids=["alone", "with a child"],
)
def test_silence_times_out(vaults, monkeypatch, script):
    play(monkeypatch, script)
    with pytest.raises(VaultError, match="did not answer"):
        vaults(remote=URL).mirror.fetch(0.5)


def test_what_ssh_said_is_passed_on(vaults, monkeypatch):
    play(monkeypatch, "raise SystemExit('Permission denied (publickey).')")
    with pytest.raises(VaultError, match="Permission denied"):
        vaults(remote=URL).head()


def test_a_missing_program_is_named(vaults, monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_SSH_COMMAND", shlex.quote(str(tmp_path / "no-ssh")))
    with pytest.raises(VaultError, match="no-ssh was not found"):
        vaults(remote=URL).head()
