"""Builds the request that saves one note."""

from typing import Any

from mcp_server.vault.base import Base
from projector.mirror.revisions import find_commit
from projector.mirror.snapshot import Snapshot


def request_for(
    vault: Base, path: str, content: str, request_id: str, reason: str | None, base: str | None
) -> dict[str, Any]:
    """A resend must build the same request, so it reuses the first request's base commit."""
    path = path.replace("\\", "/").removeprefix("./")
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
    return {
        "request_id": request_id,
        "base_commit": base if base and not first_base.startswith(base) else first_base,
        "reason": reason or first_reason or f"{'Add' if op == 'create' else 'Update'} {path}",
        "changes": [{"op": op, "path": path, "content": content}],
    }
