"""Tells the notes that say what holds now from those that record what once did."""

import re

from journal.text import folded
from projector.index.graph import Graph
from projector.language.dates import dates_in
from projector.language.terms import normalised

_LOG = re.compile(
    r"(?<![a-z])(?:logs?|daily|dailies|journals?|diary|meetings?|minutes|weekly|standups?|retros?)"
    r"(?![a-z])|일지|일기|회의|데일리|회고|주간"
)
_WEEK = re.compile(r"20[0-9]{2}-w[0-9]{1,2}")
_WEEKDAY = re.compile(
    r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|[월화수목금토일](?:요일)?(?![가-힣])"
)


def is_current(graph: Graph, path: str) -> bool:
    retired = graph.facts(path).is_retired
    return not (retired or is_dated_log(path, graph.facts(path).date) or graph.replacements(path))


def is_dated_log(path: str, date: str) -> bool:
    """A date in its name is not enough, since decisions are often named so."""
    path = _WEEK.sub("2000-01-01", normalised(path).removesuffix(".md"))
    dates, name = dates_in(path.rpartition("/")[2])
    if folded(name) in ("log", "changelog"):
        return True
    only_date = dates and not re.search(r"[^\W\d_]", _WEEKDAY.sub("", name))
    return bool(only_date or ((date or dates_in(path)[0]) and _LOG.search(path)))


def starts_with_date(line: str) -> bool:
    return bool(re.match(r"[\s>*#|\[(+-]*(?:19|20)[0-9]{2}[-./년] ?[0-9]{1,2}[-./월] ?[0-9]", line))
