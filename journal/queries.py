"""The statements that a `Transaction` runs on events, built once because every write runs many."""

from sqlalchemy import bindparam, func, insert, select, union_all

from journal.tables import events

_column = events.c
# A launch knows its branch by two spellings: see `Journal`.
_ON_BRANCH = _column.branch.in_([bindparam("branch"), bindparam("alias")])
_OF_ID = _column.request_id == bindparam("id")
_IS_NEW = _column.seq > bindparam("after")
_ENTRIES = select(events).where(_ON_BRANCH)

APPEND = insert(events)
OF_REQUEST = _ENTRIES.where(_OF_ID).order_by(_column.seq)
LATEST = _ENTRIES.order_by(_column.seq.desc()).limit(bindparam("limit"))
LATEST_IDS = LATEST.with_only_columns(_column.request_id)
LAST_SEQ = select(func.coalesce(func.max(_column.seq), 0))
STAMP = select(_column.request_id + " " + _column.time).where(_column.seq == bindparam("seq"))
BRANCHES_OF = select(_column.branch).distinct().where(_OF_ID)
ANY_OF_DEFAULT = select(_column.seq).where(_IS_NEW, _column.branch == "").limit(1)

# `also` is a JSON list, since it may hold more IDs than SQLite allows parameters.
_CHANGED_IDS = union_all(
    select(_column.request_id).where(_IS_NEW).correlate(None),
    select(func.json_each(bindparam("also")).table_valued("value")),
)
CHANGED = _ENTRIES.where(_column.request_id.in_(_CHANGED_IDS)).order_by(
    _column.request_id, _column.seq
)

_BY_REQUEST = select(_column.request_id).where(_ON_BRANCH).group_by(_column.request_id)
REQUEST_IDS = _BY_REQUEST.order_by(func.min(_column.seq))
# Beside max(), SQLite takes `type` from the row that has the maximum.
_LAST_EVENTS = _BY_REQUEST.add_columns(_column.type, func.max(_column.seq)).subquery()
ENDING_IN = select(_LAST_EVENTS.c.request_id).where(_LAST_EVENTS.c.type == bindparam("type"))

CONCLUDED = select(_column.request_id).distinct().where(_ON_BRANCH, _column.type == "concluded")

_HAS_LANDED = _column.type.in_(["acknowledged", "observed"])
ANY_LANDED = select(_column.seq).where(_ON_BRANCH, _HAS_LANDED).limit(1)
ANSWER_TIMES = (
    select(_column.time)
    .where(_column.type.in_(["acknowledged", "refused", "unanswered"]))
    .order_by(_column.seq.desc())
    .limit(bindparam("limit"))
)
