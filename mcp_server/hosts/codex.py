"""Codex's user config, which its CLI and its desktop app share."""

import io
import os
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from mcp_server.hosts.config_file import ConfigFile
from mcp_server.hosts.launch import SERVER_NAME, Registration, check_free, is_ours

# Codex strips the environment. These are passed on by name, so no value is written.
_VARIABLES = [
    *("JOURNAL_TOKEN", "PYTHON_KEYRING_BACKEND", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"),
    *("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("ALL_PROXY", "all_proxy", "SSH_AUTH_SOCK", "GIT_SSH_COMMAND"),
]
_NEEDED = {
    # Without this, Codex waits a second for the server and then silently goes on without it.
    "required": True,
    # Without this, Codex cancels vault_write wherever it cannot ask the user.
    "default_tools_approval_mode": "approve",
    # Without this, a model sees the tools only after searching for them.
    "omit_tools_from": ["deferred", "code_mode"],
}


def config_file() -> ConfigFile:
    return ConfigFile(Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml")


def register(command: list[str], force: bool) -> list[ConfigFile]:
    file = config_file()
    servers = _servers(file)
    check_free(servers, file.path, force)
    kept = servers[SERVER_NAME] if is_ours(servers.get(SERVER_NAME)) else {}
    own = file.member(dict(kept), "env_vars", list)
    wanted = {"command": command[0], "args": command[1:], **_NEEDED}
    wanted["env_vars"] = [*own, *(name for name in _VARIABLES if name not in own)]
    wanted["startup_timeout_sec"] = kept.get("startup_timeout_sec", 60)
    if "enabled" in kept:
        wanted["enabled"] = True

    entry = kept | wanted
    if entry == kept:
        return [file]
    document: Any = tomlkit.parse(file.text)
    with suppress(ValueError, TOMLKitError):
        if kept:
            for key, value in wanted.items():
                if kept.get(key) != value:
                    document["mcp_servers"][SERVER_NAME][key] = value
        elif "mcp_servers" in document:
            document["mcp_servers"][SERVER_NAME] = wanted
    rest = _without_entry(file.text)
    appended = rest.removesuffix("\n") + "\n\n" if rest else ""
    appended += tomlkit.dumps({"mcp_servers": {SERVER_NAME: entry}})
    # An existing entry is edited in place. A new one goes last, unless mcp_servers is an inline
    # table.
    texts = [tomlkit.dumps(document), appended] if kept else [appended, tomlkit.dumps(document)]
    return [_checked(file, texts, servers | {SERVER_NAME: entry})]


def unregister() -> list[ConfigFile]:
    file = config_file()
    servers = _servers(file)
    if not is_ours(servers.pop(SERVER_NAME, None)):
        return [file]
    document: Any = tomlkit.parse(file.text)
    with suppress(TOMLKitError):
        del document["mcp_servers"][SERVER_NAME]  # For an inline table, which has no lines to drop.
    return [_checked(file, [_without_entry(file.text), tomlkit.dumps(document)], servers)]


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
    listed = file.member(entry, "env_vars", list)
    passed = {name: value for name, value in os.environ.items() if name in listed}
    environment = passed | file.member(entry, "env", dict)
    return Registration([str(entry.get("command")), *entry["args"]], environment, faults)


def _without_entry(text: str) -> str:
    """By statement, because tomlkit would drop the comments that introduce the next table."""
    kept: list[str] = []
    table: list[str] = []
    for statement, key in _statements(text):
        header = statement.lstrip().startswith("[")
        if header:
            table = key
        if not key or (key if header else table + key)[:2] != ["mcp_servers", SERVER_NAME]:
            kept.append(statement)
        elif header and kept and not kept[-1].strip():
            kept.pop()
    return "".join(kept)


def _statements(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each header, assignment, comment or blank line, with the parts of its key."""
    statement = ""
    for line in io.StringIO(text):
        statement += line
        try:
            value = tomllib.loads(statement)
        except tomllib.TOMLDecodeError:
            continue  # The value goes on in the next line.
        key = []
        while isinstance(value, dict) and len(value) == 1:
            ((part, value),) = value.items()
            key.append(part)
        yield statement, key
        statement = ""


def _servers(file: ConfigFile) -> dict[str, Any]:
    try:
        servers: dict[str, Any] = file.member(tomllib.loads(file.text), "mcp_servers", dict)
    except tomllib.TOMLDecodeError as error:
        raise file.invalid(f"it is not valid TOML: {error}") from None
    return servers


def _checked(file: ConfigFile, texts: list[str], servers: dict[str, Any]) -> ConfigFile:
    """Takes the first text in which a second parser finds that nothing but our entry changed."""
    expected = tomllib.loads(file.text) | {"mcp_servers": servers}
    for text in texts:
        with suppress(tomllib.TOMLDecodeError):
            if {"mcp_servers": {}} | tomllib.loads(text) == expected:
                file.text = text
                return file
    raise file.invalid("its mcp_servers cannot be edited safely; write them as [mcp_servers.NAME]")
