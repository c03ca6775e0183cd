"""The notes that a filter keeps. The user's values reach SQL only as parameters."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches

from journal.text import folded, one_line, quoted
from projector.index.graph import IndexedGraph
from projector.index.index import Index
from projector.markdown.facts import tag_key
from projector.markdown.inline_fields import NO_TASK
from projector.markdown.resolve import is_attachment, name_of, resolve
from projector.markdown.structure import NO_VALUE, Task
from projector.markdown.suggest import letters_of, suggestion
from projector.mirror.history import History, Stamp
from projector.search.conditions import (
    AllOf,
    AnyOf,
    ChangedIn,
    Condition,
    Filter,
    HasProperty,
    HasTask,
    Matching,
    Not,
    Regex,
)

_MARKS = {"task": "1", "task-todo": "mark = ' '", "task-done": "mark != ' '"}
_TAGGED = (
    "SELECT note FROM labels WHERE kind = 'tag' AND label = ? UNION ALL "
    "SELECT note FROM labels WHERE kind = 'tag' AND label > ? AND label < ?"
)

_Place = tuple[int, int]
"""A note, and where a task stands in it or `NO_TASK`."""


class Selection:
    def __init__(
        self, graph: IndexedGraph, history: History, among: set[int] | None = None
    ) -> None:
        """With `among`, `keep` is right only about those notes, which saves looking at others."""
        self._among = among
        self._index = graph.index
        self._graph = graph
        self._history = history
        self._tasks: list[set[_Place]] = []
        """What each task term has found."""
        self._paths: set[str] = set()
        self.remarks: dict[str, None] = {}
        """A sentence for each name in the filter that no note has, in order."""

    def keep(self, wanted: Filter) -> set[int]:
        match wanted:
            case AllOf(parts):
                return self._with_all(parts)
            case AnyOf(parts):
                return set().union(*map(self.keep, parts))
            case Not() | HasProperty() | HasTask():
                return self._with_all([wanted])
            case Matching():
                return self._matching(wanted)
            case Condition() if wanted.operator != "by":
                return self._with_term(wanted)
        return self._changed([wanted])

    def under(self, folder: str) -> set[int]:
        prefix = folded(folder)
        return self._ids(
            "SELECT id FROM notes WHERE key > ? AND key < ?", f"{prefix}/", f"{prefix}0"
        )

    def paths(self, ids: Iterable[int]) -> list[str]:
        query = "SELECT path FROM notes WHERE id IN (SELECT value FROM json_each(?)) ORDER BY key"
        return [path for (path,) in self._index.rows(query, [json.dumps(list(ids))])]

    def names(self, path: str) -> bool:
        """Whether a `path:` term gives this note's whole path."""
        return folded(path).removesuffix(".md") in self._paths

    def tasks(self, path: str) -> list[Task]:
        """Those of the note's tasks that the filter asked for."""
        query = (
            "SELECT note, at, line, mark, text FROM tasks "
            "WHERE note = (SELECT id FROM notes WHERE path = ?) ORDER BY at"
        )
        rows = self._index.rows(query, [path]) if self._tasks else []
        return [Task(*row[1:]) for row in rows if any(row[:2] in found for found in self._tasks)]

    def _all(self) -> set[int]:
        return self._ids("SELECT id FROM notes") if self._among is None else self._among

    def _containing(self, columns: str, part: str) -> tuple[str, ...]:
        """A query and its parameters, for the notes with `part` in their paths."""
        query = f"SELECT {columns} FROM notes WHERE instr('/' || key, ?)"
        # Looking a note up costs about twice as much as passing it in a scan.
        if self._among is None or 2 * len(self._among) > self._index.size():
            return query, part
        among = json.dumps(sorted(self._among))
        return f"{query} AND id IN (SELECT value FROM json_each(?))", part, among

    def _with_all(self, parts: Sequence[Filter]) -> set[int]:
        fields = [self._with_property(part) for part in parts if isinstance(part, HasProperty)]
        sets = [{note for note, _ in places} for places in fields]
        dropped: set[int] = set()
        timed: list[Filter] = []
        for part in parts:
            if isinstance(part, HasTask):
                sets.append(self._with_task(part, fields))
            elif isinstance(part, Not):
                dropped |= self._dropped(part)
            elif _says_who(part) or _says_when(part):
                timed.append(part)
            elif not isinstance(part, HasProperty):
                sets.append(self.keep(part))
        # `by:` and `changed:` side by side must be true of one and the same commit.
        sets += [self._changed(timed)] if timed else []
        return (set.intersection(*sets) if sets else self._all()) - dropped

    def _dropped(self, unwanted: Not) -> set[int]:
        shown = len(self._tasks)
        dropped = self.keep(unwanted.part)
        del self._tasks[shown:]
        return dropped

    def _with_term(self, term: Condition) -> set[int]:
        value = folded(term.value).replace("\\", "/")
        if term.operator in ("path", "file") and is_attachment(value, wiki=True):
            self.remarks["Only notes are searched, not attachments."] = None
        match term.operator:
            case "tag":
                tag = tag_key(term.value)
                found = self._ids(_TAGGED, tag, f"{tag}/", f"{tag}0")
                if not found:
                    self._unknown(
                        "the tag", tag, "SELECT DISTINCT label FROM labels WHERE kind = 'tag'"
                    )
                return found
            case "path":
                value = value.removeprefix(".") if value.startswith("./") else value
                self._paths.add(value.lstrip("/").removesuffix(".md"))
                return self._ids(*self._containing("id", value))
            case "file":
                query, *parameters = self._containing("id, key", value)
                rows = self._index.rows(query, parameters)
                return {note for note, key in rows if value in key.rpartition("/")[2]}
        assert term.operator == "links-to", f"{term.operator}: has no case above"
        return self._linking(term.value)

    def _with_task(self, term: HasTask, fields: list[set[_Place]]) -> set[int]:
        """Each property beside the term must be that task's own field, or the whole note's."""
        rows = self._index.rows(f"SELECT note, at, key FROM tasks WHERE {_MARKS[term.operator]}")
        fits = _test_of(term.wanted)
        found = {(note, at) for note, at, text in rows if fits(text)}
        for places in fields:
            found = {task for task in found if task in places or (task[0], NO_TASK) in places}
        self._tasks.append(found)
        return {note for note, _ in found}

    def _matching(self, term: Matching) -> set[int]:
        tags = "SELECT note, label FROM labels WHERE kind = 'tag'"
        rows = self._index.rows(tags if term.operator == "tag" else "SELECT id, key FROM notes")
        if term.operator == "file":
            rows = [(note, path.rpartition("/")[2]) for note, path in rows]
        if term.operator == "tag":
            rows = [*rows, *((note, f"#{tag}") for note, tag in rows)]
        return {note for note, text in rows if term.regex.finds(text)}

    def _with_property(self, wanted: HasProperty) -> set[_Place]:
        query, found = "SELECT note, task FROM properties WHERE key = ?", set[_Place]()
        if not wanted.comparison:
            found.update(self._index.rows(query, [wanted.key]))
        elif isinstance(regex := wanted.value, Regex):
            rows = self._index.rows(
                "SELECT note, task, value FROM properties WHERE key = ?", [wanted.key]
            )
            found.update(row[:2] for row in rows if row[2] != NO_VALUE and regex.finds(row[2]))
        else:
            by_order = "day" if isinstance(wanted.value, str) else "number"
            column = "value" if wanted.comparison == "=" else by_order
            # The parser lets through only the five comparisons.
            compared = f"{query} AND {column} {wanted.comparison} ?"
            found.update(self._index.rows(compared, [wanted.key, wanted.value]))
        if not found and not self._index.rows(f"{query} LIMIT 1", [wanted.key]):
            self._unknown("the property", wanted.key, "SELECT DISTINCT key FROM properties")
        elif not found and wanted.comparison == "=":
            query = "SELECT value FROM properties WHERE key = ? GROUP BY 1 ORDER BY count(*) DESC"
            rows = self._index.rows(query, [wanted.key])[:6]
            values = ", ".join("null" if v == NO_VALUE else quoted(v, 40) for (v,) in rows)
            self.remarks[f"The commonest values of {quoted(wanted.key, 60)}: {values}."] = None
        return found

    def _linking(self, target: str) -> set[int]:
        graph, name = self._graph, target.partition("#")[0].strip() or target
        if paths := graph.resolve("", target) or graph.resolve("", name):
            return self._at(source for path in paths for source in graph.backlinks(path))
        near = suggestion(name, graph.snapshot.notes)
        self.remarks[f"There is no note {quoted(name)}.{near}"] = None
        # Links to a note that is gone, or not written yet, are still links.
        missing = [name.removeprefix("./").lstrip("/").removesuffix(".md") + ".md"]
        return self._at(
            source
            for source, link in graph.links_naming(name_of(name))
            if not link.plain
            and not graph.targets(source, link)
            and ("/" not in name or resolve(source, link.target, link.wiki, lambda _: missing))
        )

    def _changed(self, parts: Sequence[Filter]) -> set[int]:
        """The notes that every `by:` changed, each in a commit that fits every `changed:`."""
        periods = [part.period for part in parts if isinstance(part, ChangedIn)]
        starts, ends = zip((0, float("inf")), *periods, strict=True)
        stamps = self._history.stamps(self._graph.snapshot.commit, max(starts), min(ends))
        for part in filter(_says_when, parts):
            stamps = _fitting(stamps, part)
        groups = [_fitting(stamps, part) for part in parts if _says_who(part)] or [stamps]
        return set.intersection(*(self._at(self._history.changed_in(group)) for group in groups))

    def _at(self, paths: Iterable[str]) -> set[int]:
        query = "SELECT id FROM notes WHERE path IN (SELECT value FROM json_each(?))"
        return self._ids(query, json.dumps(list(paths)))

    def _ids(self, query: str, *parameters: object) -> set[int]:
        return self._index.ids(query, parameters)

    def _unknown(self, kind: str, name: str, query: str) -> None:
        names = {letters_of(other): other for (other,) in self._index.rows(query)}
        near = [names[close] for close in get_close_matches(letters_of(name), names, 3)]
        near = near or [n for n in names.values() if name in n or n in name][:3]
        listed = f" Near names: {', '.join(quoted(other, 60) for other in near)}." if near else ""
        self.remarks[f"No note has {kind} {quoted(name, 60)}.{listed}"] = None


