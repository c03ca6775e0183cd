"""Short ways to spell write requests."""

import itertools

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
