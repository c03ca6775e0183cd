"""Turns notes and queries into search terms.

Korean attaches particles to words and Chinese has no spaces, so those scripts are indexed as
overlapping pairs of characters. SQLite's tokenizer splits and stems the rest.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from journal.errors import VaultError

MAX_QUERY_CHARACTERS = 1000
_MAX_TERMS = 120

_HAN = "\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f"
_CJK = f"\uac00-\ud7a3{_HAN}"
_IS_CJK = re.compile(f"[{_CJK}]")
# Both patterns begin with one plain character, which lets `re` skip ahead to it quickly.
_RUN = re.compile(f"([{_CJK}][{_CJK}]*)")
# What ends one pair and starts the next. The last of a Chinese run is a term of its own.
_SHARED = re.compile(f"([{_CJK}])(?<=[{_CJK}].)(?:(?=[{_CJK}])|(?<=[{_HAN}]))")
# Hebrew, Arabic, Indic and Thai vowel signs belong to their words, though `\w` leaves them out.
_SIGNS = "".join(c for c in map(chr, range(0x590, 0x1100)) if unicodedata.category(c)[0] == "M")
_LETTERS = f"(?:[^\\W_{_CJK}][{_SIGNS}]*)+"
_WORD = re.compile(f"[{_CJK}]+|{_LETTERS}(?:[-_./:]{_LETTERS})*")
_QUOTED = re.compile(f'(?<![^\\W{_CJK}])"([^"]*)"')
_ACCENTED = re.compile("[\u00c0-\u024f\u1e00-\u1eff\u0300-\u036f]")
_PARTICLES = "은는이가을를의에와과도로만"
# The end of "API를" or "Kim's", which would otherwise count as a word.
_ENDING = re.compile(
    f"(?<=[a-z0-9\")])(?:[{_PARTICLES}]|으로|에서|['\u2019](?:s|t|d|m|ll|re|ve))(?!\\w)"
)
# SQLite indexes this private-use character as a token, but no query can hold it as a word.
_EDGE = "\ue000"
# Between the marks of two words: the ending that the first has lost, then any punctuation.
_GAP = r"[a-z]{0,7}[\W_]*+"

_STOP_WORDS = frozenset(
    """a about an and are as at be by did do does for from how i in is it my of on or our that the
    this to was we were what when where which who why with you""".split()  # noqa: SIM905
)
# Irregular forms of one word, which the Porter stemmer does not connect.
_IRREGULAR = {
    word: group.split()
    for group in """child children, person people, man men, woman women, mouse mice, foot feet,
    index indices, matrix matrices, vertex vertices, analysis analyses, thesis theses,
    hypothesis hypotheses, criterion criteria, schema schemata, status statuses, alias aliases,
    life lives, leaf leaves, half halves, shelf shelves, begin began begun, break broke broken,
    bring brought, build built, buy bought, catch caught, choose chose chosen, find found,
    forget forgot forgotten, give gave given, go went gone, hold held, keep kept, know knew known,
    lose lost, make made, meet met, pay paid, run ran, say said, see saw seen, send sent,
    sell sold, speak spoke spoken, spend spent, take took taken, teach taught, tell told,
    think thought, throw threw thrown, write wrote written""".split(",")  # noqa: SIM905
    for word in group.split()
}


def normalised(text: str) -> str:
    return _ACCENTED.sub(_unaccented, unicodedata.normalize("NFKC", text).casefold())


def indexed(text: str) -> str:
    """`text` as the index gets it."""
    return text if text.isascii() else _paired(normalised(text))


def indexed_names(names: Iterable[str]) -> str:
    """Puts a marker on both sides of each name, so that a query can match a whole name."""
    return " ".join(f"{_EDGE} {indexed(name)} {_EDGE}" for name in names)


@dataclass(frozen=True)
class Query:
    match: str
    """An FTS5 expression. The user's text is only ever inside its quoted strings."""
    match_all: str
    """The same with every word required."""
    match_name: str
    """Matches one of `indexed_names` that is the query and nothing more."""
    marks: re.Pattern[str]
    """Finds the terms in normalised text, roughly, for choosing excerpts."""


def parse_query(text: str) -> Query | None:
    """None if it has nothing to search for. Words are optional; quoted phrases are required."""
    if len(text) > MAX_QUERY_CHARACTERS:
        raise VaultError("too_large", f"A query has at most {MAX_QUERY_CHARACTERS} characters.")
    text = normalised(text).replace("“", '"').replace("”", '"')
    phrases = [words for found in _QUOTED.findall(text) if (words := _WORD.findall(found))]
    words = _WORD.findall(_QUOTED.sub(" ", _ENDING.sub("", text)))
    words = list(dict.fromkeys([word for word in words if word not in _STOP_WORDS] or words))

    required = [_phrase(" ".join(phrase)) for phrase in phrases]
    terms = list(dict.fromkeys(t for word in words for t in _terms(word, len(words))))[:_MAX_TERMS]
    if not required and not terms:
        return None
    anything = " OR ".join([*required[:1], *map(_phrase, terms)])
    marks = {*map(_mark, terms), *(_GAP.join(map(_mark, phrase)) for phrase in phrases)}
    return Query(
        " AND ".join([*required, f"({anything})"]) if terms else " AND ".join(required),
        " AND ".join([*required, *map(_phrase, words)]),
        '"' + indexed_names([" ".join(_WORD.findall(text))]) + '"',
        re.compile("|".join(sorted(marks, key=lambda mark: (-len(mark), mark)))),
    )


def _paired(text: str) -> str:
    """Sets runs apart and doubles their shared characters: "db결정문" gives "db 결정 정문"."""
    parts = _SHARED.split(" ".join(_RUN.split(text)))
    shared = parts[1::2]
    parts[1::2] = map(" ".join, zip(shared, shared, strict=True))
    return "".join(parts)


def _unaccented(found: re.Match[str]) -> str:
    return (
        "" if unicodedata.category(found[0]) == "Mn" else unicodedata.normalize("NFD", found[0])[0]
    )


def _terms(word: str, word_count: int) -> list[str]:
    if _IS_CJK.match(word):
        # "책을" shares no pair with "책이". In a long query such a guess would only add noise.
        stem = [word[0]] if len(word) == 2 and word[1] in _PARTICLES and word_count <= 3 else []
        return [word[i : i + 2] for i in range(max(len(word) - 1, 1))] + stem
    parts = re.split(r"[-_./:]", word)
    if len(parts) > 1:
        # With a digit it is an identifier, such as DEC-0054, whose parts mean nothing alone.
        return [word] if re.search(r"\d", word) else [word, *parts]
    return _IRREGULAR.get(word, [word])


def _phrase(words: str) -> str:
    pieces = _paired(words).split()
    if len(pieces[-1]) == 1 and len(_IS_CJK.findall(words[-2:])) == 2:
        pieces.pop()  # In a note, the run may go on.
    lone = len(pieces[-1]) == 1 and _IS_CJK.match(pieces[-1])
    return '"' + " ".join(pieces) + '"' + ("*" if lone else "")


def _mark(term: str) -> str:
    if term.isascii() and term.isalpha():
        stem = re.sub(r"(?<=...)(ations?|ings?|ies|ied|ed|es|ly|s|e|y)$", "", term)
        stem = re.sub(r"(?<=..)(.)\1$", r"\1", stem)
        # Only at the start of a word. Checking that last lets `re` skip ahead to the first letter.
        return f"{stem}(?<![a-z]{stem})"
    return r"[\W_]+".join(map(re.escape, re.split(r"[-_./:]", term)))
