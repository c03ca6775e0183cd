"""Lays out the chart of writes by day and client."""

from collections import Counter
from datetime import date, timedelta
from typing import NamedTuple

from projector.views.review import Review

_MOST_BARS = 60


class Block(NamedTuple):
    by: str
    writes: int
    top: float
    height: float
    """In percent of the chart's height."""


class Bar(NamedTuple):
    first: date
    last: date
    total: int
    blocks: list[Block]


def bars(review: Review) -> list[Bar]:
    """One for each day, at least a week's. A long period has several days to a bar.

    A commit that is dated outside the period has no bar, or it would squeeze the others.
    """
    last = review.made.astimezone().date()
    first = review.start.astimezone().date() if review.start else date.min
    dated = ((write.time.astimezone().date(), write.client) for write in review.writes)
    writes = [(day, client) for day, client in dated if first <= day <= last]
    span = max((last - min((day for day, _ in writes), default=last)).days + 1, 7)
    step = -(-span // _MOST_BARS)
    counts = [Counter[str]() for _ in range(-(-span // step))]
    for day, client in writes:
        counts[(last - day).days // step][client] += 1
    highest = max(count.total() for count in counts) or 1
    found = []
    for age, count in enumerate(counts):
        top, blocks = 100.0, []
        for by in sorted(count):
            top -= (height := 100 * count[by] / highest)
            blocks.append(Block(by, count[by], round(top, 2), round(height, 2)))
        end = last - timedelta(days=age * step)
        found.append(Bar(end - timedelta(days=step - 1), end, count.total(), blocks))
    return found[::-1]
