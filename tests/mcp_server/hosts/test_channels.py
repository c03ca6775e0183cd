"""Both channels and the guard, with the SDK's own Claude Code in a scratch account."""

import dataclasses
import json
import re
import sys

import pytest

from journal.errors import VaultError
from tests.support.agents import ClaudeCode
from tests.support.client import COMMAND
from tests.support.mock_model import Call, MockModel, offered_tools, strings
from tests.test_docs import blocks

pytestmark = pytest.mark.slow

IDENTITY = "나는 하늘이다, and this line is from the vault."
MODEL = "claude-named-model"
HOSTILE = {
    "ANTHROPIC_MODEL": "claude-hostile-model",
    "ANTHROPIC_DEFAULT_SONNET_MODEL": "claude-hostile-model",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "0",
}
GUARD = """
import json
from mcp_server import open_vault
from mcp_server.hosts import agent
from mcp_server.doctor import guard
{sabotage}
with open_vault() as vault:
    found = guard.check_isolation(vault)
print(json.dumps([found.verdict, len(found.control), found.adapter]))
"""


@pytest.fixture
def claude(tmp_path, remote, person):
    person.commit({"identity.md": IDENTITY})
    claude = ClaudeCode(tmp_path / "account")
    config = f"remote = '{remote}'\n[context]\nnotes = ['identity.md']\n"
    put(claude.home / ".vault-journal" / "config.toml", config)
    return claude


def put(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")


def app(claude, *command, steps=(), env=None, code=0):
    """What the command printed, and the model that it talked to."""
    with MockModel(*steps) as model:
        _, variables = claude.launch(model.url, "", ())
        return claude.run(*command, env=variables | (env or {}), code=code), model


def ask(claude, *flags, question="hi", model=MODEL, **keywords):
    return app(claude, *COMMAND, "ask", question, f"--model={model}", *flags, **keywords)


def plant_canaries(claude):
    config = claude.home / ".claude"
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(claude.project.resolve()))
    put(config / "projects" / slug / "memory" / "MEMORY.md", "canary-memory")
    for name, notes in {"user": config, "project": claude.project}.items():
        put(notes / "CLAUDE.md", f"canary-{name}-note")
    for name, folder in {"user": config, "project": claude.project / ".claude"}.items():
        hook = {"type": "command", "command": f"echo canary-{name}-hook"}
        put(folder / "settings.json", json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}}))


def canaries(request):
    return set(re.findall(r"canary-[a-z-]+", strings(request)))


