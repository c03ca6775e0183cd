"""Takes a vault's journal and tokens along to its repository's new address."""

import shutil
from contextlib import suppress
from typing import NamedTuple

from journal.errors import VaultError
from mcp_server.home.credentials import Access
from mcp_server.home.keys import swap_keys
from mcp_server.home.settings import Settings
from mcp_server.vault import Vault
from mcp_server.vault.wiring import (
    address_of,
    credentials_for,
    needs_token,
    settings_for,
    store_remote,
    wire,
)
from projector.remotes.remote import MOVED, Unreachable

ACCESSES: tuple[Access, ...] = ("read", "write")


class Renaming(NamedTuple):
    settings: Settings
    """To go on with."""
    moved_from: str | None = None
    message: str = ""


def follow_renaming(old: Settings, new: Settings) -> Renaming:
    """Changes nothing unless `old` is gone or renamed, and `new` holds the history that it had."""
    if not old.remote or not new.remote or address_of(old).key == address_of(new).key:
        return Renaming(new)
    carried = new.model_copy(
        update={
            "branch": new.branch or old.branch,
            "github_api": new.github_api or settings_for(old, new.remote).github_api,
        }
    )
    try:
        before = wire(old)
    except VaultError:  # An old remote that cannot be opened must not stop `init`.
        return Renaming(new)
    with before:
        commit = _last_known(before)
        if not _is_gone(before):
            return Renaming(new)
        if fault := _hindrance(before, carried, commit):
            if commit is None:  # Nothing is left behind, as when this has been done before.
                return Renaming(new)
            again = "To take them along later, run this command with --from and that address."
            stay = f"The journal and tokens of {before.name} stay with it: {fault} {again}"
            return Renaming(new, message=stay)
    # Interrupted anywhere, the same command finishes the work.
    tokens = _copy_tokens(old, carried)
    swap_keys(new.home, address_of(old).key, address_of(carried).key)
    store_remote(carried)
    _drop_tokens(old, carried)
    taken = "journal and tokens" if tokens else "journal"
    return Renaming(
        carried,
        before.name,
        f"The history is that of {before.name}, so its {taken} came along.",
    )


def _is_gone(vault: Vault) -> bool:
    try:
        vault.mirror.fetch()
        return vault.mirror.remote.is_renamed(vault.mirror.patience)
    except Unreachable as error:
        return error.code in (MOVED, "repository_not_found")


def _last_known(vault: Vault) -> str | None:
    """A commit of the vault's history, if this home knows any."""
    if head := vault.mirror.head():
        return head
    states = (vault.journal.state(entry.request_id) for entry in vault.log(limit=1))
    return next((state.first_commit or state.base for state in states), None)


def _hindrance(before: Vault, new: Settings, commit: str | None) -> str | None:
    def token(access: Access, url: str) -> str | None:
        lent = _may_lend(before.settings, new) and credentials_for(before.settings).token(
            access, url
        )
        return credentials_for(new).token(access, url) or lent or None

    on_branch = new.model_copy(update={"branch": before.mirror.branch.name})
    with wire(new) as unnamed:
        if unnamed.log(limit=1):
            return "the new address has a journal of its own."
    with wire(on_branch, token) as after:
        try:
            head = after.mirror.fetch()
        except Unreachable as error:
            return f"the new address could not be read. {error.message}"
        if commit and not (head and after.mirror.history.reaches(head, commit)):
            return f"the new address lacks its commit {commit[:10]}."
    shutil.rmtree(after.mirror.folder, ignore_errors=True)  # The old mirror takes its place.
    return None


def _may_lend(old: Settings, new: Settings) -> bool:
    """A token goes only to the host that it was given for."""
    was, now = address_of(old), address_of(new)
    return needs_token(old) and (was.host, was.port) == (now.host, now.port)


def _copy_tokens(old: Settings, new: Settings) -> bool:
    copied = False
    with suppress(VaultError):  # Without a keyring, there are none.
        for access in ACCESSES if _may_lend(old, new) else ():
            if token := credentials_for(old).stored(access):
                credentials_for(new).store(access, credentials_for(new).stored(access) or token)
                copied = True
    return copied


def _drop_tokens(old: Settings, new: Settings) -> None:
    """Removes those that `new` now has."""
    with suppress(VaultError):
        for access in ACCESSES if _may_lend(old, new) else ():
            if credentials_for(new).stored(access):
                credentials_for(old).remove(access)
