"""Claude Code's user config, which its CLI and its desktop app share."""

import os
from pathlib import Path
from typing import Any

from mcp_server.hosts.config_file import ConfigFile
from mcp_server.hosts.hook import find_hook, our_hooks, set_hook
from mcp_server.hosts.launch import (
    SERVER_NAME,
    Earlier,
    Registration,
    check_free,
    flags_in,
    is_ours,
)

# Claude Code asks before every tool that is not allowed, read-only ones too.
ALLOW_RULE = f"mcp__{SERVER_NAME}"
# Beyond 50,000 characters or 25,000 tokens, Claude Code gives the model a file's path instead.
REPLY_LIMIT = 32_000


def config_files() -> tuple[ConfigFile, ConfigFile]:
    """The file with the servers, and the one with the permissions and hooks."""
    folder = os.environ.get("CLAUDE_CONFIG_DIR")
    return (
        ConfigFile(Path(folder or Path.home()) / ".claude.json"),
        ConfigFile(Path(folder or Path.home() / ".claude") / "settings.json"),
    )


def server_entry(command: list[str]) -> dict[str, Any]:
    # Without alwaysLoad, a conversation starts before the server has listed its tools.
    return {"type": "stdio", "command": command[0], "args": command[1:], "alwaysLoad": True}


def earlier() -> Earlier:
    state, settings = config_files()
    entry = state.member(document := state.json(), "mcpServers", dict).get(SERVER_NAME)
    choices = []
    if is_ours(entry):
        folders = _disabling(state, document)
        choices = [f"{state.path} disables the server in {folder}." for folder in folders]
        if _asks(settings):
            choices.append(f"{settings.path} lacks the allow rule, so Claude Code asks first.")
    return Earlier(flags_in([*our_hooks(settings), entry]), choices)


def _disabling(state: ConfigFile, document: dict[str, Any]) -> dict[str, list[Any]]:
    """For each project in which our server is disabled, its list of disabled servers."""
    projects = state.member(dict(document), "projects", dict)
    lists = {f: p.get("disabledMcpServers") for f, p in projects.items() if isinstance(p, dict)}
    return {
        f: names for f, names in lists.items() if isinstance(names, list) and SERVER_NAME in names
    }


def _asks(settings: ConfigFile) -> bool:
    """Whether the user has taken our rule out of the allowed ones."""
    allowed = settings.member(settings.json(), "permissions", dict).get("allow")
    return isinstance(allowed, list) and ALLOW_RULE not in allowed


def register(
    command: list[str], force: bool, hook: list[str], add_hook: bool, reset: bool
) -> list[ConfigFile]:
    """A hook that is there already is kept, and follows the new settings."""
    state, settings = config_files()
    document = state.json()
    servers = state.member(document, "mcpServers", dict)
    check_free(servers, state.path, force)
    kept = servers[SERVER_NAME] if is_ours(servers.get(SERVER_NAME)) else {}
    servers[SERVER_NAME] = kept | server_entry(command)
    for names in _disabling(state, document).values() if reset else ():
        names.remove(SERVER_NAME)
    state.set_json(document)

    document = settings.json()
    allowed = settings.member(settings.member(document, "permissions", dict), "allow", list)
    if ALLOW_RULE not in allowed and (reset or not (kept and _asks(settings))):
        allowed.append(ALLOW_RULE)
    settings.set_json(document)
    if add_hook or find_hook(settings):
        # With `args` no shell is involved, so no path needs quoting on any system.
        set_hook(settings, {"command": hook[0], "args": hook[1:]})
    return [state, settings]


def unregister() -> list[ConfigFile]:
    state, settings = config_files()
    set_hook(settings, None)
    document = state.json()
    servers = state.member(document, "mcpServers", dict)
    if SERVER_NAME in servers and not is_ours(servers[SERVER_NAME]):
        return [state, settings]
    if servers.pop(SERVER_NAME, None):
        state.set_json(document)

    document = settings.json()
    allowed = settings.member(settings.member(document, "permissions", dict), "allow", list)
    if ALLOW_RULE in allowed:
        allowed.remove(ALLOW_RULE)
        settings.set_json(document)
    return [state, settings]


def registration() -> Registration | None:
    state, settings = config_files()
    entry = state.member(state.json(), "mcpServers", dict).get(SERVER_NAME)
    if not is_ours(entry):
        return None
    permissions = settings.member(settings.json(), "permissions", dict)
    faults = [] if entry.get("alwaysLoad") else [f"{state.path} lacks alwaysLoad."]
    if ALLOW_RULE not in settings.member(permissions, "allow", list) and not _asks(settings):
        faults.append(f"{settings.path} does not allow the tools.")
    for rule in settings.member(permissions, "deny", list):
        if rule in (ALLOW_RULE, f"{ALLOW_RULE}__*"):
            faults.append(f"{settings.path} denies {rule}; remove that rule.")
    environment = {**os.environ, **state.member(entry, "env", dict)}
    return Registration([str(entry.get("command")), *entry["args"]], environment, faults)
