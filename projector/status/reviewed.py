"""What the owner has seen and dismissed on this machine. It is kept beside the journal."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from journal.errors import VaultError
from journal.folder import make_folder
from journal.request import Frozen
from projector.launch import Launch
from projector.plumbing.files import write_atomically


class LastReview(Frozen):
    time: datetime
    head: str
    seq: int
    """The journal's last event."""


class Reviewed(Frozen):
    last: LastReview | None = None
    dismissed: tuple[str, ...] = ()
    """Commits."""


def reviewed(launch: Launch) -> Reviewed:
    return _read(launch).get(_branch(launch), Reviewed())


def remember(launch: Launch, change: Callable[[Reviewed], Reviewed]) -> None:
    make_folder((file := _file(launch)).parent)
    with FileLock(file.with_suffix(".lock")):
        changed = _read(launch) | {_branch(launch): change(reviewed(launch))}
        write_atomically(file, TypeAdapter(dict[str, Reviewed]).dump_json(changed), private=True)


def _read(launch: Launch) -> dict[str, Reviewed]:
    """By branch."""
    try:
        stored = _file(launch).read_bytes()
        return TypeAdapter(dict[str, Reviewed]).validate_json(stored, extra="ignore")
    except FileNotFoundError:
        return {}
    except ValidationError:
        raise VaultError(
            "file_error", f"{_file(launch)} is damaged. Delete it; dismissed commits come back."
        ) from None


def _branch(launch: Launch) -> str:
    return launch.mirror.branch.name or ""


def _file(launch: Launch) -> Path:
    return launch.journal.path.with_suffix(".review.json")
