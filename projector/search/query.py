"""Turns a query and its other wordings into weighted terms.

The user's text is only ever inside the quoted strings of an FTS5 expression.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from journal.errors import VaultError
from journal.text import composed, quoted
from projector.language import english, korean
from projector.language.dates import When, dates_in
from projector.language.terms import (
    CJK,
    INITIAL,
    IS_CJK,
    NOUN,
    humps,
    indexed_names,
    normalised,
    phrase,
    tokens,
)

MAX_QUERY_CHARACTERS = 1000
MAX_ALSO = 5
# FTS5 goes through a word's hits for each term, and for each time that a phrase has the word.
MAX_WORDS, MAX_REPEATS = 1200, 32
# Weights, against 1 for a word as it was typed.
_RELATIVE, _INITIAL, _PART, _ENDING_PAIR, _ADJACENT = 0.8, 0.6, 0.4, 0.3, 0.2
_SHORT_QUERY = 3
_SHORTEST_PREFIX = 6

# Hebrew, Arabic, Indic and Thai vowel signs belong to their words, though `\w` leaves them out.
_SIGNS = "".join(c for c in map(chr, range(0x590, 0x1100)) if unicodedata.category(c)[0] == "M")
_LETTERS = f"(?:[^\\W_{CJK}][{_SIGNS}]*)+"
_WORD = re.compile(
    rf"[{CJK}]+|[0-9]{{1,3}}(?:,[0-9]{{3}})+(?![0-9a-z])|[a-z]+\+\+|[a-z]#(?![a-z])"
    f"|{_LETTERS}(?:[-_./:]{_LETTERS})*"
)
_QUOTED = re.compile(f'(?<![^\\W{CJK}])"([^"]*)"')
# The end of "API를" or "Kim's", which would otherwise count as a word.
_ENDING = re.compile(
    f'(?<=[a-z0-9")+#])(?:{"|".join(sorted(korean.PARTICLES - {""}))}'
    "|['\u2019](?:s|t|d|m|ll|re|ve))(?!\\w)"
)
_STOP_WORDS = english.STOP_WORDS | korean.STOP_WORDS


class Form(NamedTuple):
    match: str
    """An FTS5 string."""
    weight: float
    text: str
    """What to look for in a note's lines, if anything."""

    @property
    def beginning(self) -> str:
        """For the form that stands for longer words, the word that they begin with."""
        return self.text[:-1] if self.text.endswith("*") else ""


class Term(NamedTuple):
    """One thing to look for. A note scores for the best of its forms."""

    forms: tuple[Form, ...]
    word: str
    """The word of the query that it finds. Without one it is a hint, and only adds to a score."""


@dataclass(frozen=True)
class Wording:
    text: str
    phrases: tuple[Term, ...]
    """A note must have all of these."""
    terms: tuple[Term, ...]
    dates: tuple[When, ...]
    match_all: str
    """An FTS5 expression that requires every word."""
    match_name: str
    """Matches one of `indexed_names` that is the wording and nothing more."""


@dataclass(frozen=True)
class Query:
    wordings: tuple[Wording, ...]
    unsearched: tuple[str, ...] = ()
    """The wordings and phrases that have only symbols."""

    @property
    def terms(self) -> list[Term]:
        """A term that several wordings share is here as often, so that their scores add up."""
        return [term for wording in self.wordings for term in (*wording.phrases, *wording.terms)]

    def unquoted(self) -> "Query | None":
        return _query([wording.text.replace('"', " ") for wording in self.wordings])


def parse_query(text: str, also: Sequence[str] = ()) -> Query | None:
    """None if it has nothing to search for. Words are optional; quoted phrases are required."""
    if len(also) > MAX_ALSO:
        raise VaultError("invalid_request", f"also takes at most {MAX_ALSO} wordings.")
    if any(map(_is_too_long, (text, *also))):
        raise VaultError("too_large", f"A query has at most {MAX_QUERY_CHARACTERS} characters.")
    texts = [re.sub("[“”]", '"', unicodedata.normalize("NFKC", each)) for each in (text, *also)]
    if (count := sum(len(tokens(each)) for each in set(texts))) > MAX_WORDS:
        raise VaultError(
            "too_large",
            f"query and also may have {MAX_WORDS:,} words together, and these have {count:,}. In "
            "Korean, Chinese and Japanese, each two characters in a row count as one.",
        )
    return _query(texts)


def asks_nothing(text: str) -> bool:
    """Whether a query was left blank, or is the `*` that stands for any note."""
    return not re.search(r'[^\s*"]', text)


def _is_too_long(text: str) -> bool:
    """A decomposed character counts once. It has at most four parts."""
    return len(composed(text[: 4 * MAX_QUERY_CHARACTERS + 1])) > MAX_QUERY_CHARACTERS


def _query(texts: Sequence[str]) -> Query | None:
    parsed = filter(None, map(_wording, texts))
    wordings = {(w.match_name, w.phrases, w.terms): w for w in parsed}
    parts = (p for text in texts for p in (_QUOTED.findall(text) if tokens(text) else [text]))
    unsearched = dict.fromkeys(p for p in parts if not asks_nothing(p) and not tokens(p))
    return Query(tuple(wordings.values()), tuple(unsearched)) if wordings else None


def any_of(forms: Iterable[Form]) -> str:
    return f"({' OR '.join(dict.fromkeys(form.match for form in forms))})"


