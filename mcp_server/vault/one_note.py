"""Saves one note, by building the request for it."""

import re
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from journal.errors import VaultError, explained
from journal.request import COMMIT_ID, check_request_id, parse_request
from journal.text import quoted
from mcp_server.vault import Vault
from projector.markdown.sections import section_to_edit
from projector.mirror.revisions import find_commit, is_head
from projector.mirror.snapshot import Snapshot, readable_text
from projector.status.outcome import Outcome, unchecked
from projector.transfer.exported_file import ExportedFile
from projector.write.arguments import as_meant


@dataclass(frozen=True)
class Save:
    path: str
    content: str
    append: bool
    replace: bool
    heading: str | None
    reason: str | None
    base: str | None
    source: Path | None


def save_note(
    vault: Vault,
    save: Save,
    request_id: str | None,
    client: str,
    before_sending: Callable[[str], object],
) -> Outcome:
    may_be_resend = bool(request_id)
    check_request_id(request_id := request_id or str(uuid.uuid4()))
    try:
        request = _request_for(vault, save, request_id)
        path, base = request["changes"][0]["path"], request["base_commit"]
        if not (save.replace or save.base) and (refusal := _erases(vault, request)):
            return vault.writer.turn_away(refusal, request_id)
        exported = None
        if save.source and not save.append and _is_new(vault, request):
            exported = ExportedFile.find(save.source, vault.mirror)
        if exported and (stale := exported.conflict(base, path, save.content, request_id)):
            return stale
    except (VaultError, OSError) as error:
        if not may_be_resend or explained(error).code in ("invalid_request", "commit_not_found"):
            raise
        return unchecked(error, request_id, vault.name)
    before_sending(request_id)
    outcome = vault.write(request, client=client)
    if exported and outcome.status == "committed" and outcome.commit and save.heading is None:
        exported.saved(vault.launch, outcome.commit, path, save.content)
    return outcome


def _request_for(vault: Vault, save: Save, request_id: str) -> dict[str, Any]:
    """A resend must build the same request, so it reuses the first request's base commit."""
    path = save.path.replace("\\", "/").removeprefix("./")
    reason, base, state = save.reason, save.base, vault.journal.state(request_id)
    if state.request:
        first = state.request.changes[0]
        base = _base(vault, base, state.request.base_commit)
        change = _change(save, path, first.op != "create", getattr(first, "create", None))
        return _request(request_id, base, reason or state.reason, change)
    head = vault.head()
    receipt = vault.mirror.first_receipt(head, request_id)
    first_base = receipt.base_commit if receipt else state.base
    base = _base(vault, base, first_base) if base or first_base else head
    reason = reason or (receipt.reason if receipt else state.reason)

    def built(exists: bool, create: bool | None) -> dict[str, Any]:
        why = reason or f"{'Update' if exists else 'Add'} {path}"
        return _request(request_id, base, why, _change(save, path, exists, create))

    if not first_base:
        exists = bool(Snapshot(vault.mirror.store, base).note(path))
        return built(exists, save.append and _lacks(vault, base, path, save.heading))
    # Only the first request's digest is known, and a purge may have taken its base away.
    digest = receipt.digest if receipt else state.digest
    forms = [built(exists, create) for exists in (True, False) for create in (False, True)]
    return next((form for form in forms if _digest(form) == digest), forms[0])


def _base(vault: Vault, name: str | None, first: str | None) -> str:
    """In a resend, HEAD stands for the commit that it named the first time."""
    name = (name or "").strip()
    if first and (first.startswith(name.lower()) or is_head(re.split(r"[~^]", name)[0])):
        return first
    if first and COMMIT_ID.fullmatch(name.lower()):
        return name.lower()
    return find_commit(vault.mirror, name)


def _change(save: Save, path: str, exists: bool, create: bool | None) -> dict[str, Any]:
    change = {"path": path, "content": save.content}
    if save.append:
        return {"op": "append", **change, "heading": save.heading, "create": create}
    if save.heading is not None:
        return {"op": "section", **change, "heading": save.heading}
    return {"op": "replace" if exists else "create", **change}


def _request(request_id: str, base: str, reason: str, change: dict[str, Any]) -> dict[str, Any]:
    return {"request_id": request_id, "base_commit": base, "reason": reason, "changes": [change]}


def _digest(request: dict[str, Any]) -> str | None:
    with suppress(VaultError):  # The write itself says what is wrong with it.
        return parse_request(as_meant(request)).digest
    return None


def _erases(vault: Vault, request: dict[str, Any]) -> VaultError | None:
    """The refusal of a new request that replaces a note or a section."""
    [change], base = request["changes"], request["base_commit"]
    if change["op"] not in ("replace", "section") or not _is_new(vault, request):
        return None
    heading, what = change.get("heading"), quoted(change["path"])
    if _lacks(vault, base, change["path"], heading):
        return None
    return VaultError(
        "note_exists",
        f"{what} already {f'has the section {quoted(heading)}' if heading else 'exists'}. Add "
        "--append to add to it, or --replace (replace=True) to erase what it says.",
    )


def _is_new(vault: Vault, request: dict[str, Any]) -> bool:
    """False for a resend, which must get its true status."""
    request_id, head = request["request_id"], vault.mirror.head()
    if vault.journal.state(request_id).seq or not head:
        return False
    known = vault.mirror.knows(request["base_commit"])
    return known and not vault.mirror.first_receipt(head, request_id)


def _lacks(vault: Vault, commit: str, path: str, heading: str | None) -> bool:
    found = Snapshot(vault.mirror.store, commit).note(path)
    if found and heading is not None:
        with suppress(VaultError):
            text = readable_text(vault.mirror.store, found[1]) or ""
            return not section_to_edit(text, heading)
        return True
    return not found
