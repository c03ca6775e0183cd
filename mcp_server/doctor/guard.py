"""Proves the app channel's isolation by asking the real CLI what it loaded. No model is called."""

import copy
import json
import os
import re
import socket
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import anyio

from journal.errors import VaultError
from journal.request import Frozen
from journal.text import one_line
from mcp_server.hosts.agent import agent_options
from projector.git.store import create_bare
from projector.plumbing.private import temporary_folder

if TYPE_CHECKING:
    from claude_agent_sdk import ClaudeAgentOptions

    from mcp_server.vault import Vault

CANARIES = ("user CLAUDE.md", "project CLAUDE.md", "user hook", "project hook", "auto-memory")
_SECONDS = 120


class Isolation(Frozen):
    control: tuple[str, ...]
    """The canaries that the SDK's defaults loaded."""
    adapter: tuple[str, ...]

    @property
    def verdict(self) -> str:
        return "leaking" if self.adapter else "isolated" if self.control == CANARIES else "blind"


def check_isolation(vault: "Vault") -> Isolation:
    from claude_agent_sdk import ClaudeAgentOptions

    built = agent_options(vault, model=vault.settings.model or "claude-isolation-probe")
    return Isolation(control=loaded_canaries(ClaudeAgentOptions()), adapter=loaded_canaries(built))


def loaded_canaries(options: "ClaudeAgentOptions") -> tuple[str, ...]:
    """Starts the CLI with these options in a scratch home and project, and sends no prompt."""
    from claude_agent_sdk import ClaudeSDKClient

    # Bound but not listening: the CLI's attempt to count tokens is refused at once.
    with temporary_folder() as scratch, socket.socket() as nowhere:
        nowhere.bind(("127.0.0.1", 0))
        home, project = scratch.resolve() / "home", scratch.resolve() / "project"
        traces = _plant(home, project)
        options = copy.copy(options)
        options.cwd = project
        options.env = _environment(home, nowhere.getsockname()[1]) | options.env
        options.stderr = lambda _: None

        async def memory_files() -> set[Path]:
            with anyio.fail_after(_SECONDS):
                # Hooks have run by the time that the client is connected.
                async with ClaudeSDKClient(options) as client:
                    usage = await client.get_context_usage()
            return {Path(file["path"]) for file in usage["memoryFiles"]}

        try:
            loaded = anyio.run(memory_files)
        except Exception as error:  # The SDK raises plain exceptions too.
            raise VaultError(
                "guard_failed", f"Claude Code could not be asked: {one_line(repr(error), 300)}"
            ) from None
        seen = (t.exists() if t.suffix == ".ran" else t in loaded for t in traces)
        return tuple(canary for canary, found in zip(CANARIES, seen, strict=True) if found)


def _plant(home: Path, project: Path) -> list[Path]:
    """For each canary, the file that shows it was loaded."""
    config = home / ".claude"
    create_bare(project / ".git")  # Auto-memory belongs to the nearest repository's root.
    memory = config / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project)) / "memory"
    notes = [config / "CLAUDE.md", project / "CLAUDE.md", memory / "MEMORY.md"]
    files = dict.fromkeys(notes, "A canary.\n")
    markers = []
    for folder in (config, project / ".claude"):
        markers.append(folder / "hook.ran")
        arguments = ["-c", "import sys; open(sys.argv[1], 'x').close()", str(markers[-1])]
        hook = {"type": "command", "command": sys.executable, "args": arguments}
        files[folder / "settings.json"] = json.dumps(
            {"hooks": {"SessionStart": [{"hooks": [hook]}]}}
        )
    for file, text in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    return [*notes[:2], *markers, notes[2]]


def _environment(home: Path, port: int) -> dict[str, str]:
    # An inherited setting could stop the control run from loading the test files, and an inherited
    # API key must not be used.
    inherited = re.compile(r"CLAUDE(?!_CODE_GIT_BASH_PATH)|ANTHROPIC|.*_PROXY$|XDG_", re.I)
    return {name: "" for name in os.environ if inherited.match(name)} | {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        "ANTHROPIC_API_KEY": "made-up",
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{port}",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
    }
