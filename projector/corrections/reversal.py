"""The changes that take one commit back at the head, keeping all that came later."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from journal.errors import VaultError
from journal.paths import is_content, is_note
from journal.request import Delete, Move, Replace, Restore
from journal.text import composed
from projector.corrections.proposal import Obstacle, Proposal
from projector.diff.merge import Overlap, bare_lines, merge
from projector.diff.unified import lines_of
from projector.mirror.lineage import paths_since
from projector.mirror.main_line import main_parent
from projector.mirror.mirror import Mirror
from projector.mirror.renames import Changed
from projector.mirror.snapshot import readable_text, rough_text
from projector.status.reverted import without_undone
from projector.write.plan import LOCAL_FAULTS
from projector.write.workspace import Workspace


@dataclass
class Reversal:
    mirror: Mirror
    commit: str
    proposal: Proposal
    """Takes the changes, and the obstacles."""
    undone: Container[str] = ()
    """The later commits that the proposal has taken back already."""

    @property
    def workspace(self) -> Workspace:
        return self.proposal.workspace

    def take_back(
        self, changes: list[Changed], attachments: list[Changed], moves: Sequence[Move]
    ) -> None:
        """`moves` are those of the write's request, if it is known."""
        places = {change: self._place(change) for change in changes}
        # Moving notes back rewrites links, so the notes are taken as they are before that.
        workspace = self.workspace
        unmoved = workspace.copy() if any(c.old_path for c in (*changes, *attachments)) else None
        found = {c: workspace.content(at) for c, at in places.items() if workspace.blob(at)}
        places |= {change: change.path for change in attachments}
        for move in reversed(moves or _folder_moves(places)):
            if move.of_folder:
                self._move_folder_back(move.back, places)
        self._put_back(attachments)
        # New notes go first, to free their names. Moves rewrite links, so edits come last.
        for change in sorted(
            changes, key=lambda change: (bool(change.before), not change.old_path)
        ):
            try:
                if change.before is None:
                    self._remove(change, places[change])
                elif change.old_path:
                    places[change] = self._move_back(change, places[change])
            except VaultError as error:
                self._blocked(change.path, error)
        for change in changes:
            try:
                if change.after is None:
                    self._bring_back(change)
                elif change.before:
                    self._edit_back(change, places[change], found.get(change))
            except VaultError as error:
                self._blocked(change.path, error)
        if unmoved:
            self._keep_older_links(unmoved, {*places.values(), *(c.path for c in changes)})

    def _keep_older_links(self, unmoved: Workspace, own: set[str]) -> None:
        """A link that named a note's new path before the note came there must not follow it back.

        `own` are the paths of the write's own notes, which have been seen to.
        """
        for path in self.workspace.paths_changed_from(unmoved):
            then = (
                self.mirror.blob(self.commit, path) if is_note(path) and path not in own else None
            )
            if then and unmoved.blob(path) and self.workspace.blob(path):
                older, now = set(lines_of(self._text(then))), self.workspace.text(path)
                pairs = zip(lines_of(unmoved.text(path)), lines_of(now), strict=False)
                if (text := "".join(old if old in older else new for old, new in pairs)) != now:
                    self.proposal.add(Replace(path=path, content=text))

    def _place(self, change: Changed) -> str:
        return paths_since(self.mirror, self.proposal.head, self.commit, change.path, self.undone)[
            -1
        ]

    def _put_back(self, attachments: list[Changed]) -> None:
        """An attachment has no lines to merge, so any later change to one is an obstacle."""
        ends = [
            end
            for c in attachments
            for end in (
                [(c.path, None, c.after), (c.old_path, c.before, None)]
                if c.old_path
                else [(c.path, c.before, c.after)]
            )
        ]
        # New files go first, to free their names.
        for path, before, after in sorted(ends, key=lambda end: bool(end[1])):
            try:
                if (now := self.workspace.blob(path)) not in (before, after):
                    raise VaultError("overlap", "It was changed, moved or deleted later.")
                if now != before:
                    back = Restore(path=path, commit=self._parent) if before else Delete(path=path)
                    self.proposal.add(back)
            except VaultError as error:
                self._blocked(path, error)

    def _remove(self, change: Changed, path: str) -> None:
        if self.workspace.find(path):
            if bare_lines(self._now(path)) != bare_lines(self._text(change.after)):
                raise VaultError("overlap", "The write made this note, and it was changed later.")
            self.proposal.add(Delete(path=path))

    def _move_folder_back(self, back: Move, places: dict[Changed, str]) -> None:
        """One change for all, if the folder holds just what came. Else each note goes by itself."""
        came = {
            c: c.old_path
            for c in places
            if c.old_path and back.destination(c.path) == composed(c.old_path)
        }
        held = (*self.workspace.paths(), *filter(is_content, self.workspace.attachments()))
        if {c.path for c in came} == set(filter(back.destination, held)):
            # If this fails, each file is moved back alone, and the one at fault is reported.
            with suppress(VaultError):
                self.proposal.add(back)
                places |= {c: self.workspace.existing(old) for c, old in came.items()}

    def _move_back(self, change: Changed, path: str) -> str:
        assert change.old_path
        if path not in (change.path, change.old_path):
            raise VaultError("overlap", f"It was moved again later, to {path}.")
        if path == change.path and self.workspace.find(path):
            self.proposal.add(Move(path=path, to=change.old_path))
            return change.old_path
        return path

    def _bring_back(self, change: Changed) -> None:
        if not self.workspace.find(change.path):
            self.proposal.add(Restore(path=change.path, commit=self._parent))
        elif self._now(change.path) != self._text(change.before):
            raise VaultError("overlap", "The write deleted this note, and there is a new one now.")

    def _edit_back(self, change: Changed, path: str, found: bytes | None) -> None:
        if not self.workspace.find(path):
            raise VaultError("overlap", "It was deleted later.")
        store = self.mirror.store
        before, after = (readable_text(store, blob or "") for blob in (change.before, change.after))
        if found == store.content(change.after or "") and path == (change.old_path or change.path):
            if self.workspace.content(path) != store.get(change.before or "").data:
                self.proposal.add(Restore(path=path, commit=self._parent))
            return
        if before is None or after is None:
            raise VaultError("overlap", "It was changed later, and is not text that can be merged.")
        now = self.workspace.text(path)
        at_head = now if found is None else rough_text(found)
        then, since = without_undone(
            self.mirror, self.proposal.head, self.commit, change.path, before, after
        )
        merged = merge(since, at_head, then, join_at_end=True)
        if merged.text == at_head and (then, since) != (before, after):
            # Among repeating lines, the wrong one may have been taken for an undone write's.
            own = merge(after, at_head, before, join_at_end=True)
            merged = merged if own.text is None else own
        if merged.too_large:
            raise VaultError(
                "overlap", "It was changed later, and the changes are too large to tell apart."
            )
        self.proposal.obstacles += [_obstacle(path, overlap) for overlap in merged.overlaps]
        if merged.text is not None:
            # Moving back has rewritten links line for line. Lines that came later keep that.
            relinked, old = (
                dict(zip(lines_of(at_head), lines_of(now), strict=False)),
                set(lines_of(before)),
            )
            text = "".join(k if k in old else relinked.get(k, k) for k in lines_of(merged.text))
            if text != now:
                self.proposal.add(Replace(path=path, content=text))

    def _blocked(self, path: str, error: VaultError) -> None:
        if error.code in LOCAL_FAULTS:
            raise error
        self.proposal.obstacles.append(Obstacle(path=path, why=error.message))

    @property
    def _parent(self) -> str:
        return main_parent(self.mirror, self.commit) or ""

    def _now(self, path: str) -> str:
        return rough_text(self.workspace.content(path))

    def _text(self, blob: str | None) -> str:
        return rough_text(self.mirror.store.get(blob or "").data)


def _folder_moves(changes: Iterable[Changed]) -> list[Move]:
    """The folders that several files may have moved with, by what their two paths end in."""
    found = Counter[tuple[str, str]]()
    for change in changes:
        old, new = (change.old_path or change.path).split("/"), change.path.split("/")
        if old != new and old[-1] == new[-1]:
            while len(old) > 1 and len(new) > 1 and old[-1] == new[-1]:
                del old[-1], new[-1]
            found["/".join(old), "/".join(new)] += 1
    return [Move(path=old, to=new) for (old, new), files in found.items() if files > 1]


def _obstacle(path: str, overlap: Overlap) -> Obstacle:
    return Obstacle(
        path=path,
        why="A later change touches the same lines.",
        line=overlap.line,
        before=overlap.theirs,
        written=overlap.base,
        now=overlap.ours,
    )
