"""Notes by path."""

from collections.abc import Sequence

from journal.errors import VaultError
from journal.request import Frozen
from journal.text import quoted
from projector.notes.near import suggestion
from projector.snapshot import Snapshot, note_text
from projector.views.pin import Pin
from projector.views.reply import PAGE_BYTES, Cursor, Reply, Result, clip, framed


class Note(Frozen):
    path: str
    content: str | None = None
    start: int = 0
    """Where `content` begins in the whole text, in characters."""
    length: int = 0
    code: str | None = None
    message: str | None = None

    @property
    def text(self) -> str:
        if self.content is None:
            return f"{self.code}: {self.message}"
        end = self.start + len(self.content)
        part = f" (characters {self.start} to {end} of {self.length})"
        return (
            f"note: {self.path}{part * (len(self.content) < self.length)}\n{framed(self.content)}"
        )


class Reading(Reply):
    notes: tuple[Note, ...]

    def body(self) -> list[str]:
        return [note.text for note in self.notes]


def read(snapshot: Snapshot, pin: Pin, paths: Sequence[str], page: int = PAGE_BYTES) -> Reading:
    notes: list[Note] = []
    cursor, start = None, pin.place.offset
    for index, path in list(enumerate(paths))[pin.place.item :]:
        note = _note(snapshot, path, start)
        size = len(note.text.encode())
        if size > page:
            if not notes and note.content:
                note = note.model_copy(update={"content": clip(note.content, page)})
                notes.append(note)
                start += len(note.content or "")
            cursor = str(Cursor(pin.commit, index, start))
            break
        notes.append(note)
        page, start = page - size, 0
    missing = all(note.code == "note_not_found" for note in notes)
    result: Result = "cut" if cursor else "not_found" if missing else "complete"
    return Reading(**pin.heading, result=result, cursor=cursor, notes=tuple(notes))


def _note(snapshot: Snapshot, path: str, start: int) -> Note:
    found = snapshot.note(path)
    if found is None:
        message = f"There is no note {quoted(path)}.{suggestion(path, snapshot.notes)}"
        return Note(path=path, code="note_not_found", message=message)
    content = snapshot.store.get(found[1]).data
    try:
        text = note_text(found[0], content)
    except VaultError as error:
        return Note(path=found[0], code=error.code, message=error.message)
    return Note(path=found[0], content=text[start:], start=start, length=len(text))
