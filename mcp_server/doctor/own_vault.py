"""Tells the owner's own vault from a scratch repository, however either is spelled."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePath
from urllib.parse import unquote

from journal.errors import VaultError
from mcp_server.home.settings import Settings, load_settings
from mcp_server.hosts import claude, codex
from mcp_server.vault import Vault
from mcp_server.vault.wiring import address_of, wire
from projector.remotes.address import Address


def refuse_own_vault(launch: Settings, scratch: Vault) -> None:
    for own in _own_vaults(launch):
        if _may_be(own, scratch):
            raise VaultError(
                "own_vault",
                f"{scratch.name} is your own vault, {address_of(own).name}, or cannot be told from "
                "it. Nothing was written. Name a new, empty repository with another name.",
            )


def _own_vaults(launch: Settings) -> Iterator[Settings]:
    yield launch
    yield launch.model_copy(update={"remote": None})
    for _, remote, api in launch.named_remotes:
        yield launch.model_copy(update={"remote": remote, "github_api": api})
    for client in (claude, codex):
        with suppress(VaultError, OSError):  # `doctor` reports a config that cannot be read.
            if flags := client.earlier().flags:
                yield load_settings(flags).for_client()


def _may_be(own: Settings, scratch: Vault) -> bool:
    ours, other = address_of(own), address_of(scratch.settings)
    if ours.key == other.key:
        return True
    if ours.scheme == other.scheme == "file":
        return Path(ours.path).exists() and _same_folder(Path(ours.path), Path(other.path))
    if own.remote is None or _name(ours) != _name(other):
        return False
    # One host can have many names and ports, which only the repository's state gives away.
    head = scratch.mirror.fetch()
    with wire(own.model_copy(update={"branch": scratch.mirror.branch.name})) as vault:
        try:
            return vault.mirror.fetch() == head
        except VaultError:
            return head is None or vault.mirror.knows(head)


def _same_folder(one: Path, other: Path) -> bool:
    return other.exists() and one.samefile(other)


def _name(address: Address) -> str:
    return PurePath(unquote(address.path)).name.lower().removesuffix(".git")
