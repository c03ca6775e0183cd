"""An index of the paths and words that cut diffs leave out, so that the filter still finds them."""

from collections.abc import Iterable, Sequence
from html import escape

from journal.text import composed
from projector.views.review_writes import ReviewedWrite


def anchor(commit: str) -> str:
    """The ID of a write's element."""
    return f"c{commit[:12]}"


def unshown(writes: Sequence[ReviewedWrite], room: int) -> str:
    """Lines of HTML text, in about `room` bytes. Paths get in first, then the shortest writes.

    The first line names the writes that are not covered whole. The second names a write for each
    entry. Each other line has a word and the entries that hold it, each as the distance from the
    one before.
    """
    index, partial = _Index(room), {write.commit for write in writes if write.lacks_words}
    for write in writes:
        if not index.add(write, _words([write.paths]) - _words(_shown_paths(write))):
            partial.add(write.commit)
    for write in sorted(writes, key=lambda write: len(write.words)):
        if not index.add(write, _words([write.words]) - _words(_shown_lines(write))):
            partial.add(write.commit)
    return "\n".join([" ".join(map(anchor, sorted(partial))), *index.lines()])


class _Index:
    def __init__(self, room: int) -> None:
        self._room = room
        self._entries: list[str] = []
        self._places: dict[str, list[str]] = {}
        self._last: dict[str, int] = {}

    def add(self, write: ReviewedWrite, words: set[str]) -> bool:
        """Adds all the words, or none if they do not fit."""
        number = len(self._entries)
        steps = {word: str(number - self._last.get(word, 0)) for word in sorted(words)}
        size = sum(len(escape(word).encode()) + 1 for word in words if word not in self._last)
        size += sum(len(step) + 1 for step in steps.values())
        if not words or size > self._room:
            return not words
        self._entries.append(anchor(write.commit))
        self._room -= size + len(self._entries[-1]) + 1
        for word, step in steps.items():
            self._places.setdefault(word, []).append(step)
            self._last[word] = number
        return True

    def lines(self) -> list[str]:
        words = (" ".join([escape(word), *steps]) for word, steps in self._places.items())
        return [" ".join(self._entries), *words]


def _words(texts: Iterable[str]) -> set[str]:
    """Folded as the script folds what is typed."""
    return set(composed(" ".join(texts)).lower().split())


def _shown_paths(write: ReviewedWrite) -> Iterable[str]:
    return (f"{file.path} {file.old_path or ''}" for file in (*write.notes, *write.files))


def _shown_lines(write: ReviewedWrite) -> Iterable[str]:
    lines = (line for note in write.notes for line in note.lines if line.kind != "same")
    return ("".join(text for text, _ in line.parts) for line in lines)
