"""The terminal channel's entry among Claude Code's SessionStart hooks."""

from typing import Any

from mcp_server.hosts.config_file import ConfigFile
from mcp_server.hosts.launch import is_ours

# Not "resume": a resumed session still has the text, and would get it twice.
_SOURCES = "startup|clear|compact"


def has_hook(settings: ConfigFile) -> bool:
    return any(
        is_ours(hook) for group in _groups(settings, settings.json()) for hook in _hooks(group)
    )


def set_hook(settings: ConfigFile, command: list[str] | None) -> None:
    """None removes it. Other hooks stay as they are."""
    if command is None and not has_hook(settings):
        return
    document = settings.json()
    groups = _groups(settings, document)
    for group in list(groups):
        if any(map(is_ours, _hooks(group))):
            group["hooks"] = [hook for hook in group["hooks"] if not is_ours(hook)]
            if not group["hooks"]:
                groups.remove(group)
    if command:
        # With `args` no shell is involved, so no path needs quoting on any system.
        hook = {"type": "command", "command": command[0], "args": command[1:], "timeout": 30}
        groups.append({"matcher": _SOURCES, "hooks": [hook]})
    settings.set_json(document)


def _groups(settings: ConfigFile, document: dict[str, Any]) -> list[Any]:
    groups: list[Any] = settings.member(
        settings.member(document, "hooks", dict), "SessionStart", list
    )
    return groups


def _hooks(group: object) -> list[Any]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []
