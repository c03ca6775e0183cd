"""Notes as rows of the index."""

import json
import re
import sqlite3
from collections.abc import Sequence
from itertools import chain

from journal.text import folded
from projector.language.dates import days_in
from projector.language.terms import (
    indexed,
    indexed_apart,
    indexed_names,
    indexed_parts,
    normalised,
)
from projector.markdown.document import parse
from projector.markdown.facts import TITLE_CHARACTERS, Facts, facts_in
from projector.markdown.inline_fields import NO_TASK, inline_fields
from projector.markdown.links import Link
from projector.markdown.plugin_data import without_drawing
from projector.markdown.resolve import name_of
from projector.markdown.structure import as_day, as_number, properties_of, tasks_of

FORMAT = 13
"""Goes up whenever a note would give other rows."""

# The properties that say when a note was written, or when what it tells of happened.
_DATING = ("date", "day", "created", "published", "decided", "날짜", "일자", "작성일")


class NoteRows:
    """One note's rows. An unreadable note can still be found by its path."""

    def __init__(self, path: str, blob: str, text: str | None) -> None:
        self.row = (path, folded(path), blob, text is not None)
        document, searched = parse(text or ""), without_drawing(text or "")
        facts, properties = facts_in(document), properties_of(document)
        self.facts = json.dumps(facts)
        tasks = list(tasks_of(document))
        fields = {(*each, NO_TASK) for each in properties} | inline_fields(document, tasks)
        self.properties = [(*each, as_day(each[1]), as_number(each[1])) for each in fields]
        self.tasks = [(*task, folded(task.text)) for task in tasks]
        folder, _, name = path.removesuffix(".md").rpartition("/")
        names = dict.fromkeys([name, *facts.aliases])
        title = "" if facts.title in names else facts.title
        # A title that was cut may end in a part of a word.
        title = re.sub(r"\w+…$", "", title) if len(title) == TITLE_CHARACTERS else title
        self.terms = [
            indexed_names(names),
            indexed(title),
            indexed(folder),
            indexed_apart(facts.tags),
            indexed(searched),
            indexed_parts(f"{name}\n{searched}"),
        ]
        dated = [value for key, value in properties if _is_dating(key)]
        days = {day for value in (path, *dated) for day in days_in(normalised(value[-300:]))}
        nested = (tag.split("/") for tag in facts.tags)
        self.labels = {
            ("name", name_of(path)),
            *(("day", day) for day in days),
            # The first day on which it no longer holds. "0" comes before every day.
            *(("lapses", day) for day in ("0" * facts.is_retired, facts.stale_after) if day),
            *(("alias", folded(alias)) for alias in facts.aliases),
            *(("link", name_of(link.target)) for link in facts.references if link.target),
            *((link.role, name_of(link.target)) for link in facts.succession),
            # `name_of` drops what is before a slash, which an alias may hold.
            *((link.role, folded(link.target)) for link in facts.succession),
            *(("tag", tag) for tag in facts.tags),
            # Parent tags, `a` for `a/b`, are stored so that they can be counted.
            *(("tag", "/".join(t[:n])) for t in nested for n in range(1, min(len(t), 20) + 1)),
        }

    def remove(self, db: sqlite3.Connection, note: int) -> None:
        db.execute("DELETE FROM notes WHERE id = ?", [note])
        for table in ("facts", "properties", "tasks"):
            db.execute(f"DELETE FROM {table} WHERE note = ?", [note])
        db.executemany(
            "DELETE FROM labels WHERE kind = ? AND label = ? AND note = ?",
            [(*key, note) for key in self.labels],
        )
        db.execute(
            "INSERT INTO terms (terms, rowid, names, title, folder, tags, body, parts) "
            "VALUES ('delete', ?, ?, ?, ?, ?, ?, ?)",
            [note, *self.terms],
        )


def _is_dating(key: str) -> bool:
    return any(word in _DATING for word in re.split("[-_ ]", key))


def add_all(db: sqlite3.Connection, added: Sequence[NoteRows]) -> None:
    first = db.execute("SELECT coalesce(max(id), 0) + 1 FROM notes").fetchone()[0]
    notes = list(enumerate(added, first))
    _insert(db, "notes", [(note, *rows.row) for note, rows in notes])
    _insert(db, "facts", [(note, rows.facts) for note, rows in notes])
    _insert(db, "labels", [(*key, note) for note, rows in notes for key in rows.labels])
    _insert(db, "properties", [(note, *row) for note, rows in notes for row in rows.properties])
    _insert(db, "tasks", [(note, *row) for note, rows in notes for row in rows.tasks])
    columns = "rowid, names, title, folder, tags, body, parts"
    _insert(db, f"terms ({columns})", [(note, *rows.terms) for note, rows in notes])


def _insert(db: sqlite3.Connection, table: str, rows: Sequence[Sequence[object]]) -> None:
    """Inserts many rows per statement, because SQLite releases the GIL while a statement runs."""
    start = 0
    while left := len(rows) - start:
        # Statements are cached by their text, so few sizes are used.
        count = min(1 << left.bit_length() - 1, 128)
        values = ", ".join([f"({', '.join('?' * len(rows[0]))})"] * count)
        db.execute(f"INSERT INTO {table} VALUES {values}", [*chain(*rows[start : start + count])])
        start += count


def decoded(stored: str) -> Facts:
    title, description, aliases, tags, headings, anchors, links, *rest = json.loads(stored)
    status, date, succession, stale_after, sources, conflict_line = rest
    return Facts(
        title,
        description,
        tuple(aliases),
        tuple(tags),
        tuple(map(tuple, headings)),
        tuple(anchors),
        tuple(Link(*link) for link in links),
        status,
        date,
        tuple(Link(*link) for link in succession),
        stale_after,
        tuple(sources),
        conflict_line,
    )
