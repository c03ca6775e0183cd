"""Checks a set-up from the settings to each client, and names the fix for each failure."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from journal.errors import VaultError, file_error
from journal.request import Frozen
from journal.upkeep import check_integrity
from mcp_server.home.settings import Settings
from mcp_server.hosts import claude, codex
from mcp_server.hosts.keeping import to_register
from mcp_server.hosts.launch import Registration, spelled
from mcp_server.hosts.location import location_warnings
from mcp_server.hosts.probe import probe
from mcp_server.hosts.project import unread_by_codex
from mcp_server.setup import embedded
from mcp_server.setup.finishing import limits_of, unsaved_limits
from mcp_server.setup.globs import files_of, unmatched
from mcp_server.vault import Vault
from mcp_server.vault.wiring import (
    address_of,
    credentials_for,
    is_embedded,
    needs_token,
    public_allowed,
    token_url,
)
from projector.mirror.limits import read_limits
from projector.plumbing.wording import counted, moment
from projector.remotes.expiry import expiry_warning
from projector.write.start import check_push_access

Result = Literal["ok", "warning", "failed", "skipped"]

_START_SECONDS = 60


class Check(Frozen):
    name: str
    result: Result
    message: str


def run_check(name: str, check: Callable[[], tuple[Result, str]]) -> Check:
    try:
        result, message = check()
    except VaultError as error:
        result, message = "failed", error.message
        if error.code == "unreachable":
            message += " Check the address, the network, HTTPS_PROXY and the system's certificates."
    except OSError as error:
        result, message = "failed", file_error(error).message
    return Check(name=name, result=result, message=message)


def examine(vault: Vault) -> Iterator[Check]:
    yield Check(name="settings", result="ok", message=f"{vault.name}; home {vault.settings.home}")
    yield run_check("keyring", lambda: _keyring(vault))
    yield (remote := run_check("remote", lambda: _remote(vault)))
    if remote.result == "ok":
        yield run_check("privacy", lambda: _privacy(vault))
        yield run_check("token", lambda: _token(vault))
        yield run_check("limits", lambda: _limits(vault))
    else:
        for name in ("privacy", "token", "limits"):
            message = "It was not checked: the remote must work first."
            yield Check(name=name, result="skipped", message=message)
    yield run_check(
        "journal", lambda: ("ok", f"{counted(check_integrity(vault.journal), 'request')}, intact.")
    )
    yield run_check("requests", lambda: _requests(vault))
    if vault.settings.embedded_path.exists() and not is_embedded(vault.settings):
        yield run_check("embedded", lambda: _embedded(vault.settings))
    yield run_check("claude", lambda: _client("claude", claude.registration(), vault))
    yield run_check("codex", lambda: _client("codex", codex.registration(), vault))
    yield run_check("strict", lambda: _strict(vault))
    with suppress(VaultError, OSError):  # Codex's own check reports a config that cannot be read.
        for reason in unread_by_codex(Path.cwd(), codex.instruction_limit()):
            yield Check(name="project", result="warning", message=reason)


def examine_isolation(vault: Vault) -> Iterator[Check]:
    yield run_check("isolation", lambda: _isolation(vault))


def _isolation(vault: Vault) -> tuple[Result, str]:
    from mcp_server.doctor.guard import CANARIES, check_isolation

    found = check_isolation(vault)
    fix = "Upgrade vault-journal, or go back to an SDK that passed."
    if found.verdict == "leaking":
        return "failed", f"leaking: the adapter loaded {', '.join(found.adapter)}. {fix}"
    if found.verdict == "blind":
        unseen = ", ".join(canary for canary in CANARIES if canary not in found.control)
        return "failed", f"blind: even the SDK's defaults did not load {unseen}. {fix}"
    return "ok", "isolated: the SDK's defaults loaded all five canaries, and the adapter none."


def _keyring(vault: Vault) -> tuple[Result, str]:
    settings = vault.settings
    if not needs_token(settings):
        return "skipped", "This remote needs no token."
    credentials, url = credentials_for(settings), token_url(settings)
    if credentials.variable_for(url):
        return (
            "ok",
            "JOURNAL_TOKEN is set, and is used instead. Desktop apps must be started with it.",
        )
    access: Literal["read", "write"] = "read" if settings.read_only else "write"
    withheld = credentials.withheld(url)
    try:
        if credentials.stored(access):
            return "ok", f"It has a {access} token. {withheld}".rstrip()
        fault = f"It has no {access} token. Run `{_login(settings.read_only)}`."
    except VaultError as error:
        fault = error.message
    return "failed", f"{fault} {withheld}".rstrip()


def _login(read_only: bool) -> str:
    return "journal login --read-only" if read_only else "journal login"


def _remote(vault: Vault) -> tuple[Result, str]:
    head = vault.mirror.fetch()
    if head is None:
        return "failed", "The branch does not exist. Check --branch, or run `journal init`."
    found = f"Branch {vault.mirror.branch.name} is at {head[:10]}."
    if vault.settings.read_only:
        return "ok", found
    if address_of(vault.settings).scheme == "file":
        return "ok", f"{found} Write access was not checked."
    check_push_access(vault.mirror, head)
    return "ok", f"{found} {_push_access(vault.settings)}"


def _push_access(settings: Settings) -> str:
    """What `check_push_access` has shown."""
    if address_of(settings).scheme != "ssh":
        return "The token may push; branch rules were not checked."
    token = "the token's write access and " if needs_token(settings) else ""
    return f"The SSH key may push; {token}branch rules were not checked."


def _token(vault: Vault) -> tuple[Result, str]:
    if not needs_token(vault.settings):
        return "skipped", "This remote needs no token."
    expiry = vault.mirror.remote.token_expiry(vault.mirror.patience)
    if warning := expiry_warning(expiry):
        return "warning", warning
    if address_of(vault.settings).scheme == "ssh" and not vault.settings.read_only:
        return "skipped", "Whether it may write was not checked: the first write shows that."
    if expiry is None:
        return "skipped", "Its expiry was not checked: the host names none."
    return "ok", f"It expires at {moment(expiry)}."


def _privacy(vault: Vault) -> tuple[Result, str]:
    fix = "Make it private in its settings."
    match vault.mirror.remote.visibility(vault.mirror.patience):
        case "public" if public_allowed(vault.settings):
            return "warning", "Anyone can read this repository, as --allow-public accepted."
        case "public":
            return "failed", f"Anyone can read this repository. {fix}"
        case "internal":
            return "warning", f"It is internal: every member of the enterprise can read it. {fix}"
        case "private":
            return "ok", "The repository is private."
        case "not public":
            return "skipped", "It is not public. Whether it is private was not checked: no token."
    return "skipped", "It was not checked: only GitHub can be asked."


def _requests(vault: Vault) -> tuple[Result, str]:
    if count := vault.overview().unsettled:
        return (
            "warning",
            f"{counted(count, 'request')} undetermined. See `journal status`, then `journal sync`.",
        )
    return "ok", "No request is undetermined."


def _limits(vault: Vault) -> tuple[Result, str]:
    settings, head = vault.settings, vault.head()
    held = read_limits(vault.mirror.store, head)
    launches = {"The settings": settings, **dict(_registered(settings))}
    globs, faults, local = held.globs, [], []
    for source, launch in launches.items():
        limits = limits_of(launch)
        if launch is settings:
            limits = unsaved_limits(settings).plus(limits)
        globs += [*limits.globs, *launch.writable]
        if only_here := limits.listed(without=held):
            faults.append(f"{source}: {only_here}.")
        if flags := spelled({"read_only": [True] * launch.read_only, "writable": launch.writable}):
            local.append(f"{source}, on this machine only: {flags}.")
    if faults:
        save = "`journal init` saves the settings', and any that you give it, for every machine."
        faults = ["Only this machine has these limits.", *faults, save]
    faults += unmatched(globs, files_of(vault, head))
    said = [f"The vault's own: {held.listed() or 'none'}.", *faults, *local]
    return "warning" if faults else "ok", " ".join(said)


def _registered(settings: Settings) -> Iterator[tuple[str, Settings]]:
    """The limits in each client's registration."""
    for name, client in (("Claude Code", claude), ("Codex", codex)):
        # The client's own check reports a config that cannot be read.
        with suppress(VaultError, OSError):
            yield (
                name,
                to_register(Settings.model_validate({"home": settings.home}), client.earlier()),
            )


