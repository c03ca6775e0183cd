"""Which repositories on this machine can be read or written without harming them."""

import io
import os
from functools import lru_cache
from pathlib import Path

from dulwich.config import ConfigFile

from journal.errors import VaultError
from journal.text import one_line
from projector.plumbing.wording import shell_word
from projector.remotes.remote import Declined

UNSUPPORTED = "unsupported_repository"

_PARTIAL = "it is a partial clone, which lacks objects. Clone it again without --filter"
_EXTENSIONS = {
    "objectformat=sha256": "it uses SHA-256 object IDs. Use one made with --object-format=sha1",
    "refstorage=reftable": "its refs are in a reftable. Run `git refs migrate --ref-format=files`",
    "partialclone": _PARTIAL,
}
# These change nothing in how objects and branches are stored.
_HARMLESS = {
    "objectformat=sha1",
    "refstorage=files",
    "noop",
    "noop-v1",
    "preciousobjects",
    "relativeworktrees",
    "worktreeconfig",
}


def check_bare(path: Path) -> None:
    """Moving a branch under a working tree would make its files look like a pending undo."""
    names = _names_in(path)
    if "commondir" in names or (".git" in names and (path / ".git").is_file()):
        kind = "a linked worktree"
    elif ".git" in names or "index" in names or path.name == ".git":
        kind = "a repository with a working tree"
    else:
        return
    raise VaultError(
        "not_bare",
        f"{path} is {kind}, which a write would leave out of date. "
        f"Make a bare one with `git clone --bare {shell_word(str(path))} vault.git` and use that "
        "as the remote, or use the URL that it pushes to.",
    )


def check_readable(path: Path) -> None:
    """A repository must hold its whole history, since any commit of it may have a receipt."""
    if "shallow" in _names_in(path):
        raise _unsupported(path, "it is shallow. Run `git fetch --unshallow` in it")
    if fault := _format_fault(_config(path)):
        raise _unsupported(path, fault)


def check_writable(path: Path, branch: str) -> None:
    config = _config(path)
    if _is_true(config.get("extensions.preciousobjects")):
        raise _unsupported(path, "extensions.preciousObjects forbids merging its packs. Unset that")
    for head in path.glob("worktrees/*/HEAD"):
        if head.read_bytes().strip() == f"ref: refs/heads/{branch}".encode():
            raise Declined(
                f"The linked worktree {head.parent.name} of {path} has {branch} checked out, and a "
                "write would leave it out of date. Run `git switch --detach` there or, if it is "
                "gone, `git worktree prune`.",
                "not_bare",
            )


def _names_in(path: Path) -> list[str]:
    """One listing costs less than a look for each name, and every read of a local vault pays it."""
    try:
        return os.listdir(path)  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []


def _format_fault(config: dict[str, str]) -> str | None:
    version = config.get("core.repositoryformatversion", "0")
    if version not in ("0", "1"):
        return f"its format version is {one_line(version, 20)}. Use one of version 0 or 1"
    for key, value in config.items():
        section, _, name = key.partition(".")
        if section == "remote" and name.endswith(".promisor") and _is_true(value):
            return _PARTIAL
        if section != "extensions" or _HARMLESS & {name, f"{name}={value}"}:
            continue
        if known := _EXTENSIONS.get(name) or _EXTENSIONS.get(f"{name}={value}"):
            return known
        return f"it needs the Git extension {one_line(f'{name}={value}', 80)}. Use one without it"
    return None


def _config(path: Path) -> dict[str, str]:
    try:
        return _parsed((path / "config").read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError:
        raise _unsupported(path, "its config file cannot be parsed. Correct that file") from None


@lru_cache(4)
def _parsed(content: bytes) -> dict[str, str]:
    """Settings in lower case. Like Git, it takes a repository's format from no included file."""
    config = ConfigFile.from_file(io.BytesIO(content), expand_includes=False)
    return {
        b".".join([*section, name]).decode("latin-1").lower(): value.decode("latin-1").lower()
        for section in config.sections()
        for name, value in config.items(section)
    }


def _is_true(value: str | None) -> bool:
    return value not in (None, "", "false", "no", "off", "0")


def _unsupported(path: Path, fault: str) -> Declined:
    return Declined(f"{path} cannot be used and was left untouched: {fault}.", UNSUPPORTED)