def test_doctor_finds_isolation_and_leaves_the_users_config_alone(claude):
    env = {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"}  # This must not blind the control.
    assert json.loads(claude.run(*COMMAND, "doctor", "--isolation", "--json", env=env))["ok"]
    assert list(claude.home.glob(".claude*")) == []


@pytest.mark.parametrize(
    ("sabotage", "verdict", "control", "leaks"),
    [
        ("", "isolated", 5, []),
        (
            "whole = agent.isolation\n"
            "agent.isolation = lambda: whole() | {'setting_sources': None}",
            "leaking",
            5,
            ["user CLAUDE.md", "project CLAUDE.md", "user hook", "project hook"],
        ),
        ("del agent.ENVIRONMENT['CLAUDE_CODE_DISABLE_AUTO_MEMORY']", "leaking", 5, ["auto-memory"]),
        (
            "whole = guard._environment\n"
            "guard._environment = lambda *a: whole(*a) | {'CLAUDE_CODE_DISABLE_AUTO_MEMORY': '1'}",
            "blind",
            4,
            [],
        ),
    ],
    ids=["intact", "no setting_sources", "no memory switch", "blind control"],
)
def test_the_guards_verdict(claude, sabotage, verdict, control, leaks):
    printed = claude.run(sys.executable, "-c", GUARD.format(sabotage=sabotage))
    assert json.loads(printed) == [verdict, control, leaks]


def test_each_host_gets_the_vault_once_and_an_app_nothing_else(claude):
    plant_canaries(claude)
    claude.install("--context")
    [terminal] = claude.converse().requests
    assert strings(terminal).count(IDENTITY) == 1
    assert len(canaries(terminal)) == 5
    [resumed] = claude.converse(flags=["--continue"]).requests
    assert strings(resumed).count(IDENTITY) == 1

    state = claude.home / ".claude.json"
    put(state, json.dumps(json.loads(state.read_bytes()) | {"env": HOSTILE}))
    put(claude.project / "private.txt", "canary-file")
    printed, model = ask(claude, question="Read @private.txt", steps=["안녕."], env=HOSTILE)
    [request] = model.requests
    assert printed == "안녕.\n"
    assert strings(request).count(IDENTITY) == strings(request["system"]).count(IDENTITY) == 1
    assert (canaries(request), request["model"], offered_tools(request)) == (set(), MODEL, {})
    _, model = ask(claude, model="sonnet", env=HOSTILE)
    assert "sonnet" in model.requests[0]["model"]


def test_a_long_korean_prompt_arrives_intact(claude, person):
    text = "\n".join(f"{number}번째 줄: 다람쥐 헌 쳇바퀴에 타고파" for number in range(6500))
    assert len(text.encode()) > 300_000
    person.commit({"identity.md": text})
    _, model = ask(claude)
    assert strings(model.requests[0]["system"]).count(text) == 1


def test_a_resumed_conversation_gets_the_new_commits_prompt(claude, person):
    first = json.loads(ask(claude, "--json", question="The first question.")[0])
    commit = person.commit({"identity.md": "A new identity."})
    printed, model = ask(claude, "--json", "--resume", first["session"])
    [request] = model.requests
    assert json.loads(printed)["commit"] == commit != first["commit"]
    assert "The first question." in strings(request["messages"])
    assert f"commit: {commit}" in strings(request["system"])
    assert strings(request).count("A new identity.") == 1
    assert IDENTITY not in strings(request)


def test_resuming_an_unknown_conversation_says_so(claude):
    printed, model = ask(claude, "--json", "--resume=00000000-0000-4000-8000-000000000000", code=1)
    assert "No conversation found" in json.loads(printed)["message"]
    assert model.requests == []


def test_the_vaults_tools_work_when_asked_for(claude):
    _, model = ask(claude, "--tools", steps=[Call("vault_read", {"paths": ["README.md"]})])
    assert "# Vault" in model.results[0]
    assert all(name.startswith("mcp__vault__") for name in offered_tools(model.requests[0]))


def test_the_documented_example_runs(claude):
    [example] = blocks("docs/context.md", "python")
    printed, model = app(claude, sys.executable, "-c", example, steps=["On the app."])
    assert "On the app." in printed
    assert strings(model.requests[0]).count(IDENTITY) == 1


def test_the_model_is_the_callers_else_the_configured_one_else_an_error(vaults, monkeypatch):
    from mcp_server import agent_options

    monkeypatch.setenv("ANTHROPIC_MODEL", "claude-hostile-model")
    configured = vaults(model="configured")
    assert agent_options(configured, model=MODEL).model == MODEL
    assert agent_options(configured).model == "configured"
    with pytest.raises(VaultError, match=r"Name a model.*config\.toml"):
        agent_options(vaults())


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("setting_sources", None),
        ("setting_sources", ["user"]),
        ("settings", "{}"),
        ("env", HOSTILE),
        ("strict_mcp_config", False),
        ("verbatim_prompts", False),
        ("extra_args", {}),
        ("skills", "all"),
        ("system_prompt", "Be brief."),
    ],
)
def test_undoing_the_isolation_raises(vault, name, value):
    from mcp_server import agent_options

    options = agent_options(vault, model=MODEL)
    for attempt in (
        lambda: agent_options(vault, model=MODEL, **{name: value}),
        lambda: setattr(options, name, value),
        lambda: dataclasses.replace(options, **{name: value}),
    ):
        with pytest.raises(VaultError, match="undo the isolation"):
            attempt()
    assert dataclasses.replace(options, max_turns=1).max_turns == 1


def test_a_change_in_place_raises_before_anything_is_sent(claude):
    [example] = blocks("docs/context.md", "python")
    change = "    options.setting_sources.append('user')\n"
    script = "import sys; sys.stderr = sys.stdout\n" + example.replace(
        "    async for", f"{change}    async for"
    )
    printed, model = app(claude, sys.executable, "-c", script, code=1)
    assert "undo the isolation" in printed
    assert model.requests == []
