"""Which paths are notes, and which of them can be written."""

import re
import unicodedata

from journal.text import UNPRINTABLE

MAX_PATH_BYTES = 1024
MAX_NAME_BYTES = 255
LIMITS_FILE = ".vault-journal.toml"

_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.I)
# The 8.3 names by which Windows also reaches .git, .journal, .github and .obsidian.
_SHORT_NAME = re.compile(r"(git|journa|github|obsidi)~\d+", re.I)


def is_note(path: str) -> bool:
    """Whether the read tools show this path of a Git tree."""
    return path.endswith(".md") and is_content(path)


def is_content(path: str) -> bool:
    """Whether this path of a Git tree is a note or an attachment."""
    return (
        not path.startswith(".")
        and "/." not in path
        and not UNPRINTABLE.search(path)
        and len(path.encode()) <= MAX_PATH_BYTES
    )


def path_fault(path: str) -> str | None:
    """Why a note cannot be written at `path`, or None if it can."""
    return place_fault(path) or (None if path.endswith(".md") else "it must end in .md")


def place_fault(path: str) -> str | None:
    """Why a folder or an attachment cannot be written at `path`, or None if it can."""
    if UNPRINTABLE.search(path):
        return "it holds a control character"
    if len(path.encode()) > MAX_PATH_BYTES:
        return f"it is longer than {MAX_PATH_BYTES} bytes"
    if path.startswith("/") or re.match(r"[A-Za-z]:[/\\]", path):
        return "it must be relative to the vault's root"
    if "\\" in path:
        return "folders are separated by /, not by a backslash"
    for name in path.split("/"):
        if fault := windows_fault(name):
            return fault
        # macOS ignores format characters, so one in front of ".git" would not hide the dot.
        if next((c for c in name if unicodedata.category(c) != "Cf"), ".") == ".":
            return "no file or folder name may start with a dot"
    return None


def windows_fault(name: str) -> str | None:
    """Why Windows could not hold a file or folder of this name, or None if it could."""
    if not name:
        return "it has an empty name between slashes"
    if name in (".", ".."):
        return "it may not contain . or .. as a folder"
    if found := re.search(r'[<>:"|?*\\/]', name) or UNPRINTABLE.search(name):
        return f"Windows does not allow {found[0]!r} in a name"
    if name[-1] in ". ":
        return "Windows does not allow a name to end in a dot or a space"
    if _DEVICE.match(name) or _SHORT_NAME.fullmatch(name):
        return f"Windows reserves the name {name!r}"
    if len(name.encode()) > MAX_NAME_BYTES:
        return f"one of its names is longer than {MAX_NAME_BYTES} bytes"
    return None
