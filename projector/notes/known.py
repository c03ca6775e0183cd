"""Which parts of one version of a note a reader knows, and how that carries over to the next."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

from projector.notes.alignment import aligned
from projector.notes.diff import lines_of
from projector.notes.document import Span

Spans = tuple[Span, ...]

_MAX_SPANS = 64


@dataclass(frozen=True)
class Known:
    seen: Spans = ()
    missed: Spans = ()
    """Changed since the reader was shown the note. A deletion marks the character before it."""

    def shown(self, span: Span) -> "Known":
        return _bounded([*self.seen, span], without(self.missed, [span]))

    def caught_up(self) -> "Known":
        """After being shown a diff of all that was missed."""
        return _bounded([*self.seen, *self.missed], ())

    def after(self, old: str, new: str, own: bool = False) -> "Known":
        """The same of the text `new`. An `own` change is known as far as what it replaced was."""
        sides = lines_of(old), lines_of(new)
        was, now = (list(accumulate(map(len, lines), initial=0)) for lines in sides)
        # An edit that is wider than the change errs towards knowing less.
        edits = [(was[a], was[b], now[c], now[d]) for a, b, c, d in aligned(*sides).edits]
        seen: list[Span] = []
        missed: list[Span] = []
        changed: list[Span] = []
        old_at = new_at = 0
        for start, end, _, new_end in [*edits, (len(old), len(old), len(new), len(new))]:
            shift = new_at - old_at
            seen += [(a + shift, b + shift) for a, b in within(self.seen, (old_at, start))]
            missed += [(a + shift, b + shift) for a, b in within(self.missed, (old_at, start))]
            old_at, new_at = end, new_end
        for start, end, new_start, new_end in edits:
            if not own or within(self.missed, (start, end)):
                deleted = (max(new_start - 1, 0), max(new_start, 1))
                changed.append((new_start, new_end) if new_start < new_end else deleted)
            elif not without([(start, end)], self.seen):
                seen.append((new_start, new_end))
        return _bounded(without(seen, changed), within([*missed, *changed], (0, len(new))))


def within(spans: Iterable[Span], region: Span) -> list[Span]:
    cut = ((max(start, region[0]), min(end, region[1])) for start, end in spans)
    return [(start, end) for start, end in cut if start < end]


def without(spans: Iterable[Span], others: Iterable[Span]) -> list[Span]:
    holes, left = _merged(others), []
    for start, end in _merged(spans):
        for hole_start, hole_end in within(holes, (start, end)):
            left.append((start, hole_start))
            start = hole_end
        left.append((start, end))
    return [(start, end) for start, end in left if start < end]


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        elif start < end:
            merged.append((start, end))
    return merged


def _bounded(seen: Iterable[Span], missed: Iterable[Span]) -> Known:
    """Past the limit it errs towards knowing less."""
    lost = _merged(missed)
    if len(lost) > _MAX_SPANS:
        lost[_MAX_SPANS - 1 :] = [(lost[_MAX_SPANS - 1][0], lost[-1][1])]
    return Known(tuple(_merged(seen)[:_MAX_SPANS]), tuple(lost))
