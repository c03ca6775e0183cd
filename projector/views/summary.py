"""The vault, or one folder, at a glance: under 4 KB however many notes there are."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Protocol, TypeVar

from journal.errors import VaultError
from journal.request import Frozen
from journal.text import folded
from projector.index.graph import Graph, IndexedGraph
from projector.launch import Launch
from projector.mirror.history import History
from projector.mirror.snapshot import misnamed_remark
from projector.plumbing.fitting import size_of, within
from projector.plumbing.wording import counted, moment, named
from projector.search.selection import commonest
from projector.views.listing import Folder, Listed, Listing, listed, listing_page, under
from projector.views.note_status import time_of
from projector.views.pin import Pin, folder_of, pin
from projector.views.reply import framed, remarks

_RULES = re.compile(
    r"readme|agents|claude|gemini|contributing|conventions?|guidelines?|style[ _-]?guide"
    r"|(?:.*[ _-])?rules|.*(?:규칙|규약|지침|컨벤션)"
)
_OF_A_FOLDER = ("readme", "contributing")
_INDEX_SECONDS = 5
_RULES_TEXT = 1_000
# The room of each part, in bytes. With the lines around them, they stay under 4 KB.
_FOLDERS, _RULE_NOTES, _LATEST, _NAMES, _NOTES = 900, 450, 750, 330, 550


class Counted(Frozen):
    name: str
    notes: int

    @property
    def text(self) -> str:
        return f"{self.name} ({self.notes:,})"


class Latest(Frozen):
    path: str
    changed: datetime
    by: str

    @property
    def text(self) -> str:
        return f"{self.path} | {moment(self.changed)} by {self.by}"


class Summary(Listing):
    """`notes` has only those directly in the folder."""

    more_folders: int = 0
    more_notes: int = 0
    rules: tuple[str, ...] = ()
    rules_text: str | None = None
    """All of the first of `rules`, if that is short and at the root."""
    tags: tuple[Counted, ...] = ()
    properties: tuple[Counted, ...] = ()
    latest: tuple[Latest, ...] = ()

    def body(self) -> list[str]:
        lines = [f"{counted(self.total, 'note')}, at a glance", framed("\n".join(self.rows()))]
        if self.rules_text:
            lines += [f"all of {named(self.rules[0])}:", framed(self.rules_text)]
        return lines

    def rows(self) -> list[str]:
        rows = [folder.text for folder in self.folders]
        rows += [f"and {counted(self.more_folders, 'more folder')}"] * bool(self.more_folders)
        rows += [note.text for note in self.notes]
        rows += [f"and {counted(self.more_notes, 'more note')} here"] * bool(self.more_notes)
        rows += [f"rules may be in: {', '.join(self.rules)}"] * bool(self.rules)
        for label, names in (("tags", self.tags), ("properties", self.properties)):
            rows += [f"{label}: {', '.join(name.text for name in names)}"] * bool(names)
        return rows + [f"changed: {row.text}" for row in self.latest]


def summary(
    launch: Launch,
    folder: str | None,
    depth: int,
    standing_notes: Sequence[str],
    commit: str | None,
) -> Listing:
    """`standing_notes` are the owner's own choice of rules, and come before those found by name."""
    if depth < 1:
        raise VaultError("invalid_request", "depth is 1 or more. Leave it out for every note.")
    at = pin(launch, commit, None, "list", folder_of(folder))
    answer = partial(_answer, at, folder_of(folder), depth, standing_notes)
    return launch.indexer.with_graph(at.view.snapshot, answer, min(launch.timeout, _INDEX_SECONDS))


def _answer(
    at: Pin, folder: str, depth: int, standing_notes: Sequence[str], graph: Graph
) -> Listing:
    history = at.view.mirror.history
    snapshot = graph.snapshot
    if not (paths := under(snapshot, folder)):
        return listing_page(at, graph, folder, 0)
    level = folder.count("/") + 1 if folder else 0
    counts = Counter(
        "/".join(parts[:end])
        for parts in (path.split("/") for path in paths)
        for end in range(level + 1, min(level + depth + 1, len(parts)))
    )
    largest = (Folder(path=path, notes=count) for path, count in counts.most_common())
    rules = [row.path for row in _within(_rules(graph, paths, standing_notes, level), _RULE_NOTES)]
    short = next((p for p in rules if "/" not in p and size_of(graph.text(p)) <= _RULES_TEXT), None)
    text = graph.text(short).strip() if short else ""
    rules.sort(key=lambda path: path != short)
    # The rules' text and the line on waiting requests take their room from the three longest parts.
    taken = size_of(f"{at.backlog.line.text if at.backlog.line else ''}{text}") + 150 * bool(text)
    share = 1 - taken / (_FOLDERS + _LATEST + _NOTES)
    folders = sorted(_within(largest, int(_FOLDERS * share)), key=lambda row: row.path)
    here = [path for path in paths if path.count("/") == level]
    notes = _within(map(_brief, (listed(graph, path) for path in here)), int(_NOTES * share))
    index = graph.index if isinstance(graph, IndexedGraph) else None
    tags, properties = (
        _within(
            (Counted(name=name, notes=n) for name, n in commonest(index, kind, folder)),
            _NAMES,
        )
        if index
        else ()
        for kind in ("tags", "properties")
    )
    unknown = None if index else "Tags and properties come once the index is built."
    return Summary(
        **at.opening,
        result="complete" if index else "partial",
        note=remarks(unknown, graph.index_fault, misnamed_remark(snapshot.misnamed, folder)),
        total=len(paths),
        folders=tuple(folders),
        more_folders=len(counts) - len(folders),
        notes=notes,
        more_notes=len(here) - len(notes),
        rules=tuple(rules),
        rules_text=text or None,
        tags=tags,
        properties=properties,
        latest=_within(islice(_latest(history, at.commit, set(paths)), 6), int(_LATEST * share)),
    )


def _brief(note: Listed) -> Listed:
    return note.model_copy(update={"description": ""})


def _rules(graph: Graph, paths: list[str], chosen: Sequence[str], level: int) -> Iterator[Listed]:
    """A subfolder's README tells of that folder, and a deep note's rules are not the vault's."""
    near = {p: folded(p.rpartition("/")[2][:-3]) for p in paths if p.count("/") <= level + 1}
    likely = [
        path
        for path, name in near.items()
        if _RULES.fullmatch(name) and (path.count("/") == level or name not in _OF_A_FOLDER)
    ]
    first = [found for name in chosen for found in graph.resolve("", name)[:1]]
    for path in islice(
        dict.fromkeys(
            [*first, *sorted(likely, key=lambda p: (p.count("/"), near[p] in _OF_A_FOLDER))]
        ),
        6,
    ):
        yield Listed(path=path, title="", description="")


def _latest(history: History, head: str, paths: set[str]) -> Iterator[Latest]:
    """One commit gives at most two notes, so that an import does not fill the list."""
    for stamp in history.newest_stamps(head):
        changed = sorted(paths.intersection(history.changed_in([stamp])))
        paths.difference_update(changed)
        yield from (Latest(path=p, changed=time_of(stamp), by=stamp.who) for p in changed[:2])
        if not paths:
            return


class _Row(Protocol):
    @property
    def text(self) -> str: ...


_T = TypeVar("_T", bound=_Row)


def _within(rows: Iterable[_T], room: int) -> tuple[_T, ...]:
    return tuple(within(rows, room, lambda row: size_of(row.text)))