def _embedded(settings: Settings) -> tuple[Result, str]:
    found, faults = embedded.waiting(settings), []
    if found.paths or found.limits:
        count = counted(len(found.paths) + bool(found.limits), "file")
        faults.append(f"The embedded vault has {count} to bring along. Run `journal init`.")
    if found.requests:
        faults.append(embedded.requests_remark(settings, found.requests))
    return ("warning", " ".join(faults)) if faults else ("ok", "Nothing there is waiting.")


def _strict(vault: Vault) -> tuple[Result, str]:
    commands = {}
    for name, client in (("claude", claude), ("codex", codex)):
        # The client's own check reports a config that cannot be read.
        with suppress(VaultError, OSError):
            if registration := client.registration():
                commands[name] = registration.command
    lax = [name for name, words in commands.items() if "--no-strict" in words]
    risk = "a write may save a credential"
    if lax:
        fix = f"journal install {' '.join(lax)}"
        return "warning", f"{' and '.join(lax)}: it is off, so {risk}. Run `{fix}`."
    if not vault.settings.strict:
        where = f"JOURNAL_STRICT and {vault.settings.config_file}"
        return "warning", f"It is off, so {risk}. See {where}."
    return "ok", "Credentials are refused."


def _client(name: str, registration: Registration | None, vault: Vault) -> tuple[Result, str]:
    install = f"Run `journal install {name}`."
    if registration is None:
        return "warning", f"The vault is not registered. {install}"
    if registration.faults:
        return "failed", " ".join([*registration.faults, install])
    misplaced = location_warnings(Path(registration.command[0]))
    try:
        tools, overview = probe(registration, _START_SECONDS + vault.settings.timeout)
    except VaultError as error:
        return "failed", " ".join([error.message, *(misplaced or [install])])
    if overview["head"] is None:
        login = _login("vault_write" not in tools)
        advice = f"Its token comes from `{login}`." if needs_token(vault.settings) else ""
        return (
            "failed",
            f"It starts, but cannot read the vault. {overview['message']} {advice}".strip(),
        )
    if overview["vault"] != vault.name:
        return "warning", f"It works, but on another vault: {overview['vault']}. {install}"
    if choices := (claude if name == "claude" else codex).earlier().choices:
        choices.append(f"`journal install {name} --reset` undoes that, and drops its limits.")
    if warnings := [*choices, *misplaced, *registration.warnings]:
        return "warning", " ".join(["It starts and reaches the vault.", *warnings])
    access = "read and write" if "vault_write" in tools else "read"
    return "ok", f"It starts, reaches the vault, and has {len(tools)} tools, to {access}."
