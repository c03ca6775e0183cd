"""Commands that are printed for pasting. Each reaches the vault of the run that printed it."""

import os
import re
from pathlib import Path

from journal.errors import VaultError
from mcp_server.home.settings import GLOBS, OF_REMOTE, Settings, home_at, load_settings
from projector.plumbing.wording import shell_option
from projector.remotes.address import parse_address, parse_url

_REMOTE = ("remote", *OF_REMOTE)
# These would keep a limit that was meant for one run.
_SETTING_UP = ("init", "login", "install")
_IN_BACKTICKS = re.compile(r"""(?<=`)journal [a-z]+(?:'[^']*'|"[^"]*"|[^`'"])*+(?=`)""")


def hint(settings: Settings, line: str, *, anywhere: bool = False) -> str:
    """`line`, a `journal` command, with the flags that it needs in the terminal of this run.

    With `anywhere`, as for a page that is kept, it relies on none of that terminal's variables,
    and has no globs, which could name hidden notes.
    """
    start, dashes, rest = line.partition(" -- ")
    _, command, *words = start.split()
    if "--help" in words:
        return line
    skipped = {word[2:].partition("=")[0].replace("-", "_") for word in words if word[:2] == "--"}
    if "remote" in skipped or (command == "init" and words and not words[0].startswith("--")):
        skipped.update(_REMOTE)
    if anywhere or command in _SETTING_UP:
        skipped.update(GLOBS)
    flags = [
        shell_option(name.replace("_", "-"), value)
        for name, values in _vault_flags(settings, anywhere).items()
        for value in values
        if name not in skipped
    ]
    return " ".join([start, *flags]) + dashes + rest


def hinted(settings: Settings, message: str) -> str:
    """`message`, with `hint` applied to each command that it has in backticks."""
    return _IN_BACKTICKS.sub(lambda found: hint(settings, found[0]), message)


def _vault_flags(settings: Settings, anywhere: bool) -> dict[str, list[str]]:
    """Paths are absolute and have forward slashes."""
    given, variable = settings.given, os.environ.get("JOURNAL_HOME")
    usual = settings.home == home_at(variable) and not (anywhere and variable)
    values = {"home": None if usual else settings.home.as_posix()}
    try:
        remote = _remote_of(settings)
    except VaultError:
        remote = {}
    implied = {} if anywhere else _implied(settings.home)
    if implied.get("remote") != remote.get("remote"):
        implied = {}  # The home's branch and API are those of its own remote.
    for name, value in remote.items():
        if value != implied.get(name) and (name in given or not anywhere):
            values[name] = value
    flags = {name: [value] for name, value in values.items() if value}
    for name in GLOBS:
        globs = given.get(name) or ()
        inherited = os.environ.get(f"JOURNAL_{name.upper()}")
        flags[name] = [g for g in ([globs] if isinstance(globs, str) else globs) if g != inherited]
    return flags


def _remote_of(settings: Settings) -> dict[str, str | None]:
    """Raises VaultError for an address that does not parse, as one with a token in it."""
    remote, api = None, None
    if settings.remote:
        address = parse_address(settings.remote, settings.github_api)
        if address.scheme == "file":
            remote = Path(address.path).as_posix()
        else:
            remote = address.url if address.scheme == "ssh" else address.name
            api = settings.github_api and parse_url(settings.github_api).geturl()
    return {"remote": remote, "branch": settings.branch, "github_api": api}


def _implied(home: Path) -> dict[str, str | None]:
    """What the variables and the config give a command that names only the home."""
    try:
        return _remote_of(load_settings({"home": home}))
    except (VaultError, OSError):
        return {}
