"""The journal's tables, as the migrations leave them. docs/formats.md says what they hold.

Triggers, which only the migrations declare, refuse every UPDATE and DELETE.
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
