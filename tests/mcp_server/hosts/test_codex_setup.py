"""What Codex would not read, cut or run, as `install` and `doctor` tell of it."""

import json

import pytest

from mcp_server.tools.instructions import INSTRUCTIONS
from tests.support.commands import run, run_json


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "project" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def warnings(*flags):
    code, result = run_json("install", "codex", *flags)
    assert code == 0, result
    return " ".join(result["warnings"])


def checked(name):
    checks = run_json("doctor")[1]["checks"]
    return " ".join(f"{c['result']}: {c['message']}" for c in checks if c["name"] == name)


@pytest.mark.parametrize("text", ["# Mine\n", "\n"])
def test_an_override_gets_the_block_and_outlives_it(project, text):
    override = project / "AGENTS.override.md"
    override.write_bytes(text.encode())
    assert warnings("--project", project) == ""
    assert INSTRUCTIONS in override.read_text("utf-8")
    run("uninstall", "--project", project)
    assert override.read_bytes().decode().strip() == text.strip()


def test_doctor_notices_an_override_that_came_later(project):
    warnings("--project", project)
    run("uninstall", "codex")
    assert checked("project") == ""
    (project / "AGENTS.override.md").touch()
    assert "instead of AGENTS.md" in checked("project")


@pytest.mark.parametrize("below", [".", "app"])
def test_a_block_past_what_codex_reads_is_named(project, tmp_path, below):
    (project / "AGENTS.md").write_bytes(("가" * 11_000).encode())
    (project / below).mkdir(exist_ok=True)
    assert "32,768 bytes" in warnings("--project", project / below, "--dry-run")
    (tmp_path / "codex").mkdir()
    (tmp_path / "codex" / "config.toml").write_text("project_doc_max_bytes = 65536\n")
    assert warnings("--project", project / below) == ""


def test_the_hook_keeps_its_place_among_others_and_goes_alone(tmp_path):
    file, theirs = tmp_path / "codex" / "hooks.json", {"hooks": [{"command": "echo theirs"}]}
    assert "/hooks" in warnings("--context")
    assert warnings("--context") == ""
    document = json.loads(file.read_bytes())
    document["hooks"]["SessionStart"].append(theirs)
    file.write_text(json.dumps(document))
    assert "/hooks" in warnings("--read-only")
    ours, other = json.loads(file.read_bytes())["hooks"]["SessionStart"]
    assert ("--read-only --hook" in ours["hooks"][0]["command"], other) == (True, theirs)
    run("uninstall", "codex")
    assert json.loads(file.read_bytes())["hooks"]["SessionStart"] == [theirs]


@pytest.mark.slow
def test_doctor_warns_of_long_replies_and_of_an_untrusted_hook():
    warnings("--reply-limit", 32_000, "--context")
    said = checked("codex")
    assert said.startswith("warning") and "--reply-limit 10000" in said and "/hooks" in said


@pytest.mark.parametrize("content", [b'{"hooks": {},}', b'{"hooks": []}', "{}".encode("utf-16")])
def test_faulty_hooks_of_others_matter_only_when_ours_is_added(tmp_path, content):
    file = tmp_path / "codex" / "hooks.json"
    file.parent.mkdir()
    file.write_bytes(content)
    assert warnings() == ""
    assert run_json("install", "codex", "--context")[1]["code"] == "invalid_config"
    assert (run("uninstall").exit_code, file.read_bytes()) == (0, content)


def test_install_warns_of_a_limit_that_codex_would_cut():
    assert "--reply-limit 10000" in warnings("--reply-limit", 32_000)
