"""The journal's tables, as the migrations leave them. docs/formats.md says what they hold.

A new journal is made from these, and an older one is migrated. A test holds the two equal.
"""

from sqlalchemy import Column, Index, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()

events = Table(
    "events",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("branch", Text, nullable=False),
    Column("request_id", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("time", Text, nullable=False),
    Column("payload", Text, nullable=False),
    Index("events_by_request", "request_id", "seq", "branch", "type"),
)

blobs = Table(
    "blobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

deltas = Table(
    "deltas",
    metadata,
    Column("id", Text, primary_key=True),
    Column("base", Text, nullable=False),
    Column("step", Integer, nullable=False),
    Column("delta", LargeBinary, nullable=False),
)

_REFUSE = "BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END"
TRIGGERS = [
    f"CREATE TRIGGER {table}_no_{name} BEFORE {when} {_REFUSE}"
    for table, key in (("events", "seq"), ("blobs", "id"), ("deltas", "id"))
    for name, when in (
        ("update", f"UPDATE ON {table}"),
        ("delete", f"DELETE ON {table}"),
        # INSERT OR REPLACE deletes a row without firing the delete trigger.
        (
            "replace",
            f"INSERT ON {table} WHEN EXISTS (SELECT 1 FROM {table} WHERE {key} = NEW.{key})",
        ),
    )
]
