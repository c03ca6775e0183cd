"""The product as a user gets it: installed outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support.client import environment as variables
from tests.support.person import git

ROOT = Path(__file__).parent.parent
pytestmark = pytest.mark.slow


@pytest.fixture
def source(tmp_path):
    source = tmp_path / "source"
    for name in git("ls-files", cwd=ROOT).splitlines():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, source / name)
    return source


def test_an_installation_saves_a_note_with_no_git_on_the_path(tmp_path, source):
    subprocess.run([sys.executable, "-m", "build", "-o", tmp_path / "dist", source], check=True)
    (package,) = tmp_path.glob("dist/*.whl")
    venv.create(tmp_path / "env", with_pip=True)
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    install = [scripts / "python", "-m", "pip", "install", "-q", "-c", ROOT / "constraints.txt"]
    subprocess.run([*install, package], check=True)
    source.rename(tmp_path / "gone")

    command = [scripts / "journal", "write", "회의.md", "--text", "안녕", "--json"]
    environment = os.environ | {"PATH": str(scripts)}
    saved = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=True)
    assert json.loads(saved.stdout)["status"] == "committed"


@pytest.mark.parametrize("installer", ["uv", "pipx"])
def test_what_a_git_url_installs_and_registers_survives_an_upgrade(tmp_path, source, installer):
    def release(version):
        file = source / "mcp_server" / "__init__.py"
        file.write_text(re.sub("(?<=__version__ = ).*", repr(version), file.read_text()))
        git("add", ".", cwd=source)
        git("commit", "-m", version, cwd=source)

    def succeed(*command):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    folders = dict.fromkeys(["UV_TOOL_BIN_DIR", "PIPX_BIN_DIR"], tmp_path / "bin")
    pins = dict.fromkeys(["UV_CONSTRAINT", "PIP_CONSTRAINT"], ROOT / "constraints.txt")
    environment = variables(folders | pins | {"UV_PYTHON": sys.executable, "PYTHONPATH": None})
    tool = [sys.executable, "-m", *{"uv": ["uv", "tool"], "pipx": ["pipx"]}[installer]]
    git("init", cwd=source)
    release("7.0")
    succeed(*tool, "install", f"git+{source.as_uri()}")
    installed = json.loads(succeed(tmp_path / "bin" / "journal", "install", "--json"))
    assert installed["warnings"] == []
    release("7.1")
    succeed(*tool, "upgrade", "vault-journal")
    assert b"7.1" in succeed(*installed["command"][:4], "--version")
    checks = json.loads(succeed(tmp_path / "bin" / "journal", "doctor", "--json"))["checks"]
    assert [c["result"] for c in checks if c["name"] in ("claude", "codex")] == ["ok", "ok"]
