"""The terminal channel's entry among a client's SessionStart hooks. Both clients use one shape."""

from typing import Any

from mcp_server.hosts.config_file import ConfigFile
from mcp_server.hosts.launch import is_our_hook

# Not "resume": a resumed session still has the text, and would get it twice.
_SOURCES = "startup|clear|compact"


def find_hook(file: ConfigFile) -> tuple[int, int] | None:
    """The number of our hook's group, and its own number in that group."""
    return next(iter(_places(_groups(file, file.json()))), None)


def our_hooks(file: ConfigFile) -> list[Any]:
    groups = _groups(file, file.json())
    return [groups[group]["hooks"][number] for group, number in _places(groups)]


def set_hook(file: ConfigFile, launch: dict[str, Any] | None) -> None:
    """Sets our hook, or for None removes it. It keeps its position, by which Codex trusts it."""
    document = file.json()
    groups = _groups(file, document)
    places = _places(groups)
    if launch is None and not places:
        return
    if launch:
        hook = {"type": "command", **launch, "timeout": 30}
        if places:
            group, number = places.pop(0)
            groups[group]["hooks"][number] |= hook
        else:
            groups.append({"matcher": _SOURCES, "hooks": [hook]})
    for group, number in reversed(places):
        del groups[group]["hooks"][number]
        if not groups[group]["hooks"]:
            del groups[group]
    file.set_json(document)


def _groups(file: ConfigFile, document: dict[str, Any]) -> list[Any]:
    groups: list[Any] = file.member(file.member(document, "hooks", dict), "SessionStart", list)
    return groups


def _places(groups: list[Any]) -> list[tuple[int, int]]:
    return [
        (index, number)
        for index, group in enumerate(groups)
        for number, hook in enumerate(_hooks(group))
        if is_our_hook(hook)
    ]


def _hooks(group: object) -> list[Any]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []
