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

from tests.support.client import Server
from tests.support.client import environment as variables
from tests.support.person import git
from tests.support.requests import change, create, request
from tests.support.strict import sitecustomize as strict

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


@pytest.mark.parametrize(
    ("installer", "which"),
    [("uv", "OLDEST_PYTHON"), ("uv", "NEWEST_PYTHON"), ("pipx", "OLDEST_PYTHON")],
)
def test_what_a_git_url_installs_does_the_main_job_and_survives_an_upgrade(
    tmp_path, source, remote, person, installer, which
):
    def release(version):
        file = source / "mcp_server" / "__init__.py"
        file.write_text(re.sub("(?<=__version__ = ).*", repr(version), file.read_text()))
        git("add", ".", cwd=source)
        git("commit", "-m", version, cwd=source)

    def succeed(*command):
        done = subprocess.run(command, cwd=tmp_path, env=variables(settings), capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def journal(*arguments):
        return json.loads(succeed(tmp_path / "bin" / "journal", *arguments, "--json"))

    python = os.environ.get(which)
    assert python, f"{which} is not set; `. .ci/tools` sets it."
    settings = {
        **dict.fromkeys(["UV_TOOL_BIN_DIR", "PIPX_BIN_DIR"], tmp_path / "bin"),
        **dict.fromkeys(["UV_CONSTRAINT", "PIP_CONSTRAINT"], ROOT / "constraints.txt"),
        **dict.fromkeys(["UV_PYTHON", "PIPX_DEFAULT_PYTHON"], python),
        "PYTHONPATH": Path(strict.__file__).parent,
    }
    tool = [sys.executable, "-m", *{"uv": ["uv", "tool"], "pipx": ["pipx"]}[installer]]
    git("init", cwd=source)
    release("7.0")
    succeed(*tool, "install", f"git+{source.as_uri()}")
    journal("init", remote)
    installed = journal("install")
    assert installed["warnings"] == []
    assert succeed(installed["command"][0], "-VV") == succeed(python, "-VV")

    note, before, line = "결정/db.md", "# 데이터베이스\n", "SQLite를 쓰기로 했다.\n"
    with (
        Server(command=installed["commands"]["codex"], env=settings) as first,
        Server(command=installed["commands"]["claude"], env=settings) as second,
    ):
        # The checkout has another version, so this is the installation that answers.
        assert {server.greeting["serverInfo"]["version"] for server in (first, second)} == {"7.0"}
        base = first.write(request(first.head(), create(note, before)))["commit"]
        sent = request(base, change("append", note, content=line), request_id="db-1")
        saved = first.write(sent)
        assert saved["status"] == "committed"
        assert note in second.text("vault_search", query="sqlite")
        assert line.strip() in second.text("vault_read", paths=[note])
        assert second.write(sent)["commit"] == saved["commit"] == person.head()
    assert person.read(note).decode() == before + line

    assert journal("status", "db-1")["commit"] == saved["commit"]
    succeed(tmp_path / "bin" / "journal", "review", "--output", "review.html")
    assert "쓰기로" in (tmp_path / "review.html").read_text(encoding="utf-8")
    journal("undo", "db-1", "--apply")
    assert person.read(note).decode() == before

    release("7.1")
    succeed(*tool, "upgrade", "vault-journal")
    assert b"7.1" in succeed(*installed["command"][:4], "--version")
    assert journal("verify")["faults"] == []
    checks = journal("doctor")["checks"]
    assert [c["result"] for c in checks if c["name"] in ("claude", "codex")] == ["ok", "ok"]
