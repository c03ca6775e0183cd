"""Runs the storage contract against a real scratch repository, from homes that it throws away."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

from journal.errors import VaultError
from journal.events import Acknowledged, Answer, Refused, Unanswered
from journal.paths import LIMITS_FILE
from journal.text import quoted
from mcp_server.doctor.checks import Check, Result, run_check
from mcp_server.doctor.own_vault import refuse_own_vault
from mcp_server.home.settings import Settings
from mcp_server.vault import Vault
from mcp_server.vault.wiring import address_of, credentials_for, needs_token, settings_for, wire
from projector.corrections.pace import Pace
from projector.git.store import Store
from projector.plumbing.private import temporary_folder
from projector.plumbing.wording import shell_option
from projector.remotes.remote import Cargo, Draft, Remote, Tokens
from projector.status.outcome import Outcome
from projector.write.start import start

FOLDER = "journal-live-check"
# What GitHub offers to start a repository with.
_STARTERS = ("README.md", "LICENSE", ".gitignore")
_CLIENT = "journal-doctor"
_TEXTS = {"one.md": "# 결정\r\n\r\n한글 and English.\r\n", "둘.md": "Second note.\n"}


def examine_live(launch: Settings, remote: str) -> Iterator[Check]:
    """Raises VaultError, before any write, for the owner's vault or one with other files."""
    settings = settings_for(launch, remote)
    settings.permissions.check_paths([])
    with ExitStack() as stack:
        folder = stack.enter_context(temporary_folder())

        def new_home(tokens: Tokens | None = None) -> Vault:
            kept = settings.model_dump(include={"remote", "branch", "github_api", "timeout"})
            plain = Settings(home=folder / uuid.uuid4().hex[:8], **kept)
            # A copy still knows which host JOURNAL_TOKEN belongs to.
            copy = settings.model_copy(update=dict(plain))
            return stack.enter_context(wire(copy, tokens, paged=False))

        refuse_own_vault(launch, new_home())
        trial = _Trial(new_home)
        yield Check(name="remote", result="ok", message=f"{trial.name} holds no other notes.")
        steps = {
            "commit": trial.commit,
            "read-back": trial.read_back,
            "conflict": trial.conflict,
            "lost reply": trial.lost_reply,
            "read-only": trial.read_only,
        }
        failed = False
        for name, step in steps.items():
            if failed:
                yield Check(name=name, result="skipped", message="It was not checked.")
            else:
                yield (check := run_check(name, step))
                failed = check.result == "failed"


