"""What Obsidian's plugins keep in a note for themselves: a closing comment, and a drawing."""

import re

from projector.markdown.document import parse

_OPENING = re.compile(r"(?<![^\r\n\ufeff])%%")
# On one line, it closes a stretch that a plugin writes anew, and text before it would be lost.
_END_MARK = re.compile(r"\bend\b", re.I)
_DRAWING = re.compile(r"(?<![^\r\n])#{1,2} Drawing\s{1,99}+```(?:compressed-)?json\s++")
_FENCE = re.compile(r"[\r\n]```|\Z")


def closing_comment(text: str) -> int | None:
    """Where the `%%` block starts that ends the note. Kanban and Excalidraw look for their data
    only there."""
    end = len(text.rstrip()) - 2
    if not text.startswith("%%", end):
        return None
    start = max((found.start() for found in _OPENING.finditer(text, 0, end)), default=None)
    if start is None:
        return None
    inner = text[start + 2 : end]
    if "\n" not in inner and _END_MARK.search(inner):
        return None
    # A drawing's JSON may hold `%%`. One outside code means that other marks pair up.
    in_code = sum(inner.count("%%", *span) for span in parse(inner).code) if "%%" in inner else 0
    return start if in_code == inner.count("%%") else None


def comment_name(comment: str) -> str:
    """Its first line of text, which tells whose data it is."""
    return comment.strip().strip("%").strip().partition("\n")[0].strip()


def without_drawing(text: str) -> str:
    """Leaves out an Excalidraw drawing's data. Every line keeps its number."""
    found = _DRAWING.search(text) if " Drawing" in text else None
    if not found or not (closing_comment(text) is not None or "excalidraw-plugin" in text):
        return text
    end = next(_FENCE.finditer(text, found.end())).start()
    return text[: found.end()] + "…" + "\n" * text.count("\n", found.end(), end) + text[end:]
