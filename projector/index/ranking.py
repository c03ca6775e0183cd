"""Orders the notes that match a query."""

import json
from collections.abc import Set

from projector.index.index import Index
from projector.notes.terms import Query

_RANK = "bm25(terms, 10, 6, 2, 4, 1)"


def matching(index: Index, query: Query) -> set[int]:
    """The IDs of all notes that match."""
    return {
        note for (note,) in index.rows("SELECT rowid FROM terms WHERE terms MATCH ?", [query.match])
    }


def ranked(index: Index, query: Query, keep: Set[int] | None, limit: int) -> list[str]:
    """The best paths among the notes `keep`. A higher `limit` only adds to the end.

    Hits in a name or alias lead, then hits in a title.
    """
    kept = "" if keep is None else " AND +id IN (SELECT value FROM json_each(?))"
    parameters = [] if keep is None else [json.dumps(list(keep))]
    statement = (
        "SELECT path, blob FROM terms CROSS JOIN notes ON id = terms.rowid "
        f"WHERE terms MATCH ?{kept} ORDER BY {_RANK}, path LIMIT ?"
    )
    found: dict[str, str] = {}
    tiers = [
        f"names : {query.match_name}",
        f"names : ({query.match_all})",
        f"{{names title}} : ({query.match_all})",
    ]
    # The last tier contains the others and is usually empty, so it is tried first.
    if not index.rows("SELECT 1 FROM terms WHERE terms MATCH ? LIMIT 1", tiers[-1:]):
        tiers = []
    # With the whole query added, the body counts towards the order within a tier.
    for match in (*(f"{tier} AND ({query.match})" for tier in tiers), query.match):
        if len(found) < limit:
            found |= index.rows(statement, [match, *parameters, limit])
    return list(found)[:limit]
