import pytest

from mcp_server.hosts.location import location_warnings
from tests.support.commands import run_json

PRIVATE = "AppData/Local/Packages/Claude_1a2b/LocalCache"
TOOL = "Roaming/uv/tools/vault-journal/Scripts/python.exe"


def touch(file, text=""):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, "utf-8")
    return file


@pytest.mark.parametrize("seen", [PRIVATE, "AppData"], ids=["from outside", "from inside"])
def test_a_program_in_an_apps_private_folder_is_named(tmp_path, seen):
    assert location_warnings(touch(tmp_path / "AppData" / TOOL)) == []
    touch(tmp_path / PRIVATE / TOOL)
    [warning] = location_warnings(tmp_path / seen / TOOL)
    assert "private folder" in warning


def test_so_is_the_python_that_its_environment_needs(tmp_path):
    touch(tmp_path / "env" / "pyvenv.cfg", f"home = {tmp_path / PRIVATE / 'Roaming'}\n")
    [warning] = location_warnings(tmp_path / "env" / "Scripts" / "python.exe")
    assert "private folder" in warning


def test_only_a_cache_above_the_environment_counts(tmp_path):
    program = tmp_path / "uv" / "env" / "bin" / "python"
    touch(tmp_path / "uv" / "env" / "CACHEDIR.TAG")
    assert location_warnings(program) == []
    touch(tmp_path / "uv" / "CACHEDIR.TAG")
    assert "uv tool install" in location_warnings(program)[0]


def test_install_and_doctor_say_so(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.executable", str(tmp_path / PRIVATE / TOOL))
    assert "private folder" in run_json("install", "claude")[1]["warnings"][0]
    checks = {check["name"]: check for check in run_json("doctor")[1]["checks"]}
    assert "private folder" in checks["claude"]["message"]
