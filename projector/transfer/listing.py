"""The one walk through a folder, and the names in it that are not the vault's business."""

import os
import re
from collections.abc import Iterator, Sequence
from operator import attrgetter
from pathlib import Path

from journal.permissions import matches
from journal.text import composed

EXCLUDED = "it is excluded"
DOTTED = "its name starts with a dot"
LINK = "it is a link or a special file"
UNREADABLE = "it cannot be read"

MARKER = re.compile(r"Exported from commit ([0-9a-f]{12})\.md")
# The last form is what a killed refresh of an earlier release left.
_LITTER = re.compile(
    r"(eh)?thumbs\.db|desktop\.ini|~\$.*|.*(~|\.tmp|\.crswap|\.crdownload)|tmp_[0-9a-f]{16}", re.I
)
# A Windows junction looks like a folder. OneDrive's files have other tags.
_JUNCTION = 0xA0000003

Entry = os.DirEntry[str]


def listing(root: Path, exclude: Sequence[str] = ()) -> Iterator[tuple[str, Entry, str | None]]:
    """Paths in NFC, their entries, and why each is passed over. A folder's path ends in a slash."""
    pending = [("", _entries(root))]
    while pending:
        prefix, entries = pending.pop()
        for entry in entries:
            path, why = composed(prefix + entry.name), None
            is_folder = entry.is_dir(follow_symlinks=False)
            if exclude and any(matches(path, glob) for glob in exclude):
                why = EXCLUDED
            elif entry.name.startswith("."):
                why = DOTTED
            elif not is_folder:
                why = None if entry.is_file(follow_symlinks=False) else LINK
            else:
                try:
                    if getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) == _JUNCTION:
                        why = LINK
                    else:
                        pending.append((f"{path}/", _entries(entry.path)))
                except OSError:
                    why = UNREADABLE
            yield f"{path}/" if is_folder else path, entry, why


def is_litter(path: str) -> bool:
    """Whether the system or an editor made it for its own use."""
    return not path.endswith(".md") and bool(_LITTER.fullmatch(path.rpartition("/")[2]))


def is_private(path: str) -> bool:
    """Whether a change to it in the folder is never saved."""
    return "/." in f"/{path}" or is_litter(path) or bool(MARKER.fullmatch(path))


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _entries(folder: Path | str) -> list[Entry]:
    with os.scandir(folder) as found:
        return sorted(found, key=attrgetter("name"))
