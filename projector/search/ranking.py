"""Orders the notes that match a query.

FTS5 picks a fixed number of candidates, which are ranked again. Any further notes follow in FTS5's
order, so the order does not depend on how many are asked for.
"""

import json
from collections.abc import Set
from datetime import date
from functools import cached_property
from math import log

from projector.index.index import Index
from projector.index.stems import stem
from projector.language.terms import IS_CJK
from projector.search.excerpts import Finder, Lines, Mark
from projector.search.priors import Priors
from projector.search.query import Form, Query, Term, Wording, any_of

_RANK = "bm25(terms, 10, 6, 2, 4, 1, 1)"
_AMONG = "+terms.rowid IN (SELECT value FROM json_each(?))"
# How many notes are scored again, and of how many of those the lines are read.
_CANDIDATES, _READ = 60, 12
# What the score of a note is multiplied by if it is dated near a date in the query.
_DATED = 1.5
# A term is very common if this share of all notes has it.
_COMMON = 0.1
# A note is weak below this share of the best score; or below the second, if it came in bulk and
# the best note did not.
_WEAK, _WEAK_IN_BULK = 0.25, 0.5
# How many of the best hits count as good ones to link to.
_GOOD = 3

_Notes = dict[int, str]
"""Paths by ID, best first."""


