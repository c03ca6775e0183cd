"""Text that the owner took out with an undo, and that a write adds again."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from journal.text import one_line
from projector.checks.findings import Revision
from projector.checks.replaced import ABOUT_NOTE
from projector.diff.loss import words_of
from projector.git.store import Store
from projector.mirror.authors import authorship
from projector.mirror.mirror import Mirror
from projector.mirror.renames import changes_of
from projector.mirror.snapshot import readable_text
from projector.plumbing.wording import moment, named
from projector.status.finding import Finding
from projector.status.reverted import undo_in_force

# The latest undos that are looked at, and the sentences of each.
_UNDOS, _SENTENCES = 300, 2_000
# A shorter sentence, in bytes of its letters, could be written again by chance.
_LEAST_BYTES = 10
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+")


def undone_again(mirror: Mirror, base: str, revisions: Sequence[Revision]) -> Iterator[Finding]:
    adding = [revision for revision in revisions if revision.added]
    undos = mirror.history.undo_commits(base)[-_UNDOS:] if adding else []
    for revision in adding[:20] if undos else ():
        added, had = _letters("".join(revision.added)), None
        for undo in reversed(undos):
            again = [(k, text) for k, text in _taken_out(mirror.store, undo).items() if k in added]
            if again:
                had = had or _letters(" ".join(each.old for each in revisions))
                made = authorship(mirror, undo)
                text = next((text for letters, text in again if letters not in had), None)
                if text and not undo_in_force(mirror, base, made.write):
                    said = (
                        f"The user took {named(one_line(text, 120))} out with an undo on "
                        f"{moment(made.time)}, in commit {undo[:10]}. Ask them if it should stay."
                    )
                    yield Finding("undone_text", revision.path, said)
                    break


@lru_cache(_UNDOS)
def _taken_out(store: Store, undo: str) -> dict[str, str]:
    """The sentences that an undo removed, by their letters."""
    changes = changes_of(store, store.commit(undo))
    sides = [[(b and readable_text(store, b)) or "" for b in (c.before, c.after)] for c in changes]
    found: dict[str, str] = {}
    for old, new in sides:
        kept = set(new.splitlines())
        lines = (k for k in old.splitlines() if k not in kept and not _recurs(k))
        gone = [sentence for line in lines for sentence in [line, *_SENTENCE_END.split(line)]]
        left = _letters(new) if gone else ""
        for sentence in gone[: _SENTENCES - len(found)]:
            if (
                len((letters := _letters(sentence)).encode()) >= _LEAST_BYTES
                and letters not in left
            ):
                found[letters] = sentence
    return found


def _recurs(line: str) -> bool:
    """A short heading, or a property such as `status`, stands in many notes and states nothing."""
    return bool(ABOUT_NOTE.match(line)) or (line.startswith("#") and len(line.split()) < 4)


def _letters(text: str) -> str:
    return words_of(text).replace(" ", "").replace("_", "")
