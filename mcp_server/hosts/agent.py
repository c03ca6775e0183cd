"""The app channel: options under which the Claude Agent SDK sees the vault's context alone."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from journal.errors import VaultError
from journal.folder import make_folder
from mcp_server.hosts.claude import ALLOW_RULE, server_entry
from mcp_server.hosts.launch import SERVER_NAME, command_line
from projector.plumbing.files import write_atomically

try:
    from claude_agent_sdk import ClaudeAgentOptions
except ModuleNotFoundError:
    raise VaultError(
        "missing_extra", "This needs the Claude Agent SDK. Install vault-journal[claude]."
    ) from None

if TYPE_CHECKING:
    from mcp_server.vault import Vault
    from projector.views.context import Context

# The subprocess inherits our environment, so unwanted variables are set to the empty string.
ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",  # Auto-memory loads even with no setting sources.
    "ANTHROPIC_MODEL": "",
    "ANTHROPIC_DEFAULT_HAIKU_MODEL": "",
    "ANTHROPIC_DEFAULT_OPUS_MODEL": "",
    "ANTHROPIC_DEFAULT_SONNET_MODEL": "",
    "CLAUDE_CODE_SUBAGENT_MODEL": "",
    "CLAUDE_CODE_EFFORT_LEVEL": "",
}
_PROMPT_SECONDS = 30 * 24 * 3600


def isolation() -> dict[str, Any]:
    return {
        "setting_sources": [],  # CLAUDE.md, rules, hooks, skills, plugins, MCP servers
        # The user's .claude.json can hold an `env` block, which outranks ours but not this.
        "settings": json.dumps({"env": ENVIRONMENT}),
        "strict_mcp_config": True,  # claude.ai connectors
        "verbatim_prompts": True,  # `@file` in a prompt would inline the file.
        # A resumed session would keep its first system prompt.
        "extra_args": {"system-prompt-snapshot": "off"},
        "skills": None,
        "plugins": [],
    }


class _Isolated(ClaudeAgentOptions):
    """Checks every assignment, and so `dataclasses.replace` too."""

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, _checked(name, value))

    def __getattribute__(self, name: str) -> Any:
        # A list or dict that was changed in place is caught when the SDK reads it.
        return _checked(name, super().__getattribute__(name))


def _checked(name: str, value: Any) -> Any:
    fixed = isolation()
    if (
        (name in fixed and value != fixed[name])
        or (name == "env" and not ENVIRONMENT.items() <= (value or {}).items())
        or (name == "model" and not value)
        or (
            name == "system_prompt"
            and not (isinstance(value, dict) and value.get("type") == "file")
        )
    ):
        raise _undoes(name)
    return value


def agent_options(
    vault: "Vault",
    *,
    model: str | None = None,
    context: "Context | None" = None,
    instructions: str = "",
    vault_tools: bool = False,
    **options: Any,
) -> ClaudeAgentOptions:
    """Options for every spawn of the SDK, be it a chat or a one-word probe.

    The system prompt is `instructions`, then `context`, which comes from `vault.context()`.
    `model` defaults to the setting of that name. Other keywords go to `ClaudeAgentOptions`, where
    `tools` defaults to none; one that would undo the isolation raises VaultError.
    """
    model = (model or vault.settings.model or "").strip()
    if not model:
        raise VaultError(
            "no_model",
            f'Name a model: pass one, or put model = "..." in {vault.settings.config_file}.',
        )
    if reserved := options.keys() & {*isolation(), "system_prompt"}:
        raise _undoes(min(reserved))
    options = {"tools": [], **options, "env": ENVIRONMENT | dict(options.get("env") or {})}
    if vault_tools:
        server = server_entry(command_line(vault.settings))
        options["mcp_servers"] = {**options.get("mcp_servers", {}), SERVER_NAME: server}
        options["allowed_tools"] = [*options.get("allowed_tools", ()), ALLOW_RULE]
    prompt = "\n\n".join(filter(None, [instructions, context.text if context else ""]))
    file = _prompt_file(vault.mirror.folder / "prompts", prompt)
    return _Isolated(
        model=model, system_prompt={"type": "file", "path": str(file)}, **isolation(), **options
    )


def _prompt_file(folder: Path, prompt: str) -> Path:
    """A command line holds 32 KB on Windows. Named by content, so concurrent spawns never clash."""
    content = prompt.encode()
    file = folder / f"{hashlib.sha256(content).hexdigest()[:32]}.md"
    if file.exists():
        file.touch()
        return file
    make_folder(folder)
    for old in folder.iterdir():
        with suppress(OSError):
            if time.time() - old.stat().st_mtime > _PROMPT_SECONDS:
                old.unlink()
    write_atomically(file, content)
    return file


def _undoes(name: str) -> VaultError:
    return VaultError(
        "isolation",
        f"Setting {name} that way would undo the isolation. Leave it out; prompt text goes in "
        "`instructions`, and extra variables in `env=`.",
    )
