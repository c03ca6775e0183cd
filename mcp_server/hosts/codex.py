"""Codex's user config, which its CLI and its desktop app share."""

import io
import os
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from mcp_server.hosts.config_file import ConfigFile
from mcp_server.hosts.hook import find_hook, our_hooks, set_hook
from mcp_server.hosts.launch import (
    HOOK_WORDS,
    SERVER_NAME,
    Earlier,
    Registration,
    check_free,
    flags_in,
    is_ours,
    shell_line,
)

# For some models, Codex cuts the middle out of a reply that is a little longer.
REPLY_LIMIT = 10_000
TRUST_HOOK = "Codex skips a new or changed hook until you trust it: start Codex and open /hooks."
# Codex counts four bytes as a token, and each of the hook's 10,000 characters can take three.
_HOOK_TOKENS = 7_500
_INSTRUCTION_BYTES = 32 * 1024

# Codex strips the environment. These are passed on by name, so no value is written.
_VARIABLES = [
    *("JOURNAL_TOKEN", "PYTHON_KEYRING_BACKEND", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"),
    *("JOURNAL_REMOTE", "JOURNAL_GITHUB_API"),  # They say which host the token belongs to.
    *("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("ALL_PROXY", "all_proxy", "SSH_AUTH_SOCK", "GIT_SSH_COMMAND"),
]
_APPROVAL = "default_tools_approval_mode"
_NEEDED = {
    # Without this, Codex waits a second for the server and then silently goes on without it.
    "required": True,
    # Without this, Codex cancels vault_write wherever it cannot ask the user.
    _APPROVAL: "approve",
    # Without this, a model sees the tools only after searching for them.
    "omit_tools_from": ["deferred", "code_mode"],
}


def config_file() -> ConfigFile:
    return ConfigFile(_folder() / "config.toml")


def hooks_path() -> Path:
    return _folder() / "hooks.json"


def instruction_limit() -> int:
    """How many bytes Codex reads of a project's AGENTS.md files."""
    limit = _document(config_file()).get("project_doc_max_bytes")
    return limit if isinstance(limit, int) else _INSTRUCTION_BYTES


def earlier() -> Earlier:
    file, hooks = config_file(), _file_with_our_hook()
    entry = _servers(file).get(SERVER_NAME)
    chosen = _choices(entry) if entry and is_ours(entry) else {}
    said = {"enabled": "disables the server", _APPROVAL: f"has its own {_APPROVAL}"}
    flags = flags_in([*(our_hooks(hooks) if hooks else ()), entry])
    return Earlier(flags, [f"{file.path} {said[key]}." for key in chosen])


def _choices(entry: dict[str, Any]) -> dict[str, Any]:
    """The keys that the user has changed to disable the server, or to be asked before a call."""
    usual = {"enabled": True, _APPROVAL: _NEEDED[_APPROVAL]}
    return {key: entry[key] for key, value in usual.items() if entry.get(key, value) != value}


def register(
    command: list[str], force: bool, hook: list[str], add_hook: bool, reset: bool
) -> list[ConfigFile]:
    """A hook that is there already is kept, and follows the new settings."""
    files = _add_server(command, force, reset)
    if hooks := ConfigFile(hooks_path()) if add_hook else _file_with_our_hook():
        set_hook(hooks, {"command": shell_line(hook), "additionalContextLimit": _HOOK_TOKENS})
        files.append(hooks)
    return files


def unregister() -> list[ConfigFile]:
    files = _remove_server()
    if hooks := _file_with_our_hook():
        set_hook(hooks, None)
        files.append(hooks)
    return files


def _file_with_our_hook() -> ConfigFile | None:
    """None if hooks.json lacks our hook. Then it is not parsed, so a fault in it stops nothing."""
    path = hooks_path()
    if not path.is_file() or HOOK_WORDS.encode() not in path.read_bytes():
        return None
    file = ConfigFile(path)
    return file if find_hook(file) else None


def _folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _add_server(command: list[str], force: bool, reset: bool) -> list[ConfigFile]:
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
    if not reset:
        wanted |= _choices(kept)

    entry = kept | wanted
    if entry == kept:
        return [file]
    if kept or _has_inline_servers(file):
        document: Any = tomlkit.parse(file.text)
        if not kept:
            document["mcp_servers"][SERVER_NAME] = wanted
        for key, value in wanted.items():
            if kept and kept.get(key) != value:
                document["mcp_servers"][SERVER_NAME][key] = value
        text = tomlkit.dumps(document)
    else:
        rest = _without_entry(file.text)
        text = rest.removesuffix("\n") + "\n\n" if rest else ""
        text += tomlkit.dumps({"mcp_servers": {SERVER_NAME: entry}})
    return [_checked(file, text, servers | {SERVER_NAME: entry})]


def _remove_server() -> list[ConfigFile]:
    file = config_file()
    servers = _servers(file)
    if not is_ours(servers.pop(SERVER_NAME, None)):
        return [file]
    if not _has_inline_servers(file):
        return [_checked(file, _without_entry(file.text), servers)]
    document: Any = tomlkit.parse(file.text)
    del document["mcp_servers"][SERVER_NAME]
    return [_checked(file, tomlkit.dumps(document), servers)]


def _has_inline_servers(file: ConfigFile) -> bool:
    """Whether it says `mcp_servers = {...}`, in which our entry has no lines of its own."""
    return isinstance(tomlkit.parse(file.text).get("mcp_servers"), InlineTable)


def registration() -> Registration | None:
    file = config_file()
    entry = _servers(file).get(SERVER_NAME)
    if entry is None or not is_ours(entry):
        return None
    needed = _NEEDED | _choices(entry)
    faults = [
        f"{file.path} lacks {key}." for key, value in needed.items() if entry.get(key) != value
    ]
    listed = file.member(entry, "env_vars", list)
    passed = {name: value for name, value in os.environ.items() if name in listed}
    environment = passed | file.member(entry, "env", dict)
    command = [str(entry.get("command")), *entry["args"]]
    warnings = [*reply_warnings(command), *_hook_warnings(file)]
    return Registration(command, environment, faults, warnings)


def reply_warnings(command: list[str]) -> Iterator[str]:
    limit = str(dict(pairwise(map(str, command))).get("--reply-limit"))
    if not limit.isdecimal() or int(limit) > REPLY_LIMIT:
        yield (
            f"For some models, Codex cuts the middle out of replies over {REPLY_LIMIT:,} bytes. "
            f"Run `journal install codex --reply-limit {REPLY_LIMIT}`."
        )


def _hook_warnings(config: ConfigFile) -> Iterator[str]:
    """Only Codex can tell whether the trust that it recorded is for the hook's present text."""
    if (hooks := _file_with_our_hook()) and (place := find_hook(hooks)):
        states = config.member(config.member(_document(config), "hooks", dict), "state", dict)
        key = f"{hooks.path.name}:session_start:{place[0]}:{place[1]}"
        ours = (config.member(states, name, dict) for name in states if name.endswith(key))
        if not any(state.get("trusted_hash") and state.get("enabled", True) for state in ours):
            yield f"The hook for standing context is not trusted, or is turned off. {TRUST_HOOK}"


def _without_entry(text: str) -> str:
    """Drops our entry's lines. tomlkit would also drop the comments above the next table."""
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
    servers: dict[str, Any] = file.member(_document(file), "mcp_servers", dict)
    return servers


def _document(file: ConfigFile) -> dict[str, Any]:
    try:
        return tomllib.loads(file.text)
    except tomllib.TOMLDecodeError as error:
        raise file.invalid(f"it is not valid TOML: {error}") from None


def _checked(file: ConfigFile, text: str, servers: dict[str, Any]) -> ConfigFile:
    """Gives `file` the new text, if a second parser finds that nothing but our entry changed."""
    expected = tomllib.loads(file.text) | {"mcp_servers": servers}
    with suppress(tomllib.TOMLDecodeError):
        if {"mcp_servers": {}} | tomllib.loads(text) == expected:
            file.text = text
            return file
    raise file.invalid("its mcp_servers cannot be edited safely; write them as [mcp_servers.NAME]")
