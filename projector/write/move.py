"""Moves a note or a folder's files in a workspace, together with the links to them."""

from functools import cached_property

from journal.errors import VaultError
from journal.paths import place_fault
from journal.request import Move, Request
from journal.text import quoted
from projector.index.graph import Graph
from projector.markdown import relink
from projector.markdown.resolve import name_of
from projector.markdown.suggest import suggestion
from projector.mirror.snapshot import rough_text
from projector.write.workspace import Workspace


class Mover:
    """Its graphs have no index, so that a plan depends on its base commit alone."""

    def __init__(self, workspace: Workspace, request: Request) -> None:
        self._workspace = workspace
        self._request = request

    def move(self, change: Move) -> None:
        """A folder's files move at once, so that the links among them stay as they are."""
        workspace = self._workspace
        wanted = (
            self._inside(change)
            if change.of_folder
            else {workspace.existing(change.path): change.to}
        )
        before = self._graph()
        contents = {old: workspace.content(old) for old in wanted}
        for old in wanted:
            workspace.remove(old)
        places = {}
        for old, to in wanted.items():
            places[old] = workspace.vacant(to)
            workspace.put(places[old], contents[old])
        move = relink.Move(places, before.named, self._graph().named, self._exists, before.aliased)
        origins = {new: old for old, new in places.items()}
        for path in sorted({*self._mentioning, *workspace.changed}):
            if workspace.find(path) == path:
                self._relink(path, origins.get(path, path), move)

    def _graph(self) -> Graph:
        return Graph(self._workspace.base, unsaved=self._workspace.unsaved_notes)

    def _inside(self, change: Move) -> dict[str, str]:
        """Where each of the folder's files goes. One whose name cannot be written stays."""
        notes = self._workspace.paths()
        paths = (*notes, *self._workspace.attachments())
        wanted = {p: to for p in paths if (to := change.destination(p)) and not place_fault(to)}
        if not wanted:
            folders = {path.rpartition("/")[0] for path in notes} - {""}
            raise VaultError(
                "note_not_found",
                f"There is no folder {quoted(change.path)} with files to move."
                f"{suggestion(change.path.removesuffix('/'), [*sorted(folders), *notes])} "
                "A note's path ends in .md, and other files move only with their folder.",
            )
        return wanted

    def _relink(self, path: str, old_path: str, move: relink.Move) -> None:
        rough = rough_text(self._workspace.content(path))
        if (rewritten := relink.relink(rough, old_path, move)) != rough:
            try:
                self._workspace.text(path)
            except VaultError as error:
                reason = f"The move would break a link in {quoted(path)}, which cannot be edited."
                raise VaultError(error.code, f"{reason} {error.message}") from None
            self._workspace.put(path, rewritten.encode())

    @cached_property
    def _mentioning(self) -> list[str]:
        """The base's notes that may use a name that this request moves from or to."""
        base = self._workspace.base
        moves, named = self._request.moves, self._request.paths
        names = {
            name_of(path) for move in moves if not move.of_folder for path in (move.path, move.to)
        }
        for move in (move for move in moves if move.of_folder):
            paths = (*base.notes, *(path for path, _ in base.attachments()), *named)
            names |= {name_of(path) for path in paths if move.destination(path)}
        return Graph(base).mentioning(names)

    def _exists(self, path: str) -> bool:
        return self._workspace.base.locate(path) is not None
