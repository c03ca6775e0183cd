"""Builds the request that saves one note."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from journal.errors import VaultError
from mcp_server.vault.base import Base
from projector.mirror.revisions import find_commit
from projector.mirror.snapshot import Snapshot, readable_text
from projector.notes.outline import outline_of
from projector.notes.sections import find_section
from projector.transfer.exported_file import ExportedFile


@dataclass(frozen=True)
class Save:
    path: str
    content: str
    append: bool = False
    heading: str | None = None


def request_for(
    vault: Base, save: Save, request_id: str, reason: str | None, base: str | None
) -> dict[str, Any]:
    """A resend must build the same request, so it reuses the first request's base commit."""
    path = save.path.replace("\\", "/").removeprefix("./")
    base = base and base.strip().lower()
    state = vault.journal.state(request_id)
    if state.request:
        first_base, op = state.request.base_commit, state.request.changes[0].op
        first_reason: str | None = state.reason
    else:
        head = vault.head()
        receipt = vault.mirror.first_receipt(head, request_id)
        first_base, first_reason = (
            (receipt.base_commit, receipt.reason) if receipt else (head, None)
        )
        if base:
            first_base = base = find_commit(vault.mirror, vault.patience, base)
        exists = (
            any(file.before for file in receipt.files)
            if receipt
            else Snapshot(vault.mirror.store, first_base).note(path)
        )
        op = "replace" if exists else "create"
    change: dict[str, Any] = {"op": op, "path": path, "content": save.content}
    if save.append:
        first = state.request.changes[0] if state.request else None
        create = getattr(first, "create", None) if first else _lacks(vault, first_base, path, save)
        change |= {"op": "append", "heading": save.heading, "create": create}
    elif save.heading is not None:
        change |= {"op": "section", "heading": save.heading}
    elif op not in ("create", "replace"):
        change["op"] = "replace"  # Another request has this ID, as the outcome will say.
    return {
        "request_id": request_id,
        "base_commit": base if base and not first_base.startswith(base) else first_base,
        "reason": reason or first_reason or f"{'Add' if op == 'create' else 'Update'} {path}",
        "changes": [change],
    }


def exported_source(vault: Base, file: Path, request: dict[str, Any]) -> ExportedFile | None:
    """None for a resend too, which must get its true status."""
    request_id, head = request["request_id"], vault.mirror.head()
    if vault.journal.state(request_id).seq or not head:
        return None
    if vault.mirror.first_receipt(head, request_id) or not vault.mirror.knows(
        request["base_commit"]
    ):
        return None
    return ExportedFile.find(file, vault.mirror, vault.patience)


def _lacks(vault: Base, commit: str, path: str, save: Save) -> bool:
    """`create` is sent only if it is needed, since the first release cannot read such a request."""
    found = Snapshot(vault.mirror.store, commit).note(path) if vault.mirror.knows(commit) else None
    if found and save.heading is not None:
        with suppress(VaultError):
            text = readable_text(vault.mirror.store, found[1]) or ""
            return not find_section(outline_of(text), save.heading, loose=False)
        return True
    return not found
