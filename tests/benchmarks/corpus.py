"""Scales a folder of notes up to any size. The same folder always gives the same result."""

import hashlib
import itertools
import random
import re
import unicodedata
from pathlib import Path

from tests.support.person import bare_repository, git

_WORDS = (re.compile(r"\b[가-힣]{2,6}\b"), re.compile(r"\b[a-z]{4,12}\b"))
# A path that every server takes literally.
_PLAIN = re.compile(r"[\w -]+(/[\w -]+)*\.md")


class Corpus:
    def __init__(self, folder):
        found = {}
        for file in Path(folder).rglob("*.md"):
            path = file.relative_to(folder)
            if file.is_file() and not any(part.startswith(".") for part in path.parts):
                text = file.read_bytes().decode(errors="replace")
                found[unicodedata.normalize("NFC", path.as_posix())] = text
        if not found:
            raise SystemExit(f"{folder} holds no notes.")
        self.originals = sorted(found.items())
        # So that a part of a copy is a fair sample of the folder.
        random.Random(0).shuffle(self.originals)

    def notes(self, count):
        """Paths and texts, in numbered copies of the folder. No two texts are the same."""
        for number, (path, text) in zip(range(count), itertools.cycle(self.originals)):
            copy = number // len(self.originals)
            path = f"copy-{copy:04}/{path}"
            yield path, f"{text}\n\nCopy {copy}, {hashlib.sha1(path.encode()).hexdigest()[:12]}.\n"

    def sample(self, count, wanted):
        """`wanted` of the first `count` notes, with repeats only if there are too few."""
        plain = [note for note in self.notes(count) if _PLAIN.fullmatch(note[0])]
        random.Random(1).shuffle(plain)
        return list(itertools.islice(itertools.cycle(plain), wanted))

    def long_note(self, size):
        """The notes' lines under one heading, without those that would open a block."""
        lines = (line for _, text in self.notes(size) for line in text.splitlines())
        text = bytearray(b"# Long\n\n")
        for line in lines:
            if len(text) + len(line.encode()) >= size:
                break
            if line[:1].isalnum() or not line:
                text += f"{line}\n".encode()
        return text.decode()

    def queries(self, count, each=20):
        """Korean and English queries, of one word or of two from the same note."""
        chance, queries = random.Random(2), []
        for pattern in _WORDS:
            notes = [sorted(set(pattern.findall(text))) for _, text in self.originals[:count]]
            notes = [words for words in notes if len(words) > 1]
            for number in range(each if notes else 0):
                queries.append(" ".join(chance.sample(chance.choice(notes), 1 + number % 2)))
        chance.shuffle(queries)
        return queries

    def repository(self, path, count):
        """A bare repository with `count` notes in one commit."""
        return repository_of(path, [self.notes(count)])

    def flat_notes(self, count):
        """As `notes`, all in one folder."""
        return [(path.replace("/", " "), text) for path, text in self.notes(count)]

    def flat_repository(self, path, count, commits):
        """After the first commit, each of `commits` changes one note."""
        notes = self.flat_notes(count)
        edited = enumerate(random.Random(3).choices(notes, k=commits))
        edits = ([(name, f"{text}Edit {number}.\n")] for number, (name, text) in edited)
        return repository_of(path, [notes, *edits])


def repository_of(path, commits):
    """A bare repository. Each of `commits` has the paths and contents that it writes."""
    stream = bytearray()
    for number, notes in enumerate(commits):
        stream += (
            b"commit refs/heads/main\n"
            b"committer A Person <person@example.invalid> %d +0000\n"
            b"data 5\nNotes\n" % (1_700_000_000 + number)
        )
        for name, text in notes:
            data = text if isinstance(text, bytes) else text.encode()
            stream += b"M 100644 inline %b\ndata %d\n%b\n" % (name.encode(), len(data), data)
    git("fast-import", "--quiet", cwd=bare_repository(path, empty=True), input=stream)
    return path