class Ranking:
    """One query against the index. Use it within `Index.at`."""

    def __init__(self, index: Index, query: Query, priors: Priors) -> None:
        self.strong: int | None = None
        """After `best`: how many notes come before the weak tail. None if there is no tail."""
        self._priors = priors
        self._matched: dict[int, set[int]] = {}
        """By note, the numbers of the terms that it has."""
        self._index = index
        self._query = query
        self._size = index.size()
        self._counts: dict[str, int] = {}
        self._longer_forms: dict[Form, list[Form]] = {}
        self._lines: dict[str, Lines] = {}
        # AND binds more tightly than OR.
        self._match = " OR ".join(filter(None, map(self._expression, query.wordings)))

    def count(self, match: str) -> int:
        """How many notes of the whole vault match an FTS5 expression."""
        if match not in self._counts:
            rows = self._index.rows("SELECT count(*) FROM terms WHERE terms MATCH ?", [match])
            self._counts[match] = rows[0][0]
        return self._counts[match]

    def total(self) -> int:
        return self.count(self._match) if self._match else 0

    def matching(self) -> set[int]:
        return self._ids(self._match) if self._match else set()

    def best(self, keep: Set[int] | None, limit: int) -> list[str]:
        """The best paths among the notes `keep`. A higher `limit` only adds to the end.

        Hits in a name or alias lead, then hits in a title.
        """
        if not self._match:
            return []
        tiers: dict[int, int] = {}
        found: _Notes = {}
        matches = self._tiers()
        for tier, match in enumerate([*matches, self._match]):
            if len(found) < _CANDIDATES:
                among = keep if tier < len(matches) else self._promising(keep)
                rows = self._top(match, among, _CANDIDATES)
                tiers = dict.fromkeys(rows, tier) | tiers
                found |= rows
        candidates = dict(list(found.items())[:_CANDIDATES])
        full, dated = len(candidates) == _CANDIDATES, self._dated()
        # Dated notes and the owner's own join the candidates, unless that would take them past a
        # name or a title.
        if full and tiers[list(candidates)[-1]] == len(matches):
            for among in filter(None, (dated, self._priors.own())):
                rows = self._top(self._match, among if keep is None else among & keep, _READ)
                tiers, candidates = dict.fromkeys(rows, len(matches)) | tiers, candidates | rows
        lapsed = self._priors.lapsed
        tiers = {n: len(matches) if n in lapsed else tier for n, tier in tiers.items()}
        candidates = self._reordered(candidates, tiers, dated, len(matches)) if candidates else {}
        for match in [*matches, self._match]:
            if full and len(candidates) < limit:
                candidates |= self._top(match, keep, limit)
        return list(candidates.values())[:limit]

    def _reordered(
        self, candidates: _Notes, tiers: dict[int, int], dated: set[int], last_tier: int
    ) -> _Notes:
        priors, scores = self._priors, self._scores(candidates)
        owned = priors.ownership(candidates)
        weights = {n: owned[n] * (_DATED if n in dated else 1) for n in candidates}
        weak = self._weak({n: scores[n] * weights[n] for n in candidates}, owned)
        weak = {note for note in weak if tiers[note] == last_tier}
        self.strong = len(candidates) - len(weak) if weak else None
        weights = {note: weight * priors.currency(note) for note, weight in weights.items()}

        def place(note: int) -> tuple[int, bool, float, str]:
            return tiers[note], note in weak, -scores[note] * weights[note], candidates[note]

        order = sorted(candidates, key=place)
        good = [candidates[note] for note in order[:_GOOD]]
        # With one word, a note's best line says little that its own score does not.
        by_lines = len(self._words) > 1
        for note in order[: min(_READ, self.strong or _READ)] if len(order) > 1 else ():
            weights[note] *= priors.linking(path := candidates[note], good)
            if by_lines:
                # The note's name competes with its best line.
                name = path.removesuffix(".md").rpartition("/")[2]
                scores[note] += max(self.lines(path).best(), Lines(name, self._marks).best())
        return {note: candidates[note] for note in sorted(order, key=place)}

    def _weak(self, scores: dict[int, float], owned: dict[int, float]) -> set[int]:
        """The notes with only a part of a word, or with some of the words and a low score."""
        best = max(scores, key=scores.__getitem__)
        counts = {
            note: sum(2 * len(terms & matched) > len(terms) for terms in self._words.values())
            for note, matched in self._matched.items()
        }
        # Endings are guessed, so in a longer query a part of a word may be all that there is.
        if len(self._words) > 1 and not any(counts.values()):
            return set()

        def is_weak(note: int) -> bool:
            if self._words and not counts[note]:
                return True
            if owned[note] < owned[best] - 0.2:
                return scores[note] < _WEAK_IN_BULK * scores[best]
            return counts[note] < counts[best] and scores[note] < _WEAK * scores[best]

        return set(filter(is_weak, scores))

    @cached_property
    def _words(self) -> dict[str, set[int]]:
        """The numbers of each word's terms. A Korean word has one for each pair of syllables.

        Any other term stands for its word alone, as do the parts of `a-b`.
        """
        numbers = {forms: number for number, forms in enumerate(self._by_forms)}
        words: dict[str, set[int]] = {}
        for at, term in enumerate(term for term in self._query.terms if term.word):
            text = term.forms[0].text
            word = term.word if len(text) == 2 and IS_CJK.match(text) else text
            # A term that no note has still counts against a match of the word's other terms.
            words.setdefault(word, set()).add(
                numbers[forms] if (forms := self._present(term)) else -1 - at
            )
        return words

    def _promising(self, keep: Set[int] | None) -> Set[int] | None:
        """Leaves out the notes that have only very common terms, if enough others match."""
        common = max(self._size * _COMMON, 5 * _CANDIDATES)
        forms = [form for term in self._query.terms for form in self.finding(term)]
        rare = [form for form in forms if self.count(form.match) < common]
        if not rare or len(rare) == len(forms) or any(w.phrases for w in self._query.wordings):
            return keep
        notes = self._ids(any_of(rare))
        notes = notes if keep is None else notes & keep
        return notes if len(notes) >= _CANDIDATES else keep

    def _ids(self, match: str) -> set[int]:
        return self._index.ids("SELECT rowid FROM terms WHERE terms MATCH ?", [match])

    def lines(self, path: str) -> Lines:
        if path in self._lines:
            return self._lines[path]
        lines = Lines(self._index.text_at(path), self._marks)
        if len(self._lines) < _READ:
            self._lines[path] = lines
        return lines

    @cached_property
    def _marks(self) -> list[Mark]:
        return [
            Mark(number, Finder(form.text, stem), weight)
            for number, forms in enumerate(self._weighted)
            for form, weight in forms
            if form.text
        ]

    @cached_property
    def _weighted(self) -> list[list[tuple[Form, float]]]:
        return list(self._by_forms.values())

    @cached_property
    def _by_forms(self) -> dict[tuple[Form, ...], list[tuple[Form, float]]]:
        """Each term's forms, weighted by an IDF that stays positive however common they are."""
        terms: dict[tuple[Form, ...], list[tuple[Form, float]]] = {}
        for term in self._query.terms:
            weighted = []
            for number, form in enumerate(forms := self._present(term)):
                # A rare form of a common word is no more telling than the word.
                count = max(self.count(form.match), self.count(term.forms[0].match))
                idf = log(1 + (self._size - count + 0.5) / (count + 0.5))
                before = terms[forms][number][1] if forms in terms else 0
                weighted.append((form, before + form.weight * idf))
            terms[forms] = weighted
        return terms

    def finding(self, term: Term) -> list[Form]:
        """The forms that make some note a hit. Any others only add to a score."""
        if not term.word:
            return []
        forms = (
            f for form in term.forms for f in (self._longer(form) if form.beginning else [form])
        )
        return [form for form in forms if self.count(form.match)]

    def _longer(self, form: Form) -> list[Form]:
        """The longer words that the notes have, one form for each next letter.

        FTS5 stems a prefix too, so `running*` itself would find `runway`.
        """
        if form not in self._longer_forms:
            word = form.beginning
            rows = self._index.rows(
                "SELECT min(term), max(term) FROM words WHERE term > ? AND term < ? "
                "GROUP BY substr(term, 1, ?)",
                [word, f"{word}\U0010ffff", len(word) + 1],
            )
            self._longer_forms[form] = [form._replace(match=f'"{_shared(*r)}"*') for r in rows]
        return self._longer_forms[form]

    def _present(self, term: Term) -> tuple[Form, ...]:
        """The term's forms that some note has. A prefix counts only if it finds more notes than
        the whole word does."""
        forms: list[Form] = []
        for form in term.forms:
            if self.count(form.match) > (self.count(form.match[:-1]) if form.beginning else 0):
                forms.append(form)
            elif form.beginning.endswith("y"):  # FTS5 turns the prefix's y into i.
                forms += (longer for longer in self._longer(form) if self.count(longer.match))
        return tuple(forms)

    def _expression(self, wording: Wording) -> str:
        required = [term.forms[0] for term in wording.phrases]
        forms = [form for term in wording.terms for form in self.finding(term)]
        parts = [form.match for form in required]
        if forms:
            parts.append(
                any_of([*required[:1], *forms]) if required or forms[1:] else forms[0].match
            )
        return " AND ".join(parts)

    def _tiers(self) -> list[str]:
        first, *others = self._query.wordings
        tiers = [
            f"names : {first.match_name}",
            f"names : ({first.match_all})",
            f"{{names title}} : ({first.match_all})",
        ]
        # The last tier contains the others and is usually empty, so it is tried first.
        if not self._index.rows("SELECT 1 FROM terms WHERE terms MATCH ? LIMIT 1", tiers[-1:]):
            tiers = []
        if others:
            tiers.append(f"names : ({' OR '.join(other.match_name for other in others)})")
        # With the whole query added, the body counts towards the order within a tier.
        return [f"{tier} AND ({self._match})" for tier in tiers]

    def _top(self, match: str, keep: Set[int] | None, limit: int) -> _Notes:
        kept = [] if keep is None else [json.dumps(sorted(keep))]
        statement = (
            "SELECT id, path FROM terms CROSS JOIN notes ON id = terms.rowid WHERE terms MATCH ? "
            f"{f'AND {_AMONG}' if kept else ''} ORDER BY {_RANK}, path LIMIT ?"
        )
        return dict(self._index.rows(statement, [match, *kept, limit]))

    def _scores(self, notes: _Notes) -> dict[int, float]:
        """BM25, with our IDF: FTS5's score for each form is divided by its own IDF first."""
        scores = dict.fromkeys(notes, 0.0)
        statement = f"SELECT rowid, {_RANK} FROM terms WHERE terms MATCH ? AND {_AMONG}"
        among = json.dumps(list(notes))
        self._matched = {note: set() for note in notes}
        for number, forms in enumerate(self._weighted):
            best: dict[int, float] = {}
            for form, weight in forms:
                count = self.count(form.match)
                theirs = log((self._size - count + 0.5) / (count + 0.5))
                factor = -weight / (theirs if theirs > 0 else 1e-6)
                for note, score in self._index.rows(statement, [form.match, among]):
                    best[note] = max(best.get(note, 0), score * factor)
            for note, score in best.items():
                scores[note] += score
                self._matched[note].add(number)
        return scores

    def _dated(self) -> set[int]:
        """The notes dated around a date in the query."""
        dates = {when for wording in self._query.wordings for when in wording.dates}
        if not dates:
            return set()
        rows = self._index.rows(
            "SELECT label, json_group_array(note) FROM labels WHERE kind = 'day' GROUP BY label"
        )
        near = (ids for day, ids in rows if any(w.is_near(date.fromisoformat(day)) for w in dates))
        return {note for ids in near for note in json.loads(ids)}


def _shared(first: str, last: str) -> str:
    """The longest beginning that the two words share."""
    return next(first[:n] for n in range(len(first), -1, -1) if last.startswith(first[:n]))
