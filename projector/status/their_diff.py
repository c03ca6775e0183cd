"""What others did between two commits, for a writer who did not know of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from projector.mirror.authors import authorship
from projector.mirror.diffs import assemble_diff
from projector.mirror.mirror import Mirror
from projector.mirror.renames import Changed
from projector.plumbing.fitting import clip, size_of
from projector.plumbing.wording import counted

_COMMITS_SHOWN = 6


@dataclass(frozen=True)
class TheirDiff:
    text: str
    whole: tuple[Changed, ...]
    """The changes that `text` shows in full."""


def their_diff(
    mirror: Mirror, since: str, until: str, changes: Sequence[Changed], room: int
) -> TheirDiff:
    """Who and why, then the diffs, in the order of `changes` and in `room` bytes of JSON."""
    cut = f"\\ Cut here; vault_diff shows the rest, with since {since[:12]}, commit {until[:12]}.\n"
    room -= size_of(cut)
    text = clip(_authors(mirror, since, until, changes), room // 3)
    text += "" if text.endswith("\n") or not text else "\n"
    diff, whole, _ = assemble_diff(mirror.store.content, changes, room - size_of(text) - 2)
    text += diff
    if whole < len(changes):
        text = text.removesuffix("\n") + f"\n{cut}"
    return TheirDiff(text, tuple(changes[:whole]))


def _authors(mirror: Mirror, since: str, until: str, changes: Sequence[Changed]) -> str:
    history = mirror.history
    paths: dict[str, list[str]] = {}
    for change in changes[: _COMMITS_SHOWN * 5]:
        for touch in reversed(history.touches(until, change.path)[-_COMMITS_SHOWN - 1 :]):
            if not history.reaches(since, touch.commit):
                paths.setdefault(touch.commit, []).append(change.path)
    lines = []
    for commit, notes in list(paths.items())[:_COMMITS_SHOWN]:
        made = authorship(mirror, commit)
        what = notes[0] if len(notes) == 1 else counted(len(notes), "note")
        lines.append(f"{commit[:12]} {made.by} changed {what}: {made.reason}\n")
    if len(paths) > _COMMITS_SHOWN:
        lines.append("vault_history has more commits.\n")
    return "".join(lines)