def _alternatives(part: Filter) -> list[Filter]:
    if isinstance(part, AnyOf):
        return [each for inner in part.parts for each in _alternatives(inner)]
    return [part]


def _says_who(part: Filter) -> bool:
    return all(
        isinstance(each, Condition) and each.operator == "by" for each in _alternatives(part)
    )


def _says_when(part: Filter) -> bool:
    return all(isinstance(each, ChangedIn) for each in _alternatives(part))


def _fitting(stamps: list[Stamp], part: Filter) -> list[Stamp]:
    names = [folded(each.value) for each in _alternatives(part) if isinstance(each, Condition)]
    periods = [each.period for each in _alternatives(part) if isinstance(each, ChangedIn)]
    return [
        s for s in stamps if any(map(s.is_by, names)) or any(a <= s.time < b for a, b in periods)
    ]


def _test_of(wanted: Filter) -> Callable[[str], bool]:
    """Whether a task's folded text is what the filter asks for."""
    match wanted:
        case AllOf(parts) | AnyOf(parts):
            tests, join = list(map(_test_of, parts)), all if isinstance(wanted, AllOf) else any
            return lambda text: join(test(text) for test in tests)
        case Not(part):
            test = _test_of(part)
            return lambda text: not test(text)
        case Matching():
            return wanted.regex.finds
    assert isinstance(wanted, Condition)
    words = re.sub(r"\s+", " ", folded(wanted.value))
    return lambda text: words in text


def commonest(index: Index, kind: str, folder: str) -> list[tuple[str, int]]:
    """The "tags" or "properties" that most notes in the folder have, with their counts."""
    tags = "(SELECT label AS name, note FROM labels WHERE kind = 'tag')"
    names = tags if kind == "tags" else "(SELECT DISTINCT key AS name, note FROM properties)"
    inside = " JOIN notes ON id = note WHERE key > ? AND key < ?" if folder else ""
    bounds = [f"{folded(folder)}/", f"{folded(folder)}0"] if folder else []
    query = f"SELECT name, count(*) FROM {names}{inside} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20"
    return [(one_line(name, 60), count) for name, count in index.rows(query, bounds)]
