"""Codex's user config, which its CLI and its desktop app share."""

import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from mcp_server.hosts.config_file import ConfigFile
from mcp_server.hosts.launch import SERVER_NAME, Registration, check_free, is_ours

# Codex strips the environment. These are passed on by name, so no value is written.
_VARIABLES = [
    *("JOURNAL_TOKEN", "PYTHON_KEYRING_BACKEND", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"),
    *("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("SSH_AUTH_SOCK", "GIT_SSH_COMMAND"),
]
# Without the first, Codex waits a second for the server and then silently goes on without it.
# Without the second, it cancels vault_write wherever it cannot ask.
_NEEDED = {"required": True, "default_tools_approval_mode": "approve"}


def config_file() -> ConfigFile:
    return ConfigFile(Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml")


def register(command: list[str], force: bool) -> list[ConfigFile]:
    file = config_file()
    servers = _servers(file)
    check_free(servers, file.path, force)
    kept = servers[SERVER_NAME] if is_ours(servers.get(SERVER_NAME)) else {}
    own = kept.get("env_vars", [])
    wanted = {"command": command[0], "args": command[1:], **_NEEDED}
    wanted["env_vars"] = [*own, *(name for name in _VARIABLES if name not in own)]
    wanted["startup_timeout_sec"] = kept.get("startup_timeout_sec", 60)
    if "enabled" in kept:
        wanted["enabled"] = True

    document: Any = tomlkit.parse(file.text)
    if "mcp_servers" not in document:
        document["mcp_servers"] = tomlkit.table(is_super_table=True)
    if kept:
        for key, value in wanted.items():
            if kept.get(key) != value:
                document["mcp_servers"][SERVER_NAME][key] = value
    else:
        document["mcp_servers"][SERVER_NAME] = wanted
    return [_checked(file, tomlkit.dumps(document), servers | {SERVER_NAME: kept | wanted})]


def unregister() -> list[ConfigFile]:
    file = config_file()
    servers = _servers(file)
    if not is_ours(servers.pop(SERVER_NAME, None)):
        return [file]
    document: Any = tomlkit.parse(file.text)
    # TOML attaches the comments that follow a table to it, though they introduce the next one.
    comments = _trailing_comments(document["mcp_servers"][SERVER_NAME].as_string())
    del document["mcp_servers"][SERVER_NAME]
    text = tomlkit.dumps(document)
    if comments:
        at = len(os.path.commonprefix([file.text, text]))  # noqa: RUF071
        at = text.rfind("\n", 0, at) + 1
        text = text[:at] + comments + text[at:]
    return [_checked(file, text, servers)]


def registration() -> Registration | None:
    file = config_file()
    entry = _servers(file).get(SERVER_NAME)
    if entry is None or not is_ours(entry):
        return None
    faults = [
        f"{file.path} lacks {key}." for key, value in _NEEDED.items() if entry.get(key) != value
    ]
    if entry.get("enabled") is False:
        faults.append(f"{file.path} disables the server.")
    passed = {name: os.environ[name] for name in entry.get("env_vars", ()) if name in os.environ}
    return Registration(
        [str(entry.get("command")), *entry["args"]], passed | entry.get("env", {}), faults
    )


def _trailing_comments(table: str) -> str:
    found = re.search(r"(?m)(?:^[ \t]*#.*\n\s*?)+\Z", table)
    return found[0] if found else ""


def _servers(file: ConfigFile) -> dict[str, Any]:
    try:
        servers: dict[str, Any] = file.member(tomllib.loads(file.text), "mcp_servers", dict)
    except tomllib.TOMLDecodeError as error:
        raise file.invalid(f"it is not valid TOML: {error}") from None
    return servers


def _checked(file: ConfigFile, text: str, servers: dict[str, Any]) -> ConfigFile:
    """Takes the new text only if a second parser finds that nothing but our entry changed."""
    expected = tomllib.loads(file.text) | {"mcp_servers": servers}
    with suppress(tomllib.TOMLDecodeError):
        if {"mcp_servers": {}} | tomllib.loads(text) == expected:
            file.text = text
            return file
    raise file.invalid("its mcp_servers cannot be edited safely; write them as [mcp_servers.NAME]")
