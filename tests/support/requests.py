"""Short ways to spell write requests."""

import itertools
from contextlib import contextmanager
from unittest.mock import patch

from journal.events import Unsent
from projector.remotes.remote import Unreachable

_numbers = itertools.count(1)


def request(base, *changes, request_id=None, reason="Test"):
    return {
        "request_id": request_id or f"request-{next(_numbers)}",
        "base_commit": base,
        "reason": reason,
        "changes": list(changes),
    }


def change(op, path, **fields):
    return {"op": op, "path": path, **fields}


def create(path="note.md", content="text\n"):
    return change("create", path, content=content)


def replace(path, content):
    return change("replace", path, content=content)


def save(vault, *changes, **options):
    """Writes on the vault's head."""
    return vault.write(request(vault.head(), *changes, **options))


def said(outcome):
    return outcome.status, outcome.code


@contextmanager
def offline(vault):
    """The remote cannot be reached, and calls give up on it at once."""
    remote = vault.mirror.remote
    with (
        patch.object(remote, "fetch", side_effect=Unreachable("Offline.", lasting=True)),
        patch.object(remote, "write", return_value=Unsent(detail="Offline.")),
    ):
        yield
