"""The values that a line states: numbers, dates and names, each in a form that can be compared."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import Literal, NamedTuple

from projector.language import korean
from projector.language.dates import When, dates_in
from projector.language.terms import normalised

_MARKUP = re.compile(r"^[\s>#]*(?:(?:[-*+]|[0-9]+[.)])\s+(?:\[.\]\s+)?)?|https?://|\[\^[^]]*\]")
_CURRENCY = re.compile(r"\b(KRW|USD|EUR|JPY|v)(?=[0-9])")
_LATIN = re.compile(r"(?<![A-Za-z0-9.])[A-Za-z][A-Za-z0-9]*(?:[-._@][A-Za-z0-9]+)*")
_NUMBER = re.compile(
    r"(?P<sign>[$₩€]|\b(?:krw|usd|eur) ?)?(?<![0-9a-z.])"
    r"(?P<digits>(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]{1,18})(?:[.:/][0-9]{1,9}){0,3})(?![0-9])"
    r"(?P<scale>k\b|(?(sign)m\b|(?!)))?[ -]?(?P<unit>%|개월|시간|달러|[가-힣]|[a-z]+)?"
)
_SCALES = {"천": 10**3, "k": 10**3, "만": 10**4, "m": 10**6, "천만": 10**7, "억": 10**8}
_KOREAN_PART = re.compile(r"([0-9][0-9,]{0,12}(?:\.[0-9]{1,4})?) ?(천만|[천만억])")
_KOREAN_NUMBER = re.compile(rf"(?<![0-9.,])(?:{_KOREAN_PART.pattern} ?)+")
# Units that are written differently and mean the same. Others are compared as they are written.
_SAME_UNITS = """krw 원 ₩ won, usd 달러 $ dollar, eur €, day 일, week 주, month 개월, year 년,
    hour 시간 h, minute 분 min, second 초 s sec, people 명 person user seat, % percent"""
_UNITS = {unit: group.split()[0] for group in _SAME_UNITS.split(",") for unit in group.split()}
_PREDICATE = re.compile(r".*[다요고게며서한된할될면히함됨임운는던죠까나야라니하되]")
_PERSON = re.compile("[김박최윤홍황송류권손][가-힣]{2}")
_NO_NAMES = frozenset(
    """krw usd eur jpy todo note ok am pm dr mr mrs ms prof e.g i.e the this that""".split()  # noqa: SIM905
)


class Value(NamedTuple):
    kind: Literal["number", "date", "name", "noun"]
    """A Korean name cannot be told from another noun."""
    key: str
    written: str
    detail: str = ""
    """A number's unit, a date's year, or the name before a surname."""
    distinctive: bool = False
    """It is unlikely to stand in two notes by chance."""

    def is_same(self, other: "Value") -> bool:
        if self.kind == "noun" == other.kind:  # What looks like a particle may be part of it.
            short, long = sorted((self.key, other.key), key=len)
            return long.startswith(short) and long[len(short) :] in korean.PARTICLES
        years = self.kind == "date" and self.detail and other.detail
        return self[:2] == other[:2] and not (years and self.detail != other.detail)

    @property
    def forms(self) -> list[str]:
        """How a note may write it, in lower case. A space stands for any separator."""
        if self.kind == "date":
            month, day = map(int, self.key.split("-"))
            return When(None, month, day or None).forms()[1] + [f"{month} {day or ''}".strip()]
        forms = [self.key, self.written.lower()]
        if self.kind == "number":  # The index takes letters beside digits for part of the word.
            forms += [
                f"v{self.key}",
                f"0{self.key}",
                *(self.key + u for u in [self.detail] if u.isascii()),
            ]
        if self.kind == "number" and self.key.isdigit():
            whole = int(self.key)
            scaled = ((Decimal(whole) / size, name) for name, size in _SCALES.items())
            forms += [f"{whole:,}", *(f"{n}{name}" for n, name in scaled if 1 <= n < 10_000)]
            forms += [f"{whole // 10**8}억"] * (whole > 10**8)
        return list(dict.fromkeys(" ".join(re.findall(r"[^\W_]+", form)) for form in forms))


def values_in(line: str) -> list[Value]:
    line = _CURRENCY.sub(r"\1 ", _MARKUP.sub("", unicodedata.normalize("NFKC", line)))
    has_digits = any(map(str.isdigit, line))
    dates, rest = dates_in(normalised(line)) if has_digits else ({}, normalised(line))
    found = [
        Value("date", f"{w.month}-{w.day or 0}", written, str(w.year or ""), bool(w.day))
        for w, written in dates.items()
    ]
    found += (name for name in _names(line) if name.key in rest)
    found += _numbers(_LATIN.sub(lambda word: word[0] if word[0].isalpha() else " ", rest))
    return found + list(_nouns(re.sub(r"[0-9] ?[가-힣]+", " ", rest)))


def _in_digits(found: re.Match[str]) -> str:
    parts = _KOREAN_PART.findall(found[0])
    return f"{sum(Decimal(n.replace(',', '')) * _SCALES[scale] for n, scale in parts):,.0f}"


def _numbers(text: str) -> Iterator[Value]:
    for found in _NUMBER.finditer(_KOREAN_NUMBER.sub(_in_digits, text)):
        key, scale = found["digits"].replace(",", ""), (found["scale"] or "").strip()
        if scale and re.fullmatch(r"[0-9]+(\.[0-9]+)?", key):
            key = f"{(Decimal(key) * _SCALES[scale]).normalize():f}"
        key = re.sub(r"^0(?=[0-9]:)|\.00$", "", key)
        unit = (found["sign"] or found["unit"] or "").strip()
        unit = _UNITS.get(unit) or _UNITS.get(unit.removesuffix("s"), unit)
        common = re.fullmatch(r"[0-9]{1,2}|[1-9]00|10+|(19|20)[0-9]{2}|[0-9]\.[05]", key)
        written = found["digits"] + scale
        yield Value("number", key, written, unit, not common or unit in ("krw", "usd", "eur"))


def _names(line: str) -> Iterator[Value]:
    """A plain word in lower case is one only as code, or as all of a property's value."""
    for found in _LATIN.finditer(line):
        word, before, after = found[0], line[: found.start()], line[found.end() :]
        coined = bool(re.search(r"[0-9._@]|[a-z][A-Z]", word))
        opens = not re.search(r"[^\W_][\s,:(\[*`'\"]*$|\b(Dr|Mrs?|Ms|Prof)\. $", before[-20:])
        alone = before.endswith("`") or (before.rstrip().endswith(":") and not after.strip())
        first = re.search(r"[A-Z][a-z]+ $", before[-30:]) if word.istitle() and not coined else None
        # A sentence's first word has a capital too, and is no name.
        given = first[0] if first and before.strip() != first[0].strip() else ""
        if len(word) > 1 and word.lower() not in _NO_NAMES:
            if coined or word[0].isupper():
                yield Value(
                    "name", word.lower(), word, given, coined or not opens or word.isupper()
                )
            elif alone:
                yield Value("name", word, word)


def _nouns(text: str) -> Iterator[Value]:
    for word in re.findall("[가-힣]{2,}", text):
        ends = (n for n in range(2, len(word)) if word[n:] in korean.PARTICLES)
        noun = word[: next(ends, len(word))]
        # No verb takes most particles, and few start with these surnames.
        is_noun = word[len(noun) :] not in ("", "는", "은", "도", "만") or _PERSON.fullmatch(noun)
        if (is_noun or not _PREDICATE.fullmatch(noun)) and word not in korean.STOP_WORDS:
            yield Value("noun", noun, noun, "", len(noun) > 2 and noun[-1] not in "적성화들")
