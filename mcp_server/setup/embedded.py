"""Takes what a home's embedded vault holds along to the home's remote. It only reads that vault."""

from pathlib import Path
from typing import NamedTuple

from journal.errors import VaultError
from journal.paths import LIMITS_FILE
from journal.text import composed
from mcp_server.home.settings import Settings, content_of
from mcp_server.vault import Vault
from mcp_server.vault.wiring import is_embedded, unlimited, wire
from projector.mirror.limits import limits_content
from projector.plumbing.files import write_atomically
from projector.plumbing.private import temporary_folder
from projector.plumbing.progress import Progress
from projector.plumbing.wording import counted, shell_word
from projector.transfer.exporting import LeftOut
from projector.transfer.importing import Import


class Waiting(NamedTuple):
    """What the embedded vault has got since it was last brought along."""

    head: str | None = None
    paths: frozenset[str] = frozenset()
    limits: bytes | None = None
    requests: int = 0
    """Undetermined or unsaved."""


def waiting(settings: Settings) -> Waiting:
    if is_embedded(settings) or not settings.embedded_path.exists():
        return Waiting()
    try:
        with _open(settings) as source:
            overview, store = source.overview(), source.mirror.store
            if not (head := source.mirror.fetch()):
                return Waiting()
            last = (content_of(_bookmark(settings)) or b"").decode(errors="replace").strip()
            since = store.commit(last).tree if source.mirror.knows(last) else None
            changes = store.changes(since, store.commit(head).tree)
            paths = {path for path, _, blob in changes if blob and not path.startswith(".journal/")}
            limits = limits_content(store, head) if LIMITS_FILE in paths else None
    except VaultError as error:
        raise VaultError(
            error.code,
            f"The embedded vault cannot be brought along. {error.message} To go on without it, "
            f"move {settings.embedded_path} away.",
        ) from None
    requests = overview.unsettled + overview.unsaved
    return Waiting(head, frozenset(paths - {LIMITS_FILE}), limits, requests)


def bring_along(vault: Vault, found: Waiting, client: str, progress: Progress) -> Import | None:
    """An import, so it replaces nothing and goes on where it stopped. None if none is needed."""
    settings, mirror, made = vault.settings, vault.mirror, None
    if found.head is None:
        return None
    # After `replay --to` or `restore`, the remote has that very history.
    if found.paths and not (
        mirror.knows(found.head) and mirror.history.reaches(vault.head(), found.head)
    ):
        with _open(settings) as source, temporary_folder(source.mirror.folder) as folder:
            wanted = set(map(composed, found.paths))
            exported = source.export(folder, commit=found.head, progress=progress)
            for file in list(folder.rglob("*")):
                if file.is_file() and composed(file.relative_to(folder).as_posix()) not in wanted:
                    file.unlink()
            made = vault.import_folder(
                folder, attachments=True, apply=True, client=client, progress=progress
            )
        lost: list[LeftOut] = [item for item in exported.left_out if item.path in found.paths]
        made = made.model_copy(update={"left_out": (*lost, *made.left_out)})
    return made


def mark_brought(settings: Settings, found: Waiting) -> None:
    """So that no later `init` brings back what was deleted since, or takes it to another vault."""
    if found.head:
        write_atomically(_bookmark(settings), f"{found.head}\n".encode())


def command_on_embedded(settings: Settings, command: str) -> str:
    return f"`journal {command} --remote {shell_word(str(settings.embedded_path))}`"


def requests_remark(settings: Settings, count: int) -> str:
    return (
        f"The embedded vault has {counted(count, 'request')} undetermined or unsaved. "
        f"{command_on_embedded(settings, 'status')} lists them. With the same --remote, `sync` "
        "or `dismiss` them, then run `journal init` again."
    )


def _open(settings: Settings) -> Vault:
    own = dict.fromkeys(("remote", "branch", "github_api"))
    return wire(unlimited(settings).model_copy(update=own), paged=False)


def _bookmark(settings: Settings) -> Path:
    return settings.home / "journals" / "embedded.brought"
