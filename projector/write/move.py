"""Moves a note or a folder's notes in a workspace, together with the links to them."""

import re
from functools import cache, cached_property
from urllib.parse import unquote

from journal.errors import VaultError
from journal.paths import path_fault
from journal.request import MAX_CHANGES, Move, Request
from journal.text import counted, folded, quoted
from projector.notes import relink
from projector.notes.facts import facts_of
from projector.notes.frontmatter import find_frontmatter, frontmatter_end
from projector.notes.near import suggestion
from projector.notes.resolve import by_name, name_of
from projector.write.workspace import Workspace

_NAMING = re.compile("supersede|alias", re.I)


class Mover:
    """Does not use the index, so that a write never waits for one."""

    def __init__(self, workspace: Workspace, request: Request) -> None:
        self._workspace = workspace
        self._request = request
        self._changes = len(request.changes)

    def move(self, change: Move) -> None:
        """A folder's notes move at once, so that the links among them stay as they are."""
        workspace = self._workspace
        wanted = (
            self._inside(change)
            if change.of_folder
            else {workspace.existing(change.path): change.to}
        )
        before = by_name(workspace.paths())
        contents = {old: workspace.content(old) for old in wanted}
        for old in wanted:
            workspace.remove(old)
        places = {}
        for old, to in wanted.items():
            places[old] = workspace.vacant(to)
            workspace.put(places[old], contents[old])
        after = by_name(workspace.paths())
        origins = {new: old for old, new in places.items()}
        concerned = sorted({*self._mentioning, *workspace.changed})
        notes = {p: origins.get(p, p) for p in concerned if workspace.find(p) == p}
        aliases = cache(lambda: self._aliases(notes))
        move = relink.Move(
            places,
            before.__getitem__,
            after.__getitem__,
            self._exists,
            lambda alias: aliases().get(alias, ()),
        )
        for note, old_path in notes.items():
            self._relink(note, old_path, move)

    def _aliases(self, notes: dict[str, str]) -> dict[str, list[str]]:
        """The old paths of `notes`, by alias."""
        found: dict[str, list[str]] = {}
        for path, old_path in notes.items():
            text = self._workspace.content(path).decode(errors="replace")
            for alias in (
                set(map(folded, facts_of(text).aliases)) if "alias" in text.lower() else ()
            ):
                found.setdefault(alias, []).append(old_path)
        return found

    def _inside(self, change: Move) -> dict[str, str]:
        """Where each of the folder's notes goes. One whose name cannot be written stays."""
        paths = self._workspace.paths()
        wanted = {p: to for p in paths if (to := change.destination(p)) and not path_fault(to)}
        if not wanted:
            folders = {path.rpartition("/")[0] for path in paths} - {""}
            raise VaultError(
                "note_not_found",
                f"There is no folder {quoted(change.path)} with notes to move."
                f"{suggestion(change.path.removesuffix('/'), [*sorted(folders), *paths])} "
                "A note's path ends in .md, and other files cannot be moved.",
            )
        self._changes += len(wanted) - 1
        if self._changes > MAX_CHANGES:
            raise VaultError(
                "too_large",
                f"{quoted(change.path)} has {counted(len(wanted), 'note')}. Each counts as a "
                f"change, and a request holds {MAX_CHANGES}. First move its subfolders, or up to "
                f"{MAX_CHANGES} of its notes, in requests of their own.",
            )
        return wanted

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
        """The base's notes that may use a name that this request moves from or to."""
        base, found = self._workspace.base, []
        moves, named = self._request.moves, self._request.paths
        names = {
            name_of(path) for move in moves if not move.of_folder for path in (move.path, move.to)
        }
        for move in (move for move in moves if move.of_folder):
            names |= {name_of(path) for path in (*base.notes, *named) if move.destination(path)}
        for path, blob in base.notes.items():
            text = base.store.get(blob).data.decode(errors="replace")
            if any(name in form for form in map(folded, _spellings(text)) for name in names):
                found.append(path)
        return found

    def _exists(self, path: str) -> bool:
        return self._workspace.base.locate(path) is not None


def _spellings(text: str) -> set[str]:
    """Texts in which every name that the note links to, supersedes or goes by can be found."""
    forms = set()
    if "[" in text or "<" in text:
        forms |= {text, unquote(text).replace("\\", ""), text.replace("''", "'")}
    head = text[: frontmatter_end(text)]
    if _NAMING.search(head):
        # YAML may fold a name over lines, or spell it with escapes.
        forms |= {head, " ".join(head.replace("''", "'").split())}
        if "\\" in head and (frontmatter := find_frontmatter(text)):
            forms.add(" ".join(value for p in frontmatter.properties for value in p.values))
    return forms
