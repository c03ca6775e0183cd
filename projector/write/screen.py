"""Keeps credentials out of the journal, and so out of the vault."""

import json
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from journal.errors import VaultError
from journal.request import Attach, Edit, Request, Restore
from journal.text import quoted
from projector.checks.secrets import Secret, find_secrets, find_token
from projector.launch import Launch
from projector.mirror.mirror import Mirror
from projector.mirror.snapshot import Snapshot, readable_text, rough_text
from projector.write.plan import make_plan

CODE = "secret_detected"


@dataclass(frozen=True)
class Screen:
    launch: Launch

    def refusal(self, request: Request) -> VaultError | None:
        """Its message says where the credential is, and never quotes it."""
        mirror = self.launch.mirror
        tokens, texts = self.launch.own_tokens(), list(_texts(request))
        for place, text in texts:
            if own := find_token(text, tokens):
                return _refusal(place, own, "No setting allows it.")
        if not self.launch.strict:
            return None
        found = [(place, secret) for place, text in texts for secret in find_secrets(text)]
        # An edit can complete a credential, and a restore can bring one back.
        indirect = any(isinstance(change, Edit | Restore) for change in request.changes)
        if not found and not indirect:
            return None
        mirror.open()
        if found and not mirror.knows(request.base_commit):
            with suppress(VaultError):
                mirror.fetch()
        if mirror.knows(request.base_commit):
            found = found or list(_in_results(mirror, request))
            held = _held(Snapshot(mirror.store, request.base_commit), request) if found else ()
            found = [(at, s) for at, s in found if s.value not in held or at == "reason"]
        way_out = "Only the user can allow it, with --no-strict."
        return _refusal(*found[0], way_out) if found else None

    def fit_to_show(self, error: VaultError) -> VaultError:
        """`error`, without its message if that quotes a credential."""
        secret = find_token(error.message, self.launch.own_tokens())
        if secret := secret or next(iter(find_secrets(error.message)), None):
            return VaultError(
                error.code,
                f"A path or name in the request holds a credential ({secret.kind}). Remove it.",
            )
        return error

    def may_show(self, text: str) -> bool:
        return not find_secrets(text) and not find_token(text, self.launch.own_tokens())


def text_in(attachment: bytes) -> str:
    """What is searched for credentials: nothing of a binary file, which matches by chance."""
    if attachment.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):  # As PowerShell's `>` writes text.
        return attachment.decode("utf-16", errors="replace")
    return "" if b"\0" in attachment else rough_text(attachment)


def _texts(request: Request) -> Iterator[tuple[str, str]]:
    """All that the journal would store. A path comes before the fields that are named by it."""
    yield "request_id", request.request_id
    yield "reason", request.reason
    for number, change in enumerate(request.changes, 1):
        yield f"the path of change {number}", change.path
        fields = [("text", text_in(change.decoded))] if isinstance(change, Attach) else change
        for name, value in fields:
            if name not in ("op", "path") and value is not None:
                text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                yield f"{name} of change {number} ({quoted(change.path)})", text


def _in_results(mirror: Mirror, request: Request) -> Iterator[tuple[str, Secret]]:
    try:
        plan = make_plan(mirror, request)
    except VaultError:
        return  # The writer reports why the changes do not apply.
    named = {change.path for change in request.changes if isinstance(change, Edit | Restore)}
    base = Snapshot(mirror.store, request.base_commit)
    named |= {found[0] for found in map(base.note, named) if found}
    for file in plan.files:
        if file.after and file.path in named:
            text = rough_text(plan.contents[file.after])
            yield from ((f"the resulting {quoted(file.path)}", s) for s in find_secrets(text))


def _held(base: Snapshot, request: Request) -> set[str]:
    """The credentials that the request's notes hold already."""
    notes = filter(None, map(base.note, set(request.paths)))
    texts = (readable_text(base.store, blob) or "" for _, blob in notes)
    return {secret.value for text in texts for secret in find_secrets(text)}


def _refusal(place: str, secret: Secret, way_out: str) -> VaultError:
    return VaultError(
        CODE,
        f"There is {secret!r} of {place}. Send the request without it, and note where it is kept "
        f"instead. {way_out}",
    )
