"""Says which words of a query occur nowhere, and what the vault has that is spelled like them."""

import re
import unicodedata
from collections import Counter
from difflib import get_close_matches
from string import ascii_lowercase

from journal.text import one_line
from projector.index.index import Index
from projector.language import korean
from projector.language.terms import IS_CJK, normalised, phrase
from projector.plumbing.wording import named
from projector.search.query import Query
from projector.search.ranking import Ranking

_NAMED, _RESPELLED = 8, 3
_NOTES_READ = 5
_LONG = 7
_DOUBLED = re.compile(r"(.)(?=\1)")
# The letters that start a Korean syllable, its vowels, and those that end it.
_JAMO = [
    [*map(chr, range(*ends))] for ends in ((0x1100, 0x1113), (0x1161, 0x1176), (0x11A8, 0x11C3))
]
_ALIKE = dict(
    zip("\u1162\u1166\u1164\u1168\u116b\u116c", "\u1166\u1162\u1168\u1164\u116c\u116b", strict=True)
)


def absent_remark(index: Index, ranking: Ranking, query: Query, keep: set[int] | None) -> str:
    """`keep` are the matches that a filter has left, if there is one."""

    def occurs(match: str) -> bool:
        query = "SELECT rowid FROM terms WHERE terms MATCH ?"
        return bool(ranking.count(match) and (keep is None or keep & index.ids(query, [match])))

    anywhere: set[str] = set()
    present: dict[str, bool] = {}
    for term in (term for wording in query.wordings for term in wording.terms if term.word):
        word = term.word
        if IS_CJK.match(word) and len(term.forms[0].text) > 1:
            # The whole word is looked up, since any one of its pairs may occur in other words.
            matches = [phrase(_without_ending(word))]
        else:
            matches = [form.match for form in ranking.finding(term)]
        anywhere |= {word} if any(map(ranking.count, matches)) else set()
        # Leaves out the term that tries two adjacent words as one, since nobody typed that.
        if " " not in word or len(term.forms) > 1:
            present[word] = present.get(word, False) or any(map(occurs, matches))
    absent = [word for word in present if not present[word]]
    listed = []
    for number, word in enumerate(absent[:_NAMED]):
        is_unknown = number < _RESPELLED and word not in anywhere
        near = _near(index, _without_ending(word)) if is_unknown else None
        listed.append(named(one_line(word, 40)) + (f" (near: {named(near)})" if near else ""))
    more = f" and {len(absent) - _NAMED} more" if len(absent) > _NAMED else ""
    where = "no note" if keep is None else "no note that the filter keeps"
    return f"In {where}: {', '.join(listed)}{more}." if absent else ""


def _without_ending(word: str) -> str:
    return korean.stem(word) if IS_CJK.match(word) else word


def _near(index: Index, word: str) -> str | None:
    """The index holds stems and pairs, so the spelling itself is taken from the notes."""
    if re.fullmatch("[가-힣]{2,6}", word):
        if not (slips := _korean_slips(word)):
            return None
        text = _sample(index, " OR ".join(map(phrase, slips)))
        counts = Counter({slip: text.count(slip) for slip in slips})
        return next((slip for slip, count in counts.most_common(1) if count), None)
    if re.fullmatch("[a-z]{4,20}", word):
        for match in (" OR ".join(f'"{slip}"' for slip in _slips(word)), f'"{word[:5]}"*'):
            words: set[str] = set(re.findall("[a-z]{3,24}", _sample(index, match))) - {word}
            close = get_close_matches(word, words, 3, 0.75)
            if near := next((each for each in close if _is_slip(word, each)), None):
                return near
    return None


def _is_slip(word: str, known: str) -> bool:
    """Letters that are swapped or doubled are a slip. Any other difference in a short word, or at
    a word's start, is as likely another word: "slack" and "stack", "sentry" and "entry"."""
    if sorted(word) == sorted(known) or _DOUBLED.sub("", word) == _DOUBLED.sub("", known):
        return True
    return word[:2] == known[:2] and len(known) >= _LONG and not word.startswith(known)


def _sample(index: Index, match: str) -> str:
    query = "SELECT path FROM terms CROSS JOIN notes ON id = terms.rowid WHERE terms MATCH ?"
    rows = index.rows(f"{query} ORDER BY path LIMIT ?", [match, _NOTES_READ])
    return normalised("\n".join(f"{path}\n{index.text_at(path)}" for (path,) in rows))


def _slips(word: str) -> list[str]:
    """`word` with one letter dropped, swapped with one nearby, changed or added."""
    found = set()
    for start, end in ((word[:n], word[n:]) for n in range(len(word) + 1)):
        found |= {start + end[1:], start + end[:2][::-1] + end[2:], start + end[:3][::-1] + end[3:]}
        found |= {start + letter + rest for letter in ascii_lowercase for rest in (end, end[1:])}
    return sorted(found - {word})


def _korean_slips(word: str) -> list[str]:
    """`word` with one letter of a syllable changed, or a last one dropped or added.

    In a word of two syllables nearly any such change gives another word, so only vowels that sound
    alike count there.
    """
    if len(word) < 3:
        letters = unicodedata.normalize("NFD", word)
        swaps = (
            letters[:n] + _ALIKE[c] + letters[n + 1 :] for n, c in enumerate(letters) if c in _ALIKE
        )
        return [unicodedata.normalize("NFC", swap) for swap in swaps]
    found = set()
    for n, syllable in enumerate(word):
        letters = unicodedata.normalize("NFD", syllable)
        others = [letters[:k] + new + letters[k + 1 :] for k in range(3) for new in _JAMO[k]]
        found |= {word[:n] + other + word[n + 1 :] for other in [*others, letters[:2]]}
    return sorted({unicodedata.normalize("NFC", slip) for slip in found} - {word})
