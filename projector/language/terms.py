"""Turns text into the terms of the index.

Korean attaches particles to words and Chinese has no spaces, so those scripts are indexed as
overlapping pairs of characters. SQLite's tokenizer splits and stems the rest.
"""

import re
import unicodedata
from collections.abc import Iterable
from itertools import filterfalse
from operator import itemgetter

from projector.language.korean import PARTICLES

_HAN = "\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f"
CJK = f"\uac00-\ud7a3{_HAN}"
IS_CJK = re.compile(f"[{CJK}]")
# A syllable followed by INITIAL starts a word; followed by NOUN, it is a word, less a particle.
# No text gives such a term, because digits are set apart from syllables.
INITIAL, NOUN = "1", "0"
# These patterns begin with one plain character, which lets `re` skip ahead to it quickly.
_RUN = re.compile(f"([{CJK}][{CJK}]*)")
_HANGUL = re.compile("[가-힣][가-힣]*")
# A character that ends one pair and starts the next. A Chinese run's last is a term of its own.
_SHARED = re.compile(f"([{CJK}])(?<=[{CJK}].)(?:(?=[{CJK}])|(?<=[{_HAN}]))")
_ACCENTED = re.compile("[\u00c0-\u024f\u1e00-\u1eff\u0300-\u036f]")
_ONLY_LETTERS = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256))
_HUMP = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# SQLite indexes private-use characters as tokens, but no query can hold one as a word.
_EDGE = "\ue000"
# SQLite would join these to the word beside them: private-use characters, and the symbols, emoji
# and direction marks that are newer than its tables.
_NO_LETTER = re.compile(r"[\u061c\u2060-\u2bff\ue000-\uf8ff\U0001f000-\U0001fbff](?<!\w)")
# "대학 학교" would give the same pairs as "대학교".
_FALSE_JOINT = re.compile(r"[\W_](?<=([가-힣])[\W_])[\W_]*+(?=\1)")
# What the tokenizer would lose: the signs of C++ and C#, and "ate", which it stems to "at".
_STAND_INS = (
    (re.compile(r"\+\+(?<=[a-z]..)"), " \ue001 "),
    (re.compile(r"#(?<=[a-z].)(?<![a-z0-9]..)(?![a-z])"), " \ue002 "),
    (re.compile(r"ate(?<![a-z0-9]...)(?![a-z0-9])"), "eat"),
)


def normalised(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _ACCENTED.sub(_unaccented, unicodedata.normalize("NFKC", text).casefold())


def indexed(text: str) -> str:
    """`text` as the index gets it."""
    text = normalised(text)
    if not text.isascii():
        text = _FALSE_JOINT.sub(f" {_EDGE} ", _NO_LETTER.sub(" ", text))
    for pattern, stand_in in _STAND_INS:
        text = pattern.sub(stand_in, text)
    return text if text.isascii() else _paired(text)


def indexed_names(names: Iterable[str]) -> str:
    """Puts a marker on both sides of each name, so that a query can match a whole name."""
    return " ".join(f"{_EDGE} {indexed(name)} {_EDGE}" for name in names)


def indexed_apart(texts: Iterable[str]) -> str:
    """No phrase runs from one of them into the next."""
    return f" {_EDGE} ".join(map(indexed, texts))


def indexed_parts(text: str) -> str:
    """The terms inside words: those of camelCase, and the first syllables of Korean."""
    text = unicodedata.normalize("NFKC", text)
    parts = [f"{' '.join(words)} {_EDGE} " for words in humps(text).values()]
    if not text.isascii():
        words = _HANGUL.findall(text)
        nouns = [word[0] for word in words if word[1:] in PARTICLES]
        parts += [
            f"{INITIAL} ".join([*map(itemgetter(0), words), ""]),
            f"{NOUN} ".join([*nouns, ""]),
        ]
    return "".join(parts)


def humps(text: str) -> dict[str, list[str]]:
    """The words within each camelCase word, all in lower case."""
    words = text.encode(errors="replace").translate(_ONLY_LETTERS).decode().split()
    mixed = filterfalse(str.isupper, filterfalse(str.istitle, filterfalse(str.islower, words)))
    return {
        word.lower(): " ".join(_HUMP.findall(word)).lower().split()
        for word in dict.fromkeys(mixed)
        if len(word) > 3
    }


def phrase(words: str) -> str:
    """An FTS5 string for `words` in a row. They must hold no quotation mark."""
    pieces = indexed(words).split()
    if len(pieces[-1]) == 1 and len(IS_CJK.findall(words[-2:])) == 2:
        pieces.pop()  # In a note, the run may go on.
    lone = len(pieces[-1]) == 1 and IS_CJK.match(pieces[-1])
    return '"' + " ".join(pieces) + '"' + ("*" if lone else "")


def tokens(text: str) -> list[str]:
    """The words and pairs that the index makes of `text`, before it stems them."""
    return re.findall(r"[^\W_]+", indexed(text))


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
