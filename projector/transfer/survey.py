"""Sorts the files of a folder into those that an import takes and those that it leaves out."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from journal.errors import VaultError
from journal.paths import path_fault, place_fault
from journal.permissions import Permissions
from journal.request import MAX_ATTACHMENT_BYTES, MAX_NOTE_BYTES
from journal.text import one_line
from projector.checks.secrets import find_secrets, find_token
from projector.git.objects import make_blob
from projector.git.overlay import Overlay
from projector.git.trees import blob_of
from projector.launch import Launch
from projector.mirror.mirror import Mirror
from projector.mirror.snapshot import Snapshot, note_text
from projector.plumbing.progress import Progress, tracked
from projector.status.finding import Finding
from projector.transfer.exporting import LeftOut
from projector.transfer.listing import DOTTED, EXCLUDED, MARKER, is_litter, listing
from projector.write.screen import CODE, text_in

ATTACHMENT = "it is an attachment: only .md files are notes"
_LITTERED = "Windows or an editor made it for its own use"
_EXPORTED = "it is the note that an export adds"
_HIDDEN = "this launch hides that path"
_NOT_ASKED_FOR = (ATTACHMENT, EXCLUDED, DOTTED, _LITTERED, _EXPORTED, _HIDDEN)


@dataclass
class Survey:
    new: dict[str, Path] = field(default_factory=dict)
    """Files by their path in the vault."""
    present: int = 0
    left_out: list[LeftOut] = field(default_factory=list)
    secrets: list[Finding] = field(default_factory=list)


def survey(
    folder: Path,
    mirror: Mirror,
    head: str,
    exclude: list[str],
    permissions: Permissions,
    progress: Progress,
    attachments: bool = False,
    into: str = "",
) -> Survey:
    """`into` ends in a slash. `exclude` goes by the paths within `folder`."""
    files = [
        (into + path, file, _attachment_fault(path) if attachments and why == ATTACHMENT else why)
        for path, file, why in walk(folder, exclude)
    ]
    files = [(path, file, why or place_fault(path)) for path, file, why in files]
    # Notes go first, so that no attachment takes a name that one needs.
    files.sort(key=lambda file: attachments and not file[0].endswith(".md"))
    return sort_files(files, mirror, head, permissions, progress)


def _attachment_fault(path: str) -> str | None:
    return _LITTERED if is_litter(path) else place_fault(path)


def sort_files(
    files: Sequence[tuple[str, Path, str | None]],
    mirror: Mirror,
    head: str,
    permissions: Permissions,
    progress: Progress,
) -> Survey:
    """Judges against `head` the files that their names have not already ruled out."""
    snapshot, found = Snapshot(mirror.store, head), Survey()
    taken = Overlay(mirror.store.tree, snapshot.tree)
    for path, file, why in tracked(progress, "Reading files", files):
        was_saved = False
        try:
            if why not in _NOT_ASKED_FOR and mirror.store.hides(path):
                why = _HIDDEN  # Whether the vault has a file there is not told.
            elif why is None:
                blob, there = make_blob(read_file(path, file)).id, snapshot.locate(path)
                kind = "note" if path.endswith(".md") else "file"
                past = [
                    t
                    for form in spellings_of(path, file)
                    for t in mirror.history.touches(head, form)
                ]
                was_saved = any(touch.after == blob for touch in past)
                if existing := there and blob_of(there[1]):
                    found.present += existing == blob
                    why = None if existing == blob else f"the vault has a different {kind} there"
                elif past:
                    why = f"the vault had this {kind}, and it was deleted or moved since"
                else:
                    permissions.check_paths([path])
                    if isinstance(place := taken.place(path), str):
                        taken.put(place, blob)
                        found.new[path] = file
                    else:
                        why = f"Windows could not tell it from {one_line(place.path)}"
        except VaultError as error:
            why = error.message
        except OSError as error:
            why = f"it cannot be read: {error.strerror}"
        if why:
            failed = not was_saved and why not in _NOT_ASKED_FOR
            found.left_out.append(LeftOut(path=one_line(path), why=why, failed=failed))
    return found


def screen_notes(found: Survey, launch: Launch) -> None:
    """Lists the new files that hold a credential, and leaves out what a write would refuse."""
    tokens = launch.own_tokens()
    for path, file in list(found.new.items()):
        text = text_in(read_file(path, file)) + f"\n{path}"
        own = find_token(text, tokens)
        if secret := own or next(iter(find_secrets(text)), None):
            why, shown = f"it holds {secret!r}", one_line(path.replace(secret.value, "…"))
            found.secrets.append(Finding(code=CODE, path=shown, message=why))
            if own or launch.strict:
                del found.new[path]
                found.left_out.append(LeftOut(path=shown, why=why))


def read_file(path: str, file: Path) -> bytes:
    with file.open("rb") as source:
        return checked(path, source.read(limit_for(path) + 1))


def limit_for(path: str) -> int:
    return MAX_NOTE_BYTES if path.endswith(".md") else MAX_ATTACHMENT_BYTES


def checked(path: str, content: bytes) -> bytes:
    """Raises VaultError unless it can be saved as the note or attachment that `path` names."""
    if path.endswith(".md"):
        note_text(path, content)
    else:
        check_attachment_size(len(content))
    return content


def check_attachment_size(size: int) -> None:
    if size > MAX_ATTACHMENT_BYTES:
        raise VaultError(
            "too_large", "it is over 8 MiB, the limit for an attachment: add it with Git"
        )


def spellings_of(path: str, file: Path) -> set[str]:
    """How Git may have spelled the path: composed, decomposed, or as the folder does."""
    return {path, unicodedata.normalize("NFD", path), "/".join(file.parts[-path.count("/") - 1 :])}


def walk(root: Path, exclude: list[str]) -> Iterator[tuple[str, Path, str | None]]:
    """Paths in the vault, files, and why each is left out if its name alone decides that."""
    for path, entry, why in listing(root, exclude):
        if why:
            yield path, Path(entry), why
        elif MARKER.fullmatch(path):
            yield path, Path(entry), _EXPORTED
        elif not path.endswith("/"):
            yield path, Path(entry), path_fault(path) if path.endswith(".md") else ATTACHMENT
