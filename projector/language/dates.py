"""Reads the dates in a query or a note's name, in English and Korean."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date
from typing import NamedTuple

_MONTHS = """january february march april may june july august september october november
    december""".split()  # noqa: SIM905
_SHORT = [name[:3] for name in _MONTHS]
_NAME = f"(?<![a-z])(?P<m>{'|'.join([*_MONTHS, 'sept', *_SHORT])})(?![a-z]|[-_][0-9])"
_YEAR = "(?<![0-9])(?P<y>(?:19|20)[0-9]{2})"
_DAY = "(?P<d>[0-9]{1,2})(?:st|nd|rd|th)?(?![0-9a-z])"
_THEN_YEAR = rf"(?:,?\s*{_YEAR}(?![0-9]))?"
_KOREAN = rf"(?:{_YEAR}\s*년\s*)?(?<![0-9])(?P<m>[0-9]{{1,2}})\s*월"
# Days come before months, so that the longest reading wins.
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR}[-./_] ?(?P<m>[0-9]{{1,2}})[-./_] ?(?P<d>[0-9]{{1,2}})(?![0-9])",
        rf"{_YEAR}(?P<m>[01][0-9])(?P<d>[0-3][0-9])(?:[0-9]{{4}}|[0-9]{{6}})?(?![0-9])",
        rf"{_KOREAN}\s*(?P<d>[0-9]{{1,2}})\s*일(?:에는|에|의|은|자|부터|까지)?",
        rf"(?<![\w.:-]){_DAY}\s*(?:of\s+)?{_NAME}{_THEN_YEAR}",
        rf"{_NAME}\.?\s*{_DAY}{_THEN_YEAR}",
        rf"{_YEAR}-(?P<m>[01][0-9])(?![-0-9])",
        rf"{_KOREAN}(?:에는|에|의|은|부터|까지)?",
        rf"{_NAME},?\s*(?:of\s+)?{_YEAR}(?![0-9])",
        # Alone, "may" and "march" are as likely to be verbs.
        rf"(?<![a-z])(?:in|of|during|last|early|late|mid)[\s-]+{_NAME}",
    )
]
_DAYS_BEFORE, _DAYS_AFTER = 1, 7
_LEAP_YEAR = 2000


class When(NamedTuple):
    """A day, or a whole month, of one year or of any."""

    year: int | None
    month: int
    day: int | None

    def is_near(self, day: date) -> bool:
        """From a day before to a week after: notes tend to be written after the event."""
        for year in [self.year] if self.year else range(day.year - 1, day.year + 2):
            with suppress(ValueError):
                first = date(year, self.month, self.day or 1)
                last = first.replace(day=self.day or monthrange(year, self.month)[1])
                if (first - day).days <= _DAYS_BEFORE and (day - last).days <= _DAYS_AFTER:
                    return True
        return False

    def forms(self) -> tuple[list[str], list[str]]:
        """How a note may write it with its year, and without. A space stands for any separator."""
        y, m, d = self
        name = _MONTHS[m - 1]
        if not d:
            whole = [f"{y} {m:02}", f"{y} 년 {m} 월", f"{name} {y}"]
            return whole if y else [], [name, f"{m} 월"]
        nth = f"{d}{'th' if 10 < d < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(d % 10, 'th')}"
        english = [s for n in (name, name[:3]) for x in (d, nth) for s in (f"{n} {x}", f"{x} {n}")]
        short = [f"{m} 월 {d} 일", f"{m:02} 월 {d:02} 일", *english]
        if not y:
            return [], [f"{m:02} {d:02}", *short]
        whole = [f"{y} {m:02} {d:02}", f"{y} {m} {d}", f"{y}{m:02}{d:02}", f"{y} 년 {m} 월 {d} 일"]
        return [*whole, f"{name} {d} {y}", f"{d} {name} {y}"], short


def dates_in(text: str) -> tuple[dict[When, str], str]:
    """The dates in normalised `text`, each as written, and the text without them."""
    dates: dict[When, str] = {}

    def taken(found: re.Match[str]) -> str:
        year, day = map(found.groupdict().get, "yd")
        number = int(found["m"]) if found["m"].isdigit() else _SHORT.index(found["m"][:3]) + 1
        when = When(int(year) if year else None, number, int(day) if day else None)
        try:
            date(when.year or _LEAP_YEAR, number, 1 if when.day is None else when.day)
        except ValueError:
            return found[0]
        if when in dates and found[0].isdigit() and dates[when] != found[0]:
            return found[0]  # Another time of that day is another word.
        dates.setdefault(when, found[0])
        return " , "

    for pattern in _PATTERNS:
        text = pattern.sub(taken, text)
    return dates, text


def days_in(text: str) -> set[str]:
    """The whole dates in normalised `text`, in ISO form."""
    if not re.search("19|20", text):
        return set()
    return {date(y, m, d).isoformat() for y, m, d in dates_in(text)[0] if y and d}
