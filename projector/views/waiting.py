"""What a read says of the saves that this machine holds and the vault does not have yet."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from journal.errors import VaultError, explained
from journal.request import Change, Frozen, Move
from journal.state import State
from journal.text import folded, one_line
from projector.launch import Launch
from projector.plumbing.fitting import size_of, within
from projector.plumbing.wording import counted, named
from projector.status.spelled_out import spelled_out
from projector.status.waiting import waiting

_LINE_BYTES = 650
_PATHS_SHOWN = 2
_SMALLEST_TEXT_BYTES = 300


class WaitingRequest(Frozen):
    request_id: str
    paths: tuple[str, ...]
    """The first few."""
    more_paths: int = 0

    @property
    def text(self) -> str:
        more = [f"{self.more_paths:,} more"] * bool(self.more_paths)
        return f"{self.request_id} ({', '.join([*map(named, self.paths), *more])})"


class Waiting(Frozen):
    count: int = 0
    requests: tuple[WaitingRequest, ...] = ()
    """The oldest few."""
    fault: str | None = None
    """Why the journal could not be asked."""

    @property
    def summary(self) -> str:
        if self.fault:
            return f"waiting: not known, since the journal cannot be read ({self.fault})."
        rows = [request.text for request in self.requests]
        rows += [f"{self.count - len(rows):,} more"] * (self.count > len(rows))
        return f"waiting: {counted(self.count, 'request')} not saved yet: {'; '.join(rows)}."

    @property
    def text(self) -> str:
        cure = " To save them: vault_write with only changes_from: [IDs], or `journal sync`."
        return self.summary + cure * (not self.fault)


class UnsavedText(Frozen):
    request_id: str
    path: str
    changes: str
    """What the request would do to the note, spelled out."""


class Backlog(NamedTuple):
    states: Sequence[State] = ()
    line: Waiting | None = None

    def paths(self) -> list[str]:
        return list(dict.fromkeys(path for state in self.states for path in _paths(state)))

    def texts(self, paths: Sequence[str], room: int) -> Iterator[UnsavedText]:
        """Of these notes, oldest first, until `room` bytes are used."""
        wanted = {folded(path): path for path in paths}
        for state in self.states:
            by_path: dict[str, list[Change]] = {}
            for change in state.request.changes if state.request else ():
                ends = (change.path, change.to) if isinstance(change, Move) else (change.path,)
                for path in filter(None, (wanted.get(folded(end)) for end in ends)):
                    by_path.setdefault(path, []).append(change)
            for path, changes in by_path.items():
                if (room := room - size_of(path + state.request_id) - 150) < _SMALLEST_TEXT_BYTES:
                    return
                text = spelled_out(state.request_id, changes, room)
                room -= size_of(text)
                yield UnsavedText(request_id=state.request_id, path=path, changes=text)


def backlog(launch: Launch) -> Backlog:
    """The notes can be read though the journal cannot."""
    try:
        states = waiting(launch)
    except (VaultError, OSError) as error:
        return Backlog(line=Waiting(fault=explained(error).code))
    rows = within(map(_row, states), _LINE_BYTES, lambda row: size_of(row.text), at_least=1)
    return Backlog(states, Waiting(count=len(states), requests=tuple(rows)) if states else None)


def _paths(state: State) -> list[str]:
    return list(dict.fromkeys(state.request.paths if state.request else ()))


def _row(state: State) -> WaitingRequest:
    paths = _paths(state)
    shown = tuple(one_line(path, 80) for path in paths[:_PATHS_SHOWN])
    return WaitingRequest(
        request_id=state.request_id, paths=shown, more_paths=len(paths) - len(shown)
    )
