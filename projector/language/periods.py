"""Reads a time as people give it: 2026-03-01, 2026-03, today or 7d. Days are the machine's."""

import re
from datetime import datetime, timedelta

Period = tuple[float, float]
"""POSIX times: from the first until before the second."""

EXAMPLES = "2026-03-01, 2026-03, today, 24h, 7d or 2w"
_FOR_EVER = float("inf")
_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


def period(text: str, now: datetime, comparison: str = "") -> Period:
    """`comparison` is <, <=, >, >= or empty. Raises ValueError."""
    text = text.strip().lower()
    try:
        if ago := re.fullmatch(r"([0-9]{1,5})([hdw])", text):
            start = (now - timedelta(**{_UNITS[ago[2]]: int(ago[1])})).timestamp()
            return (0, start) if comparison.startswith("<") else (start, _FOR_EVER)
        start, end = (moment.timestamp() for moment in _bounds(text, now))
    except (OverflowError, OSError) as error:  # Windows has no local time before 1970.
        raise ValueError(text) from error
    return {
        "": (start, end),
        ">=": (start, _FOR_EVER),
        ">": (end, _FOR_EVER),
        "<=": (0, end),
        "<": (0, start),
    }[comparison]


def _bounds(text: str, now: datetime) -> tuple[datetime, datetime]:
    if text in ("today", "yesterday"):
        text = f"{now.astimezone() - timedelta(days=text == 'yesterday'):%Y-%m-%d}"
    if re.fullmatch(r"[0-9]{4}-[0-9]{2}", text):
        start = datetime.fromisoformat(f"{text}-01")
        return start, (start + timedelta(days=31)).replace(day=1)
    if not re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
        raise ValueError(text)
    start = datetime.fromisoformat(text.upper())
    # It lasts as long as the smallest unit that was written.
    time = re.match(r"[0-9:]*", text[11:])
    digits = len(time[0].replace(":", "")) if time else 0
    return start, start + timedelta(seconds={0: 86_400, 2: 3600, 4: 60}.get(digits, 1))
