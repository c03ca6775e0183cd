"""The command by which a host starts vault-journal."""

import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from journal.errors import VaultError
from mcp_server.home.settings import GLOBS, Settings
from mcp_server.vault.wiring import address_of, is_embedded
from projector.plumbing.wording import shell_word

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


@dataclass(frozen=True)
class Earlier:
    """What an earlier `install`, and the user since, have put into a client's config."""

    flags: dict[str, Any] = field(default_factory=dict)
    """The flags of the server and of the hook together, as `load_settings` takes them."""
    choices: list[str] = field(default_factory=list)
    """Describes each limit that the user set in the client itself, such as disabling the server."""


def flags_in(entries: Iterable[object]) -> dict[str, Any]:
    """The flags in our servers and hooks that say which vault to use and what is allowed there."""
    flags: dict[str, Any] = {}
    for entry in entries:
        words = iter(_arguments(entry))
        for word in words:
            flag, joined, value = word.partition("=")
            name = flag.removeprefix("--").replace("-", "_")
            if name in ("read_only", "allow_restructure"):
                flags[name] = True
            elif name in ("home", "remote", "branch", "github_api"):
                flags[name] = value if joined else next(words, "")
            elif name in GLOBS:
                globs = (value if joined else next(words, "")).split(";")
                flags[name] = list(dict.fromkeys([*flags.get(name, ()), *map(str.strip, globs)]))
    return flags


def spelled(flags: Mapping[str, Any]) -> str:
    """The flags as they would be typed."""
    words = []
    for name, values in flags.items():
        for value in values if isinstance(values, list | tuple) else [values]:
            words.append(f"--{name.replace('_', '-')}")
            words += [] if value is True else [shell_word(value)]
    return " ".join(words)


def _arguments(entry: object) -> list[str]:
    if not isinstance(entry, Mapping) or not is_our_hook(entry):
        return []
    if is_ours(entry):
        return list(map(str, entry["args"]))
    line = str(entry["command"]).partition(HOOK_WORDS)[2]
    if os.name == "nt":
        quotes = "'\u2018-\u201b"
        words = re.findall(rf"""'((?:[^{quotes}]|[{quotes}]{{2}})*)'|"([^"]*)"|(\S+)""", line)
        return [re.sub(rf"([{quotes}])\1", r"\1", word[0]) + word[1] + word[2] for word in words]
    try:
        return shlex.split(line)
    except ValueError:  # No shell could have run it.
        return []


def command_line(settings: Settings, command: str = "serve") -> list[str]:
    """Absolute and explicit, because a client may have another PATH and strip the environment."""
    arguments = [command, "--home", str(settings.home)]
    if settings.remote:
        # The embedded vault's plain path would stand for the home's remote.
        pinned = is_embedded(settings) and settings.embedded_path.as_uri()
        arguments += ["--remote", pinned or address_of(settings).url]
    if "timeout" in settings.model_fields_set:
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
    if "strict" in settings.model_fields_set and command == "serve":
        arguments.append("--strict" if settings.strict else "--no-strict")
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
