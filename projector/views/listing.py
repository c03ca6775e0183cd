"""The notes under a folder, with titles and descriptions."""

from collections import Counter
from functools import partial

from journal.request import Frozen
from journal.text import folded, quoted
from projector.index.graph import Graph
from projector.launch import Launch
from projector.markdown.facts import Facts
from projector.markdown.suggest import suggestion
from projector.mirror.snapshot import Snapshot, misnamed_remark
from projector.plumbing.wording import counted
from projector.views.note_status import index_remark, superseded_by
from projector.views.pin import Pin, folder_of, pin
from projector.views.reply import Reply, framed, paged, remarks


class Folder(Frozen):
    path: str
    notes: int

    @property
    def text(self) -> str:
        return f"{self.path}/ ({counted(self.notes, 'note')})"


class Listed(Frozen):
    path: str
    title: str
    description: str
    superseded_by: str | None = None

    @property
    def text(self) -> str:
        title = "" if self.path.removesuffix(".md").endswith(self.title) else self.title
        superseded = self.superseded_by and f"superseded by {self.superseded_by}"
        return " | ".join(filter(None, [self.path, title, self.description, superseded]))


class Listing(Reply):
    total: int
    folders: tuple[Folder, ...] = ()
    notes: tuple[Listed, ...] = ()

    def body(self) -> list[str]:
        rows = [folder.text for folder in self.folders] + [note.text for note in self.notes]
        summary = f"{counted(self.total, 'note')}, subfolders included: path | title | description"
        return [summary, framed("\n".join(rows))] if rows else []


def listing(launch: Launch, folder: str | None, commit: str | None, cursor: str | None) -> Listing:
    at = pin(launch, commit, cursor, "list", folder_of(folder))

    def answer(graph: Graph) -> Listing:
        return at.fitted(partial(listing_page, at, graph, folder_of(folder)))

    # A list needs no index, and a first one must not wait for it.
    return launch.indexer.with_graph(at.view.snapshot, answer, build=False)


def listing_page(at: Pin, graph: Graph, folder: str, page: int) -> Listing:
    snapshot = graph.snapshot
    paths = under(snapshot, folder)
    left_out = misnamed_remark(snapshot.misnamed, folder)
    if not paths and folder and not left_out:
        return Listing(**at.opening, result="not_found", total=0, note=no_folder(snapshot, folder))
    if not paths:
        note = left_out or "The vault has no notes yet."
        return Listing(**at.opening, result="complete", total=0, note=note)
    depth = folder.count("/") + 1 if folder else 0
    counts = Counter("/".join(p.split("/")[: depth + 1]) for p in paths if p.count("/") > depth)
    paths.sort(key=lambda path: path.count("/") > depth)

    def row(path: str) -> Folder | Listed:
        if path.endswith("/"):
            return Folder(path=path[:-1], notes=counts[path[:-1]])
        return listed(graph, path)

    items = [*(f"{name}/" for name in counts), *paths]
    rows, cursor = paged(at.place, map(row, items[at.place.item :]), page)
    return Listing(
        **at.opening,
        result="cut" if cursor else "complete",
        cursor=cursor,
        note=remarks(left_out, index_remark(graph)),
        total=len(paths),
        folders=tuple(r for r in rows if isinstance(r, Folder)),
        notes=tuple(r for r in rows if isinstance(r, Listed)),
    )


def listed(graph: Graph, path: str) -> Listed:
    facts = graph.facts(path)
    return Listed(
        path=path,
        title=title_of(path, facts),
        description=facts.description,
        superseded_by=superseded_by(graph, path),
    )


def title_of(path: str, facts: Facts) -> str:
    return facts.title or path.rpartition("/")[2].removesuffix(".md")


def under(snapshot: Snapshot, folder: str) -> list[str]:
    prefix = f"{folded(folder)}/"
    return [path for path in snapshot.notes if not folder or folded(path).startswith(prefix)]


def no_folder(snapshot: Snapshot, folder: str) -> str:
    folders = {path.rpartition("/")[0] for path in snapshot.notes} - {""}
    return f"No folder {quoted(folder)} holds notes.{suggestion(folder, sorted(folders))}"
