"""The product as a user gets it: installed outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support.person import git

ROOT = Path(__file__).parent.parent
pytestmark = pytest.mark.slow


@pytest.mark.parametrize("form", ["wheel", "git+file"])
def test_an_installation_saves_a_note_with_no_git_on_the_path(tmp_path, form):
    source = tmp_path / "source"
    for name in git("ls-files", cwd=ROOT).splitlines():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, source / name)
    if form == "wheel":
        subprocess.run([sys.executable, "-m", "build", "-o", tmp_path / "dist", source], check=True)
        (package,) = tmp_path.glob("dist/*.whl")
    else:
        git("init", cwd=source)
        git("add", ".", cwd=source)
        git("commit", "-m", "Release", cwd=source)
        package = f"git+{source.as_uri()}"
    venv.create(tmp_path / "env", with_pip=True)
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    install = [scripts / "python", "-m", "pip", "install", "-q", "-c", ROOT / "constraints.txt"]
    subprocess.run([*install, package], check=True)
    source.rename(tmp_path / "gone")

    command = [scripts / "journal", "write", "회의.md", "--text", "안녕", "--json"]
    environment = os.environ | {"PATH": str(scripts)}
    saved = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=True)
    assert json.loads(saved.stdout)["status"] == "committed"