class _Trial:
    def __init__(self, new_home: Callable[..., Vault]) -> None:
        self._new_home = new_home
        self._first, self._second = new_home(), new_home()
        self.name = self._first.name
        self._folder = f"{FOLDER}/{uuid.uuid4().hex[:8]}"
        self._check_scratch()

    def commit(self) -> tuple[Result, str]:
        base = start(self._first.launch)[0]
        self._second.mirror.fetch()  # It stays at this base, for the conflict.
        outcome = self._send(self._first, self._request(base, _TEXTS), "committed")
        if self._first.mirror.store.commit(outcome.commit or "").parents != (base,):
            return "failed", f"The commit {outcome.commit} is not directly on its base."
        return "ok", f"Two notes and their receipt are in one commit, {outcome.commit}."

    def read_back(self) -> tuple[Result, str]:
        vault = self._new_home()
        head = vault.mirror.fetch() or ""
        for name, text in _TEXTS.items():
            blob = vault.mirror.blob(head, f"{self._folder}/{name}")
            if not blob or vault.mirror.store.get(blob).data != text.encode():
                return "failed", f"A new home does not read {name} as it was sent."
        return "ok", "A new home reads both, byte for byte."

    def conflict(self) -> tuple[Result, str]:
        request = self._request(self._second.mirror.head() or "", {"stale.md": "Stale.\n"})
        return self._refused(self._second, request, "conflict", "A write on a stale base")

    def lost_reply(self) -> tuple[Result, str]:
        vault = self._first
        request = self._request(vault.head(), {"lost.md": "Saved once.\n"})
        remote = vault.mirror.remote
        vault.mirror.remote = _LosingAnswers(remote)
        try:
            commit = self._send(vault, request, "committed").commit
        finally:
            vault.mirror.remote = remote
        resent = {self._send(v, request, "committed").commit for v in (vault, self._new_home())}
        if resent != {commit} or vault.mirror.fetch() != commit:
            return "failed", "The resend made another commit."
        return "ok", "Its write was found in history. Resent from two homes, it was saved once."

    def read_only(self) -> tuple[Result, str]:
        settings, token = self._first.settings, None
        if not needs_token(settings):
            return "skipped", "It was not checked: this remote needs no token."
        with suppress(VaultError):
            token = credentials_for(settings).stored("read")
        if not token:
            login = f"journal login --read-only {shell_option('remote', address_of(settings).name)}"
            return "skipped", f"It was not checked: there is no read token. Run `{login}`."
        vault = self._new_home(lambda *_: token)
        request = self._request(vault.head(), {"forbidden.md": "Forbidden.\n"})
        return self._refused(vault, request, "rejected", "A write with the read token")

    def _check_scratch(self) -> None:
        head = self._first.mirror.fetch()
        if head is None:
            return
        mirror = self._first.mirror
        # A vault whose notes were all deleted, or that has only its limits yet, is someone's too.
        paths = [path for path in mirror.history.paths() if not path.startswith(".journal/")]
        paths += [LIMITS_FILE] if mirror.blob(head, LIMITS_FILE) else []
        if others := [p for p in paths if p not in _STARTERS and not p.startswith(f"{FOLDER}/")]:
            raise VaultError(
                "not_empty",
                f"{self.name} has or had other files, such as {quoted(others[0])}, and nothing was "
                "written. Name a new, empty repository.",
            )

    def _request(self, base: str, texts: dict[str, str]) -> dict[str, Any]:
        return {
            "request_id": f"live-{uuid.uuid4()}",
            "base_commit": base,
            "reason": "Check the storage contract",
            "changes": [
                {"op": "create", "path": f"{self._folder}/{name}", "content": text}
                for name, text in texts.items()
            ],
        }

    def _send(self, vault: Vault, request: dict[str, Any], expected: str) -> Outcome:
        pace = Pace(replace(vault.launch, journal=self._first.journal))
        outcome = pace.sent(lambda: vault.write(request, client=_CLIENT))
        if outcome.status != expected:
            said = f"{outcome.status} ({outcome.code}): {outcome.message}"
            raise VaultError(outcome.code or outcome.status, f"Expected {expected}, not {said}")
        return outcome

    def _refused(
        self, vault: Vault, request: dict[str, Any], expected: str, what: str
    ) -> tuple[Result, str]:
        head = self._first.mirror.fetch()
        self._send(vault, request, expected)
        events = (entry.event for entry in vault.journal.entries(request["request_id"]))
        refusal = next((event for event in events if isinstance(event, Refused)), None)
        if self._first.mirror.fetch() != head:
            return "failed", f"{what} moved the branch."
        if refusal is None:
            return "warning", f"{what} was not saved, but the host's refusal was not recognised."
        return "ok", f"{what} was refused ({refusal.cause}). {refusal.detail}"


class _LosingAnswers(Remote):
    """Writes reach the host, and its acknowledgements do not come back."""

    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self.name, self.pace = remote.name, remote.pace

    def fetch(
        self, branch: str | None, store: Store, known: Sequence[str], patience: float
    ) -> tuple[str, str | None]:
        return self._remote.fetch(branch, store, known, patience)

    def push(self, branch: str, old: str | None, new: str, cargo: Cargo, patience: float) -> Answer:
        return _lost(self._remote.push(branch, old, new, cargo, patience))

    def write(self, branch: str, draft: Draft, store: Store, patience: float) -> Answer:
        return _lost(self._remote.write(branch, draft, store, patience))

    def close(self) -> None:
        self._remote.close()


def _lost(answer: Answer) -> Answer:
    return (
        Unanswered(detail="The answer was dropped.") if isinstance(answer, Acknowledged) else answer
    )