def _wording(written: str) -> Wording | None:
    text, camels = normalised(written), humps(written)
    required = dict.fromkeys(" ".join(_WORD.findall(found)) for found in _QUOTED.findall(text))
    phrases = list({phrase(w): Term((_form(w),), w) for w in required if w}.values())
    dates, rest = dates_in(_QUOTED.sub(" , ", _ENDING.sub("", text)))
    row = _WORD.findall(rest)
    telling = [word for word in row if word not in _STOP_WORDS]
    words = list(dict.fromkeys(telling if telling or dates else row))
    _check_repeats([*required, *words])
    short = len(words) <= _SHORT_QUERY

    terms = [_date(*found) for found in dates.items()]
    every = [any_of(term.forms) for term in (*phrases, *terms)]
    terms += [_hint(f'"{when.year}"', _PART) for when in dates if when.year]
    for word in words:
        if IS_CJK.match(word):
            terms += _paired(word, len(words))
            every.append(phrase(word))
        else:
            terms += _word_terms(word, camels.get(word, []))
            every.append(any_of(map(_form, [word, *_rejoined(word)])))
    if not every:
        return None
    for first, second in pairwise(row):
        if first not in _STOP_WORDS and second not in _STOP_WORDS:
            terms += _adjacent(first, second, short)
    unique = {(term.forms, not term.word): term for term in terms}.values()
    finding = [term for term in unique if term.word]
    hints = [term for term in unique if not term.word]
    name = '"' + indexed_names([" ".join(_WORD.findall(text))]) + '"'
    when = tuple(dates)
    return Wording(written, tuple(phrases), (*finding, *hints), when, " AND ".join(every), name)


def _check_repeats(phrases: Iterable[str]) -> None:
    for words in phrases:
        for token, count in Counter(tokens(words)).most_common(1):
            if count > MAX_REPEATS:
                raise VaultError(
                    "too_large",
                    f"A phrase or a compound word may use one word at most {MAX_REPEATS} times, "
                    f"and this one has {quoted(token, 40)} {count} times. Shorten it.",
                )


def _form(words: str, weight: float = 1) -> Form:
    return Form(phrase(words), weight, words)


def _term(word: str, forms: Iterable[Form]) -> Term:
    """Drops each form that has the same `match` and `text` as an earlier one."""
    unique: dict[tuple[str, str], Form] = {}
    for form in forms:
        unique.setdefault((form.match, form.text), form)
    return Term(tuple(unique.values()), word)


def _hint(match: str, weight: float) -> Term:
    return Term((Form(match, weight, ""),), "")


def _date(when: When, written: str) -> Term:
    whole, yearless = when.forms()
    weight = _PART if whole else 1
    typed = _form(" ".join(_WORD.findall(written)))
    forms = [*map(_form, whole), *(_form(words, weight) for words in yearless), typed]
    return _term(written.strip(), forms)


def _paired(word: str, word_count: int) -> Iterator[Term]:
    # Endings and first syllables are common, and so slow to score. They pay off in a sentence.
    in_sentence = word_count >= _SHORT_QUERY
    pairs = korean.pairs(word)
    if not in_sentence and not all(telling for _, telling in pairs):
        yield _hint(phrase(word), _PART)  # What looks like an ending may be none: 경기도.
    for pair, telling in pairs:
        if telling:
            yield Term((_form(pair),), word)
        elif in_sentence:
            yield _hint(phrase(pair), _ENDING_PAIR)
    if len(word) > 1 and "가" <= word[0] <= "힣":
        if in_sentence:
            yield _hint(f'"{word[0]}{INITIAL}"', _INITIAL)
        # "책을" shares no pair with "책이". In a long query a doubtful guess would only add noise.
        doubtful = word[1:] in korean.AMBIGUOUS
        if word[1:] in korean.PARTICLES and (word_count <= _SHORT_QUERY or not doubtful):
            weight = _PART if doubtful else _RELATIVE
            yield Term((Form(f'"{word[0]}{NOUN}"', weight, word[0]),), word)


def _rejoined(word: str) -> list[str]:
    typed = re.sub(r"[-_./:,]", " ", word)
    return [other for other in english.joinings(word) if other != typed]


def _word_terms(word: str, camel: list[str]) -> Iterator[Term]:
    forms = [_form(written) for written in (word, *_rejoined(word))]
    if word.isascii() and word.isalpha():
        forms += [_form(other, _RELATIVE) for other in english.relatives(word)]
        if len(word) >= _SHORTEST_PREFIX:
            forms.append(Form(f"{phrase(word)}*", _PART, f"{word}*"))
    if camel:
        forms.append(_form(" ".join(camel), _RELATIVE))
        forms += [_form(" ".join(pair), _PART) for pair in pairwise(camel)]
    yield _term(word, forms)
    parts = re.split(r"[-_./:]", word)
    # With a digit it is an identifier, such as DEC-0054, whose parts mean nothing alone.
    if len(parts) > 1 and not re.search(r"\d", word):
        yield from (Term((_form(part),), word) for part in parts if part not in _STOP_WORDS)


def _adjacent(first: str, second: str, short: bool) -> Iterator[Term]:
    left = first[-2:] if IS_CJK.match(first) else first
    right = second[:2] if IS_CJK.match(second) else second
    if not phrase(right).endswith("*"):
        yield _hint(phrase(f"{left} {right}"), _ADJACENT)
    joined = first + second
    if short and joined.isascii() and joined.isalnum() and not first[-1].isdigit():
        yield Term((_form(joined, _RELATIVE),), f"{first} {second}")
