"""What a process can be asked to do. Each runs in a task, so it can be overtaken or killed."""

from tests.simulation.oracle import READ

EXPECTED_ERRORS = ("unreachable", "in_doubt", "stale_base", "not_empty", "folder_busy")
"""What the network and other writers can cause. Any other error fails the history."""
ALSO_EXPECTED = {
    "undo": ("commit_not_found", "request_not_found", "nothing_to_undo", "unauthorized"),
    "checkin": ("commit_not_found",),
    "sync": ("commit_not_found",),
}


def _read(world, vault, call):
    try:
        reading = vault.read(READ)
    finally:
        vault.launch.close_index()
    notes = {note.path: note.content for note in reading.notes if note.content is not None}
    world.oracle.on_read(reading.commit, notes)


def _write(world, vault, call):
    """The oracle is told a carried request's changes; the product is not."""
    carried = "changes_from" in call.request
    outcome = vault.write(call.request | {"changes": None} if carried else call.request)
    if carried:
        world.note(f"carry {outcome.status}")
    return outcome


def _replay(world, vault, call):
    return vault.replay(apply=call.kind == "replay")


def _sync(world, vault, call):
    arguments = call.request or {"folder": world.machines[call.machine].editor.folder}
    return vault.sync(**arguments, apply=True)


def _purge(world, vault, call):
    return vault.purge(apply=True)


CALLS = {
    "write": _write,
    "status": lambda _, vault, call: vault.status(call.request["request_id"]),
    "dismiss": lambda _, vault, call: vault.dismiss(call.request["request_id"]),
    "overview": lambda _, vault, call: vault.overview(),
    "resume": lambda _, vault, call: list(vault.resume_all()),
    "retry": lambda _, vault, call: vault.retry(apply=True),
    "read": _read,
    "undo": lambda _, vault, call: vault.undo(call.request["commit"], apply=True),
    "export": lambda world, vault, call: vault.export(world.machines[call.machine].export),
    "checkin": lambda world, vault, call: vault.checkin(
        world.machines[call.machine].export, apply=True
    ),
    "sync": _sync,
    "purge": _purge,
    "preview": _replay,
    "replay": _replay,
    "rebuild": lambda _, vault, call: vault.rebuild(),
    "backup": lambda world, vault, _: vault.backup(world.backup_file),
    "restore": lambda world, vault, _: vault.restore(world.backup_file),
}
