"""Whether a note still holds: its status, its last change, and what has replaced it."""

from datetime import UTC, datetime
from typing import Any

from journal.request import Frozen
from projector.index.graph import Graph
from projector.markdown.facts import RETIRED, Facts
from projector.mirror.history import Stamp
from projector.mirror.mirror import Mirror
from projector.plumbing.wording import moment


class NoteStatus(Frozen):
    """The fields that every hit and every note that is read has."""

    changed: datetime | None = None
    by: str | None = None
    status: str | None = None
    date: str | None = None
    superseded_by: str | None = None
    stale_since: str | None = None
    conflict_line: int | None = None
    """Where Git's conflict markers start."""

    @property
    def labels(self) -> str:
        # Nobody edits a note when another supersedes it, so its own status may still say "active".
        is_outdated = bool(self.superseded_by) and (self.status or "").lower() not in RETIRED
        parts = [
            self.superseded_by and f"superseded by {self.superseded_by}",
            self.stale_since and f"stale since {self.stale_since}",
            f"has Git's conflict markers from line {self.conflict_line}, so it holds two versions"
            if self.conflict_line
            else None,
            self.status and f"status {'was ' * is_outdated}{self.status}",
            self.date and f"date {self.date}",
            f"changed {moment(self.changed)} by {self.by}" if self.changed else None,
        ]
        return "; ".join(filter(None, parts))


def status_of(graph: Graph, mirror: Mirror, path: str) -> dict[str, Any]:
    facts, stamp = graph.facts(path), mirror.history.last_change(graph.snapshot.commit, path)
    return {
        "changed": time_of(stamp) if stamp else None,
        "by": stamp.who if stamp else None,
        "status": facts.status or None,
        "date": facts.date or None,
        "superseded_by": superseded_by(graph, path),
        "stale_since": stale_since(facts, mirror.clock.now()),
        "conflict_line": facts.conflict_line or None,
    }


def stale_since(facts: Facts, now: datetime) -> str | None:
    return facts.stale_after if "" < facts.stale_after <= f"{now.astimezone():%Y-%m-%d}" else None


def index_remark(graph: Graph) -> str | None:
    """What a reply must say if it was given without the index."""
    if graph.complete:
        return graph.index_fault
    if graph.index_fault:
        return f"Which notes are superseded is not known. {graph.index_fault}"
    return "Which notes are superseded is not known yet: the index is being built."


def superseded_by(graph: Graph, path: str) -> str | None:
    found = graph.replacements(path)
    names = (each.path if each.exists else f"{each.path} (no such note)" for each in found[:3])
    more = [f"{len(found) - 3:,} more"] if len(found) > 3 else []
    return " and ".join([*names, *more]) or None


def time_of(stamp: Stamp) -> datetime:
    # Windows cannot give the local time of the first day of 1970.
    return datetime.fromtimestamp(max(stamp.time, 86_400), UTC)
