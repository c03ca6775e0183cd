"""Finds the credentials that a replay would bring back, after their removal on purpose."""

from collections.abc import Iterable, Iterator
from functools import cache

from journal.text import quoted
from projector.checks.secrets import Secret, find_secrets, find_token
from projector.launch import Launch
from projector.mirror.receipts import Receipt
from projector.write.screen import text_in

_File = tuple[str, str | None]
"""A path and its new blob."""


class Leaks:
    def __init__(self, source: Launch, target: Launch, head: str | None) -> None:
        """`head` is the target's. A credential that it holds in the same files is not brought."""
        self._source, self._target, self._head = source, target, head
        self._tokens = source.own_tokens()
        self._in_blob = cache(self._find_in_blob)

    def of_write(self, receipt: Receipt) -> str | None:
        """Where the first one stands, in words that do not quote it."""
        return self._first(receipt.reason, [(file.path, file.after) for file in receipt.files])

    def of_commit(self, commit_id: str) -> str | None:
        store = self._source.mirror.store.hiding(())
        commit = store.commit(commit_id)
        parent = store.commit(commit.parents[0]).tree if commit.parents else None
        changes = store.changes(parent, commit.tree)
        return self._first(commit.message, [(path, after) for path, _, after in changes])

    def _first(self, reason: str, files: list[_File]) -> str | None:
        for secret in self._find("\n".join([reason, *(path for path, _ in files)])):
            return f"Its reason or a path holds a credential ({secret.kind})."
        for path, blob in files:
            for secret in self._in_blob(self._source, blob):
                if secret.value not in self._held(path for path, _ in files):
                    return f"It would bring back {secret!r} of {quoted(path)}."
        return None

    def _held(self, paths: Iterable[str]) -> Iterator[str]:
        for path in paths:
            blob = self._head and self._target.mirror.blob(self._head, path)
            yield from (secret.value for secret in self._in_blob(self._target, blob))

    def _find_in_blob(self, side: Launch, blob: str | None) -> list[Secret]:
        if not blob:
            return []
        if side.mirror.store.has(blob):
            return self._find(text_in(side.mirror.store.get(blob).data))
        with side.journal.reading() as transaction:
            return self._find(text_in(transaction.stored.get(blob) or b""))

    def _find(self, text: str) -> list[Secret]:
        own = find_token(text, self._tokens)
        return [own] if own else find_secrets(text)
