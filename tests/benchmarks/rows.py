"""Timing by turns, and the rows that come of it."""

import statistics
import time
from dataclasses import dataclass


@dataclass
class Row:
    work: str
    ours: float
    against: str
    theirs: float
    unit: str
    target: float | None
    """The most that the ratio may be. None for a difference that nobody can feel."""
    note: str = ""

    @property
    def ratio(self):
        return self.ours / self.theirs

    @property
    def met(self):
        return self.target is None or self.ratio <= self.target

    def __str__(self):
        verdict = "" if self.target is None else "met" if self.met else "MISSED"
        return (
            f"{verdict:<7}{self.work}: {self.ours:,.1f} {self.unit}; "
            f"{self.against}: {self.theirs:,.1f} {self.unit}; "
            f"ratio {self.ratio:.3f}{f', target {self.target:g}' if verdict else ''}"
        ) + (f" ({self.note})" if self.note else "")


@dataclass
class Remark:
    """A finding that has no target."""

    work: str
    note: str

    def __str__(self):
        return f"{'':<7}{self.work}: {self.note}"


def milliseconds(action, *arguments):
    began = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - began) * 1000


def by_turns(sides, inputs, warm=3):
    """Each side's median over the tuples in `inputs`, of which the first `warm` do not count.

    The sides alternate, and take turns at going first, so that load falls on all alike.
    """
    times = [[] for _ in sides]
    for turn, arguments in enumerate(inputs):
        for step in range(len(sides)):
            side = (turn + step) % len(sides)
            times[side].append(milliseconds(sides[side], *arguments))
    return [statistics.median(side[warm:]) for side in times]
