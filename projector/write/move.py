"""Moves a note in a workspace, together with the links to it."""

from functools import cached_property
from urllib.parse import unquote

from journal.errors import VaultError
from journal.request import Move, Request
from journal.text import folded, quoted
from projector.notes import relink
from projector.notes.resolve import by_name, name_of
from projector.write.workspace import Workspace


class Mover:
    """Does not use the index, so that a write never waits for one."""

    def __init__(self, workspace: Workspace, request: Request) -> None:
        self._workspace = workspace
        moves = [change for change in request.changes if isinstance(change, Move)]
        self._names = {name_of(path) for move in moves for path in (move.path, move.to)}

    def move(self, path: str, to: str) -> None:
        workspace = self._workspace
        old = workspace.existing(path)
        before, content = by_name(workspace.paths()), workspace.content(old)
        workspace.remove(old)
        new = workspace.vacant(to)
        workspace.put(new, content)
        after = by_name(workspace.paths())
        move = relink.Move(old, new, before.__getitem__, after.__getitem__, self._exists)

        for note in sorted({*self._mentioning, *workspace.changed}):
            if workspace.find(note) == note:
                self._relink(note, old if note == new else note, move)

    def _relink(self, path: str, old_path: str, move: relink.Move) -> None:
        rough = self._workspace.content(path).decode(errors="replace")
        if (rewritten := relink.relink(rough, old_path, move)) != rough:
            try:
                self._workspace.text(path)
            except VaultError as error:
                reason = f"The move would break a link in {quoted(path)}, which cannot be edited."
                raise VaultError(error.code, f"{reason} {error.message}") from None
            self._workspace.put(path, rewritten.encode())

    @cached_property
    def _mentioning(self) -> list[str]:
        """The base's notes that may link to a name that this request moves from or to."""
        base, found = self._workspace.base, []
        for path, blob in base.notes.items():
            text = base.store.get(blob).data.decode(errors="replace")
            if "[" in text:
                spellings = {text, unquote(text).replace("\\", ""), text.replace("''", "'")}
                if any(name in form for form in map(folded, spellings) for name in self._names):
                    found.append(path)
        return found

    def _exists(self, path: str) -> bool:
        return self._workspace.base.locate(path) is not None
