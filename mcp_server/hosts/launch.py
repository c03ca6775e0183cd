"""The command by which a host starts vault-journal."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from journal.errors import VaultError
from journal.text import shell_word
from mcp_server.settings import Settings
from mcp_server.wiring import address_of

SERVER_NAME = "vault"
# -P keeps the project's folder off the import path, where it could shadow our packages.
_MODULE = ["-P", "-m", "mcp_server"]
HOOK_WORDS = f" {' '.join(_MODULE)} context "


@dataclass(frozen=True)
class Registration:
    """What a client's config says of the server."""

    command: list[str]
    environment: dict[str, str]
    faults: list[str] = field(default_factory=list)
    """What else in the config would keep the tools from a model."""
    warnings: list[str] = field(default_factory=list)
    """What would keep a part of the vault from a model."""


def command_line(settings: Settings, command: str = "serve") -> list[str]:
    """Absolute and explicit, because a client may have another PATH and strip the environment."""
    address = address_of(settings)
    arguments = [command, "--home", str(settings.home), "--remote", address.url]
    if settings.timeout != Settings.model_fields["timeout"].default:
        arguments += ["--timeout", f"{settings.timeout:g}"]
    valued = [("--branch", settings.branch), ("--github-api", settings.github_api)]
    valued += [("--writable", glob) for glob in settings.writable]
    valued += [("--protect", glob) for glob in settings.protect]
    valued += [("--hide", glob) for glob in settings.hide]
    arguments += [part for flag, value in valued if value for part in (flag, value)]
    if settings.read_only:
        arguments.append("--read-only")
    if settings.allow_restructure:
        arguments.append("--allow-restructure")
    if "reply_limit" in settings.model_fields_set and command == "serve":
        arguments += ["--reply-limit", str(settings.reply_limit)]
    if settings.strict and command == "serve":
        arguments.append("--strict")
    return [sys.executable, *_MODULE, *arguments]


def shell_line(command: list[str]) -> str:
    """For sh, or on Windows for PowerShell, which without the & would print a quoted program."""
    return ("& " if os.name == "nt" else "") + " ".join(map(shell_word, command))


def is_our_hook(hook: object) -> bool:
    """Claude Code's hook has a list of arguments, and Codex's a line for a shell."""
    line = hook.get("command") if isinstance(hook, Mapping) else None
    return is_ours(hook) or HOOK_WORDS in str(line)


def is_ours(entry: object) -> bool:
    arguments = entry.get("args") if isinstance(entry, Mapping) else None
    return isinstance(arguments, list) and arguments[:3] == _MODULE


def check_free(servers: Mapping[str, Any], where: object, replace: bool) -> None:
    if SERVER_NAME in servers and not is_ours(servers[SERVER_NAME]) and not replace:
        raise VaultError(
            "name_taken",
            f"{where} has another server named {SERVER_NAME}. Pass --force to replace it.",
        )
